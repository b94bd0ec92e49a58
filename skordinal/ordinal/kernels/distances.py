"""Squared distances and inner products between two points and a tile of rows.

numba vectorises only an innermost loop. Each pass along the rows therefore takes four features and
two points, which is enough arithmetic to hide the loading and storing of the sums.
"""

import numpy as np

from ..._core import fused_step
from .simd import TILE


def padded_width(n_features: int) -> int:
    """The features that points and tiles need, of which those beyond ``n_features`` are zero."""
    return -(-n_features // 4) * 4


@fused_step
def squared_distances(
    tile: np.ndarray, first: np.ndarray, second: np.ndarray, out: np.ndarray
) -> None:
    """Write to the halves of ``out`` the distances from two points to each row of a flat tile.

    Differences are squared directly, because |a|² − 2ab + |b|² loses every digit far from the
    origin.
    """
    zero = np.float32(0)
    for f in range(0, len(first), 4):
        a, b = _four(first, f, 1), _four(second, f, 1)
        for u in range(TILE):
            row = _four(tile, f * TILE + u, TILE)
            out[u] = _plus_squares(out[u] if f else zero, row, a)
            out[TILE + u] = _plus_squares(out[TILE + u] if f else zero, row, b)


@fused_step
def subtract_products(
    tile: np.ndarray, first: np.ndarray, second: np.ndarray, out: np.ndarray
) -> None:
    """Take from the halves of ``out`` the inner products of two points with a flat tile's rows."""
    for f in range(0, len(first), 4):
        a, b = _four(first, f, 1), _four(second, f, 1)
        for u in range(TILE):
            row = _four(tile, f * TILE + u, TILE)
            out[u] = _less_products(out[u], row, a)
            out[TILE + u] = _less_products(out[TILE + u], row, b)


@fused_step
def _less_products(total: float, a: tuple, b: tuple) -> float:
    return total - a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3]


@fused_step
def _four(values: np.ndarray, start: int, step: int) -> tuple:
    # An unsigned index cannot count from the end, which lets the caller's loop vectorise.
    at, by = np.uintp(start), np.uintp(step)
    return values[at], values[at + by], values[at + by + by], values[at + by + by + by]


@fused_step
def _plus_squares(total: float, a: tuple, b: tuple) -> float:
    first, second, third, fourth = a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]
    return total + first * first + second * second + third * third + fourth * fourth
