"""MLRPA against scikit-learn's and river's per-label passive-aggressive learners, on one thread."""

import time
import tracemalloc
import warnings

import numpy as np
from river import linear_model, multioutput
from scipy import sparse
from sklearn.linear_model import SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

from skordinal import MLRPAClassifier
from skordinal.datasets import fetch_multilabel
from skordinal.multilabel import RECOMMENDED

SETTINGS = {
    "defaults": {},
    "exact step": {**RECOMMENDED, "step": "exact", "C": 10},
    "recommended": RECOMMENDED,
}
RIVER_CELLS = 100_000  # river learns this many (row, label) pairs; its cost per row is steady


def seconds(function, *arguments, repeats=3):
    def once():
        start = time.process_time()
        function(*arguments)
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def scikit_learn(X, Y):
    # This is PassiveAggressiveClassifier(C=1), in the spelling of scikit-learn 1.8 and later.
    learner = SGDClassifier(
        penalty=None, learning_rate="pa1", eta0=1.0, fit_intercept=False, max_iter=1, tol=None,
        shuffle=False,
    )  # fmt: skip
    OneVsRestClassifier(learner).fit(X, Y)


def river(rows):
    model = multioutput.PerOutputClassifier(
        linear_model.PAClassifier(mode=1, learn_intercept=False)
    )
    for x, y in rows:
        model.learn_one(x, y)


def one_at_a_time(parameters, rows):
    model = MLRPAClassifier(**parameters)
    for x, y in rows:
        model.partial_fit(x, y)


def peak_bytes(function, *arguments):
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    print(
        "| Set | Setting | `fit`, µs a row | × scikit-learn | × river "
        "| One-row `partial_fit`, µs | × river "
        "| 10 × rows: time a row | 10 × rows: memory | 100 × features: one-row call |"
    )
    print("|---|---|" + "--:|" * 8)
    for name in ("tmc2007-500", "delicious"):
        X, Y = fetch_multilabel(name, subset="train", return_X_y=True)
        n_rows, n_labels = Y.shape
        dicts = [
            (
                dict(zip(x.indices.tolist(), x.data.tolist(), strict=True)),
                dict(enumerate(y.tolist())),
            )
            for x, y in zip(X[: RIVER_CELLS // n_labels], Y.astype(bool), strict=False)
        ]
        singles = [(X[[row]], Y[[row]]) for row in range(1000)]
        wide = sparse.csr_matrix((X.data, X.indices, X.indptr), (n_rows, 100 * X.shape[1]))
        wide_singles = [(wide[[row]], y) for row, (_, y) in enumerate(singles)]
        tenfold = sparse.vstack([X] * 10), np.vstack([Y] * 10)
        river_row = seconds(river, dicts, repeats=2) / len(dicts)
        peer_row = seconds(scikit_learn, X, Y, repeats=2 if n_labels > 100 else 7) / n_rows
        for setting, parameters in SETTINGS.items():
            fit = MLRPAClassifier(**parameters).fit
            row = seconds(fit, X, Y, repeats=3 if n_labels > 100 else 7) / n_rows
            single = seconds(one_at_a_time, parameters, singles) / len(singles)
            wider = seconds(one_at_a_time, parameters, wide_singles) / len(singles)
            memory, start = peak_bytes(fit, X, Y), time.process_time()
            more_memory = peak_bytes(fit, *tenfold)
            longer = (time.process_time() - start) / (10 * n_rows)
            print(
                f"| {name} | {setting} | {row * 1e6:.1f} | {peer_row / row:.1f} "
                f"| {river_row / row:.0f} | {single * 1e6:.0f} | {river_row / single:.1f} "
                f"| {longer / row:.2f} | {more_memory / memory:.2f} | {wider / single:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Label .* is present in all|Maximum number of iteration")
    with threadpool_limits(1):
        main()
