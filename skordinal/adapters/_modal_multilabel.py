"""modAL strategies for multi-label learners."""

from numbers import Integral
from typing import Any

import numpy as np

from .._core import n_rows
from ..active import TagSampling, choose_by_estimators, nearest_threshold


def tag_sampling(
    classifier: Any,
    X: Any,
    n_instances: int = 1,
    *,
    random_share: float = TagSampling().random_share,
    random_state: Any = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Ask about the rows that :class:`~skordinal.active.TagSampling` chooses.

    Parameters
    ----------
    classifier : modAL learner or committee
        Its estimator has ``predict_proba`` or ``decision_function``, with a column for each tag.
    X : array, sparse matrix or frame of numbers
        The pool. Of a long one, a random 1,500 rows are weighed.
    n_instances : int, default=1
    random_share : float, default=0.1
    random_state : int, numpy generator or None, default=0

    Returns
    -------
    positions, scores : ndarray of shape (n_instances,)

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from skordinal import MLRPAClassifier
    >>> from skordinal.adapters.modal import ActiveLearner
    >>> X, Y = make_multilabel_classification(random_state=0)
    >>> learner = ActiveLearner(MLRPAClassifier(), tag_sampling)
    >>> positions, rows = learner.query(X, n_instances=3)
    >>> learner.teach(rows, Y[positions])
    >>> learner.estimator.n_samples_seen_
    3
    """
    members = getattr(classifier, "learner_list", [classifier])
    taught = members[0].X_training
    if not isinstance(random_state, Integral):
        random_state = np.random.default_rng(random_state).integers(2**31)
    rng = np.random.default_rng([random_state, 0 if taught is None else n_rows(taught)])
    strategy, estimators = TagSampling(random_share=random_share), [m.estimator for m in members]
    return choose_by_estimators(strategy, estimators, taught, X, n_instances, rng)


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
    members = [member.estimator for member in getattr(classifier, "learner_list", [classifier])]
    return nearest_threshold(members, X, n_instances, np.random.default_rng(random_state))
