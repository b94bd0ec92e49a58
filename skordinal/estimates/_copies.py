"""Which rows are one item entered twice, and which are different items that look alike."""

from typing import Any

import numpy as np
import pandas as pd

#: Identical rows are copies if coincidence would make so many with less than this probability.
_COINCIDENCE = 1e-3


def find_copies(table: Any, keys: np.ndarray | None = None) -> np.ndarray:
    """For each row of a frame or dense array, the first row of which it is a copy, or itself.

    In a table of a few coarse columns, such as a survey's, different items are often identical
    and have different grades. Many rows then differ in one cell alone, which shows how often they
    would agree by coincidence. Identical rows count as copies only if there are more than that.
    ``keys``, equal for identical rows alone, save hashing the table.
    """
    frame = pd.DataFrame(table, copy=False)
    if keys is None:
        keys = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    _, firsts, kinds, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    expected = _coincidences(frame, firsts, sizes > 1) * len(frame) / max(len(firsts), 1)
    # The count of further such rows is Poisson with a roughly known rate, and so geometric.
    is_copy = (expected / (1 + expected)) ** (sizes - 1) < _COINCIDENCE
    return np.where(is_copy[kinds], firsts[kinds], np.arange(len(frame)))


def _coincidences(frame: pd.DataFrame, rows: np.ndarray, is_asked: np.ndarray) -> np.ndarray:
    """For some of these distinct rows, how many others would be expected to equal them."""
    expected, columns = np.zeros(len(rows)), []
    for _, column in frame.items():
        if not is_asked.any():
            return expected
        columns.append(codes := pd.factorize(column.iloc[rows], use_na_sentinel=False)[0])
        # A cell that no other row has settles it, which spares wide tables the rest.
        is_asked = is_asked & (np.bincount(codes)[codes] > 1)

    def hashed(at: int) -> np.ndarray:
        return pd.util.hash_array(columns[at] * len(columns) + at)

    whole = sum(map(hashed, range(len(columns))))
    for at, codes in enumerate(columns):
        rest = pd.factorize(whole - hashed(at))[0]
        n_near, n_same = np.bincount(rest)[rest] - 1, np.bincount(codes)[codes] - 1
        expected = np.maximum(expected, n_near * n_same / len(rows))
    return expected
