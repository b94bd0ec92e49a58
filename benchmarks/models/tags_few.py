"""TableTagger with a few hundred tagged rows: against peers, and on chosen rows against random.

`random` and `chosen` need tagged/goemotions.csv under SKORDINAL_DATA, and the `models` extra.
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

from skordinal import MLRPAClassifier, TableTagger
from skordinal.active import StreamSampler
from skordinal.adapters.modal import ActiveLearner, tag_sampling
from skordinal.datasets import fetch_multilabel
from skordinal.features import TextEmbedder
from skordinal.metrics import average_precision
from skordinal.multilabel import RECOMMENDED

SETS = ("emotions", "yeast", "enron", "medical")
BATCH = 20


def goemotions(arguments):
    table = pd.read_csv(
        Path(os.environ["SKORDINAL_DATA"], "tagged/goemotions.csv"), keep_default_na=False
    )
    embedder = TextEmbedder("all-MiniLM-L6-v2", cache=arguments.cache or {}, dtype=arguments.dtype)
    return table[["text"]], table["tags"].str.get_dummies(";"), embedder


def halves(n_rows, seed):
    """A pool in random order, and test rows that cannot be chosen."""
    return np.split(np.random.default_rng(seed).permutation(n_rows), [2 * n_rows // 3])


def precision(tagger, X, Y, test):
    return average_precision(Y.iloc[test][tagger.classes_], tagger.decision_function(X.iloc[test]))


def summary(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"


def random_rows(arguments):
    X, Y, embedder = goemotions(arguments)
    E, truth = embedder.fit().transform(X["text"]), Y.to_numpy()
    results, bins = {}, []
    for n_rows in (100, 300):
        for seed in range(arguments.seeds):
            pool, test = halves(len(X), seed)
            rows = pool[:n_rows]
            scores = {"Tags by frequency": np.tile(truth[rows].mean(axis=0), (len(test), 1))}
            for C in (1, 3, 10):
                peer = OneVsRestClassifier(LogisticRegression(C=C)).fit(E[rows], truth[rows])
                scores[f"Logistic regression on MiniLM, C={C}"] = peer.predict_proba(E[test])
            for name, model in (("words", None), ("MiniLM", embedder)):
                tagger = TableTagger(text_model=model).fit(X.iloc[rows], Y.iloc[rows])
                scores[f"TableTagger, {name}"] = tagger.predict_proba(X.iloc[test])
            for name, values in scores.items():
                results.setdefault(name, {}).setdefault(n_rows, []).append(
                    average_precision(truth[test], values)
                )
            chances = scores["TableTagger, MiniLM"]
            f1 = f1_score(truth[test], chances > tagger.threshold_, average="micro")
            results.setdefault("Its micro-F1", {}).setdefault(n_rows, []).append(f1)
            if n_rows == 300:
                bins.append(pd.DataFrame({"said": chances.ravel(), "true": truth[test].ravel()}))
    print(pd.DataFrame(results).T.map(summary).to_string())
    bins = pd.concat(bins)
    print(bins.groupby(pd.cut(bins["said"], [0, 0.03, 0.1, 0.3, 0.6, 1])).mean().round(3))
    with tempfile.TemporaryDirectory() as folder:
        for name, model in (("words", None), ("MiniLM", embedder)):
            TableTagger(text_model=model).fit(X, Y).save(path := Path(folder, name))
            print(f"File for all {len(X):,} rows, {name}: {path.stat().st_size / 1e6:.1f} MB")


def compare(name, X, Y, untaught, n_rows, seeds, marks=()):
    """Random rows, chosen ones, and those that the stream rule takes from the pool."""
    results = {}
    for seed in range(seeds):
        pool, test = halves(len(X), seed)

        def taught(tagger, rows):
            return tagger.partial_fit(X.iloc[rows], Y.iloc[rows])

        def fresh(seed=seed):
            return untaught(random_state=seed).fit(X[:500], [None] * 500, classes=Y.columns)

        def note(column, tagger, test=test):
            results.setdefault(column, []).append(precision(tagger, X, Y, test))

        note(f"random {n_rows}", taught(fresh(), pool[:n_rows]))
        tagger, left = fresh(), pool
        while tagger.n_samples_seen_ < n_rows:
            rows = tagger.query(X.iloc[left], BATCH)
            tagger, left = taught(tagger, left[rows]), np.delete(left, rows)
            if tagger.n_samples_seen_ in (*marks, n_rows):
                note(f"chosen {tagger.n_samples_seen_}", tagger)
        tagger, rule = fresh(), StreamSampler(n_rows / len(pool), random_state=seed)
        for rows in np.array_split(pool, 10):
            taught(tagger, rows[rule.ask(tagger.predict_proba(X.iloc[rows]))])
        note(f"stream {n_rows}", tagger)
    report(name, results)


def report(name, results):
    (first, random), *others = results.items()
    gains = [f"{column} {summary(np.subtract(values, random))}" for column, values in others]
    print(f"{name}: {first} {np.mean(random):.3f}; gain of", ", ".join(gains), flush=True)


def chosen_rows(arguments):
    X, Y, embedder = goemotions(arguments)

    def untaught(random_state):
        return TableTagger(text_model=embedder, random_state=random_state)

    compare("GoEmotions", X, Y, untaught, 300, arguments.seeds, marks=(200, 240))


def other_sets(arguments):
    for name in SETS:
        data = fetch_multilabel(name)
        X = data.data.toarray() if sparse.issparse(data.data) else data.data
        Y = pd.DataFrame(data.target)
        compare(name, pd.DataFrame(X), Y, TableTagger, 160, arguments.seeds)


def in_modal(arguments):
    """tag_sampling with MLRPA itself as the model."""
    for name in SETS:
        data, results = fetch_multilabel(name), {"random 160": [], "chosen 160": []}
        X, Y = data.data, data.target
        X = X if name in ("enron", "medical") else StandardScaler().fit_transform(X)
        for seed in range(arguments.seeds):
            pool, test = halves(len(Y), seed)
            random = MLRPAClassifier(**RECOMMENDED).fit(X[pool[:160]], Y[pool[:160]])
            learner = ActiveLearner(MLRPAClassifier(**RECOMMENDED), tag_sampling)
            for _ in range(160 // BATCH):
                positions, rows = learner.query(X[pool], n_instances=BATCH, random_state=seed)
                learner.teach(rows, Y[pool[positions]])
                pool = np.delete(pool, positions)
            for values, model in zip(results.values(), (random, learner.estimator), strict=True):
                values.append(average_precision(Y[test], model.decision_function(X[test])))
        report(f"{name}, MLRPA", results)


if __name__ == "__main__":
    parts = {"random": random_rows, "chosen": chosen_rows, "sets": other_sets, "modal": in_modal}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--dtype", default="float32", help="of the text model's arithmetic")
    parser.add_argument("--cache", help="a file that keeps the embeddings between runs")
    warnings.filterwarnings("ignore", "Label .* is present in all")
    parsed = parser.parse_args()
    parts[parsed.part](parsed)
