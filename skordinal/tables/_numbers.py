"""Numbers as people write them: 1,234.5, 1 234,5, (12), 12-, $12, 12 kg, 12%, 12:30."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from ._spelling import folded

_CURRENCY = r"(?:[a-z]{0,2}[$€£¥₹₩₽]|(?:usd|eur|gbp|chf|jpy) )"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY}?) ?(?P<late_sign>[+-]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '’](?=[0-9]{3}))*)(?P<exponent>e[+-]?[0-9]+)?"
    r"(?P<minus>-?) ?(?P<unit>(?:[^\s\d().,:+-][^\s\d()]{0,9}[23]?)?)(?(open)\))"
)
_CLOCK = re.compile(r"([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?(?: ?([ap])m)?")
_DIGITS = {
    ".": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[, '’][0-9]{2,3})*[, '’][0-9]{3})(?:\.[0-9]*)?"),
    ",": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[. '’][0-9]{3})+)(?:,[0-9]*)?"),
}
_PLAIN = {
    ".": str.maketrans("", "", ", '’"),
    ",": str.maketrans(",", ".", ". '’"),
}


@dataclass(frozen=True)
class NumberFormat:
    """How one column writes its numbers."""

    decimal: str
    unit: str

    @classmethod
    def of(cls, cells: Sequence[str]) -> "NumberFormat":
        """Find the format that reads most of these folded cells."""
        matches = [match for match in map(_match, cells) if match]
        unit, count = max(Counter(map(_unit, matches)).items(), key=itemgetter(1), default=("", 0))
        return cls(decimal_mark(cells) or ".", unit if 2 * count >= len(matches) else "")

    def read(self, cells: Iterable[str]) -> np.ndarray:
        """Return the value of each cell, or NaN if it is not a number in this format."""
        values = np.array([self._value(cell) for cell in cells], dtype=float)
        # Past this, squares overflow.
        return np.where(np.abs(values) < 1e100, values, np.nan)

    def _value(self, cell: str) -> float:
        if "_" not in cell and (self.decimal == "." or "." not in cell):
            try:
                return float(cell if self.decimal == "." else cell.replace(",", "."))
            except ValueError:
                pass
        cell = folded(cell)
        if clock := _CLOCK.fullmatch(cell):
            hours = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
            return hours + int(clock[2]) / 60 + float(clock[3] or 0) / 3600
        match = _match(cell)
        if not match or _unit(match) not in ("", self.unit):
            return np.nan
        # A cell that only the other mark can read, such as 1,5 among 2.5 and 3.5, is not in doubt.
        for mark in (self.decimal, *_DIGITS):
            if _DIGITS[mark].fullmatch(match["digits"]):
                value = float(match["digits"].translate(_PLAIN[mark]) + (match["exponent"] or ""))
                signs = match["sign"] + match["late_sign"] + match["minus"]
                return -value if match["open"] or "-" in signs else value
        return np.nan


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most of these folded cells prove, if any does."""
    votes = Counter(marks[0] for marks in map(_marks, cells) if len(marks) == 1)
    return max(_DIGITS, key=votes.__getitem__) if votes else None


def doubtful(cells: Sequence[str]) -> str | None:
    """Return a cell such as 1.234 if nothing among these tells whether it is above a thousand.

    It matters only beside cells with no mark: otherwise either reading keeps the proportions.
    """
    digits = {cell: match["digits"] for cell in cells if (match := _match(cell))}
    if decimal_mark(cells) or not any(map(str.isdigit, digits.values())):
        return None
    return next((cell for cell in digits if {".", ","} & set(digits[cell])), None)


def _marks(cell: str) -> list[str]:
    match = _match(cell)
    return [mark for mark in _DIGITS if match and _DIGITS[mark].fullmatch(match["digits"])]


def _match(cell: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(cell.replace("−", "-").replace("–", "-")) if len(cell) < 50 else None


def _unit(match: re.Match[str]) -> str:
    return match["currency"].strip() + match["unit"].removesuffix("s")
