"""Samples of rows that stay the same when a table is sorted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ._column import some_rows


def sample_rows(features: Iterable[np.ndarray], most: int) -> np.ndarray:
    """Return the positions of at most ``most`` rows, in an order fixed by their ``features``."""
    keys: np.ndarray = np.zeros(1, np.uint64)
    for feature in features:
        # Free of the unit, and rounded, since two parsers may differ in a number's last digit.
        shares = (feature / (np.fmax.reduce(np.abs(feature)) or 1)).astype(np.float32)
        keys = pd.util.hash_array(keys + np.where(np.isnan(shares), 2, shares + 0).view(np.uint32))
    return np.argsort(keys)[some_rows(len(keys), most)]
