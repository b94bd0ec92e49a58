"""Fitted trees as arrays: what a model file holds, and all that predicting needs."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..._core import compiled, map_blocks

_BLOCK_ROWS = 4096


class Trees(NamedTuple):
    """A sequence of trees for each fold, which was grown without that fold's rows.

    The arrays are indexed by fold, tree and node, as far as they have these. A row goes to a
    node's first child if its feature is at most the threshold. Node 0 is the root, and a node
    whose first child is not after it is a leaf. A rank's score is the sum of its leaves' values.
    """

    #: A row's features are followed by its products with these, (fold, feature, direction).
    directions: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    values: np.ndarray

    @classmethod
    def restore(cls, stored: dict[str, np.ndarray]) -> "Trees":
        """From ``_asdict()``. The compiled loop checks no index, so that is done here."""
        types = np.float64, np.int32, np.float32, np.int32, np.float32
        trees = cls(*(np.array(stored[n], t) for n, t in zip(cls._fields, types, strict=True)))
        shape, (n_folds, n_features, n_directions) = trees.feature.shape, trees.directions.shape
        if not (
            shape == trees.threshold.shape == trees.values.shape[:-1]
            and trees.children.shape == (n_folds, *shape[1:], 2)
            and 0 <= trees.feature.min() <= trees.feature.max() < n_features + n_directions
            and trees.children.max() < shape[2]
            and (trees.children[..., 1] >= trees.children[..., 0]).all()
        ):
            raise ValueError("The trees' arrays do not fit together.")
        return trees

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        def proba(block: slice) -> np.ndarray:
            scores = [self._scores(X[block], fold) for fold in range(len(self.values))]
            return softmax(np.mean(scores, axis=0), axis=1)

        return np.concatenate(map_blocks(proba, len(X), _BLOCK_ROWS))

    def held_out_proba(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For ``rows`` of the pool ``X``, the probabilities by the trees that never saw each."""
        scores, folds = np.empty((len(rows), self.values.shape[-1])), rows % len(self.values)
        for fold in np.unique(folds):
            scores[folds == fold] = self._scores(X[rows[folds == fold]], fold)
        return softmax(scores, axis=1)

    def _scores(self, X: np.ndarray, fold: int) -> np.ndarray:
        directions, *nodes, values = (array[fold] for array in self)
        X, leaves = widened(X, directions), np.empty(len(X), np.intp)
        scores = np.zeros((len(X), values.shape[-1]), np.float32)
        for *tree, own_values in zip(*nodes, values, strict=True):
            find_leaves(X, *tree, leaves)
            scores += own_values.take(leaves, axis=0)
        return scores.astype(float)


def widened(X: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The features that the trees split on."""
    return np.ascontiguousarray(np.hstack([X, X @ directions], dtype=np.float32))


@compiled
def find_leaves(
    X: np.ndarray, feature: np.ndarray, threshold: np.ndarray, children: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(X)):
        node = 0
        while children[node, 0] > node:
            node = children[node, int(X[row, feature[node]] > threshold[node])]
        out[row] = node
