"""Whether the columns tell of the grade at all, and what more answers would buy."""

import numpy as np

from .evidence import Evidence
from .result import Estimate

#: The share of the error that twice the answers remove, before anything is known of the table.
_USUAL_GAIN = 0.08


def signal(evidence: Evidence) -> float:
    """How clearly the forecasts follow the answers, in standard deviations of pure chance."""
    checks = evidence.checks
    foretold = checks.forecasts @ np.arange(evidence.n_grades)
    if len(foretold) < 3 or not np.ptp(foretold) or not np.ptp(checks.ranks):
        return 0.0
    return float(np.corrcoef(foretold, checks.ranks)[0, 1] * np.sqrt(len(foretold)))


def gain(evidence: Evidence, estimate: Estimate, n_more: float) -> float:
    """By how many grades ``n_more`` answers are expected to lower the average error."""
    doublings = np.log2(1 + n_more / max(evidence.n_answers, 1))
    return float(estimate.mae * (1 - (1 - _USUAL_GAIN) ** doublings))
