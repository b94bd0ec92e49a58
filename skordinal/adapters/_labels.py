"""Labels with gaps, and the scale that they lie on."""

from typing import Any

import numpy as np
import pandas as pd

from .._core import GradeScale, take

UNLABELLED = -1


def find_gaps(y: Any, missing_label: Any) -> np.ndarray:
    """Which entries are ``missing_label``, NaN, None or NA."""
    labels = _as_vector(y)
    gaps = pd.isna(labels)
    if not pd.isna(missing_label):
        gaps[~gaps] = labels[~gaps] == missing_label
    return gaps


def to_ranks(y: Any, gaps: np.ndarray, order: Any) -> tuple[GradeScale | None, np.ndarray]:
    """The scale, None if neither ``order`` nor a label tells of it, and every row's rank."""
    ranks = np.full(len(gaps), UNLABELLED)
    if gaps.all() and isinstance(order, str | None):
        return None, ranks
    grades = take(y if isinstance(y, pd.Series) else _as_vector(y), ~gaps)
    scale = GradeScale.resolve(order, grades)
    ranks[~gaps] = scale.ranks(grades)
    return scale, ranks


def _as_vector(y: Any) -> np.ndarray:
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if not labels.ndim or labels.shape[1:] not in [(), (1,)]:
        raise ValueError(f"Expected one grade per row, got labels of shape {labels.shape}.")
    return labels.ravel()
