"""What a learner uses unless it is told otherwise."""

from ..ordinal import GPORClassifier, OrdinalEstimator
from .strategies._base import Strategy
from .strategies._expected_cost import ExpectedCostReduction


def default_estimator() -> OrdinalEstimator:
    return GPORClassifier(cost="absolute")


def default_strategy() -> Strategy:
    return ExpectedCostReduction()
