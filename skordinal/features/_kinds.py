"""Decide what kind of thing a column holds."""

import numpy as np

from ..tables import NumberFormat, doubtful, quoted
from ._column import Column
from ._dates import holds_serial_dates, looks_like_date
from ._encoders import (
    MAX_CATEGORIES,
    CategoryEncoder,
    DateEncoder,
    Encoder,
    NumberEncoder,
    TextEncoder,
)
from ._identifiers import is_identifier, is_named_identifier, is_padded


def fit_encoder(column: Column, usual_decimal: str | None, keep_identifiers: bool) -> Encoder | str:
    """Return an encoder fitted to the column, or the reason to leave it out."""
    cells = column.sample
    if not cells:
        return "empty"
    dated = np.array([looks_like_date(cell) for cell in cells])
    if _most(cells, dated) or holds_serial_dates(column.name, cells):
        return DateEncoder(column)
    number_format = NumberFormat.of(cells, usual_decimal)
    numbers = None
    if _most(cells, ~np.isnan(number_format.read(cells))):
        numbers = column.numbers(number_format)[column.codes]
    if not keep_identifiers and is_identifier(column, numbers):
        return "identifier"
    is_code = not keep_identifiers and (is_padded(column) or is_named_identifier(column))
    if numbers is not None and not is_code:
        if usual_decimal is None and (cell := doubtful(cells)):
            column.warn(
                f"{quoted(cell)} is read as {number_format.read([cell])[0]:g}. If that is wrong, "
                "save the numbers without thousands separators and with a decimal point."
            )
        return NumberEncoder(number_format, numbers)
    counts = column.counts
    is_covered = counts.nlargest(MAX_CATEGORIES).sum() >= 0.9 * counts.sum()
    if len(counts) <= 2 or (is_covered and len(counts) <= counts.sum() / 2 + 2):
        return CategoryEncoder(column)
    return TextEncoder(column)


def _most(cells: list[str], readable: np.ndarray) -> bool:
    """Whether enough cells are readable for the others to be slips.

    A few values such as 2, 3, 4 and "more" are a category, unless the odd ones are rare.
    """
    variety = len({cell for cell, read in zip(cells, readable, strict=True) if read})
    return readable.mean() >= (0.5 if variety > max(2, min(10, len(cells) / 3)) else 0.95)
