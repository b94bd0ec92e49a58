"""Any scikit-learn classifier as a rank model."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils.validation import has_fit_parameter

from .._core import GradeScale
from ._model import Ability, RankModel


@dataclass(frozen=True, eq=False)
class RefittedModel(RankModel):
    """Fits ``estimator`` again on all its rows, whenever it learns."""

    estimator: Any
    n_grades: int
    #: What the estimator is told for each rank.
    labels: GradeScale
    X: np.ndarray | None = None
    ranks: np.ndarray | None = None
    fitted: Any = None
    weights: np.ndarray | None = None

    can = Ability(0)

    @classmethod
    def blank(cls, estimator: Any, scale: GradeScale) -> Self:
        # Classifiers take fractional grades for a regression target, so they get ranks instead.
        fractional = scale.grades.dtype.kind == "f" and (scale.grades % 1).any()
        return cls(estimator, len(scale), GradeScale(range(len(scale))) if fractional else scale)

    def cleared(self) -> Self:
        return type(self)(self.estimator, self.n_grades, self.labels)

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        weights = np.ones(len(ranks)) if weights is None else weights
        if self.X is not None and self.ranks is not None:
            before = np.ones(len(self.ranks)) if self.weights is None else self.weights
            X, ranks = np.vstack([self.X, X]), np.concatenate([self.ranks, ranks])
            weights = np.concatenate([before, weights])
        fitted = None
        if np.ptp(ranks):  # Most classifiers refuse a single class.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The least populated class")
                estimator = _fittable(self.estimator, ranks)
                fitted = fitted_clone(estimator, X, self.labels.grades[ranks], weights)
        return replace(self, X=X, ranks=ranks, fitted=fitted, weights=weights)

    def predict_proba(self, X: Any) -> np.ndarray:
        if self.ranks is None:
            return np.full((len(X), self.n_grades), 1 / self.n_grades)
        if not hasattr(self.fitted, "predict_proba"):
            return np.eye(self.n_grades)[self.predict(X, None)]
        proba = np.zeros((len(X), self.n_grades))
        proba[:, self.labels.ranks(self.fitted.classes_)] = self.fitted.predict_proba(X)
        return proba

    def predict(self, X: Any, costs: np.ndarray | None) -> np.ndarray:
        if self.fitted is None:
            return np.full(len(X), 0 if self.ranks is None else self.ranks[0])
        return self.labels.ranks(self.fitted.predict(X))


def fitted_clone(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Any:
    """Fit a clone. The weights go to the last step of a pipeline."""
    if weights is None or (weights == 1).all():
        return clone(estimator).fit(X, y)
    last, prefix = estimator, ""
    while hasattr(last, "steps"):
        name, last = last.steps[-1]
        prefix += f"{name}__"
    if not has_fit_parameter(last, "sample_weight"):
        raise ValueError(f"{type(last).__name__} takes no sample_weight. Leave the weights out.")
    return clone(estimator).fit(X, y, **{f"{prefix}sample_weight": weights})


def seeded(estimator: Any, seed: int) -> Any:
    """A clone in which every ``random_state`` that was None, at any depth, is ``seed``."""
    estimator = clone(estimator)
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unset, seed))


def _fittable(estimator: Any, ranks: np.ndarray) -> Any:
    """A search, such as ``GridSearchCV``, stands aside for its estimator until it can split."""
    if not (hasattr(estimator, "refit") and hasattr(estimator, "cv")):
        return estimator
    splitter = check_cv(estimator.cv, ranks, classifier=True)
    n_folds = getattr(splitter, "cvargs", vars(splitter)).get("n_splits", 2)  # of one repeat
    counts = np.bincount(ranks)
    # Each fold needs a row to test, and two grades among the rows that it learns from.
    is_ready = counts.max() >= n_folds and (counts > 1).sum() > 1
    return estimator if is_ready else estimator.estimator
