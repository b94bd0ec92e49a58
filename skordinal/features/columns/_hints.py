"""Columns that the grade is expected to rise or fall with."""

from typing import Any

import numpy as np
import pandas as pd

from ...tables import listed, quoted
from ._column import Column, key_of
from ._encoders import NumberEncoder, RankEncoder
from ._fields import Encoded, Field
from ._kinds import Kind, holds_dates, holds_numbers

_NO_AND_YES = (["false", "true"], ["no", "yes"], ["n", "y"])
#: A hint of numbers is on the grades' scale if this share of them lies within it.
_ON_SCALE = 0.95


def hint_kind(column: Column, usual_decimal: str | None, order: Any) -> Kind:
    """The kind of a hint, which must have an order."""
    cells = column.sample
    if column.order:
        return column.order
    if holds_dates(column):
        return "date"
    if holds_numbers(column, column.number_format(usual_decimal), share=0.5):
        return "number"
    for levels in (_keys(order), *_NO_AND_YES):
        if np.mean([key_of(cell) in levels for cell in cells]) >= 0.5:
            return levels
    raise ValueError(
        f"The grade cannot rise or fall with the column {quoted(column.name)}, which holds "
        f"{listed(map(quoted, dict.fromkeys(cells)), 3)}. A hint holds numbers, dates, yes and no, "
        "or the grades named in `order=`."
    )


def hint_scale(field: Field, encoded: Encoded, order: Any) -> list[float] | None:
    """The field's value at each grade, if it is a hint that speaks in grades."""
    keys = _keys(order)
    if field.direction <= 0 or not keys:
        return None
    if isinstance(field.encoder, RankEncoder):
        return list(map(float, range(len(keys)))) if field.encoder.levels == keys else None
    grades = pd.to_numeric(pd.Series(keys), errors="coerce").to_numpy(float)
    if not isinstance(field.encoder, NumberEncoder) or np.isnan(grades).any():
        return None
    values = encoded.features[encoded.codes, 0]
    values = values[~np.isnan(values)]
    is_within = (grades.min() <= values) & (values <= grades.max())
    return grades.tolist() if is_within.mean() >= _ON_SCALE else None


def _keys(order: Any) -> list[str]:
    return [] if order is None else [key_of(str(grade)) for grade in order]
