"""The compiled training and scoring loops that all online rankers share.

Weights are stored as (features, labels), so each non-zero of a row touches one contiguous run,
padded with zeros to a multiple of ``LANES``. ``slots`` names each feature's run: run 0 stays zero,
for features never met, and run 1 is the constant's.

The mean of the weights after steps 1..t, step u weighted by u, is ``weights − lags / T(t)`` with
T(t) = t(t+1)/2, where ``lags`` sums T(u−1) times the change made at step u. So averaging, too,
touches only the row's own features.
"""

import numpy as np

from .._core import compiled
from ._lanes import LANES, borrowed, gather, scatter
from ._order import inlined
from ._steps import DAMPING, DECAY, PRIOR_SQUARES, find_steps
from ._threshold import record, standardise

CONSTANT_SLOT = 1
# Past this many labels, it is quicker to stream through each feature's weights in turn.
_FEW_LABELS = 128


@compiled
def learn_rows(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    labels: tuple[np.ndarray, np.ndarray],
    state: tuple[np.ndarray, ...],
    scratch: tuple[np.ndarray, ...],
    rule: int,
    C: float,
    normalize: bool,
    constant: float,
    zscore: bool,
    scores_before: np.ndarray,
) -> None:
    """Learn CSR rows in order. An array that is not wanted has no rows.

    ``scores_before`` receives each row's scores from just before it was learnt. The steps reorder
    each row's ``labels``.
    """
    indptr, indices, data = borrowed(rows)
    label_indptr, label_indices = borrowed(labels)
    slots, weights, lags, squares, histograms, n_seen = borrowed(state)
    features, values, typed, by_label, work, positions = borrowed(scratch)
    sums, typed_steps = typed[0], typed[1]
    scores, shown, steps = by_label[0], by_label[1], by_label[2]
    n_labels, shown_bits, moved = len(scores), shown.view(np.int64), positions[0]

    for row in range(len(indptr) - 1):
        size, squared_norm = _load(
            indices,
            data,
            indptr[row],
            indptr[row + 1],
            normalize,
            constant,
            slots,
            features,
            values,
        )
        relevant = label_indices[label_indptr[row] : label_indptr[row + 1]]
        n_seen[0] += 1
        triangle = n_seen[0] * (n_seen[0] - 1.0) / 2

        for label in range(len(sums)):
            sums[label] = 0
        _accumulate(weights, features, values, size, 1.0, sums)
        for label in range(n_labels):
            scores[label] = sums[label]
        if len(squares):
            for label in range(n_labels):
                intercept = constant * weights[CONSTANT_SLOT, label]
                scores[label] = intercept + DAMPING * (scores[label] - intercept)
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
            _adapt(
                weights,
                lags,
                squares,
                features,
                values,
                size,
                C,
                triangle,
                typed_steps,
                sums,
                n_labels,
            )
            continue
        n_moved = -1 if len(sums) <= _FEW_LABELS else _list_if_few(steps, moved)
        _add(weights, features, values, size, 1.0, typed_steps, moved, n_moved)
        if len(lags):
            _add(lags, features, values, size, triangle, typed_steps, moved, n_moved)


@compiled
def score_rows(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    state: tuple[np.ndarray, ...],
    scratch: tuple[np.ndarray, ...],
    triangle: float,
    normalize: bool,
    constant: float,
    out: np.ndarray,
) -> None:
    """Write each CSR row's scores to ``out``."""
    indptr, indices, data = borrowed(rows)
    slots, weights, lags = borrowed(state[:3])
    features, values, typed = borrowed(scratch[:3])
    sums = typed[0]
    for row in range(len(indptr) - 1):
        size, _ = _load(
            indices,
            data,
            indptr[row],
            indptr[row + 1],
            normalize,
            constant,
            slots,
            features,
            values,
        )
        for label in range(len(sums)):
            sums[label] = 0
        _accumulate(weights, features, values, size, 1.0, sums)
        if len(lags):
            _accumulate(lags, features, values, size, -1 / triangle, sums)
        for label in range(out.shape[1]):
            out[row, label] = sums[label]


@inlined
def _load(
    indices: np.ndarray,
    data: np.ndarray,
    first: int,
    end: int,
    normalize: bool,
    constant: float,
    slots: np.ndarray,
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
        features[size], values[size] = slots[np.uint64(indices[entry])], data[entry] * scale
        size += data[entry] != 0
    if constant:
        features[size], values[size] = CONSTANT_SLOT, constant
        size += 1
    return size, squared_norm + constant**2


@inlined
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
    if len(sums) <= _FEW_LABELS:
        for start in range(0, len(sums), LANES):
            gather(matrix, features, values, size, factor, sums, start)
        return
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


@inlined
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


@inlined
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
    if len(steps) <= _FEW_LABELS:
        for start in range(0, len(steps), LANES):
            scatter(matrix, features, values, size, factor, steps, start)
        return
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
    n_labels: int,
) -> None:
    """AdaGrad: a weight's rate is C over the root of its squared gradients so far."""
    cast = weights.dtype.type
    # Rates need few digits, and roots and quotients are three times as fast in float32.
    rate, prior, lag = np.float32(C), np.float32(PRIOR_SQUARES), cast(triangle)
    pull = cast(min(DECAY, PRIOR_SQUARES / C))  # never past zero, however large C is
    for entry in range(size):
        feature, value = features[entry], values[entry]
        decay = pull if feature != CONSTANT_SLOT else cast(0)  # the intercept is free
        for label in range(n_labels):
            gradient, weight = value * steps[label], weights[feature, label]
            total = squares[feature, label] + np.float32(gradient * gradient)
            move = (gradient - decay * weight) * (rate / np.sqrt(prior + total))
            squares[feature, label], weights[feature, label] = total, weight + move
            change[label] = move
        if len(lags):
            for label in range(n_labels):
                lags[feature, label] += lag * change[label]
