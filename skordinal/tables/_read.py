"""The one reader of people's tables."""

import hashlib
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._core import require
from ._delimited import delimited_grid
from ._encoding import open_text
from ._grid import HEAD_ROWS, Grid, Row
from ._json_lines import json_lines_grid
from ._layout import find_header, headings_of, is_total, n_named
from ._limits import MAX_ROWS, check_size
from ._results import PREDICTIONS
from ._spelling import column_names, quoted
from ._table import PARQUET, WORKBOOKS, Table

_UNREAD = (".xlsb", ".numbers", ".pdf", ".json", ".zip", ".gz")


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    has_column: str | Sequence[str] | None = None,
    separator: str | None = None,
    header_row: int | Sequence[int] | None = None,
    no_header: bool = False,
) -> Table:
    """Read separated text, a workbook, Parquet or JSON Lines, keeping every cell as it was typed.

    Parameters
    ----------
    path : path
        A file that its suffix does not mark as another kind is read as separated text.
    encoding : str, optional
        The encoding of a text file. It is detected by default.
    sheet : str, optional
        The sheet of a workbook. By default it is the first that holds a table.
    has_column : str or sequence of str, optional
        Columns that are expected, by which to recognise the sheet and the header.
    separator : str, optional
        The sign between the cells of a text file, or "tab". It is detected by default.
    header_row : int or sequence of int, optional
        The header's line, or its lines, counted from 1. Detected by default.
    no_header : bool, default=False
        Whether the first row is an item. The columns are then "column 1", "column 2" and so on.

    Returns
    -------
    Table

    Examples
    --------
    >>> path = getfixture("tmp_path") / "items.csv"
    >>> _ = path.write_text("id;price\\n007;1,50\\n")
    >>> read_table(path).cells.to_dict("records")
    [{'id': '007', 'price': '1,50'}]
    """
    options = encoding, sheet, has_column, separator, header_row, no_header
    (table,) = _tables(Path(path), None, *options)
    return _without_empty_columns(table)


def iter_table(
    path: str | os.PathLike[str], *, chunk_rows: int = 10_000, **options: Any
) -> Iterator[Table]:
    """Read a table in chunks, in constant memory unless it is a workbook.

    Parameters
    ----------
    path : path
        A text file may be of any length.
    chunk_rows : int, default=10000
        The most rows in a chunk.
    **options
        As for :func:`read_table`.

    Yields
    ------
    Table

    Examples
    --------
    >>> path = getfixture("tmp_path") / "items.csv"
    >>> _ = path.write_text("text,tags\\na,x\\nb,y\\nc,z\\n")
    >>> [chunk.lines.tolist() for chunk in iter_table(path, chunk_rows=2)]
    [[2, 3], [4]]
    """
    if chunk_rows < 1:
        raise ValueError(f"chunk_rows must be at least 1, not {chunk_rows}.")
    yield from _tables(Path(path), chunk_rows, **options)


def digest_of(path: Path) -> str:
    """Return what tells a file's bytes from any others, or "" if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_extra(suffix: str) -> None:
    """Say what to install, if this kind of file needs a package that is missing."""
    if suffix in PARQUET:
        require("pyarrow", "parquet")
    for module in ("lxml", "openpyxl", "python_calamine") * (suffix in WORKBOOKS):
        require(module, "excel")


def _tables(
    path: Path,
    chunk_rows: int | None,
    encoding: str | None = None,
    sheet: str | None = None,
    has_column: str | Sequence[str] | None = None,
    separator: str | None = None,
    header_row: int | Sequence[int] | None = None,
    no_header: bool = False,
) -> Iterator[Table]:
    lines = [] if header_row is None else sorted(np.ravel(header_row).tolist())
    expected = [has_column] if isinstance(has_column, str) else list(has_column or ())
    if header_row is not None and (no_header or min(lines, default=0) < 1):
        raise ValueError("`header_row=` counts from 1, and does not go with `no_header=True`.")
    _check_file(path, is_held=chunk_rows is None)
    suffix, digest, first_line = path.suffix.lower(), digest_of(path), min(lines, default=1)
    with ExitStack() as files:
        if suffix in WORKBOOKS:
            from ._workbook import workbook_grid

            grid = workbook_grid(path, sheet, expected, first_line)
        elif sheet is not None:
            raise ValueError(f"`sheet=` is for workbooks, and {path.name} is not one.")
        elif suffix in PARQUET:
            from ._parquet import parquet_grid

            grid = parquet_grid(files.enter_context(path.open("rb")), path.name)
        elif suffix in (".jsonl", ".ndjson"):
            grid = json_lines_grid(files.enter_context(open_text(path, encoding)))
        else:
            file = files.enter_context(open_text(path, encoding))
            grid = delimited_grid(file, separator, first_line)
        header = _header(grid, path.name, expected, lines, no_header)
        blank = replace(_blank(grid, header, path), digest=digest)
        frames = grid.body(header[-1].line if header else 0, blank.cells.shape[1])
        for frame, totals in _chunks(frames, chunk_rows, path.name):
            cells = frame.set_axis(blank.cells.columns, axis=1).reset_index(drop=True)
            asides = {**blank.asides, **totals}
            yield replace(blank, cells=cells, lines=frame.index.to_numpy(), asides=asides)
            blank = replace(blank, asides={})


def _check_file(path: Path, is_held: bool) -> None:
    suffix = path.suffix.lower()
    if not path.is_file():
        kind = "is not a file" if path.exists() else "does not exist"
        raise FileNotFoundError(f"{path} {kind}. Give the path of a CSV, Excel or Parquet file.")
    if is_held or suffix in WORKBOOKS:
        check_size(path.name, n_bytes=path.stat().st_size)
    if suffix in _UNREAD:
        raise ValueError(f"{suffix} files are not read. Save {path.name} as .xlsx, CSV or .jsonl.")
    require_extra(suffix)


def _header(
    grid: Grid, name: str, expected: list[str], lines: list[int], no_header: bool
) -> list[Row]:
    if not grid.head:
        raise ValueError(f"{name} is empty.")
    check_size(name, n_columns=max(len(row.cells) for row in grid.head))
    if grid.is_named:
        return grid.head
    if no_header:
        if n_named(grid.head[0], PREDICTIONS):
            raise ValueError(f"{name} was written with a header. Leave out `no_header=True`.")
        return []
    if not lines:
        return find_header(grid.head, name, expected)
    if not (header := [row for row in grid.head if lines[0] <= row.line <= lines[-1]]):
        raise ValueError(f"No row of {name} starts on line {lines[0]}. Check `header_row=`.")
    return header


def _blank(grid: Grid, header: list[Row], path: Path) -> Table:
    """The table without its items."""
    width = max(len(row.cells) for row in header or grid.head)
    headings, notes = headings_of(header, width)
    names, lines = column_names(headings), [row.line for row in header]
    about: dict[str, Any] = dict(grid.about, reading=grid.reading)
    about["formatted"] = {names[at]: cells for at, cells in about.get("formatted", {}).items()}
    if not grid.is_named:
        about["header_lines"] = lines
        about["above"] = [row.cells for row in grid.head if lines and row.line < lines[0]]
        place = f"lines {lines[0]}-{lines[-1]}" if lines[1:] else f"line {min(lines, default=0)}"
        about["reading"] += f", header on {place}" if lines else ", no header"
    typed = header[0].at_width(width) if header else names
    return Table(
        pd.DataFrame(columns=names),
        np.empty(0, int),
        path.name,
        headings={new: old for new, old in zip(names, typed, strict=True) if new != old},
        asides={row.line: row.at_width(width) for row in header[1:]},
        titles={name: f"{name}: {note}" for name, note in zip(names, notes, strict=True) if note},
        source=path.absolute(),
        **about,
    )


def _chunks(
    frames: Iterator[pd.DataFrame], size: int | None, name: str
) -> Iterator[tuple[pd.DataFrame, dict[int, list[str]]]]:
    """Cut frames to one size, or join them all. A row of totals comes beside the last."""
    held, n_held = [], 0
    for frame in frames:
        held.append(frame)
        n_held += len(frame)
        if size is None:
            check_size(name, n_rows=n_held, n_columns=frame.shape[1])
        while size and n_held > size + HEAD_ROWS:
            rest = pd.concat(held)
            yield rest.iloc[:size], {}
            held, n_held = [rest.iloc[size:]], n_held - size
    if not n_held:
        raise ValueError(f"{name} has a header but no rows under it.")
    rest, totals, size = pd.concat(held), {}, size or MAX_ROWS
    if n_held > 1 and is_total(rest):
        line, cells, rest = int(rest.index[-1]), rest.iloc[-1].tolist(), rest.iloc[:-1]
        totals = {line: cells}
        warnings.warn(
            f"{name}, line {line} ({quoted(' '.join(cells).strip())}) is taken for a row of "
            "totals, not an item.",
            stacklevel=2,
        )
    for start in range(0, len(rest), size):
        yield rest.iloc[start : start + size], totals if start + size >= len(rest) else {}


def _without_empty_columns(table: Table) -> Table:
    """Drop the columns with neither heading nor content, which trailing separators leave."""
    kept = np.array(
        [
            bool(table.headings.get(name, name).strip())
            or any(row[at].strip() for row in table.asides.values())
            or any(map(str.strip, table.cells[name]))
            for at, name in enumerate(table.cells)
        ]
    )
    if kept.all():
        return table
    asides = {line: np.array(cells, object)[kept].tolist() for line, cells in table.asides.items()}
    return replace(table, cells=table.cells.loc[:, kept], asides=asides)
