"""scikit-activeml's active learning with cost embedding."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import euclidean_distances
from sklearn.svm import SVR

from ..._core import cost_matrix
from ...ordinal import Kernel, expand
from .._pool import Pool
from ._base import Strategy
from ._graded import graded
from ._skactiveml import check_options, utilities

#: The settings of ``CostEmbeddingAL``'s scaling: its starts, most steps, and tolerance.
_STARTS, _STEPS, _TOLERANCE = 8, 300, 1e-6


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
        costs = cost_matrix(self.cost, len(pool.scale))
        if not self.shortcut:
            from skactiveml.pool import CostEmbeddingAL

            # One embedding for every query, so that a resumed run finds the same one.
            seed = {"random_state": 0}
            theirs = CostEmbeddingAL(range(len(costs)), cost_matrix=costs, mds_params=seed, **seed)
            return utilities(theirs, X, ranks, pool.X[rows])
        if "embedding" not in pool.state:
            starts = np.random.RandomState(0)
            tries = [_embedding(costs, starts) for _ in range(_STARTS)]
            pool.state["embedding"] = np.split(min(tries, key=lambda each: each[0])[1], 2)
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


def _embedding(costs: np.ndarray, rng: np.random.RandomState) -> tuple[float, np.ndarray]:
    """From one random start: the stress, and each rank's truth point, then its prediction point.

    This is non-metric SMACOF in which only the distances from truths to predictions have weight.
    scikit-learn's takes no weights, and scikit-activeml's is private. A test holds the scores
    against those of ``CostEmbeddingAL``.
    """
    n = 2 * len(costs)
    wanted = np.block([[0 * costs, costs], [costs.T, 0 * costs]])
    weights, is_cost = np.kron(1 - np.eye(2), np.ones(costs.shape)), wanted > 0
    inverse = np.linalg.inv(_laplacian(weights) + 1 / n) - 1 / n
    points, before = rng.rand(n, len(costs)), np.inf
    for _ in range(_STEPS):
        distances = euclidean_distances(points)
        fitted = distances.copy()
        monotone = IsotonicRegression().fit(wanted[is_cost], distances[is_cost])
        fitted[is_cost] = monotone.predict(wanted[is_cost])
        fitted *= is_cost * np.sqrt(n * (n - 1) / 2 / (fitted**2).sum())
        stress = (weights * (distances - fitted) ** 2).sum() / 2
        pulls = weights * fitted / np.where(distances > 0, distances, 1)
        points = inverse @ (_laplacian(pulls) @ points)
        relative = stress / np.linalg.norm(points, axis=1).sum()
        if before - relative < _TOLERANCE:
            break
        before = relative
    return stress, points


def _laplacian(weights: np.ndarray) -> np.ndarray:
    return np.diag(weights.sum(axis=1)) - weights
