"""Numbers as people write them: 1,234.5, 1 234,5, (12), 12-, $12, 84k, >300, 12 kg, 12%, 12:30."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from ...tables import folded

_CURRENCY = r"(?:[a-z]{0,2}[$€£¥₹₩₽]|(?:usd|eur|gbp|chf|jpy) )"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY}?) ?(?P<late_sign>[+-]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '’](?=[0-9]{3}))*)(?:e(?P<exponent>[+-]?[0-9]+))?"
    r"(?P<minus>-?) ?(?P<unit>(?:[^\s\d().,:+-][^\s\d()]{0,9}[23]?)?)(?(open)\))"
)
#: What makes a number a bound or an estimate.
LOOSE = re.compile(
    r"^(?:[<>]=|[~≈≤≥]|about|approx\.?|around|ca\.|at least|at most|up to"
    r"|(?P<above>>|over|above|more than)|(?P<below><|under|below|less than)) ?|(?<=[0-9k])\+(?!\d)"
)
_CLOCK = re.compile(r"([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?(?: ?([ap])m)?")
_DIGITS = {
    ".": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[, '’][0-9]{2,3})*[, '’][0-9]{3})(?:\.[0-9]*)?"),
    ",": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[. '’][0-9]{3})+)(?:,[0-9]*)?"),
}
_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_POWERS = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_MONEY = {"$": "$", "us$": "$", "usd": "$", "€": "€", "eur": "€", "£": "£", "gbp": "£"}
_MONEY |= {name: name for name in ("¥", "₹", "₩", "₽", "chf", "jpy")}
_MEASURES: dict[str, dict[str, float]] = {
    "mass": {"mg": 1e-3, "g": 1, "kg": 1e3, "oz": 28.349523125, "lb": 453.59237},
    "length": {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "in": 25.4, "ft": 304.8, "mi mile": 1609344},
    "volume": {"ml": 1, "cl": 10, "l": 1e3},
    "data": {"kb": 1, "mb": 1e3, "gb": 1e6, "tb": 1e9},
    "time": {"ms": 1e-3, "s sec second": 1, "min minute": 60, "h hr hour": 3600, "d day": 86_400}
    | {"wk week": 604_800, "month": 2_629_800, "y yr year": 31_557_600},
}
#: What each known unit measures, and its size.
_UNITS = {name: (currency, 1.0) for name, currency in _MONEY.items()} | {
    name: (measure, size)
    for measure, sizes in _MEASURES.items()
    for names, size in sizes.items()
    for name in names.split()
}
#: Two groups of cells are a thousand times apart rather than alike past the root of that.
_APART = 1000**0.5


@dataclass(frozen=True)
class NumberFormat:
    """How one column writes its numbers.

    Other units of the same measure are converted to ``unit``, and 15% is 0.15. The unit "k" marks
    a column in which m and b are millions and billions, as they are for money, and "m:s" one of
    lengths such as 3:45 and 1:02:03, which are read in minutes.
    """

    decimal: str
    unit: str
    #: Whether no bound is a number and nothing is converted, as some stored models need.
    is_literal: bool = False

    @classmethod
    def of(cls, cells: Sequence[str]) -> "NumberFormat":
        """Find the format that reads most of these folded cells."""
        decimal = decimal_mark(cells) or "."
        if _are_minutes(cells):
            return cls(decimal, "m:s")
        sizes = _sizes(cells, decimal)
        total, bare = sum(map(len, sizes.values())), sizes.pop("", [])
        if "k" in sizes or sizes.keys() & _MONEY or _ratio(bare, sizes.get("m", [])) > 1e4:
            sizes["k"] = [size for name in "kmb" for size in sizes.pop(name, [])]
        others = sorted(sizes.keys() - {"k"}, key=lambda name: (-len(sizes[name]), name))
        for unit in others[:1]:
            count = sum(len(sizes[name]) for name in others if _measure(name) == _measure(unit))
            is_alike = unit in _UNITS and 0.1 < _ratio(bare, sizes[unit]) < 10
            if 2 * count >= total or unit in _MONEY or is_alike:
                return cls(decimal, unit)
        return cls(decimal, "k" * ("k" in sizes))

    def read(self, cells: Iterable[str]) -> np.ndarray:
        """Return the value of each cell, or NaN if it is not a number in this format."""
        values = np.array([self._value(cell) for cell in cells], dtype=float)
        # Past this, squares overflow.
        return np.where(np.abs(values) < 1e100, values, np.nan)

    def doubtful_mark(self, cells: Sequence[str]) -> str | None:
        """Return a cell such as 1.234 beside 987, which fits the others better read another way.

        If every cell has the mark, either reading keeps the proportions.
        """
        digits = {cell: match["digits"] for cell in cells if (match := _match(cell))}
        largest = max((int(each) for each in digits.values() if each.isdigit()), default=0)
        for mark in ".,":
            marked = [cell for cell in digits if mark in digits[cell]]
            fractions = [size for each in _sizes(marked, mark).values() for size in each]
            if largest and fractions and (_ratio([largest], fractions) > _APART) == (mark == "."):
                return marked[0]
        return None

    def doubtful_unit(self, cells: Sequence[str]) -> str | None:
        """Return a cell in a unit that cannot be told or converted, if such are more than slips."""
        units = {cell: _parsed(cell, self.decimal)[1] for cell in cells}
        odd = [cell for cell in cells if units[cell] in _UNITS and np.isnan(self._value(cell))]
        sizes = _sizes(cells, self.decimal)
        if self.unit == "k" and not sizes.keys() & _MONEY:
            # 800m is nearer to 5k as metres. 1.2m is nearer to 84k, or to 1k, as millions.
            metres, largest = sizes.get("m", []), max(sizes.get("k", []), default=0)
            if _ratio([largest], metres) < 1000 and median(metres) > _APART:
                return next(cell for cell in cells if units[cell] == "m")
        elif self.unit in _UNITS.keys() - _MONEY:
            ratio = _ratio(sizes.get("", []), sizes.get(self.unit, []))
            if ratio > _APART or ratio < 1 / _APART:
                odd += [cell for cell in cells if units[cell] == "" and self._value(cell)]
        return odd[0] if len(odd) > 0.05 * len(cells) else None

    def _value(self, cell: str) -> float:
        if "_" not in cell and (self.decimal == "." or "." not in cell):
            try:
                return float(cell if self.decimal == "." else cell.replace(",", "."))
            except ValueError:
                pass
        cell = folded(cell)
        if clock := _CLOCK.fullmatch(cell):
            hours = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
            value = hours + int(clock[2]) / 60 + float(clock[3] or 0) / 3600
            return 60 * value if clock[3] and self.unit == "m:s" else value
        if self.is_literal:
            match = None if LOOSE.search(cell) else _match(cell)
            unit = match and match["currency"].strip() + match["unit"].removesuffix("s")
            return _number(match, self.decimal) if match and unit in ("", self.unit) else np.nan
        is_large = self.unit == "k" or self.unit in _MONEY
        value, unit = _parsed(cell, self.decimal, is_large)
        if unit in ("", self.unit) or (unit == "k" and (is_large or not self.unit)):
            return value
        if self.unit in ("", "k") and (unit == "%" or unit in _MONEY):
            return value
        if unit in _UNITS and _measure(unit) == _measure(self.unit):
            return value * _UNITS[unit][1] / _UNITS[self.unit][1]
        return np.nan


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most of these folded cells prove, if any does."""
    votes = Counter(marks[0] for marks in map(_marks, cells) if len(marks) == 1)
    return max(_DIGITS, key=votes.__getitem__) if votes else None


def _are_minutes(cells: Iterable[str]) -> bool:
    """Whether, read as hours, most cells such as 3:45 would be longer than all such as 1:02:03."""
    clocks = [clock for clock in map(_CLOCK.fullmatch, cells) if clock and not clock[4]]
    short = [int(clock[1]) for clock in clocks if not clock[3]]
    long = [int(clock[1]) for clock in clocks if clock[3]]
    if not (short and long) or (max(short) < 24 and max(long) > 3):  # These are times of day.
        return False
    return min(long) > 0 and median(short) > max(long)


def _marks(cell: str) -> list[str]:
    match = _match(cell)
    return [mark for mark in _DIGITS if match and _DIGITS[mark].fullmatch(match["digits"])]


def _match(cell: str) -> re.Match[str] | None:
    if len(cell) >= 50:
        return None
    cell = cell.replace("−", "-").replace("–", "-")
    return _NUMBER.fullmatch(cell) or _NUMBER.fullmatch(LOOSE.sub("", cell))


def _parsed(cell: str, decimal: str, is_large: bool = False) -> tuple[float, str | None]:
    """A folded cell's value and unit. The unit of 84k or 2bn is "k", and None is no number's."""
    if not (match := _match(cell)):
        return np.nan, None
    currency, suffix, power = match["currency"].strip(), match["unit"], 0
    if (word := suffix.rstrip("$€£")) in _POWERS and (
        is_large or currency or suffix not in ("m", "b")
    ):
        currency, suffix, power = currency + suffix[len(word) :] or "k", "", _POWERS[word]
    elif suffix == "%":
        power = -2
    elif suffix in ("st", "nd", "rd", "th"):
        suffix = ""
    loose = LOOSE.match(cell)
    side = bool(loose and loose["above"]) - bool(loose and loose["below"])
    unit = currency + (suffix if suffix in _UNITS else suffix.removesuffix("s"))
    return _number(match, decimal, power, side), unit


def _number(match: re.Match[str], decimal: str, power: int = 0, side: int = 0) -> float:
    """A bound is passed by half of its last digit: >300 is 300.5, and <0.01 is 0.005."""
    # A cell that only the other mark can read, such as 1,5 among 2.5 and 3.5, is not in doubt.
    for mark in (decimal, *_DIGITS):
        if _DIGITS[mark].fullmatch(match["digits"]):
            digits = match["digits"].translate(_PLAIN[mark])
            power += int(match["exponent"] or 0)
            value = float(f"{digits}e{power}")
            signs = match["sign"] + match["late_sign"] + match["minus"]
            step = side and side * float(f"0.5e{power - len(digits.partition('.')[2])}")
            return (-value if match["open"] or "-" in signs else value) + step
    return np.nan


def _sizes(cells: Iterable[str], decimal: str) -> dict[str, list[float]]:
    """The sizes of the numbers that are written with each unit."""
    sizes = defaultdict(list)
    for value, unit in (_parsed(cell, decimal) for cell in cells):
        if unit is not None and not np.isnan(value):
            sizes[unit].append(abs(value))
    return dict(sizes)


def _ratio(first: Sequence[float], second: Sequence[float]) -> float:
    """That of two groups' medians, or NaN. A zero is the same in any unit, and is passed over."""
    above, below = (median([*filter(None, sizes)] or [np.nan]) for sizes in (first, second))
    return above / below


def _measure(unit: str) -> str:
    return _UNITS[unit][0] if unit in _UNITS else unit
