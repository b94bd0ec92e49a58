"""Write a table that is safe to open in a spreadsheet."""

import csv
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from .._core import atomic_path, keep_private
from ._encoding import with_strays
from ._limits import NotEditableError
from ._overwriting import check_output, is_same_file, read_again
from ._read import digest_of
from ._results import by_priority
from ._spelling import guarded_cells, quoted
from ._table import WORKBOOKS, Table

_SLICE_ROWS = 10_000


def write_table(
    path: str | os.PathLike[str],
    frame: pd.DataFrame | Iterable[pd.DataFrame],
    *,
    like: Table | None = None,
    seen: str | None = None,
    private_as: str | os.PathLike[str] | None = None,
    prioritised: bool = False,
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
        The table that the cells came from, or its first chunk. Its encoding, separator, decimal
        mark and headings are kept. A workbook is copied, with the cells that differ and the new
        columns; Parquet keeps its types and index. If that cannot be done, a plain file is
        written with a warning. The table's own file is not replaced if it has changed.
    seen : str, optional
        What :func:`check_output` returned. If ``path`` has been saved since, it is left alone.
    private_as : path, optional
        Whoever may not read this file, or the table's own, may not read ``path``.
    prioritised : bool, default=False
        Whether to list the items by their result column "priority", if there is one. The table's
        own file keeps its order, and so does a copy of a workbook or of a Parquet file.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "graded.csv"
    >>> write_table(path, pd.DataFrame({"note": ["=1+1", "-2.5"]}))
    >>> path.read_text().split()
    ['note', "'=1+1", '-2.5']
    """
    path, frames = Path(path), [frame] if isinstance(frame, pd.DataFrame) else frame
    like = Table(pd.DataFrame(), np.empty(0), "") if like is None else like
    before = check_output(path, like=like)
    suffix, replaces = path.suffix.lower(), is_same_file(path, like.source)
    with atomic_path(path, private_as=like.source) as draft:
        keep_private(draft, private_as)
        try:
            if replaces and before != like.digest:
                read_again(like, every_column=like.suffix != ".xlsx")
            if like.source and suffix == like.suffix == ".parquet":
                from ._parquet import write_parquet

                if digest_of(like.source) != like.digest:
                    read_again(like)
                write_parquet(draft, frames, like.source)
            elif like.source and suffix in WORKBOOKS and like.suffix == ".xlsx":
                from ._workbook_copy import copy_workbook

                frames = list(frames)
                copy_workbook(draft, list(_rows(frames, {}, None)), like)
            else:  # Titles hinder other programs, so only the table's own file keeps them.
                frames = map(by_priority, frames) if prioritised and not replaces else frames
                _write_plain(draft, frames, like, _titles(like) if replaces else ())
        except NotEditableError as reason:
            if replaces or suffix == ".xlsm":
                raise ValueError(
                    f"{path} is not written, since {reason}. Name a new {like.suffix} file."
                ) from None
            warnings.warn(f"{path.name} holds only the table, since {reason}.", stacklevel=2)
            _write_plain(draft, frames, like, ())
        if digest_of(path) != (before if seen is None else seen):
            raise ValueError(
                f"{path} is not written, since it was saved while its results were being worked "
                "out. Nothing is lost: try again."
            )


def copy_warning(table: Table) -> str | None:
    """Say what a file of the table's own kind will lack, if its source has moved or changed."""
    if table.source is None or table.suffix == ".csv" or digest_of(table.source) == table.digest:
        return None
    try:
        read_again(table)
    except NotEditableError as reason:
        rest = "other sheets, formats and formulas" if table.suffix == ".xlsx" else "column types"
        return f"A copy will lack the {rest}, since {reason}. Put the original back to keep them."
    return None


def _write_plain(
    path: Path, frames: Iterable[pd.DataFrame], like: Table, titles: Sequence[Sequence[str]]
) -> None:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        from ._parquet import write_parquet

        return write_parquet(path, frames, None)
    if suffix in WORKBOOKS:
        from ._workbook_writing import write_workbook

        return write_workbook(path, _rows(frames, like.headings, None))
    rows = chain(map(guarded_cells, titles), _rows(frames, like.headings, _decimal_mark(like)))
    encoding, separator = like.encoding or "utf-8", "\t" if suffix == ".tsv" else like.separator
    with path.open("w", encoding=encoding, errors="surrogateescape", newline="") as file:
        file.write("\ufeff" * like.for_excel)
        raw = SimpleNamespace(write=lambda text: file.write(with_strays(text)))
        try:
            csv.writer(raw, delimiter=separator).writerows(rows)
        except UnicodeEncodeError as error:
            raise ValueError(
                f"{like.name} is {encoding} text, which has no "
                f"{quoted(error.object[error.start : error.end])}. Write an .xlsx file, or "
                "save the table as CSV UTF-8 first."
            ) from None


def _titles(table: Table) -> list[list[str]]:
    """The rows above the header, and the empty ones that keep it on its line."""
    n_lines = sum(1 + "".join(row).count("\n") for row in table.above)
    return [*table.above, *[[]] * (min(table.header_lines or [1]) - 1 - n_lines)]


def _decimal_mark(table: Table) -> str:
    """A spreadsheet that is set to decimal commas would read 0.873 as 873."""
    cells = () if table.separator == "," else table.cells.head(100).to_numpy().flat
    # Before exactly three digits, the mark may group thousands.
    number = re.compile(r"\D{0,4}(?:0|[0-9][0-9., ]*(?![.,][0-9]{3}\b))([.,])[0-9]+\D{0,5}")
    marks = [found[1] for cell in cells if (found := number.fullmatch(cell[:50]))]
    return max(".,", key=marks.count)


def _rows(
    frames: Iterable[pd.DataFrame], headings: Mapping[str, str], decimal: str | None
) -> Iterator[Sequence[str]]:
    """Rows for a text file or, with no ``decimal`` mark, for a workbook, which needs no guard."""
    safe = guarded_cells if decimal else list
    for at, frame in enumerate(frames):
        if not at:
            names = list(frame.columns)
            yield safe([headings.get(name, str(name)) for name in names])
        elif list(frame.columns) != names:
            raise ValueError(
                "The chunks differ in their columns. Rename any that look like results."
            )
        for start in range(0, len(frame), _SLICE_ROWS):
            columns = frame.iloc[start : start + _SLICE_ROWS].items()
            yield from zip(*(safe(_texts(cells, decimal)) for _, cells in columns), strict=True)


def _texts(cells: pd.Series, decimal: str | None) -> Iterator[str]:
    """A workbook has no ``decimal`` mark of its own, and there 1.0 is the number 1."""
    texts = map(str, np.where(cells.isna(), "", cells.to_numpy(object)).tolist())
    if cells.dtype.kind != "f":
        return texts
    return (text.replace(".", decimal) if decimal else text.removesuffix(".0") for text in texts)
