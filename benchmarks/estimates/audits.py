"""Do an audit's intervals hold at every look, and those of a tagger's precision and recall?

python -m benchmarks.estimates.audits
"""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks.common.study import print_table
from benchmarks.estimates.runs import TABLES, Run
from skordinal import TableTagger
from skordinal.estimates import audit_report, estimate_tags

N_RUNS = 100
LOOKS = (10, 20, 50, 100, 150)


def audits(name):
    """For each audit and look, the interval's ends less the truth: ours, and Clopper-Pearson's."""
    run = Run(name, 0)
    rows = run.learner.query(60, at_random=True)
    predicted = np.delete(run.learner.teach(rows, run.ranks[rows]).predict(), rows)
    ranks, errors, found = np.delete(run.ranks, rows), run.errors(), []
    truth = np.array([(errors == 0).mean(), errors.mean(), (errors == 0).mean()])[:, None]
    for seed in range(N_RUNS):
        order = np.random.default_rng([seed, *name.encode()]).permutation(len(ranks))
        for at in (order[:n] for n in LOOKS):
            report = audit_report(predicted[at], ranks[at], ranks[at], run.n_grades, len(ranks))
            fixed = binomtest(int((errors[at] == 0).sum()), len(at)).proportion_ci(0.9)
            found.append([report.accuracy_interval, report.mae_interval, fixed] - truth)
    return np.reshape(found, (N_RUNS, len(LOOKS), 3, 2))


def tag_rows():
    table = pd.read_csv(Path(os.environ["SKORDINAL_DATA"], "tagged", "goemotions.csv"))
    texts, given = table.iloc[:, :1], [set(tags.split(";")) for tags in table.iloc[:, 1]]
    tagger = TableTagger().fit(texts[:1000], [sorted(tags) for tags in given[:1000]])
    given, predicted = given[1000:], [set(tags) for tags in tagger.predict(texts[1000:])]
    hits = sum(len(one & other) for one, other in zip(given, predicted, strict=True))
    truth = np.array([hits / sum(map(len, tags)) for tags in (predicted, given)])[:, None]
    for n, audit in ((20, False), (100, False), (100, True)):
        ends = []
        for seed in range(10 * N_RUNS):
            at = np.random.default_rng(seed).choice(len(given), n, replace=False)
            found = estimate_tags([given[i] for i in at], [predicted[i] for i in at], audit=audit)
            ends.append([found.precision_interval, found.recall_interval] - truth)
        figures = zip(
            holds(np.array(ends)).mean(axis=0), np.ptp(ends, axis=2).mean(axis=0), strict=True
        )
        yield [
            f"{n}{', an audit' * audit}",
            *(f"{held:.0%}, {width:.2f}" for held, width in figures),
        ]


def holds(ends):
    return (ends[..., 0] <= 0) & (ends[..., 1] >= 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    ends = np.array([audits(name) for name in TABLES])
    always, widths = holds(ends).all(axis=2).mean(axis=1), np.ptp(ends, axis=-1).mean(axis=(0, 1))
    names = ["Accuracy", "Average error", "Accuracy, by Clopper and Pearson"]
    print_table(
        ["Interval", "Holds at every look", "Worst table", "Width at 50", "At 150"],
        [
            [name, f"{held.mean():.0%}", f"{held.min():.0%}", width[2], width[4]]
            for name, held, width in zip(names, always.T, widths.T, strict=True)
        ],
        digits=2,
    )
    print_table(["Random rows", "Precision", "Recall"], tag_rows())
