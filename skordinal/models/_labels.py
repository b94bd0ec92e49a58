"""The grades that come with a table, some of them missing."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from .._core import GradeScale
from ..features import as_frame, graded_rows

#: A column does not match the grades by chance on this many rows outside the commonest grade.
_PROOF = 10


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
    rows = np.flatnonzero(graded_rows(cells, n_rows))
    if not len(rows):
        raise ValueError("No row has a grade yet. OrdinalLearner chooses the first ones to grade.")
    return rows, cells[rows]


def scale_of(order: Any, y: Any, grades: np.ndarray) -> GradeScale:
    """The scale that ``order`` stands for, or else the type of ``y``, or else its numbers."""
    if order is None and getattr(y.dtype, "ordered", False):
        return GradeScale(y.dtype.categories)
    return GradeScale.resolve(order, grades)


def columns_of_grades(
    frame: pd.DataFrame, y: Any, named: Collection[Any], has_headings: bool
) -> list[Any]:
    """The columns that are ``y`` itself, perhaps with gaps, and so must not be learnt from.

    A series is known by its name. scikit-learn's tools pass a bare array and may recode it, so that
    is known by its cells. ``named`` are the columns that the user has said what to do with.
    """
    rows, grades = given_grades(y, len(frame))
    if (name := getattr(y, "name", None)) is not None and str(name) in frame:
        # A heading of pandas' own, such as 0, may be shared by chance.
        is_it = isinstance(name, str) or frame[str(name)].iloc[rows].tolist() == grades.tolist()
        return [name] if is_it else []
    codes, distinct = pd.factorize(grades)
    if not has_headings or len(codes) - np.bincount(codes).max() < _PROOF:
        return []
    is_bare = isinstance(y, np.ndarray) and y.dtype.kind == "i"
    is_recoded = is_bare and y.min() >= 0 and y.max() < 2 * len(distinct)
    found = []
    for column, cells in frame.items():
        if column in named or cells.notna().sum() != len(rows):
            continue
        own_codes, own = pd.factorize(cells.iloc[rows])
        if np.array_equal(own_codes, codes) and (is_recoded or list(own) == list(distinct)):
            found.append(column)
    if found:
        warnings.warn(
            f"The column {found[0]!r} holds the grades themselves, so it is not learnt from. Drop "
            "it from X or, if new rows do come with it, name it in `kinds=`.",
            stacklevel=3,
        )
    return found
