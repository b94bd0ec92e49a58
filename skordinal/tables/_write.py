"""Write a table that is safe to open in a spreadsheet."""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from .._core import atomic_path, require
from ._numbers import decimal_mark
from ._spelling import folded, guarded
from ._table import Table

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")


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

    Examples
    --------
    >>> check_output(getfixture("tmp_path") / "graded.csv")
    """
    path = Path(path)
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise ValueError(f"Cannot write {path}: name a .csv, .tsv, .xlsx or .parquet file.")
    if path.suffix.lower() == ".parquet":
        require("pyarrow", "parquet")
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
        are written one by one, in constant memory except to Parquet.
    like : Table, optional
        The table that the cells came from, whose separator, decimal mark and headings are kept.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "graded.csv"
    >>> write_table(path, pd.DataFrame({"note": ["=1+1", "-2.5"]}))
    >>> path.read_text().split()
    ['note', "'=1+1", '-2.5']
    """
    check_output(path)
    suffix = Path(path).suffix.lower()
    frames = [frame] if isinstance(frame, pd.DataFrame) else frame
    headings = {} if like is None else like.headings
    with atomic_path(path) as draft:
        if suffix == ".parquet":
            pd.concat(frames).to_parquet(draft, index=False)
        elif suffix == ".xlsx":
            from ._excel import write_sheet

            write_sheet(draft, _rows(frames, headings, "."))
        else:
            separator = "\t" if suffix == ".tsv" else "," if like is None else like.separator
            encoding = "utf-8-sig" if like is not None and like.for_excel else "utf-8"
            rows = _rows(frames, headings, _decimal_mark(like))
            with draft.open("w", encoding=encoding, newline="") as file:
                csv.writer(file, delimiter=separator).writerows(map(guarded, row) for row in rows)


def _decimal_mark(table: Table | None) -> str:
    """A spreadsheet that is set to decimal commas would read 0.873 as 873."""
    if table is None or table.separator == ",":
        return "."
    return decimal_mark(map(folded, table.cells.head(100).to_numpy().flat)) or "."


def _rows(
    frames: Iterable[pd.DataFrame], headings: Mapping[str, str], decimal: str
) -> Iterator[Sequence[str]]:
    for at, frame in enumerate(frames):
        if not at:
            yield [headings.get(name, str(name)) for name in frame.columns]
        yield from zip(*(_texts(cells, decimal) for _, cells in frame.items()), strict=True)


def _texts(cells: pd.Series, decimal: str) -> Iterator[str]:
    texts = map(str, cells.astype(object).mask(cells.isna(), "").tolist())
    return (text.replace(".", decimal) for text in texts) if cells.dtype.kind == "f" else texts
