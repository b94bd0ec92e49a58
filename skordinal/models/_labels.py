"""The grades that come with a table, some of them missing."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from .._core import GradeScale
from ..features import as_frame


def as_vector(y: Any) -> Any:
    """``y`` as a series or a categorical, which keep their name and order, or else as objects."""
    if hasattr(y, "columns") and y.shape[1] == 1:
        return as_frame(y).iloc[:, 0]
    if hasattr(y, "to_frame"):
        return as_frame(y.to_frame()).iloc[:, 0].rename(y.name)
    if isinstance(y, pd.Categorical):
        return y
    # NumPy would spell a NaN among text, and make floats of whole numbers beside it.
    y = np.asarray(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    return column_or_1d(y, warn=True)


def given_grades(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the graded rows, and their grades."""
    cells = np.asarray(y.astype(object))
    if len(cells) != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: the table has {n_rows:,} "
            f"rows, and there are {len(cells):,} grades. Give None for a row with no grade."
        )
    is_blank = np.array([isinstance(cell, str) and not cell.strip() for cell in cells], bool)
    rows = np.flatnonzero(~pd.isna(cells) & ~is_blank)
    if not len(rows):
        raise ValueError("No row has a grade yet. OrdinalLearner chooses the first ones to grade.")
    return rows, cells[rows]


def scale_of(order: Any, y: Any, grades: np.ndarray) -> GradeScale:
    """The scale that ``order`` stands for, or else the type of ``y``, or else its numbers."""
    if order is None and getattr(y.dtype, "ordered", False):
        return GradeScale(y.dtype.categories)
    return GradeScale.resolve(order, grades)


def holds_grades(frame: pd.DataFrame, y: Any) -> bool:
    """Whether ``y`` is a column of the frame, perhaps with gaps, and so must not be learnt from."""
    name = getattr(y, "name", None)
    if name is None or str(name) not in frame:
        return False
    # A heading of pandas' own, such as 0, may be shared by chance.
    rows, grades = given_grades(y, len(frame))
    return isinstance(name, str) or frame[str(name)].iloc[rows].tolist() == grades.tolist()
