"""Tell a table's header and items from the titles, units and totals around them."""

import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ._numbers import NumberFormat
from ._spelling import GAPS, folded, listed, quoted

HEAD_ROWS = 200
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d([eE][+-]?\d+)?\s*")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale?|totaal|somme|suma|合计|合計):?")


class Row(NamedTuple):
    line: int
    cells: list[str]


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Drop the rows that hold nothing."""
    return (row for row in rows if any(map(str.strip, row.cells)))


def row_naming(head: list[Row], column: str | None) -> int | None:
    """Return the position of the first row with a cell that says ``column``."""
    if column is None:
        return None
    wanted = folded(column)
    return next((at for at, row in enumerate(head) if wanted in map(folded, row.cells)), None)


def find_header(head: list[Row], name: str, has_column: str | None) -> int:
    """Return the position of the header: the first row about as full as the table is wide."""
    if not head:
        raise ValueError(f"{name} is empty.")
    widths = sorted(len(_filled(row)) for row in head)
    enough = 0.75 * widths[3 * len(widths) // 4]
    # A blank first heading is how pandas and R write their row numbers.
    full = [
        at
        for at, row in enumerate(head)
        if len(set(_filled(row))) + (not row.cells[0].strip()) >= enough
    ]
    named = row_naming([head[at] for at in full], has_column)
    if named is not None:
        start = full[named]
    elif (named := row_naming(head, has_column)) is not None:
        start = named
    elif full and not all(map(_NUMBER.fullmatch, _filled(head[full[0]]))):
        start = full[0]
    else:
        start = 0
    headings = _filled(head[start])
    if all(map(_NUMBER.fullmatch, headings)) and not all(map(str.isdigit, headings)):
        raise ValueError(
            f"{name} has no header: line {head[start].line} holds numbers. "
            "Add a first row that names the columns."
        )
    if start:
        warnings.warn(
            f"{name}: the header is on line {head[start].line}; the title rows above it "
            f"({listed((quoted(_filled(row)[0]) for row in head[:start]), 3)}) are left out.",
            stacklevel=2,
        )
    return start


def is_units(row: Row, below: list[Row]) -> bool:
    """Whether a row has no figures, and has words mostly where the rows below have numbers."""
    if len(below) < 3 or any(re.search(r"(?<![a-zA-Z^/])\d", cell) for cell in row.cells):
        return False
    above_numbers = [
        _holds_numbers(column)
        for cell, *column in zip(row.cells, *(other.cells for other in below), strict=True)
        if folded(cell) not in GAPS
    ]
    return 2 * sum(above_numbers) > len(above_numbers)


def is_total(row: Row, above: list[Row]) -> bool:
    """Whether a row is the word "Total" and figures, of which one is its column's sum.

    A row that leaves half its cells blank is taken at its word, as ``above`` may be a last chunk.
    """
    label, *figures = _filled(row)
    if not _TOTAL.fullmatch(folded(label)) or not all(re.search(r"\d", cell) for cell in figures):
        return False
    if 2 * (1 + len(figures)) <= len(row.cells):
        return True
    for at, cell in enumerate(row.cells):
        column = [other.cells[at] for other in above]
        number_format = NumberFormat.of([folded(text) for text in [cell, *column[:100]]], None)
        total = number_format.read([cell])[0]
        if np.isfinite(total) and np.isclose(np.nansum(number_format.read(column)), total, 0.01):
            return True
    return False


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell.strip()]


def _holds_numbers(column: list[str]) -> bool:
    values = [cell for cell in column if folded(cell) not in GAPS]
    return bool(values) and all(map(_NUMBER.fullmatch, values))
