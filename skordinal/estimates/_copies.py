"""Which rows are one item entered twice, and which are different items that look alike."""

from typing import Any

import numpy as np
import pandas as pd

#: Identical rows are copies if coincidence would make so many with less than this probability.
_COINCIDENCE = 1e-3


def find_copies(table: Any, keys: np.ndarray | None = None) -> np.ndarray:
    """For each row of a frame or dense array, the first row of which it is a copy, or itself.

    In a table of a few coarse columns, such as a survey's, different items are often identical
    and have different grades. So identical rows count as copies only if there are more of them
    than the other rows' cells, combined at random, would explain. ``keys``, equal for identical
    rows alone, save hashing the table.
    """
    frame = pd.DataFrame(table, copy=False)
    if keys is None:
        keys = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    _, firsts, kinds, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    repeated = np.flatnonzero(sizes > 1)
    expected = np.full(len(repeated), float(len(frame)))
    for _, column in frame.items():
        if not (expected >= _COINCIDENCE).any():
            break
        codes = pd.factorize(column.iloc[firsts], use_na_sentinel=False)[0]
        expected *= (np.bincount(codes)[codes[repeated]] - 1) / max(len(firsts) - 1, 1)
    is_copy = np.zeros(len(firsts), bool)
    # Columns are not independent, so the count of further such rows is taken as geometric, which
    # is Poisson with a rate that is only roughly known.
    is_copy[repeated] = (expected / (1 + expected)) ** (sizes[repeated] - 1) < _COINCIDENCE
    return np.where(is_copy[kinds], firsts[kinds], np.arange(len(frame)))
