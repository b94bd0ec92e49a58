"""A modAL strategy for multi-label learners."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils import gen_batches

from .._core import n_rows, take
from ..active import check_batch_size

_BLOCK_ROWS = 4096


def threshold_sampling(
    classifier: Any, X: Any, n_instances: int = 1, *, random_state: Any = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Ask about the rows that have a label's score nearest the threshold.

    Parameters
    ----------
    classifier : modAL learner or committee
        Its estimator's ``decision_function`` must be zero at the threshold, as MLRPA's is. A
        committee's scores are averaged.
    X : array, frame or sparse matrix
        The pool.
    n_instances : int, default=1
    random_state : int, numpy generator or None, default=0
        Breaks ties. Before anything has been taught, all rows tie.

    Returns
    -------
    positions, scores : ndarray of shape (n_instances,)
        A score is minus the distance from the threshold; the highest comes first.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from skordinal import MLRPAClassifier
    >>> from skordinal.adapters.modal import ActiveLearner
    >>> X, Y = make_multilabel_classification(random_state=0)
    >>> learner = ActiveLearner(MLRPAClassifier(), threshold_sampling, X[:10], Y[:10])
    >>> positions, rows = learner.query(X[10:], n_instances=3)
    >>> learner.teach(rows, Y[10:][positions])
    >>> learner.estimator.n_samples_seen_
    13
    """
    check_batch_size(n_instances, n_rows(X))
    members = [member.estimator for member in getattr(classifier, "learner_list", [classifier])]
    X = X.tocsr() if sparse.issparse(X) else X
    distances = np.zeros(n_rows(X))
    try:
        for block in gen_batches(len(distances), _BLOCK_ROWS):
            rows = X[block] if isinstance(X, list) else take(X, block)
            scores = np.mean([member.decision_function(rows) for member in members], axis=0)
            distances[block] = np.abs(scores).reshape(len(scores), -1).min(axis=1)
    except NotFittedError:
        pass
    tie_breaks = np.random.default_rng(random_state).random(len(distances))
    positions = np.lexsort((tie_breaks, distances))[:n_instances]
    return positions, -distances[positions]
