"""The compiled loop behind KELMOR's look-ahead."""

from functools import lru_cache

import numpy as np

from ..._core import aligned_zeros, compiled_sums
from ..kernels.simd import TILE, exp32
from .code_proba import rank_codes

# Most grades are all but impossible for a given row; the others stand in for them.
_NEGLIGIBLE = 1e-5
# L1 distances tie over whole regions. There the lower rank is predicted, whatever the rounding.
_CLEARLY_LESS = np.float32(1 - 5e-7)
_ZERO = np.float32(0)
# The rows of the scratch array. Three more follow for each grade.
_GAIN, _COUNTED, _LEAST, _PREDICTED, _TOTAL, _COST, _BEFORE = range(7)


def total_expected_costs(
    outputs: np.ndarray,
    gains: np.ndarray,
    divisors: np.ndarray,
    candidate_outputs: np.ndarray,
    chances: np.ndarray,
    counted: np.ndarray,
    own_rows: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Return for each candidate the expected cost, summed over rows, once its grade is known.

    If candidate c has rank k, the outputs of row u move from ``outputs[:, u]`` by
    ``gains[c, u] / divisors[c] * (code of k - candidate_outputs[:, c])``; ``chances[c, k]`` is how
    likely that is. The sum is over the rows of ``gains`` that are ``counted``, except
    ``own_rows[c]``, the candidate itself. ``costs[r, h]`` is the cost of predicting h for rank r.
    """
    codes, small_costs, unit = _in_float32(costs.astype(float, copy=False).tobytes(), len(costs))
    work = aligned_zeros((_BEFORE + 3 * codes.shape[1], TILE), np.float32)
    totals = np.zeros(len(chances))
    candidates = divisors, candidate_outputs, chances, own_rows
    _add_costs(outputs, gains, counted, *candidates, codes, small_costs, unit, work, totals)
    return totals


@lru_cache(maxsize=8)
def _in_float32(cost_bytes: bytes, n_grades: int) -> tuple[np.ndarray, np.ndarray | None, float]:
    """The codes padded to threes, the costs or None if they are absolute, and the costs' unit."""
    codes, costs = rank_codes(n_grades), np.frombuffer(cost_bytes).reshape(n_grades, n_grades)
    padded = np.pad(codes, [(0, 0), (0, -n_grades % 3)]).astype(np.float32)
    if np.array_equal(costs, np.sqrt(codes)):
        return padded, None, 1.0
    unit = float(costs.max()) or 1.0
    return padded, (costs / unit).astype(np.float32), unit


@compiled_sums
def _add_costs(
    outputs: np.ndarray,
    gains: np.ndarray,
    counted: np.ndarray,
    divisors: np.ndarray,
    candidate_outputs: np.ndarray,
    chances: np.ndarray,
    own_rows: np.ndarray,
    codes: np.ndarray,
    costs: np.ndarray | None,
    unit: float,
    work: np.ndarray,
    totals: np.ndarray,
) -> None:
    (n_grades, width), (n_candidates, n_rows) = codes.shape, gains.shape
    after, distances = _BEFORE + width, _BEFORE + 2 * width
    for start in range(0, n_rows, TILE):
        size = TILE if start + TILE < n_rows else n_rows - start
        for j in range(n_grades):
            for u in range(size):
                work[_BEFORE + j, u] = outputs[j, np.uintp(start + u)]
        for c in range(n_candidates):
            factor, own, expected, tried = 1 / divisors[c], own_rows[c] - start, 0.0, 0.0
            for u in range(size):
                row = np.uintp(start + u)
                work[_GAIN, u] = factor * gains[c, row]
                work[_COUNTED, u] = counted[row] & (u != own)
            for k in range(n_grades):
                chance = chances[c, k]
                if chance < _NEGLIGIBLE:
                    continue
                for j in range(n_grades):
                    surprise = np.float32(codes[k, j] - candidate_outputs[j, c])
                    for u in range(TILE):
                        work[after + j, u] = work[_BEFORE + j, u] + work[_GAIN, u] * surprise
                # The L1 distance to each rank's code, and the nearest rank.
                for u in range(TILE):
                    work[_LEAST, u] = np.inf
                    work[_PREDICTED, u] = work[_TOTAL, u] = work[_COST, u] = _ZERO
                for r in range(n_grades):
                    at, rank = distances + r, np.float32(r)
                    for j in range(0, width, 3):
                        x, y, z, i = codes[r, j], codes[r, j + 1], codes[r, j + 2], after + j
                        for u in range(TILE):
                            part = abs(work[i, u] - x) + abs(work[i + 1, u] - y)
                            part += abs(work[i + 2, u] - z)
                            work[at, u] = work[at, u] + part if j else part
                    for u in range(TILE):
                        distance, best, choice = work[at, u], work[_LEAST, u], work[_PREDICTED, u]
                        # Ranks rise, so a maximum does the work of a slower conditional store.
                        offer = rank if distance < best * _CLEARLY_LESS else _ZERO
                        work[_PREDICTED, u] = offer if offer > choice else choice
                        work[_LEAST, u] = distance if distance < best else best
                # The cost of predicting it, under softmax(−distances).
                for r in range(n_grades):
                    for u in range(TILE):
                        weight = exp32(work[_LEAST, u] - work[distances + r, u])
                        if costs is None:  # Computing |h − r| is faster than looking it up.
                            cost = abs(work[_PREDICTED, u] - np.float32(r))
                        else:
                            cost = costs[r, np.uint32(work[_PREDICTED, u])]
                        work[_TOTAL, u] += weight
                        work[_COST, u] += weight * cost
                total = _ZERO
                for u in range(size):
                    total += work[_COUNTED, u] * work[_COST, u] / work[_TOTAL, u]
                expected += chance * total
                tried += chance
            totals[c] += expected * unit / tried
