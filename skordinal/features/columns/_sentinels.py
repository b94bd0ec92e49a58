"""Numbers that stand for "missing"."""

import re

import numpy as np

# The ends of 32- and 64-bit integers and of single precision, which no measurement reaches.
_MACHINE_LIMITS = np.array([2.0**31 - 1, 2.0**31, 2.0**32 - 1, 2.0**63, 2.0**64])
_SINGLE_LIMIT = 3.4028235e38
_CODE = re.compile(r"(-9{2,}|9{3,})8?(\.9+)?|-?3276[78]|65535")


def is_machine_limit(values: np.ndarray) -> np.ndarray:
    """Mark the values that are the end of a number type's range."""
    marked = np.abs(values) >= _MACHINE_LIMITS[0]
    sizes = np.abs(values[marked])
    marked[marked] = np.isin(sizes, _MACHINE_LIMITS) | np.isclose(sizes, _SINGLE_LIMIT, rtol=1e-3)
    return marked


def find_sentinels(values: np.ndarray) -> list[float]:
    """Return the extreme values that cannot be measurements.

    These are a code such as -999 that is far out or the only negative number, a code such as 999
    that recurs very far out, and any value that recurs a thousand times past the others' range.
    """
    values = values[~np.isnan(values)]
    if len(some := np.unique(values[:1000])) > 20:  # Only the ends need to be sorted.
        values = values[(values <= some[9]) | (values >= some[-10])]
    levels, counts = np.unique(values, return_counts=True)
    ends = sorted({*range(len(levels))[:2], *range(len(levels))[-2:]})
    is_code = {at: _CODE.fullmatch(f"{levels[at]:.15g}") for at in ends}
    rest = np.delete(levels, [at for at in is_code if is_code[at]])
    found = []
    for at, code in is_code.items():
        others = rest if code else rest[rest != levels[at]]
        if len(others) < (2 if code else 5):
            continue
        distance = max(others[0] - levels[at], levels[at] - others[-1]) / (others[-1] - others[0])
        if code and levels[at] < 0:
            is_sentinel = distance > 3 or others[0] >= 0
        elif code:
            is_sentinel = distance > (100 if counts[at] >= 3 else 1000)
        else:
            is_sentinel = distance > 1000 and counts[at] > 1
        if is_sentinel:
            found.append(float(levels[at]))
    return found
