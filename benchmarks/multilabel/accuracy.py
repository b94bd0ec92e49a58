"""Average precision and micro-F1 of MLRPA's settings and of per-label models, after one pass.

Each setting's C is chosen on a fifth of the training rows, held out. The test rows play no part.
Give words as arguments to run only the models, or the "small" sets, whose names hold them.
"""

import sys

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from skordinal.datasets import fetch_multilabel
from skordinal.metrics import average_precision
from skordinal.multilabel import BRLogisticClassifier, BRPAClassifier, MLRPAClassifier

SETS = ("Corel5k", "Corel16k001", "delicious", "tmc2007-500")
SMALL_SETS = ("birds", "medical", "emotions", "genbase", "enron", "yeast")
EXTRAS = {"average": True, "normalize": True, "fit_intercept": True}
N_ORDERS = 5
CANDIDATES = {
    "MLRPA, defaults": (MLRPAClassifier(), [1]),
    "BR-PA": (BRPAClassifier(threshold="zscore"), [0.003, 0.01, 0.03]),
    "MLRPA, shared step, extras": (MLRPAClassifier(**EXTRAS), [3, 10, 30]),
    "MLRPA, exact step, extras": (MLRPAClassifier(step="exact", **EXTRAS), [3, 10, 30]),
    "MLRPA, adaptive step, extras": (MLRPAClassifier(step="adaptive", **EXTRAS), [1, 1.5, 2.25]),
    "MLRPA, adaptive step, extras, remember": (
        MLRPAClassifier(step="adaptive", remember=50_000, **EXTRAS),
        [1.5],
    ),
    "BR-logistic, extras": (BRLogisticClassifier(threshold="zscore", **EXTRAS), [1, 1.5, 2.25]),
}


def is_wanted(name):
    return all(word in name for word in sys.argv[1:])


def held_out_rows(data):
    rows = np.random.default_rng(0).permutation(data.n_train)
    return np.split(rows, [int(0.8 * len(rows))])


def measure(model, data, train, test):
    """Average precision and micro-F1."""
    scores = model.fit(data.data[train], data.target[train]).decision_function(data.data[test])
    Y, predicted = data.target[test], scores > 0
    return average_precision(Y, scores), 2 * Y[predicted].sum() / (Y.sum() + predicted.sum())


def on_test_rows(model, data):
    orders = (np.random.default_rng(seed).permutation(data.n_train) for seed in range(N_ORDERS))
    return np.mean(
        [measure(model, data, rows, slice(data.n_train, None)) for rows in orders], axis=0
    )


def small_sets():
    """The settings chosen on the large sets, on Mulan's small ones. Dense sets are standardised."""
    models = {
        "Defaults": MLRPAClassifier(),
        "Exact step": MLRPAClassifier(step="exact", C=10, **EXTRAS),
        "Recommended": MLRPAClassifier(step="adaptive", C=1.5, **EXTRAS),
        "With remember": MLRPAClassifier(step="adaptive", C=1.5, remember=50_000, **EXTRAS),
    }
    print(f"\n| Set | Training rows | {' | '.join(models)} |\n|---|" + "--:|" * 5)
    for data in map(fetch_multilabel, SMALL_SETS):
        if data.name in ("emotions", "yeast", "birds"):
            data.data = StandardScaler().fit(data.data[: data.n_train]).transform(data.data)
        cells = ["{:.3f} / {:.3f}".format(*on_test_rows(model, data)) for model in models.values()]
        print(f"| {data.name} | {data.n_train:,} | {' | '.join(cells)} |")


def large_sets():
    datasets = [fetch_multilabel(name) for name in SETS]
    print(f"| Model | C | Held out | {' | '.join(SETS)} | Mean | Mean micro-F1 |")
    print("|---|" + "--:|" * 8)
    for name, (model, grid) in CANDIDATES.items():
        if not is_wanted(name):
            continue
        held_out = {
            C: np.mean(
                [
                    measure(clone(model).set_params(C=C), data, *held_out_rows(data))[0]
                    for data in datasets
                ]
            )
            for C in grid
        }
        C = max(held_out, key=held_out.get)
        chosen = clone(model).set_params(C=C)
        precision, f1 = np.transpose([on_test_rows(chosen, data) for data in datasets])
        cells = " | ".join(f"{value:.3f}" for value in precision)
        print(
            f"| {name} | {C:g} | {held_out[C]:.4f} | {cells} | {precision.mean():.4f} "
            f"| {f1.mean():.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    large_sets()
    if is_wanted("small"):
        small_sets()
