"""Time REDSVMClassifier against scikit-learn's SVC on the same problem, written out."""

from time import process_time

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from skordinal import REDSVMClassifier
from skordinal.datasets import fetch_ordinal

CASES = [("Housing", 100), ("Stock", 200), ("Stock", 700), ("Computer", 2000)]
N_TEST = 250


def item_kernel(A, B, n_thresholds):
    gram = rbf_kernel(A, B, gamma=0.1)
    items = gram[:, None, :, None] + np.eye(n_thresholds)[:, None, :]
    return items.reshape(len(A) * n_thresholds, -1)


def with_svc(X, ranks, X_test):
    n_thresholds = ranks.max()
    above = (ranks[:, None] > np.arange(n_thresholds)).ravel()
    svc = SVC(C=100, kernel="precomputed").fit(item_kernel(X, X, n_thresholds), above)
    return svc.predict(item_kernel(X_test, X, n_thresholds)).reshape(len(X_test), -1).sum(axis=1)


def with_redsvm(X, ranks, X_test):
    return REDSVMClassifier(cost="absolute").fit(X, ranks).predict(X_test)


def timed(function, *arguments):
    """The least of up to five times, in milliseconds, and the result."""
    times = []
    while len(times) < 5 and sum(times) < 1:
        start = process_time()
        result = function(*arguments)
        times.append(process_time() - start)
    return 1000 * min(times), result


def main():
    print("| Set | Rows | Grades | SVC, ms | REDSVM, ms | Ratio | Same prediction |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with_redsvm(np.eye(2), np.arange(2), np.eye(2))
    for name, n_rows in CASES:
        X, y = fetch_ordinal(name, return_X_y=True)
        order = np.random.default_rng(0).permutation(len(X))
        X, ranks = scale(X)[order], np.unique(y, return_inverse=True)[1][order]
        data = X[:n_rows], ranks[:n_rows], X[-N_TEST:]
        (slow, theirs), (fast, ours) = timed(with_svc, *data), timed(with_redsvm, *data)
        print(
            f"| {name} | {n_rows:,} | {ranks.max() + 1} | {slow:,.0f} | {fast:,.0f} "
            f"| {slow / fast:.1f} | {np.mean(theirs == ours):.1%} |"
        )


if __name__ == "__main__":
    main()
