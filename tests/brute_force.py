"""KELMOR and AOCECM as the paper states them, with no shortcut."""

import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel


def codes(n_grades):
    ranks = np.arange(n_grades)
    return (ranks[:, None] - ranks) ** 2.0


def proba_of(outputs):
    return softmax(-np.abs(outputs[..., None, :] - codes(outputs.shape[-1])).sum(axis=-1), axis=-1)


def likeliest(proba):
    """Distances to two codes can tie exactly: the lower rank then wins, not the rounding."""
    return (proba > proba.max(axis=-1, keepdims=True) - 1e-10).argmax(axis=-1)


def aocecm_scores(
    X, labelled, ranks, candidates, n_grades, *, trade_off=0.9, costs=None, C=100.0, kernel=None
):
    """Score each candidate by retraining for each of its grades; vectorised over the pool."""
    kernel = kernel or (lambda A, B: rbf_kernel(A, B, gamma=0.1))
    costs = np.sqrt(codes(n_grades)) if costs is None else costs
    unlabelled = np.setdiff1d(np.arange(len(X)), labelled)

    def retrained(rows, row_ranks, others):
        system = kernel(X[rows], X[rows]) + np.eye(len(rows)) / C
        coefficients = np.linalg.solve(system, codes(n_grades)[row_ranks])
        return proba_of(kernel(X[others], X[rows]) @ coefficients)

    scores = []
    for row, chances in zip(candidates, retrained(labelled, ranks, candidates), strict=True):
        expected = 0.0
        for rank, chance in enumerate(chances):
            after = retrained([*labelled, row], [*ranks, rank], unlabelled[unlabelled != row])
            expected += chance * (after * costs.T[likeliest(after)]).sum(axis=1).mean()
        second, first = np.sort(chances)[-2:]
        scores.append(-(trade_off * expected + (1 - trade_off) * (first - second)))
    return np.array(scores)
