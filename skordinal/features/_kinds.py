"""Decide what kind of thing a column holds, and fit an encoder to it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..tables import NumberFormat, doubtful, quoted
from ._choices import are_coded_choices, are_combinations, are_lists
from ._column import SAMPLE_ROWS, Column, few, key_of
from ._dates import holds_serial_dates, looks_like_date
from ._encoders import (
    MAX_CATEGORIES,
    CategoryEncoder,
    ChoicesEncoder,
    DateEncoder,
    Encoder,
    NumberEncoder,
    RankEncoder,
)
from ._identifiers import is_identifier, is_named_identifier, is_padded

#: The kinds that a user can give a column.
KINDS = ("number", "category", "choices", "date", "text")

#: One of ``KINDS``, "identifier", or categories from lowest to highest.
Kind = str | Sequence[str]


def guess_kind(column: Column, usual_decimal: str | None, keep_identifiers: bool) -> Kind:
    """The kind of a column that is not empty."""
    cells = column.sample
    if column.order:
        return column.order
    if column.is_categorical and column.type == "number":
        return "category"
    if holds_dates(column):
        return "date"
    coded = are_coded_choices(cells)
    if coded is None:
        coded, other = (False, "choices") if usual_decimal == "," else (True, "number")
        column.warn(
            f"{quoted(next(cell for cell in cells if ',' in cell))} is read as "
            f"{'two choices' if coded else 'a number'}. If that is wrong, set the column's kind "
            f"to {other} with `kinds=`."
        )
    if coded or are_lists(cells):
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


def fit_encoder(column: Column, kind: Kind, usual_decimal: str | None) -> Encoder:
    """An encoder for any kind but text."""
    if not isinstance(kind, str):
        return RankEncoder([key_of(str(level)) for level in kind])
    if kind != "number":
        encoders = {"date": DateEncoder, "category": CategoryEncoder, "choices": ChoicesEncoder}
        return encoders[kind].fit(column)  # type: ignore[attr-defined]
    number_format = column.number_format(usual_decimal)
    if np.isnan(column.numbers(number_format)).all():
        raise ValueError(
            f"The column {quoted(column.name)} holds no number, but {quoted(column.sample[0])} "
            "and the like. Give it another kind with `kinds=`."
        )
    is_open = usual_decimal is None and column.type is None
    if is_open and (cell := doubtful(list(dict.fromkeys(column.sample)))):
        column.warn(
            f"{quoted(cell)} is read as {number_format.read([cell])[0]:g}. If that is wrong, "
            "save the numbers without thousands separators and with a decimal point."
        )
    return NumberEncoder.fit(column, number_format)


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

    A few values such as 2, 3, 4 and "more" are a category, unless the odd ones are rare.
    """
    variety = len({cell for cell, read in zip(cells, readable, strict=True) if read})
    return bool(np.mean(readable) >= (0.5 if variety > max(2, min(10, len(cells) / 3)) else share))
