"""Squared distances and inner products between two points and a tile of rows.

numba vectorises only an innermost loop. Each pass along the rows therefore takes four features and
two points, which is enough arithmetic to hide the loading and storing of the sums.
"""

import numpy as np

from ..._core import compiled_fused
from .simd import TILE

_Four = tuple[float, float, float, float]


@compiled_fused
def squared_distances(
    tiles: np.ndarray, tile: int, points: np.ndarray, first: int, second: int, out: np.ndarray
) -> None:
    """Write to the halves of ``out`` the distances from two ``points`` to each row of a tile.

    Differences are squared directly, because |a|² − 2ab + |b|² loses every digit far from the
    origin.
    """
    in_fours, zero = points.shape[1] // 4 * 4, out.dtype.type(0)
    if in_fours:
        a, b = _four(points, first, 0, 1), _four(points, second, 0, 1)
        for u in range(TILE):
            row = _four(tiles, tile, u, TILE)
            out[u], out[TILE + u] = _plus_squares(zero, row, a), _plus_squares(zero, row, b)
    else:
        for u in range(2 * TILE):
            out[u] = zero
    for feature in range(4, in_fours, 4):
        a, b = _four(points, first, feature, 1), _four(points, second, feature, 1)
        for u in range(TILE):
            row = _four(tiles, tile, feature * TILE + u, TILE)
            out[u] = _plus_squares(out[u], row, a)
            out[TILE + u] = _plus_squares(out[TILE + u], row, b)
    for feature in range(in_fours, points.shape[1]):
        one, other = points[first, feature], points[second, feature]
        for u in range(TILE):
            value = tiles[tile, np.uintp(feature * TILE + u)]
            out[u] += (value - one) * (value - one)
            out[TILE + u] += (value - other) * (value - other)


@compiled_fused
def subtract_products(
    tiles: np.ndarray, tile: int, points: np.ndarray, first: int, second: int, out: np.ndarray
) -> None:
    """Take from the halves of ``out`` the inner products of two ``points`` with a tile's rows.

    The points have a multiple of four features, and the tile at least as many.
    """
    for feature in range(0, points.shape[1], 4):
        a, b = _four(points, first, feature, 1), _four(points, second, feature, 1)
        for u in range(TILE):
            row = _four(tiles, tile, feature * TILE + u, TILE)
            out[u] = _less_products(out[u], row, a)
            out[TILE + u] = _less_products(out[TILE + u], row, b)


@compiled_fused
def _less_products(total: float, a: _Four, b: _Four) -> float:
    return total - a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3]


@compiled_fused
def _four(values: np.ndarray, row: int, start: int, step: int) -> _Four:
    # An unsigned index cannot count from the end, which lets the caller's loop vectorise.
    return (
        values[row, np.uintp(start)],
        values[row, np.uintp(start + step)],
        values[row, np.uintp(start + 2 * step)],
        values[row, np.uintp(start + 3 * step)],
    )


@compiled_fused
def _plus_squares(total: float, a: _Four, b: _Four) -> float:
    first, second, third, fourth = a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]
    return total + first * first + second * second + third * third + fourth * fourth
