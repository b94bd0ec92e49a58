"""The one reader of people's tables."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from ._delimited import open_delimited
from ._layout import HEAD_ROWS, Row, filled_rows, find_header, is_total, is_units
from ._limits import MAX_BYTES, check_size
from ._parquet import parquet_rows
from ._spelling import column_names, quoted
from ._table import Table

_EXCEL = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".json", ".jsonl", ".zip", ".gz")
_STREAM_SAMPLE_BYTES = 2**22


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    has_column: str | None = None,
    separator: str | None = None,
    header_row: object = None,
    no_header: bool = False,
) -> Table:
    """Read a CSV, TSV, Excel or Parquet file, keeping every cell as it was typed.

    Parameters
    ----------
    path : path
        Anything that is not named as an Excel or Parquet file is read as separated text.
    encoding : str, optional
        Of a text file. Detected by default.
    sheet : str, optional
        Of a workbook. By default the first that holds a table.
    has_column : str, optional
        A column that is expected, by which to recognise the sheet and the header.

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
    path = Path(path)
    check_size(path.name, n_bytes=_existing(path).stat().st_size)
    with _open(path, encoding, sheet, has_column, MAX_BYTES) as (blank, items):
        rows: list[Row] = []
        while block := list(islice(items, 1000)):
            rows += block
            check_size(path.name, n_rows=len(rows), n_columns=len(block[-1].cells))
    return _without_empty_columns(_filled(blank, rows, first=True, last=True))


def iter_table(
    path: str | os.PathLike[str],
    *,
    chunk_rows: int = 10_000,
    encoding: str | None = None,
    sheet: str | None = None,
    has_column: str | None = None,
    separator: str | None = None,
    header_row: object = None,
    no_header: bool = False,
) -> Iterator[Table]:
    """Read a table in chunks. A text file may be of any length, and takes constant memory.

    Parameters
    ----------
    path, encoding, sheet, has_column
        As for :func:`read_table`. The encoding is detected from the first 4 MiB.
    chunk_rows : int, default=10000
        The most rows in a chunk.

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
    path = _existing(Path(path))
    with _open(path, encoding, sheet, has_column, _STREAM_SAMPLE_BYTES) as (blank, items):
        rows, first = list(islice(items, chunk_rows)), True
        while rows:
            following = list(islice(items, 1))
            if chunk := _filled(blank, rows, first=first, last=not following):
                yield chunk
            rows, first = following + list(islice(items, chunk_rows - 1)), False


def _existing(path: Path) -> Path:
    if not path.is_file():
        kind = "is not a file" if path.exists() else "does not exist"
        raise FileNotFoundError(f"{path} {kind}. Give the path of a CSV, Excel or Parquet file.")
    return path


@contextmanager
def _open(
    path: Path, encoding: str | None, sheet: str | None, has_column: str | None, sample_bytes: int
) -> Iterator[tuple[Table, Iterator[Row]]]:
    """Yield a table that has only its columns, and the rows under its header."""
    suffix, name = path.suffix.lower(), path.name
    if suffix in _UNREAD:
        raise ValueError(f"{suffix} files are not read. Save {name} as .xlsx or CSV.")
    if suffix in _EXCEL:
        from ._excel import open_sheet

        with open_sheet(path, sheet, has_column) as rows:
            header, items = _split(rows, name, has_column, ragged=True)
            yield replace(_blank(header, name), for_excel=True), items
    elif sheet is not None:
        raise ValueError(f"--sheet is for Excel workbooks, and {name} is not one.")
    elif suffix in _PARQUET:
        rows = parquet_rows(path)
        yield _blank(next(rows), name), _some(filled_rows(rows), name)
    else:
        with open_delimited(path, encoding, sample_bytes) as (rows, separator, marked):
            header, items = _split(rows, name, has_column, ragged=False)
            yield replace(_blank(header, name), separator=separator, for_excel=marked), items


def _split(
    rows: Iterator[Row], name: str, has_column: str | None, *, ragged: bool
) -> tuple[Row, Iterator[Row]]:
    """Return the header, and the rows under it at its width.

    With ``ragged``, a cell beyond the last heading is a column with no name. In a text file it
    is a sign that the row's cells have slipped.
    """
    rows = filled_rows(rows)
    head = list(islice(rows, HEAD_ROWS))
    check_size(name, n_columns=max(map(_extent, head), default=0))
    start = find_header(head, name, has_column)
    header, rows = head[start], chain(head[start + 1 :], rows)
    if ragged:
        body: list[Row] = []
        width = _extent(header)
        for row in rows:
            body.append(Row(row.line, row.cells[: _extent(row)]))
            width = max(width, len(body[-1].cells))
            check_size(name, n_rows=len(body), n_columns=width)
        header, rows = Row(header.line, (header.cells + [""] * width)[:width]), iter(body)
    return header, _some(_at_width(rows, len(header.cells), name), name)


def _extent(row: Row) -> int:
    return next((at for at in range(len(row.cells), 0, -1) if row.cells[at - 1].strip()), 0)


def _some(rows: Iterator[Row], name: str) -> Iterator[Row]:
    first = next(rows, None)
    if first is None:
        raise ValueError(f"{name} has a header but no rows under it.")
    return chain([first], rows)


def _at_width(rows: Iterator[Row], width: int, name: str) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) == width:
            yield row
        elif _extent(row) <= width:
            yield Row(row.line, (row.cells + [""] * width)[:width])
        else:
            raise ValueError(
                f"{name}, line {row.line}: {_extent(row)} cells under {width} headings. Put "
                "quotation marks around a cell that holds the separator, or add the heading."
            )


def _blank(header: Row, name: str) -> Table:
    names = column_names(header.cells)
    renamed = {new: old for new, old in zip(names, header.cells, strict=True) if new != old}
    return Table(pd.DataFrame(columns=names), np.empty(0, int), name, headings=renamed)


def _filled(blank: Table, rows: list[Row], *, first: bool, last: bool) -> Table:
    asides = {}
    if last and (len(rows) > 1 or not first) and is_total(rows[-1], rows[:-1]):
        asides["totals"] = rows.pop()
    if first and rows and is_units(rows[0], rows[1:HEAD_ROWS]):
        asides["units"] = rows.pop(0)
    for kind, row in asides.items():
        warnings.warn(
            f"{blank.name}, line {row.line} ({quoted(' '.join(row.cells).strip())}) "
            f"is taken for a row of {kind}, not an item.",
            stacklevel=3,
        )
    return replace(
        blank,
        cells=pd.DataFrame([row.cells for row in rows], columns=blank.cells.columns, dtype=object),
        lines=np.array([row.line for row in rows]),
        asides=dict(asides.values()),
    )


def _without_empty_columns(table: Table) -> Table:
    """Drop the columns with neither heading nor content, which trailing separators leave."""
    kept = np.array(
        [
            bool(table.headings.get(name, name).strip()) or any(map(str.strip, table.cells[name]))
            for name in table.cells
        ]
    )
    if kept.all():
        return table
    asides = {line: np.array(cells)[kept].tolist() for line, cells in table.asides.items()}
    return replace(table, cells=table.cells.loc[:, kept], asides=asides)
