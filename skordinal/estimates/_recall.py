"""How many hits a table holds at most, while rows are read by choice and at random in any mix.

Suppose that it holds T hits. A row drawn evenly from the N open ones, when h hits are known, is a
hit with probability (T − h) / N, however the other rows were chosen. A gambler bets that hits are
rarer than that. If T is right or too low the bets are at best fair, so by Ville's inequality the
capital ever grows k-fold with probability at most 1 / k.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

#: The gamblers take hits to be these fractions as common as supposed. Each starts with a share of
#: the capital that falls with the fraction, since draws begin only when few hits seem to be left.
_FRACTIONS = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.7])[:, None]
_CAPITAL = (1 - _FRACTIONS[:, 0]) / (1 - _FRACTIONS).sum()
#: One more hit found by choice saves the proof about N / 2m draws, where m misses are allowed. So
#: choosing has stopped paying when this many of those stretches have brought fewer hits than this.
_STRETCHES = 3


@dataclass(frozen=True, eq=False)
class Search:
    """The rows read so far, in turn. Each closes ``sizes`` rows: itself and its copies.

    ``is_hit`` must mark every row that may be a hit. ``is_asked`` is false for grades that came
    unasked, and ``recall`` is the share of the hits that is wanted.
    """

    sizes: np.ndarray
    is_hit: np.ndarray
    is_random: np.ndarray
    is_asked: np.ndarray
    n_open: int
    recall: float

    @cached_property
    def _hits(self) -> np.ndarray:
        """How many were known before each turn, and are now."""
        return np.append(0, (self.sizes * self.is_hit).cumsum())

    @cached_property
    def _open(self) -> np.ndarray:
        return self.n_open + np.append(self.sizes[::-1].cumsum()[::-1], 0)

    @cached_property
    def is_dry(self) -> np.ndarray:
        """Before each turn, and now: whether the latest rows have brought so few hits that a draw
        is worth more than a choice. Only then is a bet placed, so early draws cost no capital.
        """
        allowed = self._hits * (1 - self.recall) / self.recall + 1
        window = np.ceil(_STRETCHES * self._open / (2 * allowed)).astype(int)
        n_asked = np.append(0, self.is_asked.cumsum())
        hits = np.append(0, self.is_hit[self.is_asked].cumsum())
        recent = hits[n_asked] - hits[np.maximum(n_asked - window, 0)]
        return (n_asked >= window) & (recent < _STRETCHES)

    def most_left(self, level: float) -> int:
        """A bound on the hits among the open rows, which holds at all times with this chance."""
        bets = np.flatnonzero(self.is_random & self.is_dry[:-1])
        since, is_hit = self._hits[-1] - self._hits[bets], self.is_hit[bets]

        def is_refuted(n_left: int) -> bool:
            chance = np.minimum((n_left + since) / self._open[bets], 1)
            with np.errstate(divide="ignore"):
                gains = np.where(is_hit, _FRACTIONS, (1 - _FRACTIONS * chance) / (1 - chance))
                logs = np.log(np.minimum(gains, np.finfo(float).max)).sum(axis=1)
            return bool(logsumexp(logs, b=_CAPITAL) >= -np.log1p(-level))

        # The capital grows with the number supposed, so all above the first refuted are too.
        return bisect_left(range(1, self.n_open + 1), True, key=is_refuted)
