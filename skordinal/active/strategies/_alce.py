"""scikit-activeml's active learning with cost embedding."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.svm import SVR

from ..._core import cost_matrix
from ...ordinal import Kernel, expand
from .._pool import Pool
from ._base import Strategy
from ._graded import graded
from ._skactiveml import check_options, utilities


class ALCE(Strategy):
    """Ask for the row farthest from every grade in an embedding of the costs (Huang and Lin, 2016).

    This wraps scikit-activeml's ``CostEmbeddingAL``. Each grade is embedded twice, as a truth and
    as a prediction, at distances that follow the costs. Support vector regressors map a row to its
    truth point, and the score is the distance from there to the nearest prediction point.

    Parameters
    ----------
    cost : "absolute", None or array-like of shape (n_grades, n_grades), default="absolute"
        The cost of each mistake, with a row per true grade in rank order. None charges 1 for
        every mistake and so ignores the order, as in He (2022).
    shortcut : bool, default=True
        The embedding does not depend on the labels, yet ``CostEmbeddingAL`` spends nearly all of
        each query on it. If true, the same embedding is found once and only the
        regressors are refitted, which gives the same scores. If false, it runs in full each time.

    Examples
    --------
    >>> from skordinal import OrdinalLearner, REDSVMClassifier
    >>> from skordinal.active import ALCE
    >>> X = [[0.0], [0.2], [1.0], [1.7], [2.0]]
    >>> learner = OrdinalLearner(X, order=[1, 2], estimator=REDSVMClassifier(), strategy=ALCE())
    >>> _ = learner.teach([0, 4], [1, 2])
    >>> learner.query()
    array([2])
    """

    needs_model = False

    def __init__(self, *, cost: Any = "absolute", shortcut: bool = True) -> None:
        self.cost = cost
        self.shortcut = shortcut

    def check_parameters(self, n_grades: int) -> None:
        check_options(self, n_grades, "shortcut")
        if not cost_matrix(self.cost, n_grades).any() and n_grades > 1:
            raise ValueError("ALCE has nothing to embed when every cost is 0. Raise one.")

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        X, ranks = graded(pool)
        if len(np.unique(ranks)) < 2:  # The regressors would be constant, so every row ties.
            return np.zeros(len(rows))
        if not self.shortcut:
            return utilities(self._wrapped(pool), X, ranks, pool.X[rows])
        if "embedding" not in pool.state:
            pool.state["embedding"] = _embedding(cost_matrix(self.cost, len(pool.scale)))
        truths, predictions = pool.state["embedding"]

        # SVR's default gamma="scale", spelt out so that the regressors share one kernel matrix.
        gamma = 1 / (X.shape[1] * X.var()) if X.var() else 1.0
        coefficients, intercepts = np.zeros((len(X), len(truths))), np.empty(len(truths))
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for axis, targets in enumerate(truths[ranks].T):
                svr = SVR(gamma=gamma).fit(X, targets)
                coefficients[svr.support_, axis] = svr.dual_coef_[0]
                intercepts[axis] = svr.intercept_[0]
        points = expand(Kernel(gamma=gamma), pool.X, X, coefficients, rows)
        return cdist(predictions - intercepts, points).min(axis=0)

    def _wrapped(self, pool: Pool) -> Any:
        from skactiveml.pool import CostEmbeddingAL

        return CostEmbeddingAL(
            classes=np.arange(len(pool.scale)),
            cost_matrix=cost_matrix(self.cost, len(pool.scale)),
            # One embedding for every query, so that a resumed run finds the same one.
            mds_params={"random_state": 0},
            random_state=0,
        )


def _embedding(costs: np.ndarray) -> list[np.ndarray]:
    """Each rank's truth point and prediction point, as ``CostEmbeddingAL`` places them."""
    # The library exports no way to get them. A test holds the scores against its own.
    from skactiveml.pool._cost_embedding_al import MDSP

    n, settings = len(costs), {"n_init": 8, "eps": 1e-6, "dissimilarity": "precomputed"}
    scaling = MDSP(n_components=n, n_uq=n, metric=False, random_state=0, **settings)
    distances = np.block([[0 * costs, costs], [costs.T, 0 * costs]])
    with config_context(transform_output="default"):  # It indexes what transformers return.
        return np.split(scaling.fit(distances).embedding_, 2)
