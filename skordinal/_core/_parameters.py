"""Checks of numeric parameters."""

import math
from numbers import Integral, Real
from typing import Any


def check_number(name: str, value: Any, *, above: float = -math.inf) -> None:
    """Refuse a parameter that is not a finite number greater than ``above``."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not above < float(value) < math.inf
    ):
        bound = f" above {above:g}" if math.isfinite(above) else ""
        raise ValueError(f"{name} must be a finite number{bound}; got {value!r}.")


def check_count(name: str, value: Any, *, least: int = 1, optional: bool = False) -> None:
    """Refuse a parameter that is not a whole number from ``least`` up or, if optional, None."""
    if (optional and value is None) or (type(value) is int and value >= least):
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        expected = "None or a whole number" if optional else "a whole number"
        raise ValueError(f"{name} must be {expected}, {least} or more; got {value!r}.")


def check_fraction(name: str, value: Any, example: float, *, ends: tuple[int, ...] = ()) -> None:
    """Refuse a parameter that is neither strictly between 0 and 1, nor one of the ``ends``."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not (0 < float(value) < 1 or value in ends)
    ):
        raise ValueError(f"`{name}=` must lie between 0 and 1, such as {example}; got {value!r}.")


def check_level(level: Any) -> None:
    check_fraction("level", level, 0.9)
