"""KELMOR's probabilities as one compiled loop."""

import numpy as np

from ..._core import compiled_fused
from ..kernels.simd import TILE, exp64

# L1 distances tie over whole regions, where rounding must not choose the grade.
_TIE = 1e-10


@compiled_fused
def rank_codes(n_grades: int) -> np.ndarray:
    """Return a row for each rank k: its code ((0 − k)², (1 − k)², …)."""
    codes = np.empty((n_grades, n_grades))
    for rank in range(n_grades):
        for j in range(n_grades):
            codes[rank, j] = (rank - j) * (rank - j)
    return codes


@compiled_fused
def code_proba(outputs: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return a row of softmax(−‖output − code‖₁) over the codes for each column of ``outputs``."""
    n_rows = outputs.shape[1]
    proba = np.empty((n_rows, len(codes)))
    weights, least, total = np.empty((len(codes), TILE)), np.empty(TILE), np.empty(TILE)
    for start in range(0, n_rows, TILE):
        size = min(TILE, n_rows - start)
        for u in range(size):
            least[u], total[u] = np.inf, 0.0
        for rank in range(len(codes)):
            for u in range(size):
                weights[rank, u] = 0.0
            for j in range(len(outputs)):
                code = codes[rank, j]
                for u in range(size):
                    weights[rank, u] += abs(outputs[j, np.uintp(start + u)] - code)
            for u in range(size):
                least[u] = weights[rank, u] if weights[rank, u] < least[u] else least[u]
        for rank in range(len(codes)):
            for u in range(size):
                gap = weights[rank, u] - least[u]
                weight = exp64(-gap)
                weights[rank, u] = weight if gap > _TIE else 1.0
                total[u] += weights[rank, u]
        for rank in range(len(codes)):
            for u in range(size):
                weights[rank, u] /= total[u]
        for u in range(size):
            for rank in range(len(codes)):
                proba[np.uintp(start + u), rank] = weights[rank, u]
    return proba
