"""The likelihood: the mass that a normal distribution puts on an interval."""

import math

import numpy as np
from scipy.special import ndtr

from ..._core import compiled_fused, step_with

#: Stands in for infinity at the open ends of the scale, so that 0 × edge stays 0.
FAR = 1e9

_ROOT_HALF = math.sqrt(0.5)
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


def cuts_by_width(n_grades: int) -> np.ndarray:
    """The matrix that turns the inner grades' widths into cuts, which are centred on 0."""
    above = np.tri(n_grades - 1, max(n_grades - 2, 0), -1)
    return above - above.sum(axis=0) / max(len(above), 1)


def grade_probabilities(mean: np.ndarray, variance: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The mass between each pair of neighbouring cuts, accurate in both tails."""
    z = (cuts - mean[:, None]) / np.sqrt(variance)[:, None]
    # Φ(z) left of the mean and Φ(z) − 1 right of it; the 1 goes to the grade that holds the mean.
    tails = np.zeros((len(mean), len(cuts) + 2))
    tails[:, 1:-1] = np.where(z < 0, 1, -1) * ndtr(-np.abs(z))
    proba = np.diff(tails, axis=1)
    proba[np.arange(len(mean)), np.searchsorted(cuts, mean)] += 1
    return proba


def grade_moments(mean: np.ndarray, variance: np.ndarray, edges: np.ndarray) -> list[np.ndarray]:
    """``interval_moments`` for each row and each interval between neighbouring edges."""
    n, k = len(mean), edges.shape[-1] - 1
    edges = np.broadcast_to(edges, (n, k + 1))
    low, high = edges[:, :-1].flatten(), edges[:, 1:].flatten()
    moments = interval_moments(mean.repeat(k), variance.repeat(k), low, high)
    return [values.reshape(n, k) for values in moments]


def mixed(
    weights: np.ndarray, slope: np.ndarray, curvature: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The total weight, slope and curvature of a mixture of intervals along the last axis."""
    total = weights.sum(axis=-1)
    shares = weights / np.maximum(total, 1e-300)[..., None]
    mean_slope = (shares * slope).sum(axis=-1)
    return total, mean_slope, (shares * (curvature - slope**2)).sum(axis=-1) + mean_slope**2


def interval_moments(
    mean: np.ndarray, variance: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """log Z, ∂log Z/∂mean and −∂²log Z/∂mean² for the mass Z between ``low`` and ``high``.

    Given the interval, the mean moves by variance × slope and the variance falls by
    variance² × curvature. An empty interval has log Z = −∞ and moves nothing.
    """
    moments = np.empty(len(mean)), np.empty(len(mean)), np.empty(len(mean))
    _fill_moments(mean, variance, low, high, *moments)
    return moments


@compiled_fused
def _fill_moments(
    mean: np.ndarray,
    variance: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    log_mass: np.ndarray,
    slope: np.ndarray,
    curvature: np.ndarray,
) -> None:
    for i in range(len(mean)):
        log_mass[i], slope[i], curvature[i] = -np.inf, 0.0, 0.0
        if low[i] < high[i]:
            deviation = math.sqrt(variance[i])
            a, b = (low[i] - mean[i]) / deviation, (high[i] - mean[i]) / deviation
            log_mass[i], at_a, at_b = _truncate(a, b)
            slope[i] = (at_a - at_b) / deviation
            shrink = (at_a - at_b) * (at_a - at_b) + b * at_b - a * at_a
            curvature[i] = (0.0 if shrink < 0 else 1.0 if shrink > 1 else shrink) / variance[i]


def edge_derivatives(
    edges: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Gradient and negated Hessian in ``edges`` of Σ weight × log Z, for ranks low to high."""
    gradient, hessian = np.zeros(len(edges)), np.zeros((len(edges), len(edges)))
    _add_derivatives(edges, mean, variance, low, high, weights, gradient, hessian)
    return gradient, hessian


@compiled_fused
def _add_derivatives(
    edges: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray,
) -> None:
    for i in range(len(mean)):
        below, above = low[i], high[i] + 1
        deviation = math.sqrt(variance[i])
        a, b = (edges[below] - mean[i]) / deviation, (edges[above] - mean[i]) / deviation
        _, at_a, at_b = _truncate(a, b)
        gradient[below] -= weights[i] * at_a / deviation
        gradient[above] += weights[i] * at_b / deviation
        share = weights[i] / variance[i]
        hessian[below, below] += share * at_a * (at_a - a)
        hessian[above, above] += share * at_b * (at_b + b)
        hessian[below, above] -= share * at_a * at_b
        hessian[above, below] -= share * at_a * at_b


@step_with("contract")
def _truncate(a: float, b: float) -> tuple[float, float, float]:
    """log Z, φ(a)/Z and φ(b)/Z for Z = Φ(b) − Φ(a), without underflow in either tail."""
    mirrored = a + b < 0
    if mirrored:
        a, b = -b, -a
    if a > 0:
        fall = math.exp(-0.5 * (b - a) * (b + a))
        scaled = _mills_ratio(a) - fall * _mills_ratio(b)  # Z / φ(a)
        scaled = 1e-100 if scaled < 1e-100 else scaled
        log_mass = math.log(scaled / _ROOT_TWO_PI) - 0.5 * a * a
        at_a, at_b = 1 / scaled, fall / scaled
    else:
        mass = 0.5 * (math.erf(b * _ROOT_HALF) - math.erf(a * _ROOT_HALF))
        log_mass = math.log(mass)
        at_a = math.exp(-0.5 * a * a) / (_ROOT_TWO_PI * mass)
        at_b = math.exp(-0.5 * b * b) / (_ROOT_TWO_PI * mass)
    return (log_mass, at_b, at_a) if mirrored else (log_mass, at_a, at_b)


@step_with("contract")
def _mills_ratio(z: float) -> float:
    """Φ(−z)/φ(z) for z ≥ 0; by its asymptotic series where both would underflow."""
    if z < 30:
        return 0.5 * math.erfc(z * _ROOT_HALF) * _ROOT_TWO_PI * math.exp(0.5 * z * z)
    t = 1 / (z * z)
    return (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t * (1 - 9 * t))))) / z
