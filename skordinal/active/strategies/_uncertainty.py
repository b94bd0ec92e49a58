"""Uncertainty sampling: ask about the rows of which the model is least sure."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.utils import gen_batches

from ..._core import map_blocks
from ...ordinal import Ability, KELMORClassifier
from .._pool import Pool
from ._base import Strategy

_BLOCK_ROWS = 2**14


def margins(proba: np.ndarray) -> np.ndarray:
    """Return each row's largest probability less its second largest."""
    ordered = np.array(proba)
    ordered.sort()
    return ordered[:, -1] - (ordered[:, -2] if proba.shape[1] > 1 else 0)


class UncertaintySampling(Strategy):
    """Scores rows by the model's probabilities; if it gives none, by those of a KELMOR model."""

    def own_estimator(self, estimator: Any) -> Any:
        return None if hasattr(estimator, "predict_proba") else KELMORClassifier()

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        def scores(block: slice) -> np.ndarray:
            return self._uncertainty(model.predict_proba(pool.X.take(rows[block], axis=0)))

        if Ability.THREADS in model.can:
            return np.concatenate(map_blocks(scores, len(rows), _BLOCK_ROWS))
        return np.concatenate(list(map(scores, gen_batches(len(rows), _BLOCK_ROWS))))

    @abstractmethod
    def _uncertainty(self, proba: np.ndarray) -> np.ndarray:
        """Return a score for each row of probabilities."""


class EntropySampling(UncertaintySampling):
    """Pick the rows whose grade probabilities have the highest entropy (USME).

    The score is the entropy in nats. If the classifier has no ``predict_proba``,
    a KELMOR is fitted on the same labels and used instead.

    Examples
    --------
    >>> from skordinal import KELMORClassifier, OrdinalLearner
    >>> from skordinal.active import EntropySampling
    >>> X = [[0.0], [0.2], [2.0], [4.0]]
    >>> model = KELMORClassifier(order=[1, 2])
    >>> learner = OrdinalLearner(X, estimator=model, strategy=EntropySampling())
    >>> learner.teach([0, 3], [1, 2]).query()
    array([2])
    """

    def _uncertainty(self, proba: np.ndarray) -> np.ndarray:
        return entr(proba).sum(axis=1)


class LeastConfidenceSampling(UncertaintySampling):
    """Pick the rows whose likeliest grade is least likely (USLC).

    The score is one minus that probability. If the classifier has no ``predict_proba``,
    a KELMOR is fitted on the same labels and used instead.

    Examples
    --------
    >>> from skordinal import KELMORClassifier, OrdinalLearner
    >>> from skordinal.active import LeastConfidenceSampling
    >>> X = [[0.0], [0.2], [2.0], [4.0]]
    >>> model = KELMORClassifier(order=[1, 2])
    >>> learner = OrdinalLearner(X, estimator=model, strategy=LeastConfidenceSampling())
    >>> learner.teach([0, 3], [1, 2]).query()
    array([2])
    """

    def _uncertainty(self, proba: np.ndarray) -> np.ndarray:
        return 1 - proba.max(axis=1)


class MarginSampling(UncertaintySampling):
    """Pick the rows whose two likeliest grades are closest in probability (USMS).

    The score is one minus that margin. If the classifier has no ``predict_proba``,
    a KELMOR is fitted on the same labels and used instead.

    Examples
    --------
    >>> from skordinal import KELMORClassifier, OrdinalLearner
    >>> from skordinal.active import MarginSampling
    >>> X = [[0.0], [0.2], [2.0], [4.0]]
    >>> model = KELMORClassifier(order=[1, 2])
    >>> learner = OrdinalLearner(X, estimator=model, strategy=MarginSampling())
    >>> learner.teach([0, 3], [1, 2]).query()
    array([2])
    """

    def _uncertainty(self, proba: np.ndarray) -> np.ndarray:
        return 1 - margins(proba)
