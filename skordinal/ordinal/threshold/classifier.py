"""Any regressor as an ordinal classifier."""

from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import MetaEstimatorMixin, is_regressor
from sklearn.linear_model import Ridge
from sklearn.utils import Tags, check_array, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._core import check_count
from .._base import OrdinalEstimator
from .._refitted import seeded
from .model import ThresholdModel


class ThresholdClassifier(MetaEstimatorMixin, OrdinalEstimator):
    """Turn a regressor into an ordinal classifier with calibrated probabilities.

    The regressor learns the ranks 0, 1, 2 and so on. Its predictions for rows that it has not
    learnt are then used to place the cuts between the grades, and to calibrate the probabilities.
    ``X`` reaches the regressor as it is, so a pipeline can take text and gaps.

    Parameters
    ----------
    estimator : regressor, default=None
        It is cloned, and fitted once for each fold and once on all rows. None is ridge regression.
    order : sequence or "sorted", default=None
        Every grade, lowest first. None means whole numbers in their natural order.
    cost : "absolute" or array-like of shape (n_grades, n_grades), default=None
        If given, ``predict`` returns the grade of least expected cost rather than the likeliest.
        A matrix has a row per true grade, in rank order.
    cv : int, splitter or iterable of splits, default=5
        A number of shuffled folds, each with its share of every grade, or the splits themselves.
    random_state : int, RandomState instance or None, default=None
        Seeds the folds, and the regressor if that has no seed of its own.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The grades seen, sorted. The columns of ``predict_proba`` follow it.
    estimator_ : regressor
        The regressor, fitted on all rows.
    thresholds_ : ndarray of shape (n_grades - 1,)
        The regressor's predictions at which the median grade passes from one to the next.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The features' names, if ``X`` had text column names.

    Examples
    --------
    >>> from sklearn.svm import SVR
    >>> from skordinal import ThresholdClassifier
    >>> X, y = [[x] for x in range(12)], ["low"] * 4 + ["medium"] * 4 + ["high"] * 4
    >>> model = ThresholdClassifier(SVR(), order=["low", "medium", "high"], random_state=0)
    >>> model.fit(X, y).predict([[1], [5.5], [10]]).tolist()
    ['low', 'medium', 'high']
    """

    _model: ThresholdModel

    def __init__(
        self,
        estimator: Any = None,
        *,
        order: Any = None,
        cost: Any = None,
        cv: Any = 5,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.order = order
        self.cost = cost
        self.cv = cv
        self.random_state = random_state

    @property
    def estimator_(self) -> Any:
        check_is_fitted(self)
        return self._model.fitted

    @property
    def thresholds_(self) -> np.ndarray:
        check_is_fitted(self)
        assert self._model.cuts is not None
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._model.cuts.offsets / self._model.cuts.slope

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if _is_regressor(regressor := self._regressor()):
            tags.input_tags = deepcopy(get_tags(regressor).input_tags)
        # The checks' classes have no order, which a linear regressor cannot make up for.
        tags.classifier_tags.poor_score = True
        return tags

    def _regressor(self) -> Any:
        # The tolerance is for sparse rows, which get an iterative solver.
        return Ridge(tol=1e-10) if self.estimator is None else self.estimator

    def _new_model(self, n_grades: int) -> ThresholdModel:
        if not _is_regressor(regressor := self._regressor()):
            raise TypeError(f"estimator must be a regressor instance; got {regressor!r}.")
        if get_tags(regressor).input_tags.pairwise:
            raise ValueError("A precomputed kernel cannot be used. Pass the kernel as a callable.")
        if isinstance(cv := self.cv, Integral):
            check_count("cv", cv := int(cv), least=2)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        return ThresholdModel(n_grades, seeded(regressor, seed), cv, seed)

    def _validated(self, X: Any, *, reset: bool) -> Any:
        if not (hasattr(X, "columns") or sparse.issparse(X)):
            is_text = isinstance(X, list | tuple) and all(isinstance(row, str) for row in X)
            if is_text or np.asarray(X).dtype.kind in "OU":
                X = np.asarray(X, dtype=object)
            else:
                X = check_array(X, dtype=None, ensure_all_finite=False, allow_nd=True)
        return validate_data(self, X, reset=reset, skip_check_array=True)


def as_classifier(estimator: Any) -> Any:
    """A regressor in a ``ThresholdClassifier`` that predicts the median; anything else as it is."""
    if not _is_regressor(estimator):
        return estimator
    return ThresholdClassifier(estimator, cost="absolute", random_state=0)


def _is_regressor(estimator: Any) -> bool:
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return is_instance and is_regressor(estimator)
