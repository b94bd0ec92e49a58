"""The row sample that keeps a query's time flat on large pools."""

import numpy as np


def sample_positions(
    n_rows: int, size: int | None, rng: np.random.Generator, *, at_least: int = 0, extra: int = 0
) -> np.ndarray:
    """Ascending positions below ``n_rows``: all, or ``size + extra`` of them if that is fewer.

    A ``size`` of None takes them all, and no sample is smaller than ``at_least``.
    """
    size = n_rows if size is None else max(size + extra, at_least)
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(rng.choice(n_rows, size, replace=False, shuffle=False))
