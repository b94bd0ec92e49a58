"""How good the probabilities of ordered grades are."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length

from .._core import GradeScale, as_grades, check_weights


def ranked_probability_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    order: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The mean squared error of P(grade ≤ k), over the rows and the cuts k. Lower is better.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        True grades.
    y_proba : array-like of shape (n_rows, n_columns)
        Probabilities, as from ``predict_proba``. A data frame's columns may be named by their
        grades, as ``"low"`` or ``"probability_low"``, and then need no ``labels``.
    order : array-like, optional
        The grades from lowest to highest. By default the numbers in ``y_true`` and ``labels``.
    labels : array-like of shape (n_columns,), optional
        The grade of each column, such as ``classes_``. By default every grade, **sorted**, as
        scikit-learn has them. For columns from lowest to highest, pass ``labels=order``.
    sample_weight : array-like of shape (n_rows,), optional

    Examples
    --------
    >>> from skordinal.metrics import ranked_probability_score
    >>> ranked_probability_score([1], [[0.5, 0.5, 0.0]], order=[1, 2, 3])
    0.125
    """
    GradeScale.resolve(order, y_true)  # Refuses a categorical, which joining would disguise.
    if hasattr(y_proba, "columns"):
        labels = _grades_named(y_proba.columns, y_true, order, labels)
    named = [] if labels is None else as_grades(labels).tolist()
    scale = GradeScale.resolve(order, as_grades(y_true).tolist() + named)
    true, given = scale.ranks(y_true), check_array(y_proba, dtype=float, input_name="y_proba")
    check_consistent_length(true, given)
    columns = np.argsort(scale.grades) if labels is None else scale.ranks(labels)
    if given.shape[1] != len(columns) or len(set(columns)) < len(columns):
        raise ValueError(
            f"y_proba has {given.shape[1]} columns, for the grades "
            f"{scale.grades[columns].tolist()}. Name each column's grade once in `labels=`."
        )
    if given.min() < 0 or not np.allclose(given.sum(axis=1), 1, atol=1e-4):
        raise ValueError("Each row of y_proba must hold probabilities that add up to 1.")
    proba = np.zeros((len(true), len(scale)))
    proba[:, columns] = given
    weights = check_weights(sample_weight, len(true))
    return float(np.average(rps_by_row(true, proba), weights=weights))


def _grades_named(columns: Any, y_true: Any, order: Any, labels: Any) -> Any:
    """The grades that these columns name. Names that are no grades leave ``labels`` to decide."""
    if isinstance(columns, pd.RangeIndex) and columns.equals(pd.RangeIndex(len(columns))):
        return labels
    known = (part for part in (y_true, order, labels) if np.ndim(part))
    grades = {grade: grade for part in known for grade in as_grades(part).tolist()}
    grades |= {f"{start}{grade}": grade for grade in grades for start in ("", "probability_")}
    if grades.keys().isdisjoint(columns):
        return labels
    return [grades.get(name, name) for name in columns]


def rps_by_row(true: np.ndarray, proba: np.ndarray) -> np.ndarray:
    """Each row's score, from ranks and columns in rank order, without any validation."""
    cuts = np.arange(proba.shape[-1] - 1)
    gaps = proba[..., :-1].cumsum(axis=-1) - (true[:, None] <= cuts)
    return np.vecdot(gaps, gaps) / max(len(cuts), 1)
