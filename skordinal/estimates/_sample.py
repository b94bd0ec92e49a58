"""The mean over the rows that nobody has seen, from rows drawn at random between chosen ones."""

import numpy as np
from scipy.special import betaincinv

Interval = tuple[float, float]


class Sample:
    """What a sequence of answers says of the ``n_open`` rows that are left after it.

    Each answer closes ``sizes`` rows: its own and its copies. A random one was drawn evenly from
    the N rows open at its turn, so N times its value is an unbiased estimate of their total,
    however the other rows were chosen. Less the values closed since, it estimates the total that
    is left. The draws' errors are uncorrelated, and each has a say in inverse proportion to its
    variance. If every row is random, the result is their plain mean.

    Attributes
    ----------
    weights : ndarray
        Each answer's weight in the mean. They sum to 1, and those of chosen rows are at most 0.
    size : float
        The number of independent rows whose mean would be as precise.
    """

    def __init__(self, sizes: np.ndarray, is_random: np.ndarray, n_open: int) -> None:
        was_open = n_open + sizes[::-1].cumsum()[::-1].astype(float)
        precision = is_random / np.maximum(was_open * (was_open - 1), 1)
        self.size = float(precision.sum() * n_open**2)
        self._say = precision / (precision.sum() or 1)
        self.weights = (self._say * was_open - sizes * self._say.cumsum()) / max(n_open, 1)

    def lower_bound(
        self, values: np.ndarray, forecasts: np.ndarray, expected: float, tail: float
    ) -> float:
        """A bound that the mean of values from 0 to 1 is under with probability ``tail``.

        ``forecasts`` were made without the values, and ``expected`` is their mean over the open
        rows. They remove the part of the scatter that they explain, and bad ones are ignored.
        """
        say = self._say
        if not self.size or not say @ values:
            return 0.0
        own, foretold = values - say @ values, forecasts - say @ forecasts
        # One more row, whose forecast is useless, keeps a few lucky forecasts from counting.
        slope = np.clip(say @ (own * foretold) / (say @ foretold**2 + 0.25 / self.size), 0, 1)
        mean = self.weights @ values + slope * (expected - self.weights @ forecasts)
        return lower_bound(mean, say @ (own - slope * foretold) ** 2, self.size, tail)


def lower_bound(mean: float, scatter: float, size: float, tail: float) -> float:
    """The same bound, from the mean and variance of ``size`` independent values.

    This is Gaffke's bound, by the beta distribution with its moments: the values are weighted at
    random together with one more, the least possible. For values of 0 and 1 it is exactly Clopper
    and Pearson's.
    """
    if mean <= 0:
        return 0.0
    mean, share = min(mean, 1.0), size / (size + 1)
    centre = share * mean
    variance = share * (scatter + mean**2 / (size + 1)) / (size + 2)
    count = max(centre * (1 - centre) / variance - 1, 1)
    return float(betaincinv(centre * count, (1 - centre) * count, tail))
