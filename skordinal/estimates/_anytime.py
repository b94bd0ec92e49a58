"""Intervals that hold whenever one stops, by betting (Waudby-Smith and Ramdas, 2024).

A gambler bets that each value will exceed a supposed mean. If that is the true mean the game is
fair, and by Ville's inequality their capital ever grows k-fold with probability at most 1 / k.
"""

from collections.abc import Callable

import numpy as np

from ._sample import Interval

#: The capital is split evenly between gamblers who each stake one of these shares of theirs.
_STAKES = (np.arange(32)[:, None] + 0.5) / 32
_HALVINGS = 30


def anytime_interval(
    low: np.ndarray, high: np.ndarray, n_rows: int, level: float, top: float = 1
) -> Interval:
    """For the mean of ``n_rows`` values from 0 to ``top``, of which some were drawn at random.

    Each of those, in the order drawn, is known to lie between ``low`` and ``high``.
    """
    if not top:
        return 0.0, 0.0

    def lower(values: np.ndarray) -> float:
        before, left = values.cumsum() - values, n_rows - np.arange(len(values))

        def returns(mean: float) -> np.ndarray:
            return values * left / np.maximum(n_rows * mean - before, 1e-12) - 1

        certain = values.sum() / n_rows
        return _least(returns, certain, certain + 1 - len(values) / n_rows, level)

    return top * lower(low / top), top * (1 - lower(1 - high / top))


def anytime_ratio(hits: np.ndarray, totals: np.ndarray, level: float) -> float:
    """The lower end of such an interval for Σ hits / Σ totals, if no total exceeds those seen."""
    return _least(lambda ratio: (hits / ratio - totals) / totals.max(), 0.0, 1.0, level)


def _least(returns: Callable[[float], np.ndarray], low: float, high: float, level: float) -> float:
    """The least supposed mean, from ``low`` to ``high``, against which the bets do not pay."""
    bar = np.log(len(_STAKES) * 2 / (1 - level))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if np.logaddexp.reduce(np.log1p(_STAKES * returns(middle)).sum(axis=1)) >= bar:
            low = middle
        else:
            high = middle
    return float(low)
