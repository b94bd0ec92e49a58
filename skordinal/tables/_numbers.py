"""Numbers as people write them: 1,234.5, 1 234,5, (12), 12-, $12, 12 kg, 12%."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_CURRENCY = r"(?:[a-z]{0,2}[$€£¥₹₩₽]|(?:usd|eur|gbp|chf|jpy) )"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY}?) ?(?P<late_sign>[+-]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '’](?=[0-9]{3}))*)(?P<exponent>e[+-]?[0-9]+)?"
    r"(?P<minus>-?) ?(?P<unit>(?:[^\s\d().,:+-][^\s\d()]{0,9}[23]?)?)(?(open)\))"
)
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

    decimal: str = "."
    unit: str = ""

    @classmethod
    def of(cls, cells: Sequence[str], usual_decimal: str = ".") -> "NumberFormat":
        """Find the format that reads most of these folded cells."""
        matches = [match for match in map(_match, cells) if match]
        readable = {
            mark: sum(bool(pattern.fullmatch(match["digits"])) for match in matches)
            for mark, pattern in _DIGITS.items()
        }
        decimal = max(readable, key=lambda mark: (readable[mark], mark == usual_decimal))
        units = Counter(_unit(match) for match in matches if _unit(match))
        return cls(decimal, min(units, key=lambda unit: (-units[unit], unit), default=""))

    def read(self, cells: Sequence[str]) -> np.ndarray:
        """Return the value of each folded cell, or NaN if it is not a number in this format."""
        values = np.array([self._value(cell) for cell in cells], dtype=float)
        return np.where(np.isfinite(values), values, np.nan)

    def _value(self, cell: str) -> float:
        if self.decimal == "." and "_" not in cell:
            try:
                return float(cell)
            except ValueError:
                pass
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


def _match(cell: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(cell.replace("−", "-").replace("–", "-")) if len(cell) < 50 else None


def _unit(match: re.Match[str]) -> str:
    return match["currency"].strip() + match["unit"].removesuffix("s")
