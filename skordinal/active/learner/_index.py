"""Keep a frame's index labels from being taken for positions."""

import warnings
from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd

_CURE = (
    "For labels, pass X.index.get_indexer(labels); or give the learner X.reset_index(drop=True)."
)


class IndexGuard:
    """Speaks up where whole numbers name one row as labels and another as positions."""

    def __init__(self, X: Any) -> None:
        self._index = X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(0)
        numbered = pd.api.types.is_integer_dtype(self._index)
        self.is_ambiguous = numbered and not self._index.equals(pd.RangeIndex(len(self._index)))
        self._has_warned = False

    def check(self, rows: Any, positions: np.ndarray, grades: Any, met: Container[int]) -> None:
        """Refuse what must be labels, and warn once of what may be. ``met`` are known positions."""
        listed, are_labels = positions.tolist(), isinstance(rows, pd.Index)
        if not are_labels and (self._has_warned or all(row in met for row in listed)):
            return
        labels = self._index[positions]
        if np.array_equal(labels, positions) or not all(row in self._index for row in listed):
            return
        if isinstance(grades, pd.Series) and grades.index.equals(labels):
            return  # The grades carry the labels of these very positions.
        if are_labels:
            raise ValueError(f"Rows are positions in X, and these are index labels. {_CURE}")
        self._has_warned = True
        warnings.warn(
            f"Row {positions[0]} is taken as a position in X, not as the label "
            f"{positions[0]} of its index. {_CURE}",
            stacklevel=4,
        )
