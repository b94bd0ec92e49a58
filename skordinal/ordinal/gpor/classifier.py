"""GPOR, the ordinal classifier that tunes itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._core import Block
from .._base import IncrementalEstimator
from .._model import RankModel
from .model import GPORModel
from .scaler import SoftScaler


class SelfScalingEstimator(IncrementalEstimator):
    """An estimator with a Gaussian process inside. ``_kind`` is the class of its model."""

    _has_posterior = True
    _kind: Any

    def __init__(self, *, order: Any = None, cost: Any = None) -> None:
        self.order = order
        self.cost = cost

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        assert isinstance(self._model, _ScalingModel)
        return self._model.inner.importances(self._model.X)

    def _new_model(self, n_grades: int) -> RankModel:
        return _ScalingModel(n_grades, self._kind.blank(n_grades))

    def _pool_scaler(self, blocks: Sequence[Block]) -> SoftScaler:
        return SoftScaler(blocks)

    def _new_pool_model(
        self, n_grades: int, blocks: Sequence[Block], trusted: tuple[int, ...]
    ) -> RankModel:
        return self._kind.blank(n_grades, blocks, trusted)


class GPORClassifier(SelfScalingEstimator):
    """Gaussian-process ordinal regression, with nothing to tune.

    A grade is the interval in which a noisy latent value falls. The model scales the features
    itself. A few labels cannot settle the intervals, the noise, how linear the problem is or how
    much each feature matters, so it averages over all of these. It works with a single label, and
    past 600 labels it uses inducing points, so that time and memory grow linearly. ``partial_fit``
    starts from the previous solution, and so agrees with ``fit`` closely, not exactly.

    Parameters
    ----------
    order : sequence or "sorted", default=None
        Every grade, lowest first. None means whole numbers in their natural order.
    cost : "absolute" or array-like of shape (n_grades, n_grades), default=None
        If given, ``predict`` returns the grade of least expected cost rather than the likeliest.
        A matrix has a row per true grade, in rank order.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The grades seen or declared, sorted. The columns of ``predict_proba`` follow it.
    feature_importances_ : ndarray of shape (n_features_in_,)
        The relevance learnt for each feature, as shares that sum to 1.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The features' names, if ``X`` had text column names.

    Examples
    --------
    >>> from skordinal import GPORClassifier
    >>> X = [[1, 5], [2, 3], [4, 4], [5, 2], [7, 5], [8, 3]]
    >>> y = ["low", "low", "medium", "medium", "high", "high"]
    >>> model = GPORClassifier(order=["low", "medium", "high"]).fit(X, y)
    >>> model.predict([[0, 4], [9, 4]]).tolist()
    ['low', 'high']
    >>> int(model.feature_importances_.argmax())
    0
    """

    _kind = GPORModel


@dataclass(frozen=True, eq=False)
class _ScalingModel(RankModel):
    """A model without a pool: it scales by its own training rows, and again when they grow."""

    n_grades: int
    inner: Any
    scaler: Any = None
    X: Any = None
    ranks: Any = None
    weights: Any = None

    def cleared(self) -> Self:
        return type(self)(self.n_grades, self.inner.cleared())

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        # Merging copies into weights is quicker, and makes the rows' order irrelevant.
        rows, which = np.unique(np.column_stack([X, ranks]), axis=0, return_inverse=True)
        weights = np.bincount(which.ravel(), weights).astype(float)
        rows, weights = rows[weights > 0], weights[weights > 0]
        X, ranks = rows[:, :-1], rows[:, -1].astype(np.intp)
        if self.X is not None:
            X, ranks = np.vstack([self.X, X]), np.concatenate([self.ranks, ranks])
            weights = np.concatenate([self.weights, weights])
        scaler = SoftScaler().fit(np.unique(X, axis=0))
        inner = self.inner.refitted(scaler.transform(X), ranks, weights)
        return replace(self, inner=inner, scaler=scaler, X=X, ranks=ranks, weights=weights)

    def regraded(self, new_ranks: np.ndarray, n_grades: int) -> Self:
        inner = self.inner.blank(n_grades)
        return replace(self, n_grades=n_grades, inner=inner, ranks=new_ranks[self.ranks])

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.inner.predict_proba(self.scaler.transform(X))
