"""Choose the landmarks of a low-rank kernel model."""

from typing import Any

import numpy as np
from scipy.linalg import lapack, solve_triangular

from ..kernels.kernel import Kernel

_DRAWS_AT_ONCE = 32
# A row that the landmarks explain up to this share of the kernel's scale would add only rounding.
_REDUNDANT = 1e-12
# Dividing by a remainder far below the largest would magnify rounding errors.
_WEAK = 1e-3


def choose_landmarks(
    kernel: Kernel, X: Any, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return up to ``size`` positions in ``X``, and the Cholesky factor of their Gram matrix.

    This is a randomly pivoted Cholesky decomposition. A row is drawn in proportion to the part of
    κ(x, x) that the landmarks so far leave unexplained, so sparse regions get their share and
    copies get none.
    """
    remainders = kernel.diagonal(X)
    scale = np.abs(remainders).max()
    features = np.empty((size, X.shape[0]))
    chosen = np.empty(0, np.intp)
    while len(chosen) < size and remainders.max() > _REDUNDANT * scale:
        known = features[: len(chosen)]
        chances = np.where(remainders > _REDUNDANT * scale, remainders, 0)
        draws = rng.choice(
            len(chances), min(_DRAWS_AT_ONCE, size - len(chosen)), p=chances / chances.sum()
        )
        drawn = np.unique(draws)
        unexplained = kernel(X[drawn], X) - known[:, drawn].T @ known
        least = max(_REDUNDANT * scale / 2, _WEAK * remainders.max())
        factor, pivots, rank, _ = lapack.dpstrf(unexplained[:, drawn], tol=least, lower=True)
        if not rank:
            remainders[drawn] = 0
            continue
        kept = pivots[:rank] - 1
        new = solve_triangular(factor[:rank, :rank], unexplained[kept], lower=True)
        features[len(chosen) : len(chosen) + rank] = new
        remainders -= np.square(new).sum(axis=0)
        chosen = np.concatenate([chosen, drawn[kept]])

    if not len(chosen) or remainders.min() < -1e-6 * scale:
        raise ValueError(
            "n_components needs a kernel that is positive semi-definite and not zero on these "
            "rows, such as 'rbf'. Change the kernel, or set n_components=None."
        )
    return chosen, np.tril(features[: len(chosen), chosen].T)
