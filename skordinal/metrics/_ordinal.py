"""How far predicted grades are from the true ones."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr
from sklearn.metrics import mean_absolute_error, mutual_info_score, zero_one_loss
from sklearn.utils import check_array, check_consistent_length

from .._core import GradeScale, as_grades, cost_matrix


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
    return float(zero_one_loss(*_ranks(y_true, y_pred, order), sample_weight=sample_weight))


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
    return float(mean_absolute_error(*_ranks(y_true, y_pred, order), sample_weight=sample_weight))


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
    true, predicted = _ranks(y_true, y_pred, order)
    weights = np.ones(len(true))
    if sample_weight is not None:
        weights = check_array(sample_weight, ensure_2d=False, ensure_non_negative=True)
        check_consistent_length(true, weights)
    totals = np.bincount(true, weights)[true]
    shares = np.divide(weights, totals, out=np.zeros(len(true)), where=totals > 0)
    if not shares.any():
        raise ValueError("sample_weight is zero for every row. Give some row a positive weight.")
    return float(mean_absolute_error(true, predicted, sample_weight=shares))


def mutual_information(
    y_true: ArrayLike, y_pred: ArrayLike, *, order: ArrayLike | None = None
) -> float:
    """The mutual information of true and predicted grades, in nats. Higher is better.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted grades.
    order : array-like, optional
        The grades from lowest to highest. Needed unless they are whole numbers.

    Examples
    --------
    >>> from skordinal.metrics import mutual_information
    >>> round(mutual_information([1, 1, 2, 2], [1, 1, 2, 2]), 3)
    0.693
    """
    return float(mutual_info_score(*_ranks(y_true, y_pred, order)))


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


def rank_counts(true: np.ndarray, predicted: np.ndarray, n_grades: int) -> np.ndarray:
    """How often each true rank (row) met each predicted one, without any validation."""
    return np.bincount(true * n_grades + predicted, minlength=n_grades**2).reshape(n_grades, -1)


def count_metrics(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Every metric of a stack of ``rank_counts``, so that a whole run is scored in one call."""
    table = (-2, -1)
    joint = counts / counts.sum(axis=table, keepdims=True)
    steps = cost_matrix("absolute", counts.shape[-1])
    errors, shares = (joint * steps).sum(axis=-1), joint.sum(axis=-1)
    independent = shares[..., None] * joint.sum(axis=-2, keepdims=True)
    return {
        "mze": (joint * (steps > 0)).sum(axis=table),
        "mae": errors.sum(axis=-1),
        "balanced_mae": np.mean(errors / np.where(shares, shares, 1), axis=-1, where=shares > 0),
        "mutual_information": rel_entr(joint, independent).sum(axis=table).clip(0),
    }


def _ranks(
    y_true: ArrayLike, y_pred: ArrayLike, order: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    true, predicted = as_grades(y_true), as_grades(y_pred)
    if not len(true) or len(true) != len(predicted):
        raise ValueError(
            f"Got {len(true)} true and {len(predicted)} predicted grades. "
            "Give the same number of each, and at least one."
        )
    GradeScale.resolve(order, y_true)  # Refuses a categorical, which joining would disguise.
    scale = GradeScale.resolve(order, true.tolist() + predicted.tolist())
    return scale.ranks(true), scale.ranks(predicted)
