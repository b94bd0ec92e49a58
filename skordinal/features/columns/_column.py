"""One column's cells, typed or as text, with each distinct value held once."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...tables import GAPS, folded
from ._numbers import NumberFormat, decimal_mark

SAMPLE_ROWS = 1000
_MANY_ROWS = 20_000
_PLAIN_NUMBER = r"[+-]?(?:[0-9]+{0}?[0-9]*|{0}[0-9]+)(?:[eE][+-]?[0-9]+)?"
_FULL_STOP = re.compile(r"(?<=[^\W\d]{2})\.$")
_WHOLE_NUMBER = re.compile(r"(-?)0*([0-9]+)(?:[.,]0)?")
# As pandas and Python print a duration.
_DURATION = re.compile(r"(-?[0-9]+) days?(?:,? \+?([0-9]+):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?))?")
_TYPES = {"i": "number", "u": "number", "f": "number", "M": "date", "m": "duration"}


class Column:
    """Cells as ``values[codes]``, so that a repeated cell is read once.

    An array with an entry for each value ends in one more, for the cells that hold none: their
    code is -1. A typed value is judged by how it would be spelt in a file, so that a frame and its
    file give the same features.
    """

    def __init__(self, name: str, cells: pd.Series) -> None:
        self.name = name
        #: The categories, lowest first, if the column's type orders them.
        self.order: list[str] | None = None
        self.is_categorical = isinstance(cells.dtype, pd.CategoricalDtype)
        if self.is_categorical and cells.dtype.ordered:
            self.order = [key_of(_spelt(value)) for value in cells.dtype.categories]
        codes, self.values = _distinct(cells)
        self.codes = codes.astype(np.int32)
        #: "number", "date" or "duration" if the values are not text.
        self.type = _TYPES.get(self.values.dtype.kind)
        self._numbers: dict[NumberFormat, np.ndarray] = {}
        self._plain: dict[str, np.ndarray] = {}

    def spell(self, positions: np.ndarray) -> list[str]:
        """Return the values at these positions as text."""
        cells = np.full(len(positions), "", dtype=object)
        held = (positions >= 0) & (positions < len(self.values))
        if not held.any():
            return cells.tolist()
        values = self.values[positions[held]]
        if self.type == "number":
            cells[held] = [
                cell.removesuffix(".0") for cell in values.to_numpy().astype(str).tolist()
            ]
        else:
            cells[held] = (values.astype(str) if self.type else values).to_numpy(object)
        return cells.tolist()

    @property
    def spellings(self) -> list[str]:
        """Each value as text."""
        return self.spell(np.arange(len(self.frequencies)))

    @cached_property
    def frequencies(self) -> np.ndarray:
        """How many rows hold each value."""
        counts = np.bincount(self.codes + 1, minlength=len(self.values) + 1)
        return np.roll(counts.astype(np.int32), -1)

    def unread(self, values: np.ndarray) -> np.ndarray:
        """The positions of the NaN among ``values``, less those that stand for no cell."""
        return np.flatnonzero(np.isnan(values[:-1]) & (self.frequencies[:-1] > 0))

    @cached_property
    def keys(self) -> np.ndarray:
        """Each value in the form in which two spellings of one category are equal."""
        return np.array([key_of(cell) for cell in self.spellings], dtype=object)

    @cached_property
    def counts(self) -> pd.Series:
        """How many rows hold each key that is not blank, in the keys' order."""
        return pd.Series(self.frequencies).groupby(self.keys).sum().drop("", errors="ignore")

    @cached_property
    def sample(self) -> list[str]:
        """The folded cells of some of the rows that have a value, whatever the rows' order."""
        rows = np.repeat(order := self._sorted(), self.frequencies[order])
        # Only a mostly blank column has to be looked at whole.
        for most in (SAMPLE_ROWS, 20 * SAMPLE_ROWS, len(rows)):
            codes, counts = np.unique(rows[some_rows(len(rows), most)], return_counts=True)
            keys = np.array(
                [*map(str.lower if self.is_plain else folded, self.spell(codes))], object
            )
            cells = sorted(cell for cell in np.repeat(keys, counts).tolist() if cell not in GAPS)
            if len(cells) >= SAMPLE_ROWS or most >= len(rows):
                break
        return [cells[at] for at in some_rows(len(cells), SAMPLE_ROWS).tolist()]

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the cells prove, if they are text and prove one."""
        marked = [] if self.type else [cell for cell in self.sample if "." in cell or "," in cell]
        return decimal_mark(few(marked)) or decimal_mark(marked)

    @cached_property
    def unit(self) -> str:
        """The unit or currency that most of the numbers are written with, or ""."""
        return "" if self.is_plain else NumberFormat.of(few(self.sample)).unit

    @cached_property
    def is_plain(self) -> bool:
        """Whether every value is blank or a number as a program writes it."""
        if self.type:
            return self.type == "number"
        return bool((np.isfinite(self._plain_numbers(".")[:-1]) | (self.values == "")).all())

    def number_format(self, usual_decimal: str | None) -> NumberFormat:
        """How the column writes numbers, given the mark of the table's other columns."""
        decimal = "." if self.type else self.decimal or usual_decimal or "."
        return NumberFormat(decimal, self.unit)

    def matching(self, pattern: str) -> tuple[np.ndarray, pd.Index]:
        """Return the positions and the values of the texts that match, without a Python loop."""
        if self.type or not len(self.values):
            return np.empty(0, int), pd.Index([], dtype=object)
        positions = np.flatnonzero(self.values.str.fullmatch(pattern))
        are_all = len(positions) == len(self.values)
        return positions, self.values if are_all else self.values[positions]

    def numbers(self, number_format: NumberFormat) -> np.ndarray:
        """Each value as a number in this format, or NaN. Durations are in hours, or else days."""
        if number_format not in self._numbers:
            hours_a_unit = 24 if number_format.unit == "day" else 1
            numbers = self._plain_numbers(number_format.decimal).copy()
            if self.type == "duration":
                numbers[:-1] = self.values.total_seconds() / (3600 * hours_a_unit)
            elif self.type is None:
                rest = self.unread(numbers)
                numbers[rest] = number_format.read(self.spell(rest))
                rest = rest[np.isnan(numbers[rest])]
                numbers[rest] = [hours_of(cell) / hours_a_unit for cell in self.spell(rest)]
            self._numbers[number_format] = np.where(np.isfinite(numbers), numbers, np.nan)
        return self._numbers[number_format]

    def _plain_numbers(self, decimal: str) -> np.ndarray:
        """The values that are typed numbers or written as by a program, all read at once."""
        if decimal not in self._plain:
            numbers = self._plain[decimal] = np.full(len(self.values) + 1, np.nan)
            if self.type == "number":
                numbers[:-1] = self.values
            elif self.type is None:
                try:
                    _floats(self.values[:SAMPLE_ROWS], decimal)  # Arrow is slow to give up.
                    numbers[:-1] = _floats(self.values, decimal)
                except ValueError:
                    positions, texts = self.matching(_PLAIN_NUMBER.format(f"[{decimal}]"))
                    numbers[positions] = _floats(texts, decimal)
        return self._plain[decimal]

    def _sorted(self) -> np.ndarray:
        """The positions of the values that are not blank, in an order fixed by the values."""
        if self.type:
            return self.values.argsort()
        filled = np.flatnonzero(self.values != "")
        numbers = self._plain_numbers(".")[filled]
        # Numbers sort quicker than text, and as the same column would if it were typed.
        is_number = ~np.isnan(numbers)
        others, filled = filled[~is_number], filled[is_number]
        return np.append(
            filled[numbers[is_number].argsort()], others[self.values[others].argsort()]
        )


def as_texts(cells: pd.Series) -> np.ndarray:
    """Each cell as a file would spell it."""
    column = Column("", cells)
    return np.array(column.spellings, dtype=object)[column.codes]


def key_of(cell: str) -> str:
    """Fold a cell. 007 and 7.0 become 7, since other programs save a code as either."""
    key = _FULL_STOP.sub("", folded(cell))
    return match[1] + match[2] if (match := _WHOLE_NUMBER.fullmatch(key)) else key


def words_of(name: str) -> str:
    """Spell a heading such as orderDate or ORDER_DATE as plain words."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def hours_of(cell: str) -> float:
    """Read a duration such as "2 days 03:00:00", or return NaN."""
    if not (match := _DURATION.fullmatch(cell.strip().lower())):
        return np.nan
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) / 3600


def few(cells: list[str]) -> list[str]:
    """Enough of a sample, evenly spread, to show what most of its cells are like."""
    return cells[:: len(cells) // 100 + 1]


def some_rows(n_rows: int, most: int) -> np.ndarray:
    """Return at most ``most`` ascending positions, spread without a period and always the same."""
    if n_rows <= most:
        return np.arange(n_rows)
    # A hash, since NumPy does not promise that a seeded generator's draws stay the same.
    lots = np.arange(n_rows if n_rows < 20 * most else 2 * most)
    hashes = pd.util.hash_array(lots)
    if len(lots) == n_rows:
        return np.sort(np.argpartition(hashes, most)[:most])
    return np.sort(pd.unique(hashes % np.uint64(n_rows))[:most].astype(np.intp))


def sample_rows(features: Iterable[np.ndarray], most: int) -> np.ndarray:
    """Return the positions of at most ``most`` rows, in an order fixed by their ``features``."""
    keys: np.ndarray = np.zeros(1, np.uint64)
    for feature in features:
        # Free of the unit, and rounded, since two parsers may differ in a number's last digit.
        shares = (feature / (np.fmax.reduce(np.abs(feature)) or 1)).astype(np.float32)
        keys = pd.util.hash_array(keys + np.where(np.isnan(shares), 2, shares + 0).view(np.uint32))
    return np.argsort(keys)[some_rows(len(keys), most)]


def _distinct(cells: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Factorise into NumPy's numbers or durations, dates in UTC, or text."""
    if len(cells) > _MANY_ROWS and pd.api.types.infer_dtype(cells) == "string":
        probe = cells.iloc[:: len(cells) // SAMPLE_ROWS].dropna()
        if not probe[probe != ""].duplicated().mean() > 0.02:  # Too few repeats to pay for hashing.
            filled = (cells.notna() & (cells != "")).to_numpy(bool)
            return np.where(filled, np.arange(len(cells)), -1), pd.Index(cells.fillna(""))
    try:
        codes, values = pd.factorize(cells)
    except (TypeError, NotImplementedError):  # Cells that hold lists.
        codes, values = pd.factorize(pd.Series(cells.tolist(), dtype=object).map(_spelt))
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.categories[values.codes]
    if values.dtype == object and pd.api.types.infer_dtype(values) != "string":
        values = values.infer_objects()
    if values.dtype.kind == "M":
        return codes, pd.DatetimeIndex(pd.to_datetime(values.to_numpy(), utc=True))
    if values.dtype.kind in _TYPES:
        return codes, pd.Index(values.to_numpy())
    if values.dtype != object and pd.api.types.infer_dtype(values) == "string":
        return codes, values
    return codes, pd.Index([_spelt(value) for value in values], dtype=object)


def _floats(texts: pd.Index, decimal: str) -> np.ndarray:
    """Read numbers as programs write them, with NaN for a blank, or raise a ValueError."""
    if decimal == ",":
        texts = texts.str.replace(".", "?").str.replace(",", ".")
    numbers, filled = np.full(len(texts), np.nan), np.asarray(texts != "")
    texts = texts if filled.all() else texts[filled]
    if getattr(texts.dtype, "storage", "") == "pyarrow":  # Fifteen times as quick as Python.
        numbers[filled] = texts.array.astype("float64[pyarrow]").to_numpy(float)
    elif "_" in "".join(cells := texts.tolist()):
        raise ValueError("Only Python reads 2024_01 as a number.")
    else:
        numbers[filled] = list(map(float, cells))
    return numbers


def _spelt(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()  # Arrow takes no lone surrogate.
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        parts = [_spelt(part) for part in value]
        return json.dumps(sorted(parts) if isinstance(value, set | frozenset) else parts)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if pd.isna(value) is True else str(value)
