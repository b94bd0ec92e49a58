"""KELMOR's codes of the ranks, and its probabilities."""

from functools import lru_cache

import numpy as np

from ..._core import compiled_fused
from ..kernels.simd import TILE, exp64

# L1 distances tie over whole regions, where rounding must not choose the grade.
_TIE = 1e-10


@lru_cache(maxsize=8)
def rank_codes(n_grades: int) -> np.ndarray:
    """Return a row for each rank k: its code ((0 − k)², (1 − k)², …). The array is read-only."""
    codes = (np.arange(n_grades)[:, None] - np.arange(n_grades)) ** 2.0
    codes.flags.writeable = False
    return codes


def code_proba(outputs: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return a row of softmax(−‖output − code‖₁) over the codes for each column of ``outputs``."""
    proba = np.empty((outputs.shape[1], len(codes)))
    _fill_proba(outputs, codes, np.empty((len(codes) + 2, TILE)), proba)
    return proba


@compiled_fused
def _fill_proba(
    outputs: np.ndarray, codes: np.ndarray, weights: np.ndarray, proba: np.ndarray
) -> None:
    least, total = weights[-1], weights[-2]
    for start in range(0, len(proba), TILE):
        size = TILE if start + TILE < len(proba) else len(proba) - start
        for u in range(size):
            least[u], total[u] = np.inf, 0.0
        for rank in range(len(codes)):
            for j in range(len(outputs)):
                code = codes[rank, j]
                for u in range(size):
                    part = abs(outputs[j, np.uintp(start + u)] - code)
                    weights[rank, u] = weights[rank, u] + part if j else part
            for u in range(size):
                least[u] = weights[rank, u] if weights[rank, u] < least[u] else least[u]
        for rank in range(len(codes)):
            for u in range(size):
                gap = weights[rank, u] - least[u]
                weight = exp64(-gap)
                weights[rank, u] = weight if gap > _TIE else 1.0
                total[u] += weights[rank, u]
        for u in range(size):
            for rank in range(len(codes)):
                proba[np.uintp(start + u), rank] = weights[rank, u] / total[u]
