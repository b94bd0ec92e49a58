"""Grades as people type them, in an option and in a column."""

import csv
import re
import warnings
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from ._spelling import GAPS, folded, listed, quoted
from ._table import Table

MAX_GRADES = 101
_LIKE_DATE = re.compile(r"[0-9]{1,2} ?[/-] ?[0-9]{1,2}|[0-9]{1,2}\.[1-9]")
# A comma before exactly three digits may group thousands, so 1,000 is not the grade 1.
_NUMBER = re.compile(r"[+-]?(?![1-9]\d*,\d{3}$)(\d+[.,]?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
_SPAN = re.compile(r"([+-]?[0-9]{1,9}) ?(?:\.{2,3}|…) ?([+-]?[0-9]{1,9})")


def parse_grades(text: str) -> list[str]:
    """Split a list of grades, lowest first, at its commas.

    A grade that holds a comma goes in quotation marks, as in a CSV file. ``1..10`` stands for the
    whole numbers from the first to the last.

    Examples
    --------
    >>> parse_grades("None, mild, severe")
    ['None', 'mild', 'severe']
    >>> parse_grades("-1..2")
    ['-1', '0', '1', '2']
    """
    separator = ";" if ";" in text else ","
    cells = next(csv.reader([" ".join(text.split())], delimiter=separator, skipinitialspace=True))
    grades = [grade.strip() for grade in cells]
    # In a list, such as 1..5,6..10, each band is one grade.
    if len(grades) == 1 and (span := _SPAN.fullmatch(grades[0])):
        first, last = map(int, span.groups())
        step = 1 if first <= last else -1
        grades = list(map(str, range(first, last + step, step)[: MAX_GRADES + 1]))
    if not all(grades) or not 2 <= len(grades) <= MAX_GRADES:
        raise ValueError(
            f"`order=` needs 2 to {MAX_GRADES} grades, lowest first, none of them blank, "
            f"as in low,medium,high or 1..10. It was given {quoted(text)}."
        )
    _rank_by_key(grades)
    return grades


def read_ranks(table: Table, column: str, grades: Sequence[str]) -> np.ndarray:
    """Return each row's position in ``grades``, or -1 where it has no grade.

    Letter case and spacing do not matter, and 2.0 is the grade 2.

    Examples
    --------
    >>> table = Table(pd.DataFrame({"grade": [" High ", "", "low"]}), np.arange(2, 5), "a.csv")
    >>> read_ranks(table, "grade", ["low", "high"])
    array([ 1, -1,  0])
    """
    column = table.column(column)
    rank_of = _rank_by_key(grades)
    codes, spellings = pd.factorize(table.cells[column])
    keys = [_key(cell) for cell in spellings]
    ranks = np.array([rank_of.get(key, -1) for key in keys], dtype=int)[codes]
    unread = (ranks < 0) & np.array([key != "" for key in keys], dtype=bool)[codes]
    unknown = unread & np.array([key not in GAPS for key in keys], dtype=bool)[codes]

    def places(mask: np.ndarray) -> str:
        rows = np.flatnonzero(mask)
        return listed(
            (f"{quoted(spellings[codes[at]])} in row {table.lines[at]}" for at in rows), 5
        )

    where = f"{table.name}, column {quoted(column)}"
    if unknown.any():
        cure = "Correct or clear the cell, or add it to `order=`."
        if grade := next(filter(_LIKE_DATE.fullmatch, map(str, grades)), None):
            cure += (
                f" If a spreadsheet has turned grades such as {grade} into dates, format the "
                "column as text and type them again."
            )
        raise ValueError(
            f"{where}: unknown grade {places(unknown)}. The grades are {listed(grades)}. {cure}"
        )
    if unread.any():
        warnings.warn(
            f"{where}: read as not graded: {places(unread)}. If it is a grade, add it to `order=`.",
            stacklevel=2,
        )
    return ranks


def numeric_grades(table: Table, column: str) -> list[str]:
    """Return the numbers in a grade column, lowest first.

    Words have no order of their own, unless the column is an ordered categorical.

    Examples
    --------
    >>> table = Table(pd.DataFrame({"stars": ["10", "2", "2.0"]}), np.arange(2, 5), "a.csv")
    >>> numeric_grades(table, "stars")
    ['2', '10']
    """
    column = table.column(column)
    if 2 <= len(order := table.orders.get(column, ())) <= MAX_GRADES:
        return list(order)
    spelling: dict[Decimal | str, str] = {}
    for cell in table.cells[column].unique():
        if (key := _key(cell)) not in GAPS:
            spelling.setdefault(key, cell.strip())
    where = f"{table.name}, column {quoted(column)}"
    if len(spelling) > MAX_GRADES:
        raise ValueError(
            f"{where} has {len(spelling):,} different values, and a scale has at most "
            f"{MAX_GRADES} grades. Is it the right `target=`?"
        )
    if len(spelling) < 2 or any(isinstance(key, str) for key in spelling):
        raise ValueError(
            f"{where} holds {listed(map(quoted, spelling.values())) or 'no grade yet'}. "
            "List all the grades, lowest first, as in `order=low,medium,high`."
        )
    return [spelling[key] for key in sorted(spelling)]


def _key(cell: str) -> Decimal | str:
    text = folded(cell).replace("−", "-")
    text = re.sub(r"(?<=[0-9]) ?%$", "e-2", text)  # A workbook holds 50% as 0.5.
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def _rank_by_key(grades: Sequence[str]) -> dict[Decimal | str, int]:
    ranks: dict[Decimal | str, int] = {}
    for rank, grade in enumerate(grades):
        if (earlier := ranks.setdefault(_key(str(grade)), rank)) != rank:
            raise ValueError(
                f"`order=` lists one grade twice: {grades[earlier]!r} and {grade!r}. "
                "Letter case and spacing do not tell grades apart."
            )
    return ranks
