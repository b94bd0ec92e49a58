"""Any scikit-learn classifier as a rank model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from .._core import GradeScale
from ..ordinal import Ability, RankModel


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

    @classmethod
    def blank(cls, estimator: Any, scale: GradeScale) -> Self:
        # Classifiers take fractional grades for a regression target, so they get ranks instead.
        fractional = scale.grades.dtype.kind == "f" and (scale.grades % 1).any()
        return cls(estimator, len(scale), GradeScale(range(len(scale))) if fractional else scale)

    @property
    def can(self) -> Ability:  # type: ignore[override]
        return Ability.PROBABILITIES if hasattr(self.estimator, "predict_proba") else Ability(0)

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        if self.X is not None and self.ranks is not None:
            X, ranks = np.vstack([self.X, X]), np.concatenate([self.ranks, ranks])
        # Most classifiers refuse a single class.
        fitted = clone(self.estimator).fit(X, self.labels.grades[ranks]) if np.ptp(ranks) else None
        return replace(self, X=X, ranks=ranks, fitted=fitted)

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
