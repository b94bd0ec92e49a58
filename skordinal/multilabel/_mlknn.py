"""ML-kNN, the batch baseline."""

from collections.abc import Callable
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from .._core import all_or_nothing, check_count, map_blocks
from ._base import LabelRanker
from ._matrices import Rows, rows_of
from ._neighbours import count_neighbour_labels


class MLkNNClassifier(LabelRanker):
    """Multi-label k nearest neighbours (Zhang and Zhou 2007).

    A label's score is its posterior log-odds, given how many of the row's neighbours hold it.
    Distance is Euclidean, and of equally near rows the earlier wins. A training row is not its
    own neighbour. There is no ``partial_fit``, and ``fit`` is quadratic in the rows.

    Parameters
    ----------
    n_neighbors : int, default=10
        Lowered to the number of other rows, if there are too few.
    smoothing : float, default=1.0
        Added to every count.

    Attributes
    ----------
    classes_, label_names_, n_features_in_, feature_names_in_
        As in :class:`MLRPAClassifier`.

    Examples
    --------
    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0, 1]] * 3 + [[0, 1, 1]] * 3
    >>> MLkNNClassifier(n_neighbors=2).fit(X, Y).predict([[8.5]]).tolist()
    [[0, 1, 1]]
    """

    def __init__(self, *, n_neighbors: int = 10, smoothing: float = 1.0) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store the rows, and count how labels go with those of their neighbours."""
        check_count("n_neighbors", self.n_neighbors)
        if not isinstance(self.smoothing, Real) or not 0 < self.smoothing < np.inf:
            raise ValueError(f"smoothing must be a finite number above 0; got {self.smoothing!r}.")
        with all_or_nothing(self):
            X, Y = self._check_X_Y(X, y, reset=True)
            self._fit(X, Y)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each label's posterior probability, of shape (n_rows, n_labels)."""
        return self._from_scores(X, special.expit, np.float64)

    def _fit(self, X: sparse.csr_array, Y: sparse.csr_array) -> None:
        n_rows, n_labels = Y.shape
        if n_rows < 2:
            raise ValueError("ML-kNN needs at least 2 rows; got 1 sample.")
        columns = sparse.csc_array(X.astype(np.float64))
        self._index, self._labels = rows_of(columns.T), rows_of(Y)
        self._half_norms = np.bincount(columns.indices, columns.data**2, n_rows) / 2
        self._k = min(self.n_neighbors, n_rows - 1)
        shape = 2, self._k + 1, n_labels  # (whether held, neighbours that hold it, label)

        def tally(block: slice) -> np.ndarray:
            held = Y[block].toarray() if sparse.issparse(Y) else Y[block]
            cells = held.astype(np.intp), self._counts(rows_of(X, block), block.start), self._all()
            flat = np.ravel_multi_index(cells, shape).ravel()
            return np.bincount(flat, minlength=np.prod(shape)).reshape(shape)

        counts = sum(map_blocks(tally, n_rows, self._block_rows(X)), np.zeros(shape))
        prior = counts.sum(axis=1, keepdims=True) + self.smoothing
        counts += self.smoothing
        joint = np.log(prior * counts / counts.sum(axis=1, keepdims=True))
        self._log_odds = (joint[1] - joint[0]).round(12)  # so that equal odds tie exactly

    def _all(self) -> np.ndarray:
        return np.arange(len(self.classes_))

    def _counts(self, rows: Rows, first_own_row: int = -1) -> np.ndarray:
        counts = np.zeros((len(rows.indptr) - 1, len(self.classes_)), np.intp)
        labels = self._labels.indptr, self._labels.indices
        count_neighbour_labels(
            *rows, *self._index, self._half_norms, *labels, self._k, first_own_row, counts
        )
        return counts

    def _scorer(self) -> Callable[[Rows], np.ndarray]:
        return lambda rows: self._log_odds[self._counts(rows), self._all()]

    def _block_rows(self, X: sparse.csr_array) -> int:
        # Each row searches all training rows, so even small blocks are worth a thread.
        return min(super()._block_rows(X), 1024)
