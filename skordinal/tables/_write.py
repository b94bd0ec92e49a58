"""Write a table that is safe to open in a spreadsheet."""

import csv
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from .._core import atomic_path
from ._copies import check_unchanged, write_into_copy
from ._limits import NotEditableError
from ._numbers import decimal_mark
from ._spelling import folded, guarded
from ._table import WORKBOOKS, Table

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet")
_SLICE_ROWS = 10_000


def check_output(
    path: str | os.PathLike[str],
    inputs: Iterable[str | os.PathLike[str] | None] = (),
    overwrite: bool = False,
    *,
    like: Table | None = None,
) -> None:
    """Refuse, before any work is done, a path to which a table cannot or must not be written.

    Parameters
    ----------
    path : path
    inputs : iterable of path
        Files that are being read. None is skipped.
    overwrite : bool, default=False
        Whether ``path`` may be one of them.
    like : Table, optional
        As for :func:`write_table`.

    Examples
    --------
    >>> check_output(getfixture("tmp_path") / "graded.csv")
    """
    path = Path(path)
    if (suffix := path.suffix.lower()) not in _SUFFIXES or path.is_dir():
        raise ValueError(f"Cannot write {path}: name a .csv, .tsv, .xlsx or .parquet file.")
    if suffix == ".xlsm" and like is not None and not like.name.lower().endswith(".xlsm"):
        raise ValueError(f"Cannot write {path}: only a copy of an .xlsm file can be one.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise PermissionError(f"Cannot write {path}: it or its folder is read-only.")
    if overwrite or not path.exists():
        return
    if any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"{path} is also an input, and would be overwritten. Name another file.")


def write_table(
    path: str | os.PathLike[str],
    frame: pd.DataFrame | Iterable[pd.DataFrame],
    *,
    like: Table | None = None,
) -> None:
    """Write a table whole or not at all, such that no cell is run as a formula.

    Parameters
    ----------
    path : path
        Its suffix gives the format: .csv, .tsv, .xlsx or .parquet.
    frame : DataFrame, or iterable of DataFrame
        Missing values become blank cells. The index is not written. Chunks with the same columns
        are written one by one, in constant memory except into a copy of a workbook.
    like : Table, optional
        The table that the cells came from, or its first chunk. Its separator, decimal mark and
        headings are kept. A workbook is copied, with the cells that differ and the new columns;
        Parquet keeps its types and index. If that cannot be done, as when the file has changed
        since it was read, a plain file is written with a warning, but never over the table's own.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "graded.csv"
    >>> write_table(path, pd.DataFrame({"note": ["=1+1", "-2.5"]}))
    >>> path.read_text().split()
    ['note', "'=1+1", '-2.5']
    """
    path, frames = Path(path), [frame] if isinstance(frame, pd.DataFrame) else frame
    like = Table(pd.DataFrame(), np.empty(0), "") if like is None else like
    check_output(path, like=like)
    suffix, source = path.suffix.lower(), like.source
    replaces = bool(source and source.exists() and path.exists() and path.samefile(source))
    with atomic_path(path, private_as=source) as draft:
        try:
            if source and suffix == like.suffix == ".parquet":
                check_unchanged(like)
                return _write_parquet(draft, frames, source)
            if source and suffix in WORKBOOKS and like.suffix == ".xlsx":
                frames = list(frames)
                return write_into_copy(draft, list(_rows(frames, {}, None)), like)
        except NotEditableError as reason:
            if replaces or suffix == ".xlsm":
                raise ValueError(
                    f"{path} is not written, since {reason}. Name a new {like.suffix} file."
                ) from None
            warnings.warn(f"{path.name} holds only the table, since {reason}.", stacklevel=2)
        # Titles hinder other programs, so only the table's own file keeps them.
        _write_plain(draft, frames, like, like.above if replaces else ())


def _write_parquet(path: Path, frames: Iterable[pd.DataFrame], source: Path | None) -> None:
    from ._parquet import write_parquet

    write_parquet(path, frames, source)


def _write_plain(
    path: Path, frames: Iterable[pd.DataFrame], like: Table, titles: Sequence[Sequence[str]]
) -> None:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        _write_parquet(path, frames, None)
    elif suffix in WORKBOOKS:
        from ._workbook_writing import write_workbook

        write_workbook(path, _rows(frames, like.headings, None))
    else:
        rows = chain(titles, _rows(frames, like.headings, _decimal_mark(like)))
        with path.open(
            "w", encoding="utf-8-sig" if like.for_excel else "utf-8", newline=""
        ) as file:
            writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else like.separator)
            writer.writerows(map(guarded, row) for row in rows)


def _decimal_mark(table: Table) -> str:
    """A spreadsheet that is set to decimal commas would read 0.873 as 873."""
    if table.separator == ",":
        return "."
    return decimal_mark(map(folded, table.cells.head(100).to_numpy().flat)) or "."


def _rows(
    frames: Iterable[pd.DataFrame], headings: Mapping[str, str], decimal: str | None
) -> Iterator[Sequence[str]]:
    for at, frame in enumerate(frames):
        if not at:
            yield [headings.get(name, str(name)) for name in frame.columns]
        for start in range(0, len(frame), _SLICE_ROWS):
            columns = frame.iloc[start : start + _SLICE_ROWS].items()
            yield from zip(*(_texts(cells, decimal) for _, cells in columns), strict=True)


def _texts(cells: pd.Series, decimal: str | None) -> Iterator[str]:
    """A workbook has no ``decimal`` mark of its own, and there 1.0 is the number 1."""
    texts = map(str, np.where(cells.isna(), "", cells.to_numpy(object)).tolist())
    if cells.dtype.kind != "f":
        return texts
    return (text.replace(".", decimal) if decimal else text.removesuffix(".0") for text in texts)
