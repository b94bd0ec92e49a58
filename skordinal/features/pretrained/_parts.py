"""What a column of text or of pictures gives the featuriser."""

from typing import NamedTuple

import numpy as np


class Part(NamedTuple):
    """Finite features that make one block."""

    kind: str
    direction: int
    features: np.ndarray


def mean_row(features: np.ndarray) -> np.ndarray:
    """The mean of the rows that are not gaps, found without copying them."""
    present = ~np.isnan(features[:, :1])
    total = features.sum(axis=0, where=present, dtype=float)
    return (total / max(1, present.sum())).astype(features.dtype)


def fill_gaps(features: np.ndarray, row: np.ndarray) -> None:
    """Write ``row`` over each gap."""
    features[np.isnan(features[:, 0])] = row
