"""Expectation propagation (EP), for one setting of the hyperparameters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._core import Answers
from .habits import RANDOM, explanations, learnt_habits
from .intervals import (
    cuts_by_width,
    edge_derivatives,
    grade_moments,
    grade_probabilities,
    interval_moments,
    mixed,
)
from .layout import Points
from .posterior import ExactRegression, InducedRegression
from .prior import Prior

DAMPING = 0.7

_PRECISIONS = (1e-4, 1e3)
#: The information about a width's logarithm that the sampled answers count for.
_WIDTH_PULL = 10.0

Regression = ExactRegression | InducedRegression


@dataclass(frozen=True, eq=False)
class Sites:
    """Answers, each with the Gaussian observation by which EP stands in for its interval.

    A site of weight w acts as w answers about copies of its row.
    """

    points: Points
    answers: Answers
    weights: np.ndarray
    precision: np.ndarray
    target: np.ndarray

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, which: Any) -> "Sites":
        points, *others = vars(self).values()
        return Sites(points.taken(which), *(field[which] for field in others))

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


def cavities(
    prior: Prior, sites: Sites, mean: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From a regression's held-out moments, each answer's latent value given all the others."""
    others = np.maximum(sites.weights - 1, 0) / sites.copy_noise(prior)
    variance = variance / (1 + others * variance)
    return mean + others * variance * (sites.target - mean), variance + prior.own_noise


def updated(
    prior: Prior, sites: Sites, mean: np.ndarray, variance: np.ndarray
) -> tuple[Prior, Sites]:
    """Given the cavities, move the annotators' habits a step, then all sites at once, damped."""
    answers = sites.answers
    if prior.has_annotators:
        joint = _explained(prior, answers, mean, variance) * sites.weights[:, None, None]
        habits = learnt_habits(answers.annotator, joint, len(prior.habits), prior.trusted)
        prior = replace(prior, habits=habits)
    precision, target = matched(prior, answers, mean, variance)
    new, old = DAMPING * precision, (1 - DAMPING) * sites.precision
    precision = new + old
    target = (new * target + old * sites.target) / precision
    return prior, Sites(sites.points, answers, sites.weights, precision, target)


def settle(
    prior: Prior, sites: Sites, regression: Regression, sweeps: int, *, move_cuts: bool = False
) -> tuple[Prior, Sites]:
    """Update the sites a given number of times."""
    for _ in range(sweeps):
        beliefs = cavities(prior, sites, *regression.held_out(sites.target, sites.noise(prior)))
        if move_cuts and prior.n_grades > 2:
            prior = _with_better_cuts(prior, *cut_derivatives(prior, sites, *beliefs))
        prior, sites = updated(prior, sites, *beliefs)
    return prior, sites


def cut_derivatives(
    prior: Prior, sites: Sites, mean: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Given the cavities, the gradient and negated Hessian of the log evidence in the cuts."""
    answers = sites.answers
    intervals = mean, variance, answers.low, answers.high, sites.weights
    if prior.has_annotators:
        meant = _explained(prior, answers, mean, variance)[:, :RANDOM].sum(axis=1)
        which, ranks = np.nonzero(meant)
        weights = meant[which, ranks] * sites.weights[which]
        intervals = mean[which], variance[which], ranks.copy(), ranks.copy(), weights
    gradient, hessian = edge_derivatives(prior.edges, *intervals)
    return gradient[1:-1], hessian[1:-1, 1:-1]


def _explained(
    prior: Prior, answers: Answers, mean: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    proba = grade_probabilities(mean, variance, prior.cuts)
    return explanations(answers, prior.habits_of(answers.annotator), proba)


def _with_better_cuts(prior: Prior, gradient: np.ndarray, hessian: np.ndarray) -> Prior:
    """A damped Gauss-Newton step in the logarithms of the grades' widths."""
    widths, by_width = np.diff(prior.cuts), cuts_by_width(prior.n_grades)
    jacobian = by_width * widths
    curvature = jacobian.T @ hessian @ jacobian + _WIDTH_PULL * np.eye(len(widths))
    step = np.linalg.solve(curvature, jacobian.T @ gradient).clip(-0.5, 0.5)
    return replace(prior, cuts=by_width @ (widths * np.exp(step)))
