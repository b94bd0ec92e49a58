"""The RBF kernel as one compiled loop."""

import numpy as np

from ..._core import compiled_fused
from .distances import squared_distances
from .simd import TILE, exp64


@compiled_fused
def rbf(A: np.ndarray, B: np.ndarray, gamma: float) -> np.ndarray:
    """Return exp(−γ‖a − b‖²) for each row a of ``A`` and b of ``B``. Fastest if ``B`` is longer."""
    out = np.empty((len(A), len(B)))
    tiles = np.zeros((1, B.shape[1] * TILE))
    distances = np.empty(2 * TILE)
    for start in range(0, len(B), TILE):
        size = min(TILE, len(B) - start)
        for b in range(size):
            for feature in range(B.shape[1]):
                tiles[0, feature * TILE + b] = B[np.uintp(start + b), feature]
        for a in range(len(A)):
            if a % 2 == 0:
                squared_distances(tiles, 0, A, a, min(a + 1, len(A) - 1), distances)
            half = a % 2 * TILE
            for b in range(size):
                out[a, np.uintp(start + b)] = exp64(-gamma * distances[np.uintp(half + b)])
    return out
