"""Random sampling."""

from typing import Any

import numpy as np

from .._pool import Pool
from ._base import Selection, Strategy


class RandomSampling(Strategy):
    """Pick rows uniformly at random: the baseline that every strategy has to beat.

    Examples
    --------
    >>> from skordinal import KELMORClassifier, OrdinalLearner
    >>> from skordinal.active import RandomSampling
    >>> X = [[0.0], [1.0], [2.0]]
    >>> model = KELMORClassifier(order=[1, 2])
    >>> sorted(OrdinalLearner(X, estimator=model, strategy=RandomSampling()).query(3).tolist())
    [0, 1, 2]
    """

    needs_labels = False
    needs_model = False

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return rng.random(len(rows))

    def select(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> Selection:
        chosen = super().select(pool, model, batch_size, rng)
        return chosen._replace(chances=1 / (len(pool.candidates) - np.arange(batch_size)))
