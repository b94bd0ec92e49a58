"""A Cholesky factor that gains rows without a copy of those that it has."""

from functools import reduce

import numpy as np
from scipy.linalg import blas, lapack

#: The factor's rows in runs. Each run has its columns left of the diagonal block, transposed, and
#: that lower triangular block.
Panels = tuple[tuple[np.ndarray, np.ndarray], ...]

#: New rows join the last run while it has fewer rows than this, which copies it.
_FIRST_RUN, _LATER_RUNS = 2048, 256


def extended(panels: Panels, cross: np.ndarray, corner: np.ndarray) -> Panels | None:
    """The factor with more rows, or None if there is none. Overwrites ``corner`` to save memory.

    ``cross`` and ``corner`` are the matrix's new blocks: old rows by new, and new by new.
    """
    corner = corner.T  # The same symmetric matrix, in the order that LAPACK works in.
    if len(cross):
        cross = _forward(panels, cross)
        corner = blas.dsyrk(-1.0, cross, 1.0, corner, trans=True, lower=True, overwrite_c=True)
    corner, failed = lapack.dpotrf(corner, lower=True, overwrite_a=True)
    if failed:
        return None
    if not len(cross):
        return ((cross, corner),)
    if len(panels[-1][1]) >= (_LATER_RUNS if panels[1:] else _FIRST_RUN):
        return (*panels, (cross, corner))
    return (*panels[:-1], _joined(panels[-1], (cross, corner)))


def solve(panels: Panels, right: np.ndarray) -> np.ndarray:
    """The inverse of the matrix, times ``right``."""
    if len(panels) == 1:
        return lapack.dpotrs(panels[0][1], right, lower=True)[0]
    solved = _forward(panels, right)
    for left, block in reversed(panels):
        own = slice(len(left), len(left) + len(block))
        solved[own] = lapack.dtrtrs(block, solved[own], lower=True, trans=1)[0]
        solved[: len(left)] -= left @ solved[own]
    return solved


def matrix(panels: Panels) -> np.ndarray:
    """The matrix whose factor this is."""
    factor = reduce(_joined, panels)[1]
    return factor @ factor.T


def _forward(panels: Panels, right: np.ndarray) -> np.ndarray:
    solved = np.empty(right.shape, order="F")
    for left, block in panels:
        own = slice(len(left), len(left) + len(block))
        solved[own] = lapack.dtrtrs(block, right[own] - left.T @ solved[: len(left)], lower=True)[0]
    return solved


def _joined(upper: tuple, lower: tuple) -> tuple[np.ndarray, np.ndarray]:
    (left, block), (cross, corner), n = upper, lower, len(upper[1])
    both = np.zeros((n + len(corner),) * 2, order="F")
    both[:n, :n], both[n:, :n], both[n:, n:] = block, cross[len(left) :].T, corner
    return np.hstack([left, cross[: len(left)]]), both
