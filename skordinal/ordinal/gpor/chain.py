"""Draw hyperparameters from their posterior, by Langevin dynamics on EP's evidence.

Each step inverts one matrix, which gives both the gradient and an update of the sites.
"""

import math
from typing import NamedTuple

import numpy as np

from .hyperprior import Hyperprior
from .inference import Sites, cavities, cut_derivatives, updated
from .posterior import inverse_root
from .prior import Prior

_STEP = 0.35
#: The share of its momentum that the chain keeps at each step.
_INERTIA = 0.8
#: Far from the posterior the gradient is steep, and one kick must not throw the chain across it.
_HARDEST_KICK = 1.5
#: No hyperparameter strays further from its prior's centre, in deviations.
_LIMIT = 5.0


class Draw(NamedTuple):
    prior: Prior
    sites: Sites


def walk(
    hyperprior: Hyperprior,
    position: np.ndarray,
    start: Draw,
    stops: range,
    temperature: float,
    rng: np.random.Generator,
) -> tuple[list[Draw], np.ndarray]:
    """The draws after ``stops`` steps, and the last position. At temperature 0, seek the mode."""
    (prior, sites), draws = start, []
    counts = np.bincount(sites.answers.low, sites.weights, hyperprior.n_grades)
    steps = _STEP / np.sqrt(hyperprior.masses(counts))
    jolts = math.sqrt(temperature) * rng.standard_normal((stops[-1] + 1, len(position)))
    momentum = jolts[0]
    for step in range(1, len(jolts)):
        gradient, (prior, sites) = descent(hyperprior, position, prior.habits, sites)
        kicked = momentum - (steps * gradient).clip(-_HARDEST_KICK, _HARDEST_KICK)
        momentum = _INERTIA * kicked + math.sqrt(1 - _INERTIA**2) * jolts[step]
        position = (position + steps * (kicked + momentum) / 2).clip(-_LIMIT, _LIMIT)
        if step in stops:
            draws.append(Draw(prior, sites))
    return draws, position


def descent(
    hyperprior: Hyperprior, position: np.ndarray, habits: np.ndarray, sites: Sites
) -> tuple[np.ndarray, Draw]:
    """The gradient of −log(evidence × hyperprior), and the prior there with its sites updated."""
    setting = hyperprior.at(position, habits)
    prior = setting.prior
    covariance, through_prior = prior.covariance_with_gradient(sites.points)
    copy_noise = sites.copy_noise(prior)
    noise = copy_noise / sites.weights
    root = inverse_root(covariance, noise)
    inverse = root.T @ root
    fitted = inverse @ (sites.target - prior.mean(sites.points))
    variance = 1 / inverse.diagonal()
    held_out = sites.target - variance * fitted, np.maximum(variance - noise, 1e-9)
    beliefs = cavities(prior, sites, *held_out)

    by_covariance = (inverse - np.outer(fitted, fitted)) / 2
    by_noise = by_covariance.diagonal() / sites.weights + (sites.weights - 1) / (2 * copy_noise)
    by_cuts = -cut_derivatives(prior, sites, *beliefs)[0]
    gradient = setting.gradient(*through_prior(-fitted, by_covariance, by_noise), by_cuts)
    return gradient + position, Draw(*updated(prior, sites, *beliefs))
