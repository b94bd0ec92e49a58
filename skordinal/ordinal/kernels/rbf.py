"""The RBF kernel as one compiled loop."""

import numpy as np

from ..._core import aligned_zeros, compiled_fused
from .distances import padded_width, squared_distances
from .simd import TILE, exp64


def rbf(A: np.ndarray, B: np.ndarray, gamma: float) -> np.ndarray:
    """Return exp(−γ‖a − b‖²) for each row a of ``A`` and b of ``B``. Fastest if ``B`` is longer."""
    width = padded_width(A.shape[1])
    points, out = np.zeros((len(A) + 1, width)), np.empty((len(A), len(B)))
    points[:-1, : A.shape[1]] = A
    work = aligned_zeros(((2 + width) * TILE,), np.float64)
    _fill(points, B, gamma, work[2 * TILE :], work, out)
    return out


@compiled_fused
def _fill(
    points: np.ndarray,
    B: np.ndarray,
    gamma: float,
    tile: np.ndarray,
    distances: np.ndarray,
    out: np.ndarray,
) -> None:
    for start in range(0, len(B), TILE):
        size = TILE if start + TILE < len(B) else len(B) - start
        for b in range(size):
            for feature in range(B.shape[1]):
                tile[feature * TILE + b] = B[np.uintp(start + b), feature]
        for a in range(len(out)):
            half = (a & 1) * TILE
            if half == 0:
                squared_distances(tile, points[a], points[a + 1], distances)
            for b in range(size):
                out[a, np.uintp(start + b)] = exp64(-gamma * distances[np.uintp(half + b)])
