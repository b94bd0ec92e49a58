"""Which rows of a stream to ask about, when only a share of them can be tagged."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..._core import check_count, check_fraction

#: The rows that the rule may be ahead of its share, or behind it.
_SLACK = 5


class StreamSampler(BaseEstimator):
    """Ask about a set share of a stream's rows: mostly those whose best tag is least sure.

    A row is asked about if its best tag scores low among the latest rows'. The cut-off adapts, so
    that the number of questions stays within five of its target, whatever the scores do.

    Parameters
    ----------
    share : float, default=0.1
        The share of the rows to ask about, above 0 and at most 1.
    random_share : float, default=0.5
        The share of the questions that is drawn at random. These find the model's confident
        mistakes.
    window : int, default=200
        How many of the latest rows a row is compared with.
    random_state : int, default=0

    Attributes
    ----------
    n_seen_, n_asked_ : int

    Examples
    --------
    >>> scores = np.random.default_rng(0).random((1000, 4))
    >>> asked = StreamSampler(0.2).ask(scores)
    >>> bool(abs(asked.sum() - 200) <= 5), bool(scores[asked].mean() < scores.mean())
    (True, True)
    """

    def __init__(
        self,
        share: float = 0.1,
        *,
        random_share: float = 0.5,
        window: int = 200,
        random_state: int = 0,
    ) -> None:
        self.share = share
        self.random_share = random_share
        self.window = window
        self.random_state = random_state

    def ask(self, scores: ArrayLike) -> np.ndarray:
        """Take the next rows, and return for each whether to ask for its tags.

        Parameters
        ----------
        scores : array-like of shape (n_rows, n_tags)
            A model's probabilities, or its ``decision_function``. The tags may grow from call to
            call. Before there is a model, give zeros, and rows are drawn at random.
        """
        check_fraction("share", self.share, 0.1, ends=(1,))
        check_fraction("random_share", self.random_share, 0.5, ends=(0, 1))
        check_count("window", self.window)
        scores = np.asarray(scores, dtype=float)
        if scores.ndim != 2 or not scores.shape[1] or np.isnan(scores).any():
            raise ValueError("The scores must have a row for each row, a column a tag and no NaN.")
        if not hasattr(self, "n_seen_"):
            self.n_seen_, self.n_asked_, self._due, self._latest = 0, 0, 0.0, np.zeros(0)
            self._rng: Any = np.random.default_rng(self.random_state)
        best, first = np.append(self._latest, scores.max(axis=1)), len(self._latest)
        asked = np.zeros(len(scores), bool)
        for row, (lot, tie) in enumerate(self._rng.random((len(scores), 2))):
            end = first + row + 1
            latest = best[max(0, end - self.window) : end]
            place = ((latest < latest[-1]).sum() + tie * (latest == latest[-1]).sum()) / len(latest)
            self._due += self.share
            owed = self._due - self.n_asked_
            rate = self.share * (1 + owed / _SLACK)
            is_wanted = lot < rate * self.random_share or place < rate * (1 - self.random_share)
            asked[row] = self.share == 1 or owed > _SLACK or (is_wanted and owed > 1 - _SLACK)
            self.n_asked_ += int(asked[row])
        self.n_seen_, self._latest = self.n_seen_ + len(scores), best[-self.window :]
        return asked
