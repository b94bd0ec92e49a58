"""Expectation propagation (EP), and the tuning of the hyperparameters on its result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from ..._core import Answers
from . import prior as priors
from .habits import RANDOM, explanations, learnt_habits
from .intervals import edge_derivatives, grade_moments, grade_probabilities, interval_moments, mixed
from .posterior import ExactRegression, InducedRegression, inverse_root
from .prior import Points, Prior

DAMPING = 0.7
STEPS_PER_ROUND = 3
SWEEPS_PER_ROUND = 2

_PRECISIONS = (1e-4, 1e3)
_TOLERANCE = 0.005
#: No hyperparameter strays further from its prior's centre, in deviations.
_LIMIT = 5.0

Regression = ExactRegression | InducedRegression


@dataclass(frozen=True, eq=False)
class Sites:
    """Answers, each with the Gaussian observation by which EP stands in for its interval.

    A site of weight w acts as w answers about copies of its row.
    """

    X: np.ndarray
    answers: Answers
    weights: np.ndarray
    precision: np.ndarray
    target: np.ndarray

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, which: Any) -> "Sites":
        return Sites(*(field[which] for field in vars(self).values()))

    def points(self, prior: Prior) -> Points:
        return prior.points(self.X, self.answers.rows)

    def copy_noise(self, prior: Prior) -> np.ndarray:
        """The variance of one copy of each target about its point."""
        return prior.own_noise + 1 / self.precision

    def noise(self, prior: Prior) -> np.ndarray:
        return self.copy_noise(prior) / self.weights


def matched(
    prior: Prior, answers: Answers, mean: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Precisions and targets that move N(mean, variance) as the answers' intervals do."""
    trust: np.ndarray | float = 1.0
    if prior.has_annotators:
        # Match the ranks that the answer may stand for, then discount it as far as it may be
        # random. Matching that too would need negative precisions.
        meant = _explained(prior, answers, mean, variance)[:, :RANDOM].sum(axis=1)
        trust = meant.sum(axis=1)
        _, slope, curvature = mixed(meant, *grade_moments(mean, variance, prior.edges)[1:])
    else:
        low, high = prior.edges[answers.low], prior.edges[answers.high + 1]
        _, slope, curvature = interval_moments(mean, variance, low, high)
    whole = (curvature / np.maximum(1 - curvature * variance, 1e-12)).clip(*_PRECISIONS)
    precision = np.maximum(trust * whole, _PRECISIONS[0])
    return precision, mean + trust * slope * (1 + whole * variance) / precision


def cavities(prior: Prior, sites: Sites, regression: Regression) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance of each answer's latent value, given everything but that answer."""
    copy_noise = sites.copy_noise(prior)
    mean, variance = regression.held_out(sites.target, copy_noise / sites.weights)
    others = np.maximum(sites.weights - 1, 0) / copy_noise
    variance = variance / (1 + others * variance)
    mean = mean + others * variance * (sites.target - mean)
    return mean, variance + prior.own_noise


def sweep(prior: Prior, sites: Sites, regression: Regression) -> tuple[Prior, Sites]:
    """Move the cuts and the annotators' habits a step, then update all sites at once, damped."""
    mean, variance = cavities(prior, sites, regression)
    answers = sites.answers
    intervals = mean, variance, answers.low, answers.high, sites.weights
    if prior.has_annotators:
        joint = _explained(prior, answers, mean, variance) * sites.weights[:, None, None]
        prior = replace(prior, habits=learnt_habits(answers.annotator, joint, len(prior.habits)))
        meant = joint[:, :RANDOM].sum(axis=1)
        which, ranks = np.nonzero(meant)
        intervals = mean[which], variance[which], ranks.copy(), ranks.copy(), meant[which, ranks]
    if len(prior.log_widths):
        prior = _with_better_cuts(prior, *intervals)
    precision, target = matched(prior, sites.answers, mean, variance)
    new, old = DAMPING * precision, (1 - DAMPING) * sites.precision
    target = (new * target + old * sites.target) / (new + old)
    return prior, replace(sites, precision=new + old, target=target)


def settle(prior: Prior, sites: Sites, regression: Regression, sweeps: int) -> tuple[Prior, Sites]:
    """Sweep a given number of times."""
    for _ in range(sweeps):
        prior, sites = sweep(prior, sites, regression)
    return prior, sites


def tune(prior: Prior, sites: Sites, rounds: int) -> tuple[Prior, Sites]:
    """Alternate between raising the evidence and sweeping, until neither moves anything."""
    for _ in range(rounds):
        before = _flat(prior)
        offsets, *_ = fmin_l_bfgs_b(
            lambda offsets, prior, sites: objective(prior.moved_to(_within_limit(offsets)), sites),
            prior.offsets,
            args=(prior, sites),
            maxiter=STEPS_PER_ROUND,
            maxfun=STEPS_PER_ROUND + 2,
        )
        prior = prior.moved_to(_within_limit(offsets))
        regression = ExactRegression(prior, sites.points(prior))
        prior, sites = settle(prior, sites, regression, SWEEPS_PER_ROUND)
        if np.abs(_flat(prior) - before).max() < _TOLERANCE:
            break
    return prior, sites


def objective(prior: Prior, sites: Sites) -> tuple[float, np.ndarray]:
    """−log(evidence of the sites' targets × hyperprior), and its gradient in the offsets."""
    covariance, gradient = prior.covariance_with_gradient(sites.points(prior))
    copy_noise = sites.copy_noise(prior)
    root = inverse_root(covariance, copy_noise / sites.weights)
    inverse = root.T @ root
    fitted = inverse @ sites.target
    extra_copies = sites.weights - 1
    value = sites.target @ fitted + extra_copies @ np.log(copy_noise)
    value -= 2 * np.log(root.diagonal()).sum()
    penalty, pull = prior.penalty()

    inverse -= np.outer(fitted, fitted)
    by_noise = inverse.diagonal() / sites.weights + extra_copies / copy_noise
    return value / 2 + penalty, gradient(inverse, by_noise) / 2 + pull


def _explained(
    prior: Prior, answers: Answers, mean: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    proba = grade_probabilities(mean, variance, prior.cuts)
    return explanations(answers, prior.habits_of(answers.annotator), proba)


def _flat(prior: Prior) -> np.ndarray:
    return np.concatenate([prior.offsets, prior.log_widths, prior.habits.ravel()])


def _within_limit(offsets: np.ndarray) -> np.ndarray:
    return offsets.clip(-_LIMIT, _LIMIT)


def _with_better_cuts(prior: Prior, *intervals: np.ndarray) -> Prior:
    """A Gauss-Newton step in the grades' widths; at a fixed point, its gradient is EP's own."""
    n_widths = len(prior.log_widths)
    gradient, hessian = edge_derivatives(prior.edges, *intervals)
    # A wider grade pushes the cuts above it up, and then all are centred again.
    above = np.tri(n_widths + 1, n_widths, -1)
    jacobian = (above - above.mean(axis=0)) * np.exp(prior.log_widths)
    pull = priors.WIDTH_DEVIATION**-2
    step = np.linalg.solve(
        jacobian.T @ hessian[1:-1, 1:-1] @ jacobian + pull * np.eye(n_widths),
        jacobian.T @ gradient[1:-1] - pull * prior.log_widths,
    )
    return replace(prior, log_widths=prior.log_widths + step.clip(-0.5, 0.5))
