"""Whether the columns tell of the grade at all, and what more answers would buy."""

import numpy as np

from .evidence import Evidence
from .result import Estimate

#: Twice the answers remove the first share of the error, and the second times the squared skill.
_GAIN = (0.04, 0.35)
#: Past this many answers, the gain of doubling them falls with their square root.
_EARLY_ANSWERS = 100


def signal(evidence: Evidence) -> float:
    """How clearly the forecasts follow the answers, in standard deviations of pure chance."""
    checks = evidence.checks
    foretold = checks.forecasts @ np.arange(evidence.n_grades)
    if len(foretold) < 3 or not np.ptp(foretold) or not np.ptp(checks.ranks):
        return 0.0
    return float(np.corrcoef(foretold, checks.ranks)[0, 1] * np.sqrt(len(foretold)))


def doubling_gain(evidence: Evidence, estimate: Estimate) -> float:
    """The share of the average error that twice the answers are expected to remove.

    Across tables, it follows how far the model is ahead of a constant grade: where the columns
    say much, more answers go on paying.
    """
    skill = max(1 - estimate.mae / (estimate.constant_mae or np.inf), 0)
    lateness = min(_EARLY_ANSWERS / evidence.n_answers, 1) ** 0.5
    return (_GAIN[0] + _GAIN[1] * skill**2) * lateness


def gain(evidence: Evidence, estimate: Estimate, n_more: float) -> float:
    """By how many grades ``n_more`` answers are expected to lower the average error."""
    doublings = np.log2(1 + min(n_more, evidence.n_rest) / evidence.n_answers)
    return float(estimate.mae * (1 - (1 - doubling_gain(evidence, estimate)) ** doublings))
