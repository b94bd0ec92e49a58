"""The ordinal metrics as scikit-learn scorers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core import GradeScale, as_grades
from ._ordinal import counted_metric
from ._probabilities import ranked_probability_score
from ._weights import WeightedScorer
from ._wrappers import found_within

#: Each metric with the sign that makes higher better.
SIGNS = {
    "mae": -1,
    "balanced_mae": -1,
    "mze": -1,
    "mutual_information": 1,
    "kappa": 1,
    "kendall_tau": 1,
    "rps": -1,
}


def make_ordinal_scorer(
    metric: str = "mae", *, order: ArrayLike | None = None
) -> Callable[..., float]:
    """A ``scoring`` for ``GridSearchCV`` and ``cross_val_score``. Errors are negated.

    Parameters
    ----------
    metric : str, default="mae"
        "mae", "balanced_mae", "mze", "mutual_information", "kappa" (quadratic weighted),
        "kendall_tau" or "rps" (the ranked probability score, which needs ``predict_proba``).
    order : array-like, optional
        The grades from lowest to highest. By default the ``order`` of the estimator being scored,
        or of those that it wraps; or else the numbers in its ``classes_`` and the test fold.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from skordinal.metrics import make_ordinal_scorer
    >>> scorer = make_ordinal_scorer("mae", order=["low", "medium", "high"])
    >>> always_low = DummyClassifier().fit([[0]], ["low"])
    >>> scorer(always_low, [[0], [1]], ["medium", "high"])
    -1.5
    """
    if metric not in SIGNS:
        raise ValueError(f"There is no metric {metric!r}. Choose from: {', '.join(SIGNS)}.")
    return _OrdinalScorer(metric, order)


@dataclass(eq=False)
class _OrdinalScorer(WeightedScorer):
    """Unlike ``make_scorer``'s, it sees the estimator, so a fold that lacks a grade counts it."""

    metric: str
    order: Any

    def __call__(self, estimator: Any, X: Any, y: ArrayLike, sample_weight: Any = None) -> float:
        order = _order_of(estimator) if self.order is None else self.order
        if order is None or isinstance(order, str):
            GradeScale.resolve(order, y)
            known = np.asarray(getattr(estimator, "classes_", [])).tolist()
            order = GradeScale.resolve(order, as_grades(y).tolist() + known).grades
        if self.metric == "rps":
            proba, labels = estimator.predict_proba(X), estimator.classes_
            return -ranked_probability_score(
                y, proba, order=order, labels=labels, sample_weight=sample_weight
            )
        value = counted_metric(self.metric, y, estimator.predict(X), order, sample_weight)
        return SIGNS[self.metric] * value


def _order_of(estimator: Any) -> Any:
    orders = found_within(estimator, "order")
    scales = {tuple(as_grades(order).tolist()) for order in orders if not isinstance(order, str)}
    # An ensemble that recodes the grades gives its members an order of codes, which is no guide.
    grades = set(np.asarray(getattr(estimator, "classes_", [])).tolist())
    scales = {scale for scale in scales if grades <= set(scale)}
    if len(scales) > 1:
        raise ValueError("The estimators within differ in their grades. Give the scorer `order=`.")
    named = (order for order in orders if isinstance(order, str))
    return list(scales.pop()) if scales else next(named, None)
