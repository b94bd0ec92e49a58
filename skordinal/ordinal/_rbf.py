"""The RBF kernel as one compiled loop."""

import numpy as np

from .._core import compiled_fused
from ._distances import squared_distances
from ._simd import TILE, exp64, load_tile


@compiled_fused
def rbf(A: np.ndarray, B: np.ndarray, gamma: float) -> np.ndarray:
    """Return exp(−γ‖a − b‖²) for each row a of ``A`` and b of ``B``. Fastest if ``B`` is longer."""
    out = np.empty((len(A), len(B)))
    tiles = np.zeros((1, B.shape[1], TILE))
    distances = np.empty(TILE)
    for start in range(0, len(B), TILE):
        size = load_tile(B, start, tiles[0])
        for a in range(len(A)):
            squared_distances(tiles, 0, A, a, distances)
            for b in range(size):
                # An unsigned index cannot count from the end, which lets the loop vectorise.
                out[a, np.uintp(start + b)] = exp64(-gamma * distances[b])
    return out
