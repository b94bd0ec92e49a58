"""The compiled loops of ``WhitenedPool``. Places count the pool's rows tile by tile."""

import numpy as np

from ..._core import compiled_fused
from ..kernels.distances import squared_distances, subtract_products
from ..kernels.simd import TILE, exp64


@compiled_fused
def gather(
    tiles: np.ndarray,
    whitened: np.ndarray,
    outputs: np.ndarray,
    n_basis: int,
    ridge: float,
    places: np.ndarray,
    points: np.ndarray,
    columns: np.ndarray,
    own_outputs: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Write the features, v, outputs and noisy variances of the rows at ``places``."""
    for c in range(len(places)):
        t, u, explained = places[c] // TILE, places[c] % TILE, 0.0
        for feature in range(points.shape[1]):
            points[c, feature] = tiles[t, feature * TILE + u]
        for i in range(n_basis):
            columns[c, i] = value = whitened[t, i * TILE + u]
            explained += value * value
        variances[c] = 1 - explained + ridge
        for j in range(len(outputs)):
            own_outputs[j, c] = outputs[j, places[c]]


@compiled_fused
def fill_covariances(
    tiles: np.ndarray,
    whitened: np.ndarray,
    points: np.ndarray,
    columns: np.ndarray,
    gamma: float,
    values: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write κ(x, u) − v(x)·v(u) for the ``points`` x, whose v are ``columns``, and first rows u.

    ``values`` is scratch for two tiles.
    """
    for t in range(out.shape[1] // TILE):
        for c in range(len(points)):
            half = (c & 1) * TILE
            if half == 0:
                other = c + (c + 1 < len(points))
                squared_distances(tiles[t], points[c], points[other], values)
                for u in range(TILE if other == c else 2 * TILE):
                    values[u] = exp64(-gamma * values[u])
                subtract_products(whitened[t], columns[c], columns[other], values)
            for u in range(TILE):
                out[c, np.uintp(t * TILE + u)] = values[np.uintp(half + u)]


@compiled_fused
def learn_row(
    new: int,
    covariances: np.ndarray,
    lower: np.ndarray,
    targets: np.ndarray,
    codes: np.ndarray,
    solved: np.ndarray,
    whitened: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Add the row ``new`` of the basis to the last three, by one step of forward substitution.

    ``lower`` is the transposed Cholesky factor. The row's ``covariances`` are overwritten.
    """
    pivot = lower[new, new]
    for t in range(len(whitened)):
        for u in range(TILE):
            at = np.uintp(t * TILE + u)
            whitened[t, np.uintp(new * TILE + u)] = covariances[at] = covariances[at] / pivot
    for j in range(len(codes)):
        rest = 0.0
        for rank in range(len(codes)):
            rest += targets[new, rank] * codes[rank, j]
        for old in range(new):
            rest -= lower[old, new] * solved[old, j]
        solved[new, j] = step = rest / pivot
        for place in range(len(covariances)):
            outputs[j, place] += step * covariances[place]
