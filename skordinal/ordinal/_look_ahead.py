"""The compiled loop behind KELMOR's look-ahead."""

import numpy as np

from .._core import compiled_fused
from ._simd import TILE, exp32, tile_sum

# Most grades of a long scale are all but impossible for a given row; they are not tried.
_NEGLIGIBLE = 1e-7
# L1 distances tie over whole regions. There the lower rank is predicted, whatever the rounding.
_CLEARLY_LESS = np.float32(1 - 5e-7)


@compiled_fused
def total_expected_costs(
    outputs: np.ndarray,
    gains: np.ndarray,
    candidate_outputs: np.ndarray,
    chances: np.ndarray,
    own_rows: np.ndarray,
    codes: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Return for each candidate the expected cost, summed over rows, once its grade is known.

    If candidate c has rank k, the outputs of row u move from ``outputs[:, u]`` by
    ``gains[c, u] * (codes[k] - candidate_outputs[c])``; ``chances[c, k]`` is how likely that is.
    Row ``own_rows[c]``, if there is one, is the candidate itself and is left out of its sum.
    ``costs[r, h]`` is the cost of predicting h for a row of rank r. ``codes`` and ``costs`` are
    float32.
    """
    n_grades, n_rows = outputs.shape
    totals = np.zeros(len(gains))
    before = np.zeros((n_grades, TILE), np.float32)
    after = np.empty((n_grades, TILE), np.float32)
    distances = np.empty((n_grades, TILE), np.float32)
    gain = np.zeros(TILE, np.float32)
    row_costs = np.empty(TILE, np.float32)
    expected = np.empty((len(gains), TILE), np.float32)
    scratch = np.empty((3, TILE), np.float32)
    absolute = _is_absolute(costs)

    for start in range(0, n_rows, TILE):
        size = min(TILE, n_rows - start)
        for j in range(n_grades):
            for u in range(size):
                before[j, u] = outputs[j, np.uintp(start + u)]
        for c in range(len(gains)):
            for u in range(size):
                gain[u] = gains[c, np.uintp(start + u)]
            for u in range(TILE):
                expected[c, u] = 0
            for k in range(n_grades):
                chance = np.float32(chances[c, k])
                if chance < _NEGLIGIBLE:
                    continue
                for j in range(n_grades):
                    surprise = np.float32(codes[k, j] - candidate_outputs[c, j])
                    for u in range(TILE):
                        after[j, u] = before[j, u] + gain[u] * surprise
                _code_distances(after, codes, distances)
                _prediction_costs(distances, costs, absolute, scratch, row_costs)
                for u in range(TILE):
                    expected[c, u] += chance * row_costs[u]
            if start <= own_rows[c] < start + size:
                expected[c, own_rows[c] - start] = 0
            for u in range(size, TILE):
                expected[c, u] = 0
            totals[c] += tile_sum(expected, c)
    return totals


@compiled_fused
def _is_absolute(costs: np.ndarray) -> bool:
    for true in range(len(costs)):
        for predicted in range(len(costs)):
            if costs[true, predicted] != abs(true - predicted):
                return False
    return True


@compiled_fused
def _code_distances(outputs: np.ndarray, codes: np.ndarray, out: np.ndarray) -> None:
    """Write the L1 distance from each row's outputs to each rank's code."""
    n_grades = len(codes)
    for r in range(n_grades):
        for u in range(TILE):
            out[r, u] = 0
        for j in range(0, n_grades - 1, 2):
            first, second = codes[r, j], codes[r, j + 1]
            for u in range(TILE):
                out[r, u] += abs(outputs[j, u] - first) + abs(outputs[j + 1, u] - second)
        if n_grades % 2:
            last = codes[r, n_grades - 1]
            for u in range(TILE):
                out[r, u] += abs(outputs[n_grades - 1, u] - last)


@compiled_fused
def _prediction_costs(
    distances: np.ndarray, costs: np.ndarray, absolute: bool, scratch: np.ndarray, out: np.ndarray
) -> None:
    """Write Σ_r P(r)·costs[r, h], where P = softmax(−distances) and h is its arg-max."""
    least, predicted, total = 0, 1, 2
    for u in range(TILE):
        scratch[least, u] = distances[0, u]
        scratch[predicted, u] = scratch[total, u] = out[u] = 0
    for r in range(1, len(distances)):
        rank = np.float32(r)
        for u in range(TILE):
            distance, best, choice = distances[r, u], scratch[least, u], scratch[predicted, u]
            # Ranks rise, so a maximum does the work of a conditional store, which is far slower.
            offer = rank if distance < best * _CLEARLY_LESS else np.float32(0)
            scratch[predicted, u] = offer if offer > choice else choice
            scratch[least, u] = min(distance, best)
    for r in range(len(distances)):
        rank = np.float32(r)
        if absolute:  # Computing |h − r| vectorises; looking it up does not.
            for u in range(TILE):
                weight = exp32(scratch[least, u] - distances[r, u])
                scratch[total, u] += weight
                out[u] += weight * abs(scratch[predicted, u] - rank)
        else:
            for u in range(TILE):
                distances[r, u] = exp32(scratch[least, u] - distances[r, u])
                scratch[total, u] += distances[r, u]
            for u in range(TILE):
                out[u] += distances[r, u] * costs[r, np.uint32(scratch[predicted, u])]
    for u in range(TILE):
        out[u] /= scratch[total, u]
