"""Decide what kind of thing a column holds, and fit an encoder to it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from ...tables import quoted
from ._choices import are_coded_choices, are_combinations, are_lists
from ._column import SAMPLE_ROWS, Column, few, key_of
from ._dates import doubtful_date, holds_serial_dates, looks_like_date
from ._encoders import (
    MAX_CATEGORIES,
    CategoryEncoder,
    ChoicesEncoder,
    DateEncoder,
    Encoder,
    NumberEncoder,
    RankEncoder,
)
from ._habits import Habits
from ._identifiers import is_identifier, is_named_identifier, is_padded
from ._numbers import LOOSE, NumberFormat

#: The kinds that a user can give a column.
KINDS = (
    *("number", "decimal-comma", "date", "day-first", "month-first"),
    *("category", "choices", "text"),
)
#: Those whose values have an order.
ORDERED_KINDS, DATE_KINDS = KINDS[:5], KINDS[2:5]

#: One of ``KINDS``, "identifier", or categories from lowest to highest.
Kind = str | Sequence[str]


class UnclearColumnError(ValueError):
    """A column can be read in two ways. Its arguments are the message, the column and a guess."""

    def __str__(self) -> str:
        return self.args[0]


def guess_kind(column: Column, usual_decimal: str | None, keep_identifiers: bool) -> Kind:
    """The kind of a column that is not empty."""
    cells = column.sample
    if column.order:
        return column.order
    if column.is_categorical and column.is_plain:
        return "category"
    if holds_dates(column):
        return "date"
    coded = are_coded_choices(cells)
    if coded or (coded is None and usual_decimal != ",") or are_lists(cells):
        return "choices"
    number_format = column.number_format(usual_decimal)
    is_numeric = holds_numbers(column, number_format)
    if not keep_identifiers and column.type != "duration":
        numbers = column.numbers(number_format)[column.codes] if is_numeric else None
        if is_identifier(column, numbers):
            return "identifier"
        is_numeric &= not (is_padded(column) or is_named_identifier(column))
    if is_numeric:
        return "number"
    if are_combinations(cells, MAX_CATEGORIES):
        return "choices"
    return "category" if _holds_categories(column) else "text"


def fit_encoder(column: Column, kind: Kind, habits: Habits, is_declared: bool) -> Encoder:
    """An encoder for any kind but text. It refuses a guess that would change the features."""
    if not isinstance(kind, str):
        return RankEncoder([key_of(str(level)) for level in kind])
    if kind == "category":
        return CategoryEncoder.fit(column)
    if kind in DATE_KINDS:
        return DateEncoder.fit(column, _day_first(column, kind, habits))
    decimal = habits.usual_decimal
    if not is_declared and decimal != "." and are_coded_choices(column.sample) is None:
        cell = next(cell for cell in column.sample if "," in cell)
        raise _unclear(column, cell, "two choices or a decimal", kind, "choices", "decimal-comma")
    if kind == "choices":
        return ChoicesEncoder.fit(column)
    number_format = column.number_format(decimal)
    if kind == "decimal-comma":
        number_format = replace(number_format, decimal=",")
    if np.isnan(column.numbers(number_format)).all():
        raise ValueError(
            f"The column {quoted(column.name)} holds no number, but {quoted(column.sample[0])} "
            "and the like. Give it another kind with `kinds=`."
        )
    if not is_declared and column.type is None:
        if decimal is None and (odd := number_format.doubtful_mark(column.sample)):
            doubt = "above a thousand or a decimal"
            raise _unclear(column, odd, doubt, "number", "number", "decimal-comma")
        if not column.is_plain and (odd := number_format.doubtful_unit(few(column.sample))):
            raise UnclearColumnError(
                f"In the column {quoted(column.name)}, {quoted(odd)} is not in the unit of the "
                "other numbers. Write them all in one unit, or leave it out with `ignore=`.",
                *(column.name, "number"),
            )
    return NumberEncoder.fit(column, number_format, is_declared)


def _day_first(column: Column, kind: str, habits: Habits) -> bool | None:
    if kind != "date":
        return kind == "day-first"
    day_first = habits.day_first.get(column.name, habits.usual_day_first)
    if day_first is not None or not (cell := doubtful_date(column)):
        return day_first
    if len(column.counts) == 1:  # It is constant either way.
        return False
    doubt = "written day first or month first"
    raise _unclear(column, cell, doubt, "month-first", "day-first", "month-first")


def _unclear(column: Column, cell: str, doubt: str, guess: str, *kinds: str) -> UnclearColumnError:
    return UnclearColumnError(
        f"Nothing in the table shows whether {quoted(cell)}, in the column {quoted(column.name)}, "
        f"is {doubt}. Give that column the kind {' or '.join(kinds)} with `kinds=`.",
        *(column.name, guess),
    )


def holds_dates(column: Column) -> bool:
    """Whether most of the cells are dates."""
    cells = column.sample
    if column.type == "date" or holds_serial_dates(column.name, cells):
        return True
    if column.type or not any(map(looks_like_date, few(cells))):
        return False
    return _most(cells, [looks_like_date(cell) for cell in cells])


def holds_numbers(column: Column, number_format: NumberFormat, share: float = 0.95) -> bool:
    """Whether most of the cells are numbers or durations."""
    if column.type or column.is_plain:
        return True
    sample = Column(column.name, pd.Series(column.sample))
    return _most(column.sample, ~np.isnan(sample.numbers(number_format)[sample.codes]), share)


def _holds_categories(column: Column) -> bool:
    # Folding every cell of a long column of prose would take seconds.
    if len(set(column.sample)) > SAMPLE_ROWS / 2 + 2:
        return False
    counts = column.counts
    is_covered = counts.nlargest(MAX_CATEGORIES).sum() >= 0.9 * counts.sum()
    return len(counts) <= 2 or (is_covered and len(counts) <= counts.sum() / 2 + 2)


def _most(cells: list[str], readable: Sequence[bool] | np.ndarray, share: float = 0.95) -> bool:
    """Whether enough cells are readable for the others to be slips.

    A few values such as 2, 3, 4 and "5+" or "more" are a category, unless the odd ones are rare.
    """
    exact = [cell for cell in compress(cells, readable) if not LOOSE.search(cell)]
    if len(set(exact)) > max(2, min(10, len(cells) / 3)):
        return bool(np.mean(readable) >= 0.5)
    return len(exact) >= share * len(cells)


def text_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that a featuriser would take for text, found without fitting one."""
    columns = [Column(name, frame[name]) for name in frame]
    decimal = Habits.of(columns).usual_decimal
    return [
        column.name
        for column in columns
        if column.sample and guess_kind(column, decimal, keep_identifiers=False) == "text"
    ]
