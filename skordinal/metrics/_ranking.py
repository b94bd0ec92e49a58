"""Metrics of a ranking of labels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from .._core import check_weights, map_blocks
from ..multilabel import block_rows, by_name, check_indicators, rows_of
from ._rank_loop import METRICS, row_metrics
from ._wrappers import found_within


def ranking_metrics(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> dict[str, float]:
    """One-error, ranking loss, average precision and coverage, in one pass.

    Ties count against the ranking, as in scikit-learn; one-error judges the first of the top
    labels, which is the one that ``predict_top_k`` shows. Rows with no relevant or no irrelevant
    label are left out, whereas scikit-learn gives them a score.

    Parameters
    ----------
    y_true : array, sparse matrix or data frame of shape (n_rows, n_labels)
        1 for relevant labels and 0 for the others.
    y_score : array-like of shape (n_rows, n_labels)
        Higher is more relevant. If both are data frames, their columns are matched by name.
    sample_weight : array-like of shape (n_rows,), optional

    Examples
    --------
    >>> ranking_metrics([[1, 0, 0]], [[0.5, 0.9, 0.1]])
    {'one_error': 1.0, 'ranking_loss': 0.5, 'average_precision': 0.5, 'coverage': 1.0}
    """
    rows = metrics_by_row(y_true, y_score)
    weights = check_weights(sample_weight, len(rows))
    weights = np.ones(len(rows)) if weights is None else weights
    ranked = ~np.isnan(rows[:, 0]) & (weights > 0)
    if not ranked.any():
        raise ValueError("No row has both a relevant and an irrelevant label: nothing is ranked.")
    means = np.average(rows[ranked], axis=0, weights=weights[ranked])
    return dict(zip(METRICS, means.tolist(), strict=True))


def one_error(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """The share of rows whose top label is irrelevant. See :func:`ranking_metrics`.

    Examples
    --------
    >>> one_error([[1, 0, 0], [0, 1, 0]], [[3, 2, 1], [3, 2, 1]])
    0.5
    """
    return ranking_metrics(y_true, y_score)["one_error"]


def ranking_loss(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """The mean share of (relevant, irrelevant) pairs out of order. See :func:`ranking_metrics`.

    Examples
    --------
    >>> ranking_loss([[1, 0, 0], [0, 1, 0]], [[3, 2, 1], [3, 2, 1]])
    0.25
    """
    return ranking_metrics(y_true, y_score)["ranking_loss"]


def average_precision(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """The mean precision at the rank of each relevant label. See :func:`ranking_metrics`.

    Examples
    --------
    >>> average_precision([[1, 0, 0], [0, 1, 0]], [[3, 2, 1], [3, 2, 1]])
    0.75
    """
    return ranking_metrics(y_true, y_score)["average_precision"]


def coverage(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """The mean rank of the worst relevant label, less 1. See :func:`ranking_metrics`.

    scikit-learn's ``coverage_error`` does not subtract 1.

    Examples
    --------
    >>> coverage([[1, 0, 0], [0, 1, 0]], [[3, 2, 1], [3, 2, 1]])
    0.5
    """
    return ranking_metrics(y_true, y_score)["coverage"]


def metrics_by_row(y_true: Any, y_score: Any) -> np.ndarray:
    """Check the input, and return a column for each of ``METRICS``: NaN for rows left out."""
    y_true = by_name(y_true, getattr(y_score, "columns", None), "y_true")
    Y, scores = check_indicators(y_true), check_array(y_score, input_name="y_score")
    if Y.shape != scores.shape:
        raise ValueError(f"y_true has the shape {Y.shape} and y_score {scores.shape}.")

    def measure(block: slice) -> np.ndarray:
        labels = rows_of(Y, block)
        block_scores = np.require(scores[block], np.float64, ["C", "W"])
        return row_metrics(block_scores, labels.indptr, labels.indices)

    return np.concatenate(map_blocks(measure, len(scores), block_rows(Y, Y.shape[1])))


def as_learnt(estimator: Any, Y: Any) -> Any:
    """``Y`` with its columns in the order of the estimator's scores, if both have names."""
    return by_name(Y, next(iter(found_within(estimator, "label_names_")), None), "Y")


def label_scores(estimator: Any, X: Any) -> np.ndarray:
    """Scores of shape (n_rows, n_labels) from any multi-label classifier."""
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X)
    return label_probabilities(estimator, X)


def label_probabilities(estimator: Any, X: Any) -> np.ndarray:
    """``predict_proba`` with a column for each label, in whichever form it comes."""
    probabilities = estimator.predict_proba(X)
    if not isinstance(probabilities, list):
        return probabilities
    # Forests and MultiOutputClassifier give a matrix per label, with a column per class seen.
    return np.column_stack(
        [
            columns[:, 1] if columns.shape[1] > 1 else columns[:, 0] * estimator.classes_[label][0]
            for label, columns in enumerate(probabilities)
        ]
    )
