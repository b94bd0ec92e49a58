"""The expected cost of the best prediction for normal latent values, in vectorised float32."""

import math

import numpy as np

from ..._core import compiled_fused, fused_step, step_with
from ..kernels.simd import exp32

f32 = np.float32
_LEAST_VARIANCE = f32(1e-9)


def expected_costs(
    mean: np.ndarray, variance: np.ndarray, cuts: np.ndarray, costs: np.ndarray | None
) -> np.ndarray:
    """For each row, the least expected cost of a prediction; ``None`` is the absolute cost."""
    total, work = np.empty(len(mean), f32), np.empty((len(cuts) + 2, len(mean)), f32)
    _fill_costs(mean, variance, cuts, costs, work, total)
    return total


@compiled_fused
def _fill_costs(
    mean: np.ndarray,
    variance: np.ndarray,
    cuts: np.ndarray,
    costs: np.ndarray | None,
    work: np.ndarray,
    total: np.ndarray,
) -> None:
    sharpness = work[len(cuts)]
    for j in range(len(mean)):
        sharpness[j], total[j] = f32(1) / math.sqrt(variance[j]), 0
    if costs is None:
        # The median is wrong about a cut when the value lies on the far side of it.
        for cut in cuts:
            for j in range(len(mean)):
                total[j] += _tail(abs(mean[j] - cut) * sharpness[j])
    else:
        # The cost of predicting h is costs[top, h] + Σₖ P(rank ≤ k)·(costs[k, h] − costs[k+1, h]).
        below, cost = work, work[len(cuts) + 1]
        for k in range(len(cuts)):
            cut, row = cuts[k], below[k]
            for j in range(len(mean)):
                tail = _tail(abs(mean[j] - cut) * sharpness[j])
                row[j] = tail if cut < mean[j] else f32(1) - tail
        total[:] = np.inf
        for h in range(len(costs)):
            cost[:] = costs[-1, h]
            for k in range(len(cuts)):
                step, row = costs[k, h] - costs[k + 1, h], below[k]
                for j in range(len(mean)):
                    cost[j] += step * row[j]
            for j in range(len(mean)):
                total[j] = min(total[j], max(cost[j], f32(0)))


def expected_gains(
    covariance: np.ndarray,
    chance: np.ndarray,
    slope: np.ndarray,
    curvature: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    weights: np.ndarray,
    cuts: np.ndarray,
    costs: np.ndarray | None,
) -> np.ndarray:
    """How far each question is expected to lower the weighted cost of the reference rows.

    Question i has outcome k with ``chance[i, k]``. A reference row with covariance c to the
    question then moves to mean + slope·c and variance − curvature·c².
    """
    before, gains = expected_costs(mean, variance, cuts, costs), np.zeros(len(covariance))
    moved, work = np.empty((3, len(mean)), f32), np.empty((len(cuts) + 2, len(mean)), f32)
    questions, rows = (covariance, chance, slope, curvature), (mean, variance, weights, before)
    _add_gains(questions, rows, cuts, costs, moved, work, gains)
    return gains


@compiled_fused
def _add_gains(
    questions: tuple,
    rows: tuple,
    cuts: np.ndarray,
    costs: np.ndarray | None,
    moved: np.ndarray,
    work: np.ndarray,
    gains: np.ndarray,
) -> None:
    covariance, chance, slope, curvature = questions
    mean, variance, weights, before = rows
    new_mean, new_variance, after = moved[0], moved[1], moved[2]
    for i in range(len(covariance)):
        c = covariance[i]
        for k in range(chance.shape[1]):
            # An outcome this unlikely cannot repay the time, and counts as changing nothing.
            if chance[i, k] > 1e-3:
                step, fall = f32(slope[i, k]), f32(curvature[i, k])
                for j in range(len(mean)):
                    new_mean[j] = mean[j] + step * c[j]
                    left = variance[j] - fall * c[j] * c[j]
                    new_variance[j] = _LEAST_VARIANCE if left < _LEAST_VARIANCE else left
                _fill_costs(new_mean, new_variance, cuts, costs, work, after)
                gains[i] += chance[i, k] * _weighted_fall(before, after, weights)


@step_with("reassoc", "contract")
def _weighted_fall(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> np.float32:
    total = f32(0)
    for j in range(len(weights)):
        total += weights[j] * (before[j] - after[j])
    return total


@fused_step
def _tail(z: np.float32) -> np.float32:
    """Φ(−z) for z ≥ 0, within 1e-6 (Abramowitz and Stegun, 26.2.17)."""
    t = f32(1) / (f32(1) + f32(0.2316419) * z)
    series = f32(0.7107068705) + t * (f32(-0.7265760135) + t * f32(0.5307027145))
    return exp32(f32(-0.5) * z * z) * t * (f32(0.127414796) + t * (f32(-0.142248368) + t * series))
