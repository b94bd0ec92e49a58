"""Test-then-train evaluation: each row is scored before it is learnt."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.multioutput import MultiOutputClassifier
from sklearn.utils import check_consistent_length, gen_batches

from .._core import check_count
from ..multilabel import OnlineRanker, check_indicators
from ._rank_loop import METRICS, row_metrics
from ._ranking import as_learnt, label_scores, metrics_by_row


def evaluate_stream(
    estimator: Any, X: ArrayLike, Y: ArrayLike, *, batch_size: int = 1
) -> pd.DataFrame:
    """Score each row and then learn it, in order. The estimator is trained in place.

    Call it chunk after chunk on a stream that does not fit in memory.

    Parameters
    ----------
    estimator : estimator
        Any multi-label classifier with ``partial_fit``. Before it has learnt anything, all labels
        tie. The online rankers of this package do both steps in one compiled pass.
    X : array, sparse matrix or data frame of shape (n_rows, n_features)
    Y : array, sparse matrix or data frame of shape (n_rows, n_labels)
    batch_size : int, default=1
        How many rows are scored before their labels arrive.

    Returns
    -------
    DataFrame
        The four :func:`ranking_metrics` of each row; NaN for a row with no relevant or no
        irrelevant label. ``.mean()`` sums it up and ``.expanding().mean()`` gives the curves.

    Examples
    --------
    >>> from skordinal import MLRPAClassifier
    >>> X, Y = [[1, 0], [0, 1], [1, 0], [0, 1]], [[1, 0, 0], [0, 1, 1]] * 2
    >>> evaluate_stream(MLRPAClassifier(), X, Y)["ranking_loss"].tolist()
    [1.0, 1.0, 0.0, 0.0]
    """
    check_count("batch_size", batch_size)
    if not hasattr(estimator, "partial_fit"):
        raise ValueError(f"{type(estimator).__name__} has no partial_fit to learn a stream with.")
    indicators = check_indicators(Y)
    if indicators.shape[1] < 2:
        raise ValueError("Y must have at least two labels to rank.")
    check_consistent_length(X, indicators)
    if isinstance(estimator, OnlineRanker) and batch_size == 1:
        blocks = [
            row_metrics(scores, labels.indptr, labels.indices)
            for scores, labels in estimator._test_then_train(X, Y)
        ]
    else:
        blocks = list(_by_batch(estimator, _sliceable(X), _sliceable(Y), batch_size))
    return pd.DataFrame(np.concatenate(blocks), columns=METRICS)


def _by_batch(estimator: Any, X: Any, Y: Any, batch_size: int) -> Iterator[np.ndarray]:
    n_rows, n_labels = np.shape(Y)
    # scikit-learn's estimators need the classes declared.
    per_label = isinstance(estimator, MultiOutputClassifier)
    classes = [np.arange(2)] * n_labels if per_label else np.arange(n_labels)
    for batch in gen_batches(n_rows, batch_size):
        rows, labels = (getattr(whole, "iloc", whole)[batch] for whole in (X, Y))
        try:
            scores = label_scores(estimator, rows)
        except NotFittedError:
            scores = np.zeros(np.shape(labels))
        yield metrics_by_row(as_learnt(estimator, labels), scores)
        estimator.partial_fit(rows, labels, classes=classes)


def _sliceable(matrix: Any) -> Any:
    return matrix.tocsr() if sparse.issparse(matrix) else matrix
