"""What every ordinal estimator does alike: validation, grades and decisions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core import Block, GradeScale, all_or_nothing, as_grades, check_weights, cost_matrix
from ._model import RankModel, decide


class OrdinalEstimator(ClassifierMixin, BaseEstimator, ABC):
    """A scikit-learn classifier around a ``RankModel``. Subclasses supply ``_new_model``."""

    order: Any
    cost: Any
    _partial_fit_equals_fit = False
    #: Whether its pool model has ``fit_for``, and it scales the features by itself.
    _has_posterior = False
    #: The columns of the frame that was fitted, whatever their type.
    _columns: list | None = None

    @abstractmethod
    def _new_model(self, n_grades: int) -> RankModel:
        """Check the parameters and return a model that has learnt nothing."""

    def _pool_scaler(self, blocks: Sequence[Block]) -> Any:
        """A transformer that a learner should fit on its whole pool for this model, if any."""
        return None

    def _new_pool_model(
        self, n_grades: int, blocks: Sequence[Block], trusted: tuple[int, ...]
    ) -> RankModel:
        """Like ``_new_model``, for rows that have been through ``_pool_scaler``."""
        return self._new_model(n_grades)

    def _features(self, X: Any, *, reset: bool) -> Any:
        """Validate rows, with a frame's columns put in the order of the frame that was fitted."""
        columns = list(X.columns) if hasattr(X, "columns") else None
        if reset:
            self._columns = columns
        elif columns is not None:
            known = self._columns or list(getattr(self, "feature_names_in_", ()))
            if columns != known and len(columns) == len(known) == len({*columns} & {*known}):
                X = X[known]
        return self._validated(X, reset=reset)

    def _validated(self, X: Any, *, reset: bool) -> Any:
        sparse = "csr" if self.__sklearn_tags__().input_tags.sparse else False
        return validate_data(self, X, reset=reset, accept_sparse=sparse, dtype=np.float64)

    def _more_features(self, X: Any) -> Any:
        """Validate the rows of a ``partial_fit`` that is not the first."""
        return self._features(X, reset=False)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the grades ``y`` of the rows ``X`` afresh.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            Their grades.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.

        Returns
        -------
        self : object
            The fitted estimator. A call that fails leaves it as it was.
        """
        return self._learn(X, y, None, sample_weight, afresh=True)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each grade, in columns that follow the sorted ``classes_``."""
        check_is_fitted(self)
        return self._model.proba_among(self._features(X, reset=False), self._class_ranks)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest grade of each row or, with ``cost``, the one of least expected cost."""
        proba = self.predict_proba(X)
        costs = self._costs(len(self._scale))
        if costs is not None:
            costs = costs[np.ix_(self._class_ranks, self._class_ranks)]
        return self.classes_[decide(proba, costs)]

    def _costs(self, n_grades: int) -> np.ndarray | None:
        return None if self.cost is None else cost_matrix(self.cost, n_grades)

    def _learn(self, X: Any, y: Any, classes: Any, sample_weight: Any, *, afresh: bool) -> Self:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        with all_or_nothing(self):
            X = self._features(X, reset=True) if afresh else self._more_features(X)
            grades = as_grades(y)
            column_or_1d(y, warn=True)
            check_consistent_length(X, grades)
            weights = check_weights(sample_weight, len(grades))

            known = [] if afresh else self.classes_.tolist()
            known += [] if classes is None else as_grades(classes).tolist()
            scale = GradeScale.resolve(self.order, y)
            if known:
                scale = GradeScale.resolve(self.order, known + grades.tolist())
            else:
                scale = scale.as_recoded(y)
            ranks = scale.ranks(grades)
            self._costs(len(scale))

            if afresh:
                model = self._new_model(len(scale))
            elif scale == self._scale:
                model = self._model
            else:
                model = self._model.regraded(scale.ranks(self._scale.grades), len(scale))
            self._model: RankModel = model.extended(X, ranks, weights)
            self._scale: GradeScale = scale
            seen = np.union1d(ranks, scale.ranks(known))
            self._class_ranks = seen[np.argsort(scale.grades[seen])]
            self.classes_: np.ndarray = scale.grades[self._class_ranks]
        return self


class IncrementalEstimator(OrdinalEstimator):
    """An ordinal estimator that can learn more rows."""

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn more rows, keeping those learnt before.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The new rows.
        y : array-like of shape (n_samples,)
            Their grades.
        classes : array-like, default=None
            Grades to put in ``classes_`` although they may not have been seen.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.

        Returns
        -------
        self : object
            The fitted estimator. A call that fails leaves it as it was.
        """
        return self._learn(X, y, classes, sample_weight, afresh=not hasattr(self, "classes_"))
