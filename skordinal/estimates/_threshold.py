"""How far down its order of confidence a model may be trusted, given a random check of its rows.

The model is fixed before the check is drawn. Going down its order, stop at the k-th mistake that
lies in the check. More than ``allowed`` unchecked mistakes come before that one only if the check
took fewer than k of the first ``allowed`` + k mistakes, and the chance of that is hypergeometric.
"""

import math
from bisect import bisect_left

import numpy as np
from scipy import stats

#: The share of the risk that the test may take. The rest is kept for the times when a correction
#: changes the model, and the same check is scored again.
_RISK_USED = 2 / 3


def check_share(allowed: int, level: float) -> float:
    """The share of the open rows that it pays to check.

    A share f costs f N draws, and leaves a margin of z √(allowed / f) mistakes to be removed by
    grading doubtful rows. If those are wrong twice as often as the rest, this f costs least.
    """
    z = max(stats.norm.isf(_RISK_USED * (1 - level)), 0)
    return min((z**2 / (4 * allowed)) ** (1 / 3), 0.5) if allowed > 0 else 0.0


def mistakes_to_pass(n_rows: int, n_checked: int, allowed: int, level: float) -> int:
    """The largest k for which stopping at the check's k-th mistake keeps the promise."""

    def is_risky(k: int) -> bool:
        return stats.hypergeom.cdf(k - 1, n_rows, allowed + k, n_checked) > _RISK_USED * (1 - level)

    return bisect_left(range(1, min(n_checked, n_rows - allowed) + 1), True, key=is_risky)


def n_trusted(is_checked: np.ndarray, is_wrong: np.ndarray, allowed: int, level: float) -> int:
    """How many of the rows, most confident first, hold at most ``allowed`` unchecked mistakes.

    ``is_wrong`` is read only where ``is_checked``.
    """
    unchecked, n_rows = np.flatnonzero(~is_checked), len(is_checked)
    if allowed < 0:
        return 0
    if len(unchecked) <= allowed:
        return n_rows
    k = mistakes_to_pass(n_rows, int(is_checked.sum()), allowed, level)
    ends = np.concatenate([[0], np.flatnonzero(is_checked & is_wrong), [n_rows]])
    return int(max(ends[min(k, len(ends) - 1)], unchecked[allowed]))


def n_to_grade(doubts: np.ndarray, allowed: int, level: float) -> tuple[int, int]:
    """How many doubtful rows, and how many others, need a grade if ``doubts`` are true chances."""
    share, n_rows = check_share(allowed, level), len(doubts)
    k = mistakes_to_pass(n_rows, math.ceil(share * n_rows), allowed, level)
    n_kept = int(np.searchsorted(np.sort(doubts).cumsum(), k / share)) if share else 0
    n_kept = max(n_kept, min(allowed, n_rows))
    return n_rows - n_kept, math.ceil(share * n_kept)
