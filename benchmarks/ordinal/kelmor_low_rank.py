"""KELMOR's low-rank mode: its speed beside Nystroem with Ridge, and its error beside the exact fit.

``speed`` or ``accuracy`` as an argument runs one half.
"""

import pickle
import sys
from time import perf_counter

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common.synthetic_pool import N_GRADES, make_pool
from skordinal import KELMORClassifier
from skordinal.datasets import fetch_ordinal
from skordinal.metrics import make_ordinal_scorer


def seconds(function, *arguments):
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start


def speed():
    X, ranks = make_pool(100_000)
    codes = (ranks[:, None] - np.arange(N_GRADES)) ** 2.0
    KELMORClassifier(n_components=10).fit(X[:99], ranks[:99]).predict(X[:99])
    print(
        "| `n_components` | Fit, s | Nystroem and Ridge, s | Ratio | Predict, ratio "
        "| One more row after 2,000, ms | After 100,000, ms | Model, MB |\n|" + "--:|" * 8
    )
    for size in [100, 300, 1000]:
        model = KELMORClassifier(n_components=size)
        peer = make_pipeline(
            Nystroem(gamma=0.1, n_components=size, random_state=0),
            Ridge(alpha=0.01, fit_intercept=False),
        )
        ours, theirs = seconds(model.fit, X, ranks), seconds(peer.fit, X, codes)
        predict = seconds(peer.predict, X) / seconds(model.predict, X)
        early, late = (
            1000 * np.median([seconds(m.partial_fit, X[[row]], ranks[[row]]) for row in range(15)])
            for m in [KELMORClassifier(n_components=size).fit(X[:2000], ranks[:2000]), model]
        )
        print(
            f"| {size:,} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} | {predict:.1f} "
            f"| {early:.1f} | {late:.1f} | {len(pickle.dumps(model)) / 1e6:.1f} |"
        )


def accuracy():
    X, y = fetch_ordinal("Computer", return_X_y=True)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    print("\n| `n_components` | MAE | Against exact |\n|--:|--:|--:|")
    errors = []
    for size in [None, 1000, 500, 300, 100]:
        model = make_pipeline(StandardScaler(), KELMORClassifier(n_components=size))
        errors.append(
            -cross_val_score(model, X, y, cv=folds, scoring=make_ordinal_scorer("mae")).mean()
        )
        print(f"| {size} | {errors[-1]:.3f} | {errors[-1] / errors[0] - 1:+.1%} |")


if __name__ == "__main__":
    for part in [speed, accuracy]:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
