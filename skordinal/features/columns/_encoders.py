"""How each kind of column becomes numbers. A gap becomes NaN.

An encoder's fields are plain values, which a model file stores.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ...tables import GAPS, quoted
from ._choices import choices_in, separator_of
from ._column import Column
from ._dates import doubtful_date, read_dates
from ._habits import Habits
from ._numbers import NumberFormat
from ._sentinels import find_sentinels, is_machine_limit
from ._unread import report_unread

MAX_CATEGORIES = 30
_DAY = 86_400
_PERIODS = {"season": 365.2425 * _DAY, "time of day": _DAY}
#: Numbers are left as they are while most are within this factor of 1.
_ORDINARY = 1e20
_LARGEST = 1e37
#: What pandas reads as a missing value, and a file of text may hold as a category.
_NO_VALUE = ("none", "na", "n/a", "null", "nan")


@dataclass(frozen=True)
class Encoder:
    #: The column's kind, and that of its block of features.
    kind: ClassVar[str]
    block_kind: ClassVar[str]

    def encode(self, column: Column) -> np.ndarray:
        """Return a row of features for each of the column's values."""
        raise NotImplementedError

    def suffixes(self) -> list[str]:
        """What each feature's name adds to the column's."""
        return [""]

    def following(self, habits: Habits, name: str) -> Self:
        """This encoder for a new table, which may have been saved in another country."""
        return self


@dataclass(frozen=True)
class NumberEncoder(Encoder):
    """The value. A column of huge or tiny numbers is divided by ``scale``, lest it overflow."""

    kind = block_kind = "number"
    decimal: str
    unit: str
    scale: float
    sentinels: list[float]
    #: The size of the first table's usual number. A model that keeps none reads cells literally.
    typical: float | None = None

    @classmethod
    def fit(cls, column: Column, number_format: NumberFormat, is_declared: bool) -> Self:
        """In a column that the user declares to hold numbers, 999 is never a code."""
        values = column.numbers(number_format)
        values = np.where(is_machine_limit(values), np.nan, values)
        usual = np.where(_in_other_style(column, number_format.unit), np.nan, values)
        values, typical = values[column.codes], _typical(usual[column.codes])
        sizes, scale = np.abs(values[np.abs(values) > 0]), 1.0
        if 2 * np.sum((sizes > _ORDINARY) | (sizes < 1 / _ORDINARY)) > len(sizes):
            scale = 10.0 ** max(round(np.median(np.log10(sizes))), -300)
        codes = find_sentinels(_scaled(values, scale))
        sentinels = [code for code in codes if code < 0 or not is_declared]
        return cls(number_format.decimal, number_format.unit, scale, sentinels, typical)

    def encode(self, column: Column) -> np.ndarray:
        values = column.numbers(NumberFormat(self.decimal, self.unit, self.typical is None))
        report_unread(column, np.isnan(values), "not a number like the others")
        coded = np.isin(_scaled(values, self.scale), self.sentinels) | is_machine_limit(values)
        report_unread(column, coded, 'a code for "missing"')
        values = np.where(coded, np.nan, values)
        # Beside 15%, a spreadsheet writes 0.15 and a person 15. The sizes tell which these are.
        if self.typical and (odd := _in_other_style(column, self.unit)).any():
            size = _typical(np.where(odd, values, np.nan)[column.codes]) / self.typical
            if self.unit == "%" and size > 10:
                values[odd] /= 100
            elif self.unit != "%" and size < 0.1:
                values[odd] *= 100
        return _scaled(values, self.scale)[:, None]

    def following(self, habits: Habits, name: str) -> Self:
        # 12 kg is what a spreadsheet's format makes of 12, but 3 days is a duration in hours.
        unit = "" if (unit := habits.units.get(name, "")) in ("%", "day") else unit
        return replace(
            self, decimal=habits.decimals.get(name, self.decimal), unit=self.unit or unit
        )


def _in_other_style(column: Column, unit: str) -> np.ndarray:
    """Mark the values with no sign in a column of percentages, and those with one in any other."""
    has_sign = np.zeros(len(column.frequencies), bool)
    if not column.is_plain:
        has_sign[column.matching(".*[%％].*")[0]] = True
    return has_sign != (unit == "%")


def _typical(values: np.ndarray) -> float:
    sizes = np.abs(values[np.abs(values) > 0])
    return float(np.median(sizes)) if len(sizes) else 0.0


def _scaled(values: np.ndarray, scale: float) -> np.ndarray:
    with np.errstate(over="ignore"):
        return (values / scale).clip(-_LARGEST, _LARGEST)


@dataclass(frozen=True)
class DateEncoder(Encoder):
    """The moment itself, and the cycles that the column spans more than once."""

    kind = block_kind = "date"
    #: None if the first table had no date that needs it.
    day_first: bool | None
    periods: list[str]
    weekends: bool

    @classmethod
    def fit(cls, column: Column, day_first: bool | None) -> Self:
        seconds = read_dates(Column(column.name, pd.Series(column.sample)), bool(day_first))
        seconds = seconds[~np.isnan(seconds)]
        span = np.ptp(seconds) if len(seconds) else 0
        periods = [name for name, period in _PERIODS.items() if span > 1.5 * period]
        if "time of day" in periods and not (seconds % _DAY).any():
            periods.remove("time of day")
        return cls(day_first, periods, bool(span > 10 * _DAY))

    def encode(self, column: Column) -> np.ndarray:
        if self.day_first is None and (cell := doubtful_date(column)):
            raise ValueError(
                f"No date shows whether the day or the month comes first in {quoted(cell)}, in the "
                f"column {quoted(column.name)}. Write the dates as 2024-01-31."
            )
        seconds = read_dates(column, bool(self.day_first))
        report_unread(column, np.isnan(seconds), "not a date like the others")
        features = [seconds / _DAY]
        for period in map(_PERIODS.__getitem__, self.periods):
            angle = 2 * np.pi * (seconds % period) / period
            features += [np.sin(angle), np.cos(angle)]
        if self.weekends:
            features.append((seconds // _DAY + 3) % 7 // 5)  # 1970 began on a Thursday.
        return np.column_stack(features)

    def suffixes(self) -> list[str]:
        cycles = [f" ({period}, {part})" for period in self.periods for part in ("sin", "cos")]
        return ["", *cycles, *[" (weekend)"] * self.weekends]

    def following(self, habits: Habits, name: str) -> Self:
        return replace(self, day_first=habits.day_first.get(name, self.day_first))


@dataclass(frozen=True)
class CategoryEncoder(Encoder):
    """A feature for each value that is common enough to learn about."""

    kind = block_kind = "category"
    levels: list[str]
    #: The other values that were met. They have no feature, but are not gaps either.
    others: list[str]
    #: The value that a typed frame's missing cell stands for, or "".
    missing: str

    @classmethod
    def fit(cls, column: Column) -> Self:
        counts = column.counts
        levels = _common(counts, counts.sum())[int(len(counts) == 2) :]  # One of two says it all.
        has_blanks = counts.sum() < len(column.codes)
        missing = next((key for key in _NO_VALUE if key in counts.index and not has_blanks), "")
        return cls(levels, counts.index.difference(levels).tolist(), missing)

    def encode(self, column: Column) -> np.ndarray:
        keys = np.append(column.keys[:-1], self.missing)
        positions = pd.Index([*self.levels, *self.others], dtype=object).get_indexer(keys)
        report_unread(column, positions < 0, "not a value of the first table")
        return np.where(
            positions[:, None] < 0, np.nan, positions[:, None] == range(len(self.levels))
        )

    def suffixes(self) -> list[str]:
        return [f"={level}" for level in self.levels]


@dataclass(frozen=True)
class RankEncoder(Encoder):
    """The position of each value among categories that have an order."""

    kind, block_kind = "category", "number"
    levels: list[str]

    def encode(self, column: Column) -> np.ndarray:
        rank_of = {level: rank for rank, level in enumerate(self.levels) if level}
        ranks = np.array([rank_of.get(key, np.nan) for key in column.keys])
        report_unread(column, np.isnan(ranks), "not one of the ordered values")
        return ranks[:, None]


@dataclass(frozen=True)
class ChoicesEncoder(Encoder):
    """A feature for each common choice, of which a cell may hold several or none."""

    kind = block_kind = "category"
    levels: list[str]
    separator: str

    @classmethod
    def fit(cls, column: Column) -> Self:
        separator = separator_of(column.sample)
        choices = [list(choices_in(cell, separator)) for cell in column.spellings]
        rows = pd.DataFrame({"choice": choices, "count": column.frequencies}).explode("choice")
        return cls(_common(rows.groupby("choice")["count"].sum(), len(column.codes)), separator)

    def encode(self, column: Column) -> np.ndarray:
        features = np.full((len(column.keys), len(self.levels)), np.nan)
        for at, cell in enumerate(column.spellings):
            if column.keys[at] not in GAPS:
                # A file whose every cell holds one or two codes may have been read as decimals.
                cell = cell.replace(".", self.separator) if column.type == "number" else cell
                choices = choices_in(cell, self.separator)
                features[at] = [level in choices for level in self.levels]
        return features

    def suffixes(self) -> list[str]:
        return [f" has {level}" for level in self.levels]


def _common(counts: pd.Series, n_rows: int) -> list[str]:
    common = counts[counts >= min(0.005 * n_rows, counts.nlargest(2).min())]
    return sorted(common.nlargest(MAX_CATEGORIES).index)


#: By the names that model files use.
ENCODERS: dict[str, type[Encoder]] = {
    "number": NumberEncoder,
    "date": DateEncoder,
    "category": CategoryEncoder,
    "rank": RankEncoder,
    "choices": ChoicesEncoder,
}
