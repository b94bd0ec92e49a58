"""What a learner uses unless it is told otherwise."""

from typing import Any

from ..ordinal import BlendedClassifier, OrdinalEstimator
from ._engine import split_pipeline


def default_estimator() -> OrdinalEstimator:
    return BlendedClassifier(cost="absolute")


def declared_order(order: Any, estimator: Any) -> Any:
    """``order`` or, failing that, the order of the estimator."""
    return getattr(split_pipeline(estimator)[1], "order", None) if order is None else order
