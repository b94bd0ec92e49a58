"""The compiled loops of ``WhitenedPool``. With n tiles, row r of a pool lies in tile r mod n."""

import numpy as np

from ..._core import compiled_fused
from ..kernels.distances import squared_distances, subtract_products
from ..kernels.simd import TILE, exp64
from .code_proba import code_proba, rank_codes
from .look_ahead import total_expected_costs


@compiled_fused
def learn_rows(
    tiles: np.ndarray,
    whitened: np.ndarray,
    outputs: np.ndarray,
    solved: np.ndarray,
    basis: np.ndarray,
    targets: np.ndarray,
    lower: np.ndarray,
    n_known: int,
    gamma: float,
    tried: np.ndarray,
    covariances: np.ndarray,
) -> None:
    """Bring ``whitened``, ``solved`` and ``outputs`` from ``n_known`` rows of the basis to all.

    Each new row is one step of forward substitution. ``lower`` is the transposed Cholesky factor.
    The ``covariances`` of the points ``tried`` last are most of that step, if it is one of them.
    """
    n_grades = targets.shape[1]
    codes, values = rank_codes(n_grades), np.empty(2 * TILE)
    for new in range(n_known, len(basis)):
        below, pivot = np.zeros((1, -(-new // 4) * 4)), lower[new, new]
        for old in range(new):
            below[0, old] = lower[old, new]
        for j in range(n_grades):
            rest = 0.0
            for rank in range(n_grades):
                rest += targets[new, rank] * codes[rank, j]
            for old in range(new):
                rest -= below[0, old] * solved[old, j]
            solved[new, j] = rest / pivot
        ready = -1
        for c in range(len(tried) if new == n_known else 0):
            n_equal = 0
            for feature in range(basis.shape[1]):
                n_equal += tried[c, feature] == basis[new, feature]
            ready = c if n_equal == basis.shape[1] else ready
        for t in range(len(tiles)):
            if ready < 0:
                _covariances(tiles, whitened, t, basis, new, below, 0, 0, gamma, values)
            else:
                for u in range(TILE):
                    values[u] = covariances[t, ready, u]
            for u in range(TILE):
                whitened[t, np.uintp(new * TILE + u)] = values[u] = values[u] / pivot
            for j in range(n_grades):
                step = solved[new, j]
                for u in range(TILE):
                    outputs[t, j, u] += step * values[u]


@compiled_fused
def mean_expected_costs(
    tiles: np.ndarray,
    whitened: np.ndarray,
    outputs: np.ndarray,
    present: np.ndarray,
    n_basis: int,
    gamma: float,
    ridge: float,
    labelled: np.ndarray,
    candidates: np.ndarray,
    costs: np.ndarray,
    n_tiles: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's probabilities, and the mean cost of the first tiles once it is labelled.

    The last two results are the candidates' features and their covariances with those tiles.
    """
    n, n_grades = len(candidates), len(costs)
    counted = present.copy()
    for row in labelled:
        counted[row % len(tiles), row // len(tiles)] = False
    points, columns = np.empty((n, tiles.shape[1] // TILE)), np.zeros((n, -(-n_basis // 4) * 4))
    own_outputs, variances = np.empty((n_grades, n)), np.empty(n)
    for c in range(n):
        u, t = divmod(candidates[c], len(tiles))
        for feature in range(points.shape[1]):
            points[c, feature] = tiles[t, feature * TILE + u]
        explained = 0.0
        for i in range(n_basis):
            columns[c, i] = whitened[t, i * TILE + u]
            explained += columns[c, i] * columns[c, i]
        variances[c] = 1 - explained + ridge
        for j in range(n_grades):
            own_outputs[j, c] = outputs[t, j, u]
    chances = code_proba(own_outputs, rank_codes(n_grades))

    totals, counts = np.zeros(n), np.zeros(n)
    gains, values, own_rows = np.empty((n, TILE)), np.empty(2 * TILE), np.empty(n, np.intp)
    covariances = np.empty((n_tiles, n, TILE))
    for t in range(n_tiles):
        count = 0
        for u in range(TILE):
            count += counted[t, u]
        for c in range(n):
            if c % 2 == 0:
                other = min(c + 1, n - 1)
                _covariances(tiles, whitened, t, points, c, columns, c, other, gamma, values)
            half, factor = c % 2 * TILE, 1 / variances[c]
            for u in range(TILE):
                covariances[t, c, u] = value = values[np.uintp(half + u)]
                gains[c, u] = factor * value
            lane, tile = divmod(candidates[c], len(tiles))
            own_rows[c] = lane if tile == t else -1
            counts[c] += count - (tile == t and counted[t, lane])
        sums = total_expected_costs(
            outputs[t], gains, own_outputs, chances, counted[t], own_rows, costs
        )
        for c in range(n):
            totals[c] += sums[c]
    for c in range(n):
        totals[c] /= max(counts[c], 1)
    return chances, totals, points, covariances


@compiled_fused
def _covariances(
    tiles: np.ndarray,
    whitened: np.ndarray,
    t: int,
    points: np.ndarray,
    point: int,
    columns: np.ndarray,
    first: int,
    second: int,
    gamma: float,
    out: np.ndarray,
) -> None:
    """Write κ(x, u) − v(x)·v(u) for the rows u of a tile and two points x, the first ``point``."""
    squared_distances(tiles, t, points, point, point + second - first, out)
    for u in range(TILE if first == second else 2 * TILE):
        out[u] = exp64(-gamma * out[u])
    subtract_products(whitened, t, columns, first, second, out)
