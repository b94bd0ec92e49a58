"""Correct GPOR's confidence by how well it foretold the answers before it learnt them.

Tuning on few labels leaves the model too sure of noisy grades, and too unsure of clean ones. A
forecast made before the answer is a fair test, however the row was chosen.
"""

import numpy as np

from .._answers import Answers
from .fit import Fit
from .intervals import interval_moments

#: The logarithms of the factors on the predictive deviation that are weighed against each other.
_LOG_FACTORS = np.linspace(-1, 1, 21)
_PRIOR_DEVIATION = 0.3
#: No one answer, which may be a slip, speaks louder than this for or against a factor.
_MOST_EVIDENCE = 2.0

NO_EVIDENCE = np.zeros(len(_LOG_FACTORS))


def forecast_evidence(fit: Fit, X: np.ndarray, answers: Answers) -> np.ndarray:
    """For each factor, the log-likelihood that it adds to ``fit``'s forecast of new answers."""
    mean, variance = fit.latent(X[answers.rows])
    n, edges = len(_LOG_FACTORS), fit.prior.edges
    log_mass = interval_moments(
        mean.repeat(n),
        np.outer(variance, np.exp(2 * _LOG_FACTORS)).ravel(),
        edges[answers.low].repeat(n),
        edges[answers.high + 1].repeat(n),
    )[0].reshape(-1, n)
    return (log_mass - log_mass[:, [n // 2]]).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE).sum(axis=0)


def variance_factor(evidence: np.ndarray) -> float:
    """The factor on the predictive variance, at the posterior mean of its logarithm."""
    log_weights = evidence - 0.5 * (_LOG_FACTORS / _PRIOR_DEVIATION) ** 2
    weights = np.exp(log_weights - log_weights.max())
    return float(np.exp(2 * np.average(_LOG_FACTORS, weights=weights)))
