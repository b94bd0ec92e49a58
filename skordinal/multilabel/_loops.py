"""The compiled loop that scores and learns rows, for weights that are stored by feature.

Weights are stored as (features, labels), so each non-zero of a row touches one contiguous run,
padded with zeros to a multiple of ``LANES``. ``slots`` names each feature's run: run 0 stays zero,
for features never met, and run 1 is the constant's.

The mean of the weights after steps 1..t, step u weighted by u, is ``weights − lags / T(t)`` with
T(t) = t(t+1)/2, where ``lags`` sums T(u−1) times the change made at step u. So averaging, too,
touches only the row's own features.
"""

import numpy as np

from .._core import compiled, step
from ._steps import DAMPING, DECAY, PRIOR_SQUARES, gradient_steps, margin_steps
from ._threshold import record, standardise

CONSTANT_SLOT = 1
#: Vector instructions take this many labels at once, and leave any remainder to a slow loop.
LANES = 8


@compiled
def run_rows(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    labels: tuple[np.ndarray, np.ndarray],
    state: tuple[np.ndarray, ...],
    scratch: tuple[np.ndarray, ...],
    squares: np.ndarray | None,
    work: np.ndarray | None,
    groups: np.ndarray | None,
    rule: int,
    C: float,
    normalize: bool,
    constant: float,
    zscore: bool,
    scores_before: np.ndarray,
) -> None:
    """Score CSR rows in order and, if there are ``labels``, learn each after it is scored.

    An array that is not wanted has no rows. The steps reorder each row's ``labels``. What a rule
    does not need is None, so that its code is not compiled: ``squares`` is for the rules that
    follow a gradient, ``work`` for the others, and ``groups`` for the exact step.
    """
    indptr, indices, data = rows
    label_indptr, label_indices = labels
    slots, weights, lags, histograms, n_seen = state
    features, values, sums, typed_steps, scores, steps, shown, shown_bits, bins = scratch
    n_labels, learns = len(scores), len(label_indptr) > 0

    for row in range(len(indptr) - 1):
        first, end = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        size, scale, squared_norm = 0, 1.0, 0.0
        for entry in range(first, end):
            squared_norm += data[entry] * data[entry]
        if normalize and squared_norm:
            scale, squared_norm = 1 / np.sqrt(squared_norm), 1.0
        for entry in range(first, end):
            features[size], values[size] = slots[np.uint64(indices[entry])], data[entry] * scale
            size += data[entry] != 0
        if constant:
            features[size], values[size] = CONSTANT_SLOT, constant
            size, squared_norm = size + 1, squared_norm + constant * constant
        triangle = n_seen[0] * (n_seen[0] + 1.0) / 2

        for label in range(len(sums)):
            sums[label] = 0
        _accumulate(weights, features, values, size, 1.0, sums)
        for label in range(n_labels if learns else 0):
            scores[label] = sums[label]
        if len(lags) and triangle and (len(histograms) or len(scores_before)):
            _accumulate(lags, features, values, size, -1 / triangle, sums)
        for label in range(n_labels if len(scores_before) else 0):
            scores_before[row, label] = sums[label]
        if not learns:
            continue

        n_seen[0] += 1
        relevant = label_indices[label_indptr[row] : label_indptr[row + 1]]
        if len(histograms):
            for label in range(n_labels):
                shown[label] = sums[label]
            if zscore:
                standardise(shown)
            record(shown_bits, relevant, 1.0 * n_seen[0] * n_seen[0], histograms, bins)
        if squared_norm == 0:
            continue
        if squares is not None:
            for label in range(n_labels):
                intercept = constant * weights[CONSTANT_SLOT, label]
                scores[label] = intercept + DAMPING * (scores[label] - intercept)
            gradient_steps(rule, scores, relevant, steps, shown)
            for label in range(n_labels):
                typed_steps[label] = steps[label]
            _adapt(weights, lags, squares, features, values, size, C, triangle, typed_steps, sums)
        if work is not None:  # noqa: SIM102 (numba drops a branch only for a test on its own)
            if margin_steps(rule, C, scores, relevant, squared_norm, steps, work, groups):
                n_moved = 0
                for label in range(n_labels):
                    typed_steps[label] = steps[label]
                    n_moved += steps[label] != 0
                _add(weights, features, values, size, 1.0, typed_steps, n_moved)
                if len(lags):
                    _add(lags, features, values, size, triangle, typed_steps, n_moved)


@step
def _accumulate(
    matrix: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    size: int,
    scale: float,
    sums: np.ndarray,
) -> None:
    """sums += scale · x @ matrix, adding in feature order as SciPy does.

    Four features at a time keep four streams from memory in flight, and save stores.
    """
    factor = matrix.dtype.type(scale)
    for entry in range(0, size - 3, 4):
        f0, f1 = features[entry], features[entry + 1]
        f2, f3 = features[entry + 2], features[entry + 3]
        x0, x1 = factor * values[entry], factor * values[entry + 1]
        x2, x3 = factor * values[entry + 2], factor * values[entry + 3]
        for j in range(len(sums)):
            partial = sums[j] + x0 * matrix[f0, j] + x1 * matrix[f1, j]
            sums[j] = partial + x2 * matrix[f2, j] + x3 * matrix[f3, j]
    for entry in range(size - size % 4, size):
        f0, x0 = features[entry], factor * values[entry]
        for j in range(len(sums)):
            sums[j] += x0 * matrix[f0, j]


@step
def _add(
    matrix: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    size: int,
    scale: float,
    steps: np.ndarray,
    n_moved: int,
) -> None:
    """matrix += scale · x ⊗ steps, label by label if only a few of them move."""
    factor = matrix.dtype.type(scale)
    if n_moved > 4 + len(steps) // 16:
        for entry in range(size):
            feature, value = features[entry], factor * values[entry]
            for label in range(len(steps)):
                matrix[feature, label] += value * steps[label]
        return
    for label in range(len(steps)):
        change = steps[label]
        if change != 0:
            for entry in range(size):
                matrix[features[entry], label] += factor * values[entry] * change


@step
def _adapt(
    weights: np.ndarray,
    lags: np.ndarray,
    squares: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    size: int,
    C: float,
    triangle: float,
    steps: np.ndarray,
    change: np.ndarray,
) -> None:
    """AdaGrad: a weight's rate is C over the root of its squared gradients so far."""
    cast = weights.dtype.type
    # Rates need few digits, and roots and quotients are three times as fast in float32.
    rate, prior, lag = np.float32(C), np.float32(PRIOR_SQUARES), cast(triangle)
    pull = cast(min(DECAY, PRIOR_SQUARES / C))  # never past zero, however large C is
    for entry in range(size):
        feature, value = features[entry], values[entry]
        decay = pull if feature != CONSTANT_SLOT else cast(0)  # the intercept is free
        for label in range(len(steps)):
            gradient, weight = value * steps[label], weights[feature, label]
            total = squares[feature, label] + np.float32(gradient * gradient)
            move = (gradient - decay * weight) * (rate / np.sqrt(prior + total))
            squares[feature, label], weights[feature, label] = total, weight + move
            change[label] = move
        for label in range(len(steps) if len(lags) else 0):
            lags[feature, label] += lag * change[label]
