"""Tell a table's header and items from the titles, questions, units and totals around them."""

import re
import warnings
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from ._grid import HEAD_ROWS, Row
from ._spelling import GAPS, folded, listed, quoted

_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d([eE][+-]?\d+)?\s*")
_YEAR = re.compile(r"(19|20)\d\d")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale?|totaal|somme|suma|合计|合計):?")
_UNIT = re.compile(
    r"[%‰$€£¥]|°[cf]?|[kmcdμnhg]?(m|g|l|s|t|h|v|a|wh?|pa|hz|j|n|b|mol|bar|cal)\^?[23]?"
    r"|(year|yr|month|week|day|hour|hr|min|minute|sec|second|lb|unit|pc|point|mile|met(er|re))s?"
    r"|usd|eur|gbp|chf|jpy|[cfk]|in|ft|oz|mi|mph|rpm|bpm|ppm|mmhg|psi|hp|deg|percent|count|number"
)
# What SurveyMonkey puts under a question, and Qualtrics under its own columns' names.
_PROMPTS = {"response", "open-ended response"}
_QUALTRICS = {("ResponseId", "Response ID"), ("StartDate", "Start Date"), ("V1", "ResponseID")}


def first_full(head: list[Row]) -> int:
    """Return the position of the first row that is about as full as the table is wide."""
    width = sorted(len(row.filled) for row in head)[3 * len(head) // 4]
    for at, row in enumerate(head):
        cells = list(row.filled.values())
        is_banner = len(cells) > 1 and len(set(cells)) == 1 and not _NUMBER.fullmatch(cells[0])
        # A blank first heading is how pandas and R write their row numbers.
        if len(cells) + (0 not in row.filled) >= 0.75 * width and not is_banner:
            return at
    return 0


def n_named(row: Row, columns: Sequence[str]) -> int:
    """Count the columns whose names a row holds."""
    return len(set(map(folded, columns)).intersection(map(folded, row.cells))) if columns else 0


def find_header(head: list[Row], name: str, expected: Sequence[str]) -> list[Row]:
    """Return the header's rows, and warn of any that the user may not expect."""
    start = _header_start(head, name, expected)
    first, below = head[start], head[start + 1 :]
    if start:
        titles = listed((quoted(next(iter(row.filled.values()))) for row in head[:start]), 3)
        warnings.warn(
            f"{name}: the header is on line {first.line}; the title rows above it ({titles}) are "
            "left out. `header_row=` chooses another line.",
            stacklevel=2,
        )
    if not n_named(first, expected) and _is_item(first, below):
        raise ValueError(
            f"{name} seems to have no header: line {first.line} looks like the rest. If "
            f"it is an item, give `no_header=True`; if not, `header_row={first.line}`."
        )
    if below[1:] and '"ImportId"' in below[1].cells[0]:
        return [first, *below[:2]]
    if below and (_is_survey(first, below[0]) or '"ImportId"' in below[0].cells[0]):
        return [first, below[0]]
    if below[1:] and (_completes(first, below) or _is_units(below[0], below[1:])):
        warnings.warn(
            f"{name}, line {below[0].line} ({quoted(' '.join(below[0].cells).strip())}) is taken "
            f"for units or further headings. If it is an item, give `header_row={first.line}`.",
            stacklevel=2,
        )
        return [first, below[0]]
    return [first]


def _header_start(head: list[Row], name: str, expected: Sequence[str]) -> int:
    full = first_full(head)
    for at in range(min(full + 1, len(head) - 1)):
        if _is_survey(head[at], head[at + 1]) or _completes(head[at], head[at + 1 :]):
            return at
    naming = [at for at, row in enumerate(head) if n_named(row, expected)]
    if named := [at for at in naming if at <= full]:
        return max(reversed(named), key=lambda at: n_named(head[at], expected))
    # A name alone moves nothing, since it may be an item's cell.
    if len(naming) == 1 and not _figures(head[at := naming[0]]):
        return at if at == full + 1 or _stands_out(head, at) else full
    if not full:
        return 0
    rival = max(range(full), key=lambda at: len(head[at].filled))
    row, above = head[full], head[rival]
    if len(above.filled) <= max(1, len(row.filled) / 2) or _stands_out(head, full):
        return full
    if _figures(row) or len(above.cells) < len(row.cells):
        return rival
    raise ValueError(
        f"In {name}, the header could be on line {above.line} or {row.line}. "
        "Say which with `header_row=`."
    )


def _figures(row: Row) -> set[int]:
    """The columns in which a row has a number other than a year, which often heads a column."""
    cells = enumerate(row.cells)
    return {at for at, cell in cells if _NUMBER.fullmatch(cell) and not _YEAR.fullmatch(cell)}


def _numeric_columns(rows: list[Row]) -> set[int]:
    cells = [(at, cell) for row in rows for at, cell in enumerate(row.cells)]
    numeric = {at for at, cell in cells if _NUMBER.fullmatch(cell)}
    words = (at for at, cell in cells if not _NUMBER.fullmatch(cell) and folded(cell) not in GAPS)
    return numeric.difference(words)


def _stands_out(head: list[Row], at: int) -> bool:
    """Whether a row follows an empty line, or is the first of words over columns of numbers."""
    row, above = head[at], head[at - 1]
    if row.line > above.line + 1 + "".join(above.cells).count("\n"):
        return True
    numeric = _numeric_columns(head[at + 1 :]) or _numeric_columns(head[at + 2 :])  # Past units.
    return bool(numeric & row.filled.keys()) and not numeric & _figures(row)


def _is_item(row: Row, below: list[Row]) -> bool:
    """Whether a row has numbers over all columns of numbers, or else one of a column's words."""
    figures = [row.cells[at] for at in sorted(_figures(row))]
    if figures[1:] and figures in ([str(at + n) for at in range(len(figures))] for n in (0, 1)):
        return False  # Columns that are named by their positions.
    if numeric := _numeric_columns(below) & row.filled.keys():
        return bool(numeric & _figures(row)) and all(
            _NUMBER.fullmatch(row.cells[at]) for at in numeric
        )
    items = [item.filled for item in below if item.cells != row.cells]
    # A survey's tick box holds its own heading, and nothing else.
    return any(
        {cell} < {item[at] for item in items if at in item} for at, cell in row.filled.items()
    )


def _is_survey(upper: Row, lower: Row) -> bool:
    """Whether two rows are the header of a SurveyMonkey or Qualtrics export."""
    if _PROMPTS & set(map(folded, lower.cells)) and 0 not in lower.filled:
        return len(upper.filled) > 1 and not _PROMPTS & set(map(folded, upper.cells))
    return not _QUALTRICS.isdisjoint(zip(upper.cells, lower.cells, strict=False))


def _completes(upper: Row, below: list[Row]) -> bool:
    """Whether the next row names columns of numbers under a spanning heading, and no others."""
    above, lower = upper.filled.keys(), below[0].filled.keys()
    spanned = {at for at in lower - above if at - 1 in lower}
    if not spanned or len(above - lower) < 2 or _figures(below[0]):
        return False
    return spanned <= _numeric_columns(below[1:])


def _is_units(row: Row, below: list[Row]) -> bool:
    """Whether most of a row's cells are units over numbers, and none recurs in the items."""
    words = {at: folded(cell) for at, cell in row.filled.items() if folded(cell) not in GAPS}
    units = [at for at in words if all(map(_UNIT.fullmatch, words[at].strip("()[]").split("/")))]
    if not units or _figures(row):  # A dash stands for a number that has no unit.
        return not "".join(row.cells).strip(" -–")
    recurs = any(item.filled.get(at) == row.cells[at] for item in below for at in words)
    return 2 * len(_numeric_columns(below).intersection(units)) > len(words) and not recurs


def headings_of(header: Sequence[Row], width: int) -> tuple[list[str], list[str]]:
    """Return each column's heading, and what further header rows say of it.

    A heading that spans columns is joined to the one below, as in "How often?: Tool A".
    """
    upper, lower, *_ = [row.at_width(width) for row in header] + [[""] * width] * 2
    lower = [" ".join(cell.split()) for cell in lower]
    headings, notes, group = [], [], ""
    for at, (heading, note) in enumerate(zip(upper, lower, strict=True)):
        group = heading.strip() or group
        spans = not heading.strip() or (at + 1 < width and lower[at + 1] and not upper[at + 1])
        joins = bool(note) and (spans or upper.count(heading) > 1)
        headings.append(f"{group}: {note}".removeprefix(": ") if joins else heading)
        is_idle = joins or folded(note) in GAPS | _PROMPTS or '"ImportId"' in note
        notes.append("" if is_idle or folded(note) == folded(heading) else note)
    return headings, notes


def is_total(rows: pd.DataFrame) -> bool:
    """Whether the last row is the word "Total" and figures, and is unlike the items above it.

    It is if it skips a column that they all fill, or holds a column's sum. Only the last rows
    count, so that chunks give the answer of the whole table.
    """
    rows, cells = rows.tail(HEAD_ROWS + 1), Row(0, rows.iloc[-1].tolist()).filled
    label, *figures = cells.values() or [""]
    if not _TOTAL.fullmatch(folded(label)) or not all(re.search(r"\d", one) for one in figures):
        return False
    if np.delete(rows[:-1].to_numpy() != "", list(cells), axis=1).all(axis=0).any():
        return True
    for at, mark in product(list(cells)[1:], ".,"):
        texts = rows.iloc[:, at].str.replace(f"[^0-9{mark}-]", "", regex=True).str.replace(",", ".")
        *values, total = pd.to_numeric(texts, errors="coerce").astype(float)
        added = np.nansum(values)
        if np.isclose(total, added, 0.01) or (len(values) == HEAD_ROWS and total > added > 0):
            return True
    return False
