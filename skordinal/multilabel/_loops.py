"""The compiled training and scoring loops that all online rankers share.

Weights are stored as (features, labels), so each non-zero of a row touches one contiguous run.
The last feature is the constant. The mean of the weights after steps 1..t, step u weighted by
u, is ``weights − lags / T(t)`` with T(t) = t(t+1)/2, where ``lags`` sums T(u−1) times the change
made at step u. So averaging, too, touches only the row's own features.
"""

import numpy as np

from .._core import compiled
from ._steps import find_steps
from ._threshold import record, standardise

# The constants of the per-weight rules, chosen on rows held out from the benchmarks' training sets.
_PRIOR_SQUARES = 0.5  # where AdaGrad's sums start
_DECAY = 0.001  # the pull towards zero on the weights that a row touches
# One pass leaves the features' weights too small beside the intercept, which every row trains.
# Counting them at less than their value while learning makes them grow that much larger.
_DAMPING = 0.85


@compiled
def learn_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    label_indptr: np.ndarray,
    label_indices: np.ndarray,
    weights: np.ndarray,
    lags: np.ndarray,
    squares: np.ndarray,
    histograms: np.ndarray,
    n_seen: np.ndarray,
    rule: int,
    C: float,
    normalize: bool,
    constant: float,
    zscore: bool,
    scores_before: np.ndarray,
) -> None:
    """Learn CSR rows in order. Each of the last arrays has no rows if it is not wanted.

    ``scores_before`` receives each row's scores from just before it was learnt.
    """
    n_labels = weights.shape[1]
    features, values = _row_buffers(indptr, weights)
    sums, typed_steps = np.empty(n_labels, weights.dtype), np.empty(n_labels, weights.dtype)
    scores, shown, steps = np.empty(n_labels), np.empty(n_labels), np.empty(n_labels)
    work, positions = np.empty((3, n_labels + 1)), np.empty((5, n_labels + 1), np.int64)
    shown_bits, moved = shown.view(np.int64), positions[0]
    labels = label_indices.copy()  # the steps reorder them

    for row in range(len(indptr) - 1):
        size, squared_norm = _load(
            indices, data, indptr[row], indptr[row + 1], normalize, constant, len(weights) - 1,
            features, values,
        )  # fmt: skip
        relevant = labels[label_indptr[row] : label_indptr[row + 1]]
        n_seen[0] += 1
        triangle = n_seen[0] * (n_seen[0] - 1.0) / 2

        for label in range(n_labels):
            sums[label] = 0
        _accumulate(weights, features, values, size, 1.0, sums)
        for label in range(n_labels):
            scores[label] = sums[label]
        if len(squares):
            for label in range(n_labels):
                intercept = constant * weights[len(weights) - 1, label]
                scores[label] = intercept + _DAMPING * (scores[label] - intercept)
        if len(histograms) or len(scores_before):
            if len(lags) and triangle:
                _accumulate(lags, features, values, size, -1 / triangle, sums)
            for label in range(n_labels):
                shown[label] = sums[label]
        if len(scores_before):
            for label in range(n_labels):
                scores_before[row, label] = shown[label]
        if len(histograms):
            if zscore:
                standardise(shown)
            record(shown_bits, relevant, float(n_seen[0]) ** 2, histograms, moved)

        if squared_norm == 0 or not find_steps(
            rule, C, scores, relevant, squared_norm, steps, work, positions
        ):
            continue
        for label in range(n_labels):
            typed_steps[label] = steps[label]
        if len(squares):
            _adapt(weights, lags, squares, features, values, size, C, triangle, typed_steps, sums)
            continue
        n_moved = _list_if_few(steps, moved)
        _add(weights, features, values, size, 1.0, typed_steps, moved, n_moved)
        if len(lags):
            _add(lags, features, values, size, triangle, typed_steps, moved, n_moved)


@compiled
def score_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    weights: np.ndarray,
    lags: np.ndarray,
    triangle: float,
    normalize: bool,
    constant: float,
    zscore: bool,
    threshold: float,
    out: np.ndarray,
) -> None:
    """Write each CSR row's scores, less the threshold, to ``out``."""
    features, values = _row_buffers(indptr, weights)
    sums = np.empty(weights.shape[1], weights.dtype)
    for row in range(len(indptr) - 1):
        size, _ = _load(
            indices, data, indptr[row], indptr[row + 1], normalize, constant, len(weights) - 1,
            features, values,
        )  # fmt: skip
        for label in range(len(sums)):
            sums[label] = 0
        _accumulate(weights, features, values, size, 1.0, sums)
        if len(lags):
            _accumulate(lags, features, values, size, -1 / triangle, sums)
        scores = out[row]
        for label in range(len(sums)):
            scores[label] = sums[label]
        if zscore:
            standardise(scores)
        for label in range(len(sums)):
            scores[label] -= threshold


@compiled
def _row_buffers(indptr: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    longest = 0
    for row in range(len(indptr) - 1):
        longest = max(longest, indptr[row + 1] - indptr[row])
    # Unsigned positions spare the test for negative ones.
    return np.empty(longest + 1, np.uint64), np.empty(longest + 1, weights.dtype)


@compiled
def _load(
    indices: np.ndarray,
    data: np.ndarray,
    first: int,
    end: int,
    normalize: bool,
    constant: float,
    constant_feature: int,
    features: np.ndarray,
    values: np.ndarray,
) -> tuple[int, float]:
    """Copy a row as the model sees it. Return its number of non-zeros and its squared norm."""
    squared_norm = 0.0
    for entry in range(np.uint64(first), np.uint64(end)):
        squared_norm += data[entry] ** 2
    scale = 1.0
    if normalize and squared_norm:
        scale, squared_norm = 1 / np.sqrt(squared_norm), 1.0
    size = 0
    for entry in range(np.uint64(first), np.uint64(end)):
        features[size], values[size] = indices[entry], data[entry] * scale
        size += data[entry] != 0
    if constant:
        features[size], values[size] = constant_feature, constant
        size += 1
    return size, squared_norm + constant**2


@compiled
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
        f0, f1, f2, f3 = (
            features[entry],
            features[entry + 1],
            features[entry + 2],
            features[entry + 3],
        )
        x0, x1 = factor * values[entry], factor * values[entry + 1]
        x2, x3 = factor * values[entry + 2], factor * values[entry + 3]
        for j in range(len(sums)):
            partial = sums[j] + x0 * matrix[f0, j] + x1 * matrix[f1, j]
            sums[j] = partial + x2 * matrix[f2, j] + x3 * matrix[f3, j]
    for entry in range(size - size % 4, size):
        f0, x0 = features[entry], factor * values[entry]
        for j in range(len(sums)):
            sums[j] += x0 * matrix[f0, j]


@compiled
def _list_if_few(steps: np.ndarray, moved: np.ndarray) -> int:
    """List the labels that move and return their number, or −1 if a full sweep is quicker."""
    count = 0
    for label in range(len(steps)):
        count += steps[label] != 0
    if count > 4 + len(steps) // 16:
        return -1
    count = 0
    for label in range(len(steps)):
        moved[count] = label
        count += steps[label] != 0
    return count


@compiled
def _add(
    matrix: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    size: int,
    scale: float,
    steps: np.ndarray,
    moved: np.ndarray,
    n_moved: int,
) -> None:
    """matrix += scale · x ⊗ steps."""
    factor = matrix.dtype.type(scale)
    if n_moved < 0:
        for entry in range(size):
            feature, value = features[entry], factor * values[entry]
            for label in range(len(steps)):
                matrix[feature, label] += value * steps[label]
        return
    for place in range(n_moved):
        column = np.uint64(moved[place])
        step = steps[column]
        for entry in range(size):
            matrix[features[entry], column] += factor * values[entry] * step


@compiled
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
    rate, prior, lag = np.float32(C), np.float32(_PRIOR_SQUARES), cast(triangle)
    pull = cast(min(_DECAY, _PRIOR_SQUARES / C))  # never past zero, however large C is
    for entry in range(size):
        feature, value = features[entry], values[entry]
        decay = pull if feature < len(weights) - 1 else cast(0)  # the intercept is free
        for label in range(len(steps)):
            gradient, weight = value * steps[label], weights[feature, label]
            total = squares[feature, label] + np.float32(gradient * gradient)
            move = (gradient - decay * weight) * (rate / np.sqrt(prior + total))
            squares[feature, label], weights[feature, label] = total, weight + move
            change[label] = move
        if len(lags):
            for label in range(len(steps)):
                lags[feature, label] += lag * change[label]
