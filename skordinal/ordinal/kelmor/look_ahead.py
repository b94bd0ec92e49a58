"""The compiled loop behind KELMOR's look-ahead."""

import numpy as np

from ..._core import compiled_fused
from ..kernels.simd import TILE, exp32, tile_sum

# Most grades are all but impossible for a given row; the others stand in for them.
_NEGLIGIBLE = 1e-5
# L1 distances tie over whole regions. There the lower rank is predicted, whatever the rounding.
_CLEARLY_LESS = np.float32(1 - 5e-7)


@compiled_fused
def total_expected_costs(
    outputs: np.ndarray,
    gains: np.ndarray,
    candidate_outputs: np.ndarray,
    chances: np.ndarray,
    counted: np.ndarray,
    own_rows: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Return for each candidate the expected cost, summed over rows, once its grade is known.

    If candidate c has rank k, the outputs of row u move from ``outputs[:, u]`` by
    ``gains[c, u] * (code of k - candidate_outputs[:, c])``; ``chances[c, k]`` is how likely that
    is. The sum is over the rows that are ``counted``, except ``own_rows[c]``, the candidate itself.
    ``costs[r, h]`` is the cost of predicting h for a row of rank r.
    """
    n_grades, n_rows = outputs.shape
    totals = np.zeros(len(chances))
    codes = np.empty((n_grades, n_grades), np.float32)
    small_costs = np.empty((n_grades, n_grades), np.float32)
    absolute, unit = _kind_of(costs)
    for r in range(n_grades):
        for j in range(n_grades):
            codes[r, j], small_costs[r, j] = (r - j) * (r - j), costs[r, j] / unit
    before = np.zeros((n_grades, TILE), np.float32)
    after = np.empty((n_grades, TILE), np.float32)
    distances = np.empty((n_grades, TILE), np.float32)
    gain = np.zeros(TILE, np.float32)
    row_costs = np.empty(TILE, np.float32)
    expected = np.empty((1, TILE), np.float32)
    scratch = np.empty((3, TILE), np.float32)

    for start in range(0, n_rows, TILE):
        size = min(TILE, n_rows - start)
        for j in range(n_grades):
            for u in range(size):
                before[j, u] = outputs[j, np.uintp(start + u)]
        for c in range(len(chances)):
            for u in range(size):
                gain[u] = gains[c, np.uintp(start + u)]
            for u in range(TILE):
                expected[0, u] = 0
            tried = 0.0
            for k in range(n_grades):
                chance = np.float32(chances[c, k])
                if chance < _NEGLIGIBLE:
                    continue
                tried += chances[c, k]
                for j in range(n_grades):
                    surprise = np.float32(codes[k, j] - candidate_outputs[j, c])
                    for u in range(TILE):
                        after[j, u] = before[j, u] + gain[u] * surprise
                _code_distances(after, codes, distances)
                _prediction_costs(distances, small_costs, absolute, scratch, row_costs)
                for u in range(TILE):
                    expected[0, u] += chance * row_costs[u]
            for u in range(size):
                expected[0, u] *= np.float32(counted[np.uintp(start + u)])
            for u in range(size, TILE):
                expected[0, u] = 0
            if start <= own_rows[c] < start + size:
                expected[0, own_rows[c] - start] = 0
            totals[c] += tile_sum(expected, 0) * (unit / tried)
    return totals


@compiled_fused
def _kind_of(costs: np.ndarray) -> tuple[bool, float]:
    """Whether these are the distances in ranks, and a unit that keeps them in float32's range."""
    absolute, largest = True, 0.0
    for true in range(len(costs)):
        for predicted in range(len(costs)):
            absolute &= costs[true, predicted] == abs(true - predicted)
            largest = max(largest, costs[true, predicted])
    return absolute, largest if largest > len(costs) else 1.0


@compiled_fused
def _code_distances(outputs: np.ndarray, codes: np.ndarray, out: np.ndarray) -> None:
    """Write the L1 distance from each row's outputs to each rank's code."""
    n_grades = len(codes)
    # The first pass takes two or three outputs, and leaves an even number.
    done = min(n_grades, 2 + n_grades % 2)
    for r in range(n_grades):
        first, second, third = codes[r, 0], codes[r, min(1, done - 1)], codes[r, done - 1]
        if done == 3:
            for u in range(TILE):
                pair = abs(outputs[0, u] - first) + abs(outputs[1, u] - second)
                out[r, u] = pair + abs(outputs[2, u] - third)
        else:
            for u in range(TILE):
                out[r, u] = abs(outputs[0, u] - first) + abs(outputs[done - 1, u] - second)
        for j in range(done, n_grades, 2):
            first, second = codes[r, j], codes[r, j + 1]
            for u in range(TILE):
                out[r, u] += abs(outputs[j, u] - first) + abs(outputs[j + 1, u] - second)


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
