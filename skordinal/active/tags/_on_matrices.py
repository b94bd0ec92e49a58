"""Choose rows to tag for multi-label estimators that learn from a matrix of numbers."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.utils import gen_batches

from ..._core import n_rows, take
from ...metrics import label_probabilities
from ...multilabel import OnlineRanker, narrowed
from ..strategies._base import Strategy, check_batch_size
from ._choose import choose_rows

_BLOCK_ROWS = 4096
_SHORTLIST = 1500
_AXES = 512


def choose_by_estimators(
    strategy: Strategy,
    estimators: Sequence[Any],
    tagged: Any,
    X: Any,
    n: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The positions and scores of ``n`` rows of ``X``. ``tagged`` holds the rows learnt, if any."""
    check_batch_size(n, n_rows(X))
    n_tagged = 0 if tagged is None else n_rows(tagged)
    shortlist = rng.permutation(n_rows(X))[: max(_SHORTLIST, n)]
    parts = [tagged] if n_tagged else []
    parts.append(take(X, shortlist))
    chances = np.zeros((n_tagged + len(shortlist), 1))
    with suppress(NotFittedError):
        asked = np.mean([_chances(estimator, parts[-1]) for estimator in estimators], axis=0)
        chances = np.pad(asked, ((n_tagged, 0), (0, 0)))
    chosen = choose_rows(strategy, _features(parts), chances, n_tagged, n, rng)
    return shortlist[chosen.rows], chosen.scores


def nearest_threshold(
    estimators: Sequence[Any], X: Any, n: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The ``n`` rows that have a tag's mean score nearest zero, and minus those distances."""
    check_batch_size(n, n_rows(X))
    X = X.tocsr() if sparse.issparse(X) else X
    distances = np.zeros(n_rows(X))
    with suppress(NotFittedError):
        for block in gen_batches(len(distances), _BLOCK_ROWS):
            rows = X[block] if isinstance(X, list) else take(X, block)
            scores = np.mean([each.decision_function(rows) for each in estimators], axis=0)
            distances[block] = np.abs(scores).reshape(len(scores), -1).min(axis=1)
    positions = np.lexsort((rng.random(len(distances)), distances))[:n]
    return positions, -distances[positions]


def _chances(estimator: Any, X: Any) -> np.ndarray:
    # Doubt about an online ranker's own threshold picks better rows than its probabilities do.
    if hasattr(estimator, "predict_proba") and not isinstance(estimator, OnlineRanker):
        return label_probabilities(estimator, X)
    return expit(estimator.decision_function(X)).reshape(n_rows(X), -1)


def _features(parts: list[Any]) -> np.ndarray:
    """Dense, and projected at random if they are many."""
    try:
        X = sparse.vstack([sparse.csr_array(part, dtype=float) for part in parts], "csr")
    except (ValueError, TypeError):
        raise ValueError(
            "These strategies need rows of numbers. For text and mixed tables, use "
            "TableTagger.query."
        ) from None
    X = narrowed(X)[1]
    if X.shape[1] <= _AXES:
        return X.toarray()
    return X @ np.random.default_rng(0).standard_normal((X.shape[1], _AXES), np.float32)
