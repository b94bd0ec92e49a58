"""modAL strategies for multi-label learners."""

from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.utils import gen_batches

from .._core import n_rows, take
from ..active import TagSampling, check_batch_size, choose_rows
from ..metrics import label_probabilities
from ..multilabel import narrowed

_BLOCK_ROWS = 4096
_SHORTLIST = 1500
_AXES = 512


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
    check_batch_size(n_instances, n_rows(X))
    members = getattr(classifier, "learner_list", [classifier])
    taught = members[0].X_training
    n_tagged = 0 if taught is None else n_rows(taught)
    if not isinstance(random_state, Integral):
        random_state = np.random.default_rng(random_state).integers(2**31)
    rng = np.random.default_rng([random_state, n_tagged])
    shortlist = rng.permutation(n_rows(X))[: max(_SHORTLIST, n_instances)]
    parts = [taught] if n_tagged else []
    parts.append(take(X, shortlist))
    chances = np.zeros((n_tagged + len(shortlist), 1))
    with suppress(NotFittedError):
        asked = np.mean([_chances(member.estimator, parts[-1]) for member in members], axis=0)
        chances = np.pad(asked, ((n_tagged, 0), (0, 0)))
    strategy = TagSampling(random_share=random_share)
    chosen = choose_rows(strategy, _features(parts), chances, n_tagged, n_instances, rng)
    return shortlist[chosen.rows], chosen.scores


def _chances(estimator: Any, X: Any) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return label_probabilities(estimator, X)
    return expit(estimator.decision_function(X)).reshape(n_rows(X), -1)


def _features(parts: list[Any]) -> np.ndarray:
    """Dense, and projected at random if they are many."""
    try:
        X = sparse.vstack([sparse.csr_array(part, dtype=float) for part in parts], "csr")
    except (ValueError, TypeError):
        raise ValueError(
            "tag_sampling needs rows of numbers. For text and mixed tables, use TableTagger.query."
        ) from None
    X = narrowed(X)[1]
    if X.shape[1] <= _AXES:
        return X.toarray()
    return X @ np.random.default_rng(0).standard_normal((X.shape[1], _AXES), np.float32)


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
    with suppress(NotFittedError):
        for block in gen_batches(len(distances), _BLOCK_ROWS):
            rows = X[block] if isinstance(X, list) else take(X, block)
            scores = np.mean([member.decision_function(rows) for member in members], axis=0)
            distances[block] = np.abs(scores).reshape(len(scores), -1).min(axis=1)
    tie_breaks = np.random.default_rng(random_state).random(len(distances))
    positions = np.lexsort((tie_breaks, distances))[:n_instances]
    return positions, -distances[positions]
