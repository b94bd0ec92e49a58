"""Gradient boosting of scikit-learn's regression trees, on the log loss of the ranks.

One tree serves all the ranks: scikit-learn chooses its splits, and a Newton step its leaves'
values. Each fold is boosted without its own rows, which then say when to stop.
"""

import math

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from ..._core import map_blocks, one_blas_thread
from .trees import Trees, find_leaves, widened

_FOLDS, _LEAVES, _LEAF_ROWS, _MOST_TREES, _RATE = 5, 48, 5, 120, 0.22
#: Pulls a leaf's value towards 0, as this much curvature of the loss would.
_SHRINKAGE = 2.0
#: Boosting ends when this many trees have not lowered the held-out loss by this share.
_PATIENCE, _LEAST_GAIN = 6, 0.001
#: Two kinds of tree take turns. Random thresholds average to smooth curves, and the best ones find
#: sharp edges. Those need sorting, and so get smaller shares of the rows and of the features.
_TURNS = ("random", 0.3, 1.0), ("best", 0.12, 0.5)
#: The splits are sought on this many rows if that is more than the turn's share, but never on more
#: than this share. The leaves' values come from all.
_SPLIT_ROWS, _MOST_SHARE = 2000, 0.6
#: The turn's share is of at most this many times the root of the number of features.
_ROOTS = 5
#: A longer scale is merged into this many grades to seek the splits.
_MOST_GROUPS = 8
#: Past this many features, linear directions cost more than they give.
_MOST_COMBINED = 300


@one_blas_thread()
def boosted(
    X: np.ndarray, rows: np.ndarray, ranks: np.ndarray, weights: np.ndarray, n_grades: int
) -> Trees:
    """Trees for the rows ``X``, whose positions in their pool, ``rows``, decide their folds."""
    folds = [_Fold(X, ranks, weights, n_grades, rows % _FOLDS == at) for at in range(_FOLDS)]
    losses: list[float] = []
    while len(losses) < _MOST_TREES:
        losses.append(sum(map_blocks(lambda at: folds[at.start].grow(), _FOLDS, 1)))
        earlier = min(losses[:-_PATIENCE], default=math.inf)
        if min(losses[-_PATIENCE:]) > (1 - _LEAST_GAIN) * earlier:
            break
    n_trees = int(np.argmin(losses)) + 1
    nodes = [np.array([fold.nodes[at][:n_trees] for fold in folds]) for at in range(4)]
    return Trees(np.array([fold.directions for fold in folds]), *nodes)


class _Fold:
    """One sequence of trees as it grows. Arrays over rows have the training rows first."""

    def __init__(
        self,
        X: np.ndarray,
        ranks: np.ndarray,
        weights: np.ndarray,
        n_grades: int,
        is_held_out: np.ndarray,
    ) -> None:
        order, n = np.argsort(is_held_out, kind="stable"), int((~is_held_out).sum())
        X, ranks, weights = X[order], ranks[order], weights[order]
        self._n, self._ranks, self._weights = n, ranks, weights.astype(np.float32)
        self._groups = np.unique(np.arange(_MOST_GROUPS) * n_grades // _MOST_GROUPS)
        self._truth = (ranks[:n] == np.arange(n_grades)[:, None]).astype(np.float32)

        is_narrow = X.shape[1] <= min(len(X) / 2, _MOST_COMBINED)
        targets = np.vstack([np.add.reduceat(self._truth, self._groups), ranks[:n]]).T
        targets = targets if is_narrow else targets[:, :0]
        self.directions, left_out = _ridge(X[:n], targets, weights[:n])
        self._X = widened(X, self.directions)
        # A row's own grade has pulled the directions towards it, which no new row's will have.
        self._X[:n, X.shape[1] :] = left_out

        counts = self._truth @ weights[:n] + 0.5
        self._start = np.log(counts / counts.sum(), dtype=np.float32)[:, None]
        self._scores = np.tile(self._start, len(X))
        self._proba = np.exp(self._scores)
        self._rng = np.random.RandomState(0)
        shape = _MOST_TREES, 2 * _LEAVES - 1
        #: The last four arrays of ``Trees``.
        self.nodes = (
            np.zeros(shape, np.int32),
            np.zeros(shape, np.float32),
            np.zeros((*shape, 2), np.int32),
            np.zeros((*shape, n_grades), np.float32),
        )
        self._n_trees = 0

    def grow(self) -> float:
        """Add a tree, and return the loss of the held-out rows."""
        n, (*tree, values) = self._n, (array[self._n_trees] for array in self.nodes)
        proba, weights = self._proba[:, :n], self._weights[:n]
        slope, curvature = self._truth - proba, proba * (1 - proba)
        if n > 2 * _LEAF_ROWS:
            self._split(slope, curvature, *tree)
        leaves = np.empty(len(self._X), np.intp)
        find_leaves(self._X, *tree, leaves)
        for rank, (up, bend) in enumerate(zip(slope * weights, curvature * weights, strict=True)):
            up, bend = (np.bincount(leaves[:n], each, len(values)) for each in (up, bend))
            values[:, rank] = _RATE * up / (bend + _SHRINKAGE)
        self._scores += values.T.take(leaves, axis=1)
        if not self._n_trees:
            values += self._start.T
        self._n_trees += 1

        self._proba = np.exp(self._scores - self._scores.max(axis=0))
        self._proba /= self._proba.sum(axis=0)
        held_out = self._proba[self._ranks[n:], np.arange(n, len(leaves))]
        return -float(self._weights[n:] @ np.log(np.maximum(held_out, 1e-30)))

    def _split(
        self,
        slope: np.ndarray,
        curvature: np.ndarray,
        feature: np.ndarray,
        threshold: np.ndarray,
        children: np.ndarray,
    ) -> None:
        """Fill in a tree that fits the slopes, on rows drawn by how much they have to teach."""
        n, weights, width = self._n, self._weights[: self._n], self._X.shape[1]
        splitter, row_share, feature_share = _TURNS[self._n_trees % 2]
        size = int(min(_MOST_SHARE * n, max(row_share * n, _SPLIT_ROWS)))
        # Priority sampling: a row that is drawn stands for as many as its chance was small.
        worth = weights * np.sqrt((slope**2).sum(axis=0) + 0.1 * curvature.sum(axis=0) ** 2 + 1e-12)
        priority = worth / (1 - self._rng.random_sample(n))
        order = np.argpartition(-priority, size)
        drawn = np.sort(order[:size])
        counts = weights[drawn] * np.maximum(priority[order[size]] / worth[drawn], 1)

        # The running sums make a split between distant grades worth more than one between near.
        slope = np.add.reduceat(slope[:, drawn], self._groups)
        targets = np.vstack([slope, slope.cumsum(axis=0)[1:-2]]).T.astype(float)
        regressor = DecisionTreeRegressor(
            splitter=splitter,
            max_leaf_nodes=_LEAVES,
            min_samples_leaf=_LEAF_ROWS,
            max_features=math.ceil(feature_share * min(width, _ROOTS * width**0.5)),
            random_state=self._rng,
        )
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree = regressor.fit(self._X[drawn], targets, counts, check_input=False).tree_
        used = slice(tree.node_count)
        feature[used], threshold[used] = np.maximum(tree.feature, 0), tree.threshold
        children[used] = np.column_stack([tree.children_left, tree.children_right])


def _ridge(X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The directions of a ridge regression, and each row's products with them had it been left out.

    Trees cut along one feature at a time, and so miss a contrast such as length less width.
    """
    if not targets.shape[1]:
        return np.zeros((X.shape[1], 0)), targets
    shares = weights / max(weights.sum(), 1e-300)
    centred, targets = X - shares @ X, targets - shares @ targets
    weighted = centred * weights[:, None]
    inverse = np.linalg.inv(weighted.T @ centred + np.eye(X.shape[1]))
    directions = inverse @ (weighted.T @ targets)
    leverages = np.einsum("ij,ij->i", weighted @ inverse, centred)[:, None].clip(max=0.99)
    pulls = (targets - centred @ directions) * leverages / (1 - leverages)
    return directions, X @ directions - pulls
