"""How far predicted grades are from the true ones."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from .._core import GradeScale, as_grades, check_weights
from ._counts import count_metrics, rank_counts


def mean_zero_one_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    order: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The share of wrong grades (MZE).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted grades.
    order : array-like, optional
        The grades from lowest to highest. Needed unless they are whole numbers.
    sample_weight : array-like of shape (n_rows,), optional

    Examples
    --------
    >>> from skordinal.metrics import mean_zero_one_error
    >>> mean_zero_one_error([1.0, 1.5], [1.0, 2.0], order=[1.0, 1.5, 2.0])
    0.5
    """
    return counted_metric("mze", y_true, y_pred, order, sample_weight)


def mean_absolute_rank_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    order: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The mean number of steps on the scale between true and predicted grades (MAE).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted grades.
    order : array-like, optional
        The grades from lowest to highest. By default the numbers that occur in ``y_true`` or
        ``y_pred``, so give it whenever a grade may be absent from both.
    sample_weight : array-like of shape (n_rows,), optional

    Examples
    --------
    >>> from skordinal.metrics import mean_absolute_rank_error
    >>> order = ["low", "medium", "high"]
    >>> mean_absolute_rank_error(["low", "high"], ["high", "high"], order=order)
    1.0
    """
    return counted_metric("mae", y_true, y_pred, order, sample_weight)


def balanced_absolute_rank_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    order: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The MAE of each true grade, averaged over the grades, so that rare ones count equally.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted grades. A grade absent from ``y_true`` is left out of the average.
    order : array-like, optional
        As in :func:`mean_absolute_rank_error`.
    sample_weight : array-like of shape (n_rows,), optional
        Weights of the rows within their grade.

    Examples
    --------
    >>> from skordinal.metrics import balanced_absolute_rank_error
    >>> balanced_absolute_rank_error([1, 1, 1, 3], [1, 1, 1, 1], order=[1, 2, 3])
    1.0
    """
    return counted_metric("balanced_mae", y_true, y_pred, order, sample_weight)


def mutual_information(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    order: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The mutual information of true and predicted grades, in nats. Higher is better.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted grades.
    order : array-like, optional
        The grades from lowest to highest. Needed unless they are whole numbers.
    sample_weight : array-like of shape (n_rows,), optional

    Examples
    --------
    >>> from skordinal.metrics import mutual_information
    >>> round(mutual_information([1, 1, 2, 2], [1, 1, 2, 2]), 3)
    0.693
    """
    return counted_metric("mutual_information", y_true, y_pred, order, sample_weight)


def area_under_learning_curve(curve: ArrayLike, *, axis: int = -1) -> float | np.ndarray:
    """The sum of a metric over the queries of a run (AULC).

    Parameters
    ----------
    curve : array-like
        The metric after each query. Only curves of the same length can be compared.
    axis : int, default=-1
        The axis of the queries, where ``curve`` holds several runs.

    Examples
    --------
    >>> from skordinal.metrics import area_under_learning_curve
    >>> area_under_learning_curve([1.0, 0.5, 0.25])
    1.75
    """
    area = check_array(curve, ensure_2d=False, allow_nd=True, input_name="curve").sum(axis=axis)
    return area if np.ndim(area) else float(area)


def counted_metric(
    name: str,
    y_true: ArrayLike,
    y_pred: ArrayLike,
    order: ArrayLike | None,
    sample_weight: ArrayLike | None,
) -> float:
    """Check the input, and return one of ``count_metrics``."""
    true, predicted = as_grades(y_true), as_grades(y_pred)
    if not len(true) or len(true) != len(predicted):
        raise ValueError(
            f"Got {len(true)} true and {len(predicted)} predicted grades. "
            "Give the same number of each, and at least one."
        )
    GradeScale.resolve(order, y_true)  # Refuses a categorical, which joining would disguise.
    scale = GradeScale.resolve(order, true.tolist() + predicted.tolist())
    weights = check_weights(sample_weight, len(true))
    counts = rank_counts(scale.ranks(true), scale.ranks(predicted), len(scale), weights)
    return float(count_metrics(counts)[name])
