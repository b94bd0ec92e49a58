"""Numbers that stand for "missing"."""

import re

import numpy as np

# The ends of 32- and 64-bit integers and of single precision, which no measurement reaches.
_MACHINE_LIMITS = np.array([2.0**31 - 1, 2.0**31, 2.0**32 - 1, 2.0**63, 2.0**64])
_SINGLE_PRECISION_LIMIT = 3.4028235e38
_CODE = re.compile(r"(-9{2,}|9{3,})8?(\.9+)?|-?3276[78]|65535")


def is_machine_limit(values: np.ndarray) -> np.ndarray:
    """Mark the values that are the end of a number type's range."""
    sizes = np.abs(values)
    return np.isin(sizes, _MACHINE_LIMITS) | np.isclose(sizes, _SINGLE_PRECISION_LIMIT, rtol=1e-3)


def find_sentinels(values: np.ndarray) -> list[float]:
    """Return the extreme values that are codes such as -999, or repeat far from all others."""
    levels, counts = np.unique(
        values[~np.isnan(values) & ~is_machine_limit(values)], return_counts=True
    )
    is_code = {at: _CODE.fullmatch(f"{levels[at]:.15g}") for at in _ends(len(levels))}
    rest = np.delete(levels, [at for at in is_code if is_code[at]])
    found = []
    for at, code in is_code.items():
        others = rest if code else rest[rest != levels[at]]
        if len(others) < (2 if code else 5):
            continue
        distance = max(others[0] - levels[at], levels[at] - others[-1]) / np.ptp(others)
        if code:
            is_sentinel = distance > 3 or levels[at] < 0 <= others[0]
        else:
            is_sentinel = distance > 1000 and counts[at] > 1
        if is_sentinel:
            found.append(float(levels[at]))
    return found


def _ends(n_levels: int) -> list[int]:
    return sorted({0, 1, n_levels - 2, n_levels - 1} & set(range(n_levels)))
