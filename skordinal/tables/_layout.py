"""Tell a table's header and items from the titles, questions, units and totals around them."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ._grid import Row
from ._numbers import NumberFormat
from ._spelling import GAPS, folded, listed, quoted

_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d([eE][+-]?\d+)?\s*")
_DIGIT, _YEAR = re.compile(r"\d"), re.compile(r"(19|20)\d\d")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale?|totaal|somme|suma|合计|合計):?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%‰°$€£¥/^].*|[kmcdμnhg]?(m[23]?|g|l|s|t|h|v|a|wh?|pa|hz|j|n|b|mol|bar|cal)"
    r"|(year|yr|month|week|day|hour|hr|min|minute|sec|second|lb|unit|pc|point|mile|met(er|re))s?"
    r"|usd|eur|gbp|chf|jpy|[cfk]|in|ft|oz|mi|mph|rpm|bpm|ppm|mmhg|psi|hp|deg|percent|count|number"
)
_UNKNOWN = {"unknown", "pending", "missing", "none", "tbd", "tba"}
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


def says(row: Row, column: str | None) -> bool:
    """Whether a row holds the name of a column."""
    return column is not None and folded(column) in map(folded, row.cells)


def find_header(head: list[Row], name: str, has_column: str | None) -> list[Row]:
    """Return the header's rows, and warn of any that the user may not expect."""
    start = _header_start(head, name, has_column)
    first, below = head[start], head[start + 1 :]
    if start:
        titles = listed((quoted(next(iter(row.filled.values()))) for row in head[:start]), 3)
        warnings.warn(
            f"{name}: the header is on line {first.line}; the title rows above it ({titles}) are "
            "left out. `header_row=` chooses another line.",
            stacklevel=2,
        )
    _check_is_header(first, below, name, has_column)
    if len(below) > 1 and '"ImportId"' in below[1].cells[0]:
        return [first, *below[:2]]
    if below and (_is_survey(first, below[0]) or '"ImportId"' in below[0].cells[0]):
        return [first, below[0]]
    if below and (_completes(first, below) or _is_units(below[0], below[1:])):
        warnings.warn(
            f"{name}, line {below[0].line} ({quoted(' '.join(below[0].cells).strip())}) is taken "
            f"for units or further headings. If it is an item, give `header_row={first.line}`.",
            stacklevel=2,
        )
        return [first, below[0]]
    return [first]


def _header_start(head: list[Row], name: str, has_column: str | None) -> int:
    full = first_full(head)
    for at in range(min(full + 1, len(head) - 1)):
        if _is_survey(head[at], head[at + 1]) or _completes(head[at], head[at + 1 :]):
            return at
    naming = [at for at, row in enumerate(head) if says(row, has_column)]
    # A name alone moves nothing, since it may be an item's cell.
    if len(naming) == 1 and (at := naming[0]) > full and not _figures(head[at]):
        return at if at == full + 1 or _stands_out(head, at) else full
    if not full:
        return 0
    rival = max(range(full), key=lambda at: len(head[at].filled))
    row, above = head[full], head[rival]
    if named := [at for at in naming if at <= full]:
        return named[-1]
    if len(_numbers(row)) == len(row.filled):
        return rival
    if len(above.filled) <= max(1, len(row.filled) / 2) or _stands_out(head, full):
        return full
    if _is_unlike(row, head[full + 1 :]):
        return full
    if _numbers(row) or len(above.cells) < len(row.cells):
        return rival
    raise ValueError(
        f"In {name}, the header could be on line {above.line} or {row.line}. "
        "Say which with `header_row=`."
    )


def _numbers(row: Row) -> set[int]:
    return {at for at, cell in enumerate(row.cells) if _NUMBER.fullmatch(cell)}


def _figures(row: Row) -> set[int]:
    """The numbers that are not years, which often head columns."""
    return {at for at in _numbers(row) if not _YEAR.fullmatch(row.cells[at])}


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
    numeric = _numeric_columns(_items(head[at + 1 :]))
    return bool(numeric & row.filled.keys() - _numbers(row)) and not numeric & _figures(row)


def _items(below: list[Row]) -> list[Row]:
    return below[1:] if below and _is_units(below[0], below[1:]) else below


def _is_unlike(row: Row, below: list[Row]) -> bool:
    """Whether a row has no figures, and fits nowhere among the dates, prose or categories below."""
    items = [item.filled for item in _items(below)]
    signs = {
        _heads(cell, column)
        for at, cell in row.filled.items()
        if (column := [item[at] for item in items if at in item])
    }
    return not _figures(row) and True in signs and False not in signs


def _heads(cell: str, column: list[str]) -> bool | None:
    """Whether a cell is the heading of those below it, or None if they do not tell."""
    if cell in column:
        return False
    is_name = (
        not any(map(_YEAR.fullmatch, column)) if _YEAR.fullmatch(cell) else not _DIGIT.search(cell)
    )
    if is_name and all(map(_DIGIT.search, column)):
        return True
    is_over_prose = " " not in cell.strip() and all(one.count(" ") > 1 for one in column)
    is_over_categories = len(column) >= 2 * len(set(column))
    return True if len(column) > 3 and (is_over_prose or is_over_categories) else None


def _check_is_header(row: Row, below: list[Row], name: str, has_column: str | None) -> None:
    cure = f"If it is an item, give `no_header=True`; if not, `header_row={row.line}`."
    cells, numbers = list(row.filled.values()), _numbers(row)
    if len(numbers) == len(cells) and not all(map(str.isdigit, cells)):
        raise ValueError(f"{name} seems to have no header: line {row.line} holds numbers. {cure}")
    if says(row, has_column) or cells == list(map(str, range(len(cells)))):
        return
    numeric = _numeric_columns(below)
    own, others = row.filled.items(), (other for other in below if other.cells != row.cells)
    if numeric <= numbers if numeric else any(own & other.filled.items() for other in others):
        warnings.warn(
            f"{name}: line {row.line} is taken for the header, but looks like the rest. {cure}",
            stacklevel=2,
        )


def _is_survey(upper: Row, lower: Row) -> bool:
    """Whether two rows are the header of a SurveyMonkey or Qualtrics export."""
    if _PROMPTS & set(map(folded, lower.cells)) and 0 not in lower.filled:
        return len(upper.filled) > 1 and not _PROMPTS & set(map(folded, upper.cells))
    return not _QUALTRICS.isdisjoint(zip(upper.cells, lower.cells, strict=False))


def _completes(upper: Row, below: list[Row]) -> bool:
    """Whether the next row names the columns that ``upper`` leaves blank, and the reverse."""
    above, lower = upper.filled.keys(), below[0].filled.keys()
    if len(above) < 2 or _numbers(below[0]) or not any(at - 1 in lower for at in lower - above):
        return False
    items = [row.filled.keys() for row in below[1:]]
    used = set().union(*items)
    unnamed = (above - lower) & used  # One alone may be pandas' row numbers, under a title.
    is_headed = len(unnamed) > 1 and used <= lower | above
    return is_headed and any(all(at in item for item in items) for at in unnamed)


def _is_units(row: Row, below: list[Row]) -> bool:
    """Whether a row has words over numbers only, or mostly the names of units."""
    if len(below) < 3 or any(re.search(r"(?<![a-zA-Z^/])\d", cell) for cell in row.cells):
        return False
    numeric = _numeric_columns(below)
    words = {at: folded(cell) for at, cell in enumerate(row.cells) if folded(cell) not in GAPS}
    n_units = sum(bool(_UNIT.fullmatch(words[at])) for at in words.keys() & numeric)
    if words and words.keys() <= numeric and len(words) < len(row.cells):
        return _UNKNOWN.isdisjoint(words.values())
    return 2 * n_units >= len(words.keys() & numeric) > len(words) / 2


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
    """Whether the last row is the word "Total" and figures, of which one is its column's sum.

    A row that leaves half its cells blank is taken at its word, as ``rows`` may be a last chunk.
    """
    cells = Row(0, rows.iloc[-1].tolist()).filled
    label, *figures = cells.values() or [""]
    if not _TOTAL.fullmatch(folded(label)) or not all(map(_DIGIT.search, figures)):
        return False
    if 2 * len(cells) <= rows.shape[1]:
        return True
    for at in cells:
        column = rows.iloc[:, at].tolist()
        values = NumberFormat.of(list(map(folded, column[-100:]))).read(column)
        if np.isclose(np.nansum(values[:-1]), values[-1], 0.01):
            return True
    return False
