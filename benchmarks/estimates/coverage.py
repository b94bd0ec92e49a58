"""Can the estimates and the advice be believed? Cold starts of the default learner on real tables.

python -m benchmarks.estimates.coverage [TABLE ...]
A table gets 20 runs, and 20 with shuffled grades.
"""

import sys
import warnings
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci
from scipy.stats import binomtest

from benchmarks.common.study import print_table, stored
from benchmarks.common.table_sets import SEVEN, load
from skordinal import OrdinalLearner
from skordinal.active import RandomSampling, TargetError
from skordinal.features import Featuriser

N_SEEDS = 20
CHECKS = (20, 40, 60, 80, 100)
#: The advice is read, and the stopping rules are asked, after every fifth answer.
EVERY = 5
TARGETS = np.arange(0.1, 1.01, 0.05).round(2)


@cache
def table(name):
    """A table's cells, ranks, number of grades and fitted featuriser, which no grade shapes."""
    cells, ranks, n_grades = load(name)
    return cells, ranks, n_grades, Featuriser().fit(cells)


def start(name, seed, **options):
    cells, ranks, n_grades, featuriser = table(name)
    options |= {"featuriser": featuriser, "random_state": seed}
    return OrdinalLearner(cells, order=range(n_grades), **options), ranks, n_grades


def true_error(learner, ranks):
    errors = np.delete(np.abs(learner.predict() - ranks), learner.labelled_)
    return errors.mean(), (errors == 0).mean()


def answer(learner, ranks, until):
    while learner.n_labels_ < until:
        rows = learner.query()
        learner.teach(rows, ranks[rows])


def peers_shares(name, seed):
    """Intervals from 60 random rows: counted (Wilson), and by cross-fitted PPI++ on our model."""
    learner, ranks, n_grades = start(name, seed, strategy=RandomSampling())
    rows, blank = learner.query(60), learner.get_state()
    held_out, everywhere = np.empty((60, n_grades)), 0
    for fold in np.array_split(np.arange(60), 3):
        others = np.delete(rows, fold)
        proba = learner.set_state(blank).teach(others, ranks[others]).predict_proba()
        held_out[fold], everywhere = proba[rows[fold]], everywhere + proba / 3
    counted, powered = [], []
    for rank in range(n_grades):
        hits = ranks[rows] == rank
        counted.append(tuple(binomtest(hits.sum(), 60).proportion_ci(0.9, "wilson")))
        rest = np.delete(everywhere[:, rank], rows)
        powered.append(np.ravel(ppi_mean_ci(hits * 1.0, held_out[:, rank], rest, alpha=0.1)))
    return {"Counting 60 random rows": np.array(counted), "ppi-python": np.clip(powered, 0, 1)}


@stored
def run(name, seed):
    learner, ranks, n_grades = start(name, seed)
    result = {"checks": [], "verdicts": [], "stops": {}, "levelled": None}
    for n in range(20, 101, EVERY):
        answer(learner, ranks, n)
        estimate, advice = learner.estimate_error(), learner.advice()
        result["verdicts"].append(advice.verdict)
        open_targets = [target for target in TARGETS if target not in result["stops"]]
        reached = [target for target in open_targets if learner.should_stop(TargetError(target))]
        is_level = advice.verdict == "stop" and result["levelled"] is None
        if reached or is_level or n in CHECKS:
            mae, accuracy = true_error(learner, ranks)
        result["stops"] |= dict.fromkeys(reached, (n, mae))
        if is_level:
            result["levelled"] = [n, mae]
        if n in CHECKS and estimate.caveat is None:
            ours = [estimate.accuracy, *estimate.accuracy_interval, *estimate.mae_interval]
            result["checks"].append([accuracy, mae, *ours])
        if n == 60:
            result["shares"] = {"skordinal": learner.estimate_shares()[["low", "high"]].to_numpy()}
    if result["levelled"]:
        answer(learner, ranks, 2 * result["levelled"][0])
        result["levelled"].append(true_error(learner, ranks)[0])
    result["shares"] |= peers_shares(name, seed)
    return result | {"true_shares": np.bincount(ranks, minlength=n_grades) / len(ranks)}


@stored
def shuffled(name, seed):
    """The verdict after 40, 45, ..., 60 answers that have nothing to do with the columns."""
    learner, ranks, _ = start(name, seed)
    ranks, verdicts = np.random.default_rng(seed).permutation(ranks), []
    for n in range(40, 61, EVERY):
        answer(learner, ranks, n)
        verdicts.append(learner.advice().verdict)
    return verdicts


def error_row(runs):
    accuracy, mae, ours, low, high, least, most = np.concatenate([r["checks"] for r in runs]).T
    return [
        np.abs(ours - accuracy).mean(),
        f"{(ours - accuracy).mean():+.3f}",
        f"{((low <= accuracy) & (accuracy <= high)).mean():.0%}",
        (high - low).mean(),
        f"{((least <= mae) & (mae <= most)).mean():.0%}",
    ]


def advice_row(runs, noise):
    # A target that is met with much to spare at the first look tests nothing.
    stops = [(t, mae) for r in runs for t, (n, mae) in r["stops"].items() if n > 20]
    gains = [1 - r["levelled"][2] / r["levelled"][1] for r in runs if r["levelled"]]
    changes = [sum(a != b for a, b in pairwise(r["verdicts"])) for r in runs]
    return [
        f"{sum(mae <= target + 0.05 for target, mae in stops)} of {len(stops)}",
        f"{sum(gain < 0.1 for gain in gains)} of {len(gains)}",
        f"{np.mean([r['verdicts'][-1] == 'no_signal' for r in runs]):.0%}",
        f"{np.mean(changes):.1f}",
        f"{np.mean([verdicts[-1] == 'no_signal' for verdicts in noise]):.0%}",
        sum("stop" in verdicts for verdicts in noise),
    ]


def shares_row(runs, method):
    low, high = np.concatenate([r["shares"][method] for r in runs]).T
    true = np.concatenate([r["true_shares"] for r in runs])
    return f"{((low <= true) & (true <= high)).mean():.0%}, {(high - low).mean():.3f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    names = sys.argv[1:] or SEVEN
    runs = pd.DataFrame(
        [(name, run(name, s), shuffled(name, s)) for s in range(N_SEEDS) for name in names],
        columns=["table", "real", "noise"],
    )
    parts = [*runs.groupby("table", sort=False), ("All", runs)]
    print_table(
        ["Table", "Accuracy: off by", "Bias", "Covered", "Width", "Average error: covered"],
        [[name, *error_row(part.real)] for name, part in parts],
    )
    methods = list(runs.real[0]["shares"])
    print_table(
        ["Table", *methods],
        [[name, *(shares_row(part.real, method) for method in methods)] for name, part in parts],
    )
    header = ["Table", "Targets met", "Levelled off rightly", "No signal at 100", "Changes"]
    print_table(
        [*header, "Shuffled: no signal at 60", "Shuffled: told to stop"],
        [[name, *advice_row(part.real, part.noise)] for name, part in parts],
    )
