"""Second-order versions of the passive-aggressive steps, which the library does not ship.

Mean average precision on the held-out training rows of multilabel_accuracy.py, with unit rows, a
constant feature and averaging. Confidence grows as in AROW: 1/variance += x²/r.
"""

import numpy as np
from numba import njit
from scipy import sparse
from sklearn.preprocessing import normalize

from benchmarks.multilabel.accuracy import SETS, held_out_rows
from skordinal.datasets import fetch_multilabel
from skordinal.metrics import average_precision
from skordinal.multilabel import count_violations
from skordinal.multilabel._exact import exact_step


@njit(fastmath=True)
def shared_covariance(X, Y, C, r):
    """The exact step in the metric of one feature covariance for all labels."""
    (n_rows, n_features), n_labels = X.shape, Y.shape[1]
    covariance = np.eye(n_features, dtype=np.float32)
    W = np.zeros((n_features, n_labels), np.float32)
    lags, moves = np.zeros_like(W), np.empty(n_labels)
    work, positions = np.empty((3, n_labels + 1)), np.empty((5, n_labels + 1), np.int64)
    for t in range(n_rows):
        used, relevant = np.flatnonzero(X[t]), np.flatnonzero(Y[t])
        if not len(relevant):
            continue
        x = X[t][used]
        direction = x @ covariance[used]
        norm = direction[used] @ x
        force = C * norm / (len(relevant) * (n_labels - len(relevant)))
        exact_step((x @ W[used]).astype(np.float64), relevant, force, moves, work, positions)
        steps, lag = (moves / norm).astype(np.float32), np.float32(t * (t + 1) / 2)
        for f in range(n_features):
            along, shrink = direction[f], np.float32(direction[f] / (r + norm))
            for j in range(n_labels):
                W[f, j] += along * steps[j]
                lags[f, j] += lag * along * steps[j]
            for g in range(n_features):
                covariance[f, g] -= shrink * direction[g]
    return W - lags / (n_rows * (n_rows + 1) / 2)


@njit(fastmath=True)
def per_weight_variance(X, Y, C, r):
    """The shared step in the metric of one variance for each weight."""
    (n_rows, n_features), n_labels = X.shape, Y.shape[1]
    W = np.zeros((n_features, n_labels))
    lags, variance = np.zeros_like(W), np.ones_like(W)
    counts, work = np.empty(n_labels), np.empty(n_labels)
    for t in range(n_rows):
        used, relevant = np.flatnonzero(X[t]), np.flatnonzero(Y[t])
        x = X[t][used].astype(np.float64)
        scores = x @ W[used]
        n_violated = count_violations(scores, relevant, 1.0, counts, work)
        if not n_violated:
            continue
        n_pairs = len(relevant) * (n_labels - len(relevant))
        norm = (x * x) @ variance[used] @ (counts * counts)
        size = min(C / n_pairs, (n_violated - counts @ scores) / norm)
        for f in used:
            for j in range(n_labels):
                change = size * counts[j] * variance[f, j] * X[t, f]
                W[f, j] += change
                lags[f, j] += t * (t + 1) / 2 * change
                evidence = X[t, f] ** 2 * abs(counts[j]) / n_violated / r
                variance[f, j] /= 1 + variance[f, j] * evidence
    return W - lags / (n_rows * (n_rows + 1) / 2)


def main():
    splits = []
    for data in map(fetch_multilabel, SETS):
        constant = np.full((len(data.target), 1), 0.3)
        X = sparse.hstack([normalize(data.data), constant]).astype(np.float32).toarray(order="C")
        splits.append([(X[rows], data.target[rows]) for rows in held_out_rows(data)])
    print("| Update | C | r | Held out |\n|---|--:|--:|--:|")
    for update, grid in (
        (per_weight_variance, [(10, 10), (30, 1), (30, 10), (100, 1)]),
        (shared_covariance, [(20, 100), (30, 30), (30, 3)]),
    ):
        for C, r in grid:
            scores = [average_precision(Y, X @ update(*train, C, r)) for train, (X, Y) in splits]
            print(f"| {update.__name__} | {C} | {r} | {np.mean(scores):.4f} |", flush=True)


if __name__ == "__main__":
    main()
