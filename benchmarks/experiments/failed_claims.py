"""Why some of the papers' claims fail: is it the author's code, chance, or the defaults?

Give it the folder of ``skordinal reproduce aocecm``. The author's variants are rebuilt from a
description of that code, and run on the first splits of the same folder.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import entr, expit, softmax
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

from benchmarks.common.study import print_table
from skordinal import MLRPAClassifier
from skordinal.active import AOCECM, Strategy
from skordinal.datasets import fetch_multilabel
from skordinal.experiments import compare, load_comparison
from skordinal.experiments._data import resolve_datasets
from skordinal.experiments.papers._aocecm import SETS
from skordinal.experiments.papers._aocecm_report import STRATEGIES, SWEEP
from skordinal.metrics import ranking_metrics
from skordinal.multilabel import MLkNNClassifier

METRICS = ["mae", "mze", "mutual_information"]
RIDGE, COSTED_ROWS = 0.01, 500


def kelmor(pool, rows, gamma=0.1):
    """For ``rows``: the outputs, their kernel values times the inverse, and the codes."""
    ranks, known = np.arange(len(pool.scale)), pool.X[pool.answers.rows]
    codes = (ranks[:, None] - ranks) ** 2.0
    gram = rbf_kernel(known, gamma=gamma) + RIDGE * np.eye(len(known))
    weights = np.linalg.solve(gram, rbf_kernel(known, pool.X[rows], gamma=gamma)).T
    return weights @ codes[pool.answers.low], weights, codes


def euclidean_proba(outputs, codes):
    squares = (outputs**2).sum(-1, keepdims=True) - 2 * outputs @ codes.T + (codes**2).sum(-1)
    return softmax(-np.sqrt(squares.clip(0)), axis=-1)


def margin(proba):
    return np.diff(np.sort(proba)[:, -2:])[:, 0]


class AuthorsAOCECM(AOCECM):
    """The Euclidean norm, the candidate left in the mean, and perhaps misread representatives."""

    def __init__(self, misread=False):
        super().__init__()
        self.misread = misread

    def _contenders(self, pool, model, rows, batch_size):
        return rows

    def shortlist(self, pool, model, batch_size, rng):
        rows = super().shortlist(pool, model, batch_size, rng)
        # A row number read against the wrong list names an arbitrary row.
        return rng.choice(pool.candidates, len(rows), replace=False) if self.misread else rows

    def score(self, pool, model, rows, rng):
        others = rng.permutation(pool.candidates)[:COSTED_ROWS]
        outputs, weights, codes = kelmor(pool, rows)
        before = kelmor(pool, others)[0]
        known, costs = pool.X[pool.answers.rows], np.sqrt(codes)
        shared = rbf_kernel(pool.X[rows], pool.X[others], gamma=0.1)
        shared -= weights @ rbf_kernel(known, pool.X[others], gamma=0.1)
        own = 1 + RIDGE - (weights * rbf_kernel(pool.X[rows], known, gamma=0.1)).sum(axis=1)
        proba, expected = euclidean_proba(outputs, codes), np.zeros(len(rows))
        for at in range(len(rows)):
            steps = (shared[at] / own[at])[:, None] * (codes - outputs[at])[:, None]
            after = euclidean_proba(before + steps, codes)
            expected[at] = proba[at] @ (after * costs[after.argmax(-1)]).sum(-1).mean(-1)
        return -0.9 * expected - 0.1 * margin(proba)


class AuthorsUncertainty(Strategy):
    """The Euclidean norm, and for the margin a kernel that is ten times as wide."""

    needs_model = False

    def __init__(self, kind="entropy"):
        self.kind = kind

    def score(self, pool, model, rows, rng):
        outputs, _, codes = kelmor(pool, rows, 0.01 if self.kind == "margin" else 0.1)
        proba = euclidean_proba(outputs, codes)
        if self.kind == "entropy":
            return entr(proba).sum(axis=1)
        return -margin(proba) if self.kind == "margin" else -proba.max(axis=1)


class AuthorsLogitA(Strategy):
    """Intercepts are fitted and dropped, and the information gets a pseudo-inverse."""

    needs_model = False

    def shortlist(self, pool, model, batch_size, rng):
        return rng.permutation(pool.candidates)[:20]  # Each costs a decomposition.

    def score(self, pool, model, rows, rng):
        X, ranks = pool.X[pool.answers.rows], pool.answers.low
        pairs = [(ranks == k) | (ranks == k + 1) for k in range(len(pool.scale) - 1)]
        slopes = np.array([LogisticRegression().fit(X[at], ranks[at]).coef_[0] for at in pairs])

        def information(x):
            odds = slopes @ x
            diagonal = softmax(np.r_[0, odds.cumsum()])[1:] * expit(-odds)
            beside = np.diag(-diagonal[:-1] * expit(odds[1:]), 1)
            return np.kron(np.diag(diagonal) + beside + beside.T, np.outer(x, x))

        known = sum(map(information, X))
        after = np.array([known + information(x) for x in pool.X[rows]])
        return -np.trace(np.linalg.pinv(after, hermitian=True), axis1=1, axis2=2)


def losses(comparison, metric, n_splits=None):
    areas = comparison.aulc(metric) * (-1 if comparison.higher_is_better(metric) else 1)
    return areas if n_splits is None else areas.query("split < @n_splits")


def authors_code(ours, folder, repeats):
    datasets = [replace(one, X=scale(one.X), scaler=None) for one in resolve_datasets(SETS)]
    variants = {
        "AOCECM": AuthorsAOCECM(),
        "AOCECM, misread": AuthorsAOCECM(misread=True),
        "USME": AuthorsUncertainty("entropy"),
        "USLC": AuthorsUncertainty("least"),
        "USMS": AuthorsUncertainty("margin"),
        "LogitA": AuthorsLogitA(),
    }
    theirs = compare(datasets, variants, model="kelmor,redsvm", repeats=repeats, out=folder)
    rows = {}
    for metric in METRICS:
        old, new = (
            losses(c, metric, 5 * repeats).groupby("dataset").mean() for c in (ours, theirs)
        )
        old = old[list(STRATEGIES)]
        swapped = old.assign(**new.drop(columns="AOCECM, misread"))
        misread = swapped.assign(AOCECM=new["AOCECM, misread"])
        for name, means in [("Ours", old), ("The author's", swapped), ("Also misread", misread)]:
            ranks = means.rank(axis=1)
            figures = [(ranks["AOCECM"] == 1).sum(), *ranks[["USME", "USMS", "LogitA"]].mean()]
            rows[f"{name}, {metric}"] = [*figures, gmean(means["AOCECM"] / old["AOCECM"])]
    header = ["Code", "AOCECM best on", "USME's rank", "USMS's", "LogitA's", "AOCECM ÷ ours"]
    print_table(header, [[name, *row] for name, row in rows.items()], digits=2)


def best_trade_off(ours):
    """How often each λ has the best average rank when the splits are drawn again."""
    rng, rows = np.random.default_rng(0), []
    for metric in METRICS:
        areas = losses(ours, metric)[list(SWEEP.values())].to_numpy().reshape(len(SETS), 30, -1)
        best = [
            pd.DataFrame(areas[:, rng.integers(30, size=30)].mean(axis=1))
            .rank(axis=1)
            .mean()
            .idxmin()
            for _ in range(1000)
        ]
        rows.append([metric, *np.bincount(best, minlength=len(SWEEP)) / 1000])
    print_table(["Best λ", *map(str, SWEEP)], rows, digits=2)


def delicious():
    """MLRPA's last weights follow the last rows. Does averaging them pass ML-kNN?"""
    data, rows = fetch_multilabel("delicious"), []
    train = np.random.default_rng(0).permutation(data.n_train)
    models = [MLRPAClassifier(), MLRPAClassifier(average=True), MLkNNClassifier()]
    for model in models:
        model.fit(data.data[train], data.target[train])
        scores = model.decision_function(data.data[data.n_train :])
        figures = ranking_metrics(data.target[data.n_train :], scores)
        rows.append([repr(model), *figures.values()])
    print_table(["delicious", *figures], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--repeats", type=int, default=1, help="of five splits each")
    arguments = parser.parse_args()
    reproduction = load_comparison(arguments.folder)
    authors_code(reproduction, f"{arguments.folder}-authors", arguments.repeats)
    best_trade_off(reproduction)
    delicious()
