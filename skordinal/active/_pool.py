"""What a strategy sees."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._core import Answers, GradeScale
from ._queue import Queue


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows among which a strategy chooses, and what is known about them.

    Positions refer to ``X``, whose order is fixed by the rows' contents and is not the caller's.

    Attributes
    ----------
    X : ndarray of shape (n_rows, n_features)
        Every row, labelled or not, as the model sees it: dense, scaled and read-only.
    answers : Answers
        The answers so far, as arrays ``rows``, ``low``, ``high`` and ``annotator``. Ranks count
        from 0, and ``low == high`` unless the answer is a range.
    scale : GradeScale
        The grades: ``len(scale)`` of them, lowest first in ``scale.grades``.
    candidates : ndarray of int
        The positions that may be chosen, ascending.
    prices : ndarray of shape (n_rows,) or None
        What labelling each row costs.
    state : dict
        Where a strategy keeps anything between queries on this pool.
    """

    X: np.ndarray
    answers: Answers
    scale: GradeScale
    candidates: np.ndarray
    prices: np.ndarray | None = None
    state: dict[str, Any] = field(default_factory=dict)
    queue: Queue | None = field(default=None, repr=False)

    def at_random(self, n: int) -> np.ndarray:
        """The next ``n`` candidates in a random order that is fixed for the pool."""
        queue = self.queue or Queue(np.arange(len(self.X), dtype=np.uint64), 0)
        return queue.first(n, self.candidates)

    def _answered(self, answers: Answers, candidates: np.ndarray) -> "Pool":
        return Pool(self.X, answers, self.scale, candidates, self.prices, self.state, self.queue)
