"""Rank rows once by how much they help to reconstruct the pool."""

import warnings
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ..._core import check_count, check_number
from .._pool import Pool
from ._base import Strategy


class FISTA(Strategy):
    """Ask for the rows that best reconstruct the pool (Wang, Huang, Liu and Huang, 2018).

    The pool is split into as many k-means groups as there are grades. The fast iterative
    shrinkage-thresholding algorithm then minimises, over W with a row ``w_i`` per row of the pool,
    ``‖Xᵀ - XᵀW‖² / 2 + penalty / 2 · Σ_groups (Σ_i ‖w_i‖)²``. Rows are ranked once, without
    labels, by ``‖w_i‖``; those at zero follow, by their norm before the last shrinkage.

    Parameters
    ----------
    penalty : float, default=1.0
        The weight of the penalty. Higher values leave fewer rows above zero.
    n_iter : int, default=100
        The number of iterations.

    Examples
    --------
    >>> from skordinal import OrdinalLearner, REDSVMClassifier
    >>> from skordinal.active import FISTA
    >>> X = [[0.1, 0.0], [3.0, 0.0], [0.0, 0.2], [0.0, 2.0], [0.3, 0.1]]
    >>> learner = OrdinalLearner(X, order=[1, 2], estimator=REDSVMClassifier(), strategy=FISTA())
    >>> sorted(learner.query(2).tolist())
    [1, 3]
    """

    needs_labels = False
    needs_model = False

    def __init__(self, *, penalty: float = 1.0, n_iter: int = 100) -> None:
        self.penalty = penalty
        self.n_iter = n_iter

    def check_parameters(self, n_grades: int) -> None:
        check_number("penalty", self.penalty, above=0)
        check_count("n_iter", self.n_iter)

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        if "importance" not in pool.state:
            groups = _groups(pool.X, len(pool.scale))
            pool.state["importance"] = importance(pool.X, groups, self.penalty, self.n_iter)
        return pool.state["importance"][rows]


def importance(X: np.ndarray, groups: np.ndarray, penalty: float, n_iter: int) -> np.ndarray:
    """Each row's ``‖w_i‖`` or, where that is zero, a number from -1 to 0 that ranks it."""
    _, singular_values, right = np.linalg.svd(np.linalg.qr(X, mode="r"), full_matrices=False)
    lipschitz = singular_values[0] ** 2
    if not lipschitz:
        return np.zeros(len(X))
    # The solution lies in the span of X's left singular vectors U, so XᵀU can stand in for Xᵀ and
    # W needs d columns, not N.
    target = right.T * singular_values
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    weights = np.zeros((len(X), len(singular_values)))
    ahead, momentum = weights.copy(), 1.0
    for _ in range(n_iter):
        ahead -= X @ ((X.T @ ahead - target) / lipschitz)
        norms = np.sqrt(np.einsum("ij,ij->i", ahead, ahead))
        shrunk = np.empty(len(X))
        for rows in members:
            shrunk[rows] = _shrunk(norms[rows], lipschitz / penalty)
        ahead *= np.divide(shrunk, norms, out=np.zeros(len(X)), where=norms > 0)[:, None]

        # In place: ahead = new + (t - 1) / t' · (new - old).
        previous, momentum = momentum, (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        weights -= ahead
        weights *= (1 - previous) / momentum
        weights += ahead
        weights, ahead = ahead, weights
    return np.where(shrunk > 0, shrunk, norms / (1 + norms.max()) - 1)


def _shrunk(norms: np.ndarray, stiffness: float) -> np.ndarray:
    """The v ≥ 0 that minimises stiffness · ‖v - norms‖² + (Σv)²."""
    descending = np.sort(norms)[::-1]
    cuts = descending.cumsum() / (np.arange(1, len(norms) + 1) + stiffness)
    return np.maximum(norms - cuts[max(np.count_nonzero(descending > cuts) - 1, 0)], 0)


def _groups(X: np.ndarray, n_groups: int) -> np.ndarray:
    """The seed is fixed, so the groups do not depend on which query comes first."""
    with warnings.catch_warnings():
        # Repeated rows may leave fewer groups than were asked for, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return KMeans(min(n_groups, len(X)), n_init=1, random_state=0).fit_predict(X)
