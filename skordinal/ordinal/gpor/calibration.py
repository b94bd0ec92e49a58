"""Correct GPOR's confidence by how well it foretold the answers before it learnt them.

With few labels the model is too unsure of clean grades, and may be too sure of noisy ones. A
forecast made before the answer is a fair test, however the row was chosen.

Each answer keeps its own forecast, so that it can be withdrawn alone. That is a row of three
numbers: the ends of the answer's interval, in deviations from the predicted mean, and how many
answers the model knew then, which is 0 where no forecast was made.
"""

import numpy as np

from ..._core import Answers
from .fit import Fit
from .intervals import interval_moments

#: The logarithms of the factors on the predictive deviation that are weighed against each other.
_LOG_FACTORS = np.linspace(-1, 1, 21)
_PRIOR_DEVIATION = 0.3
#: No one answer, which may be a slip, speaks louder than this for or against a factor.
_MOST_EVIDENCE = 2.0


def no_forecasts(n_answers: int = 0) -> np.ndarray:
    return np.zeros((n_answers, 3))


def forecast(fit: Fit, X: np.ndarray, answers: Answers) -> np.ndarray:
    """What ``fit`` foretells of answers that it has not learnt."""
    mean, variance = fit.latent(X[answers.rows])
    ends = (fit.prior.edges[[answers.low, answers.high + 1]] - mean) / np.sqrt(variance)
    return np.column_stack([*ends, np.full(len(answers), len(fit.answers))])


def variance_factor(forecasts: np.ndarray) -> float:
    """The factor on the predictive variance, at the posterior mean of its logarithm."""
    low, high, n_known = forecasts[forecasts[:, 2] > 0].T
    n, variances = len(_LOG_FACTORS), np.tile(np.exp(2 * _LOG_FACTORS), len(low))
    log_mass = interval_moments(np.zeros(len(variances)), variances, low.repeat(n), high.repeat(n))
    evidence = log_mass[0].reshape(-1, n)
    evidence = (evidence - evidence[:, [n // 2]]).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)
    # A forecast counts as far as the model that made it resembles this one.
    likeness = np.minimum(n_known / len(forecasts), 1)
    log_weights = likeness @ evidence - 0.5 * (_LOG_FACTORS / _PRIOR_DEVIATION) ** 2
    weights = np.exp(log_weights - log_weights.max())
    return float(np.exp(2 * np.average(_LOG_FACTORS, weights=weights)))
