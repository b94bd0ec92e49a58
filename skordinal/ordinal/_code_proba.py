"""KELMOR's probabilities as one compiled loop."""

import numpy as np

from .._core import compiled_fused
from ._simd import exp64

# L1 distances tie over whole regions, where rounding must not choose the grade.
_TIE = 1e-10


@compiled_fused
def code_proba(outputs: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return softmax(−‖output − code‖₁) over the codes, for each row of ``outputs``."""
    proba = np.empty((len(outputs), len(codes)))
    for row in range(len(outputs)):
        least, total = np.inf, 0.0
        for rank in range(len(codes)):
            distance = 0.0
            for j in range(outputs.shape[1]):
                distance += abs(outputs[row, j] - codes[rank, j])
            proba[row, rank] = distance
            least = min(least, distance)
        for rank in range(len(codes)):
            gap = proba[row, rank] - least
            proba[row, rank] = exp64(-gap) if gap > _TIE else 1.0
            total += proba[row, rank]
        for rank in range(len(codes)):
            proba[row, rank] /= total
    return proba
