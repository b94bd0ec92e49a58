"""Ask for the row nearest a threshold of the reduction SVM."""

from typing import Any

import numpy as np

from ...ordinal import REDSVMClassifier
from .._pool import Pool
from ._base import Strategy


class ALOR(Strategy):
    """Ask for the row nearest a threshold of REDSVM (Ge, Chen, Zhang, Hou and Yuan, 2020).

    The score is minus the smallest absolute margin. If the estimator is a
    :class:`~skordinal.REDSVMClassifier` its margins are used; otherwise the strategy fits one,
    with the default parameters, on the same labels.

    Examples
    --------
    >>> from skordinal import OrdinalLearner, REDSVMClassifier
    >>> from skordinal.active import ALOR
    >>> X = [[0.0], [0.2], [1.0], [1.7], [2.0]]
    >>> learner = OrdinalLearner(X, order=[1, 2], estimator=REDSVMClassifier(), strategy=ALOR())
    >>> _ = learner.teach([0, 4], [1, 2])
    >>> learner.query()
    array([2])
    """

    def own_estimator(self, estimator: Any) -> Any:
        return None if isinstance(estimator, REDSVMClassifier) else REDSVMClassifier()

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        if len(pool.scale) < 2:
            return np.zeros(len(rows))
        return -np.abs(model.decision_values(pool.X, rows)).min(axis=1)
