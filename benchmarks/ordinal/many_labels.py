"""The default model beside LightGBM and an ordered logit, from 100 to 50,000 random labels.

Takes about 15 minutes and resumes. Given tables' names, it only computes those. Given none, it
prints the tables of docs/benchmarks/grades.md and draws its plot.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import gmean

from benchmarks.common.study import print_table, stored
from benchmarks.ordinal.large_tables import SEEN, UNSEEN, load, split
from benchmarks.ordinal.peers import PEERS
from skordinal import TableGrader

#: The numbers of labels, and how many splits each gets.
SPLITS = {100: 3, 300: 3, 1000: 2, 3000: 1, 10_000: 1, 50_000: 1}
OURS = "skordinal"
PLOT = Path(__file__).parents[2] / "docs/img/many_labels.png"


@stored
def predictions(name, n, seed):
    """The test rows' ranks, and each model's probabilities or ranks. All get our features."""
    (cells, ranks), (train, test) = load(name), split(name, seed)
    known, new, y, n_grades = (
        cells.iloc[train[:n]],
        cells.iloc[test],
        ranks[train[:n]],
        max(ranks) + 1,
    )
    grader = TableGrader(order=range(n_grades)).fit(known, pd.Series(y))
    found = {OURS: grader.predict_proba(new) @ np.eye(n_grades)[grader.classes_]}
    X, X_test = map(grader.featuriser_.transform, (known, new))
    return ranks[test], found | {
        title: peer(X, y, X_test, n_grades) for title, peer in PEERS.items()
    }


def scores(truth, predicted):
    """The error of the median grade, the log loss, and the likeliest grade's calibration error."""
    if predicted.ndim == 1:
        return np.abs(predicted - truth).mean(), np.nan, np.nan
    median, sure = (predicted.cumsum(axis=1) < 0.5).sum(axis=1), predicted.max(axis=1)
    losses = -np.log(predicted[np.arange(len(truth)), truth].clip(1e-6))
    gaps = np.bincount((10 * sure).astype(int), sure - (predicted.argmax(axis=1) == truth))
    return np.abs(median - truth).mean(), losses.mean(), np.abs(gaps).sum() / len(truth)


def by_table(name):
    train, test = split(name, 0)
    for size, n_splits in SPLITS.items():
        # A table stands in for the next size with all its rows, if it has half as many.
        if len(train) >= size / 2:
            n, n_splits = min(size, len(train)), max(n_splits, 4000 // len(test))
            truths, runs = zip(*(predictions(name, n, s) for s in range(n_splits)), strict=True)
            for model in runs[0]:
                pooled = np.concatenate(truths), np.concatenate([run[model] for run in runs])
                yield name, size, n, model, *scores(*pooled)


def ratios(results, metric):
    """Ours as a share of the best peer's, with a row for each table and a column for each size."""
    values = results.pivot(index=["table", "size"], columns="model", values=metric)
    return (values[OURS] / values.drop(columns=OURS).min(axis=1)).unstack().loc[SEEN + UNSEEN]


def print_results(results):
    def mean(values, **options):
        return gmean(values, nan_policy="omit", **options)

    errors, losses = ratios(results, "error"), ratios(results, "loss")
    rows = [[name + "*" * (name in UNSEEN), *row, mean(row)] for name, row in errors.iterrows()]
    for title, part in [("Unseen", errors.loc[UNSEEN]), ("All", errors), ("Log loss", losses)]:
        rows.append([f"**{title}**", *mean(part), mean(part, axis=None)])
    rows.append(["Log loss, worst table", *losses.max(), losses.max(axis=None)])
    gaps = results[results["model"] == OURS].pivot(index="table", columns="size", values="gap")
    rows += [["Calibration error, mean", *gaps.mean(), ""], ["The worst table's", *gaps.max(), ""]]
    blanked = [["" if cell != cell else cell for cell in row] for row in rows]
    print_table(["Labels", *(f"{size:,}" for size in SPLITS), "All"], blanked)


def plot(results):
    figure = Figure(figsize=(11, 7.2), layout="constrained")
    styles = dict(zip([OURS, *PEERS], ["o-", "s--", "^--", "d:"], strict=True))
    colours = dict(zip(styles, ["#0b5394", "#d55e00", "#e69f00", "#555555"], strict=True))
    for axes, name in zip(figure.subplots(3, 5, sharex=True).flat, SEEN + UNSEEN, strict=True):
        for model, style in styles.items():
            own = results[(results["table"] == name) & (results["model"] == model)]
            look = {"linewidth": 2.2, "zorder": 3} if model == OURS else {"linewidth": 1.2}
            axes.semilogx(
                own["n"], own["error"], style, c=colours[model], ms=4, label=model, **look
            )
        axes.set_title(name + "*" * (name in UNSEEN))
        axes.set_xticks([100, 1000, 10_000], ["100", "1,000", "10,000"])
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supxlabel("Labels")
    figure.supylabel("Error, in grades")
    figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = [row for name in sys.argv[1:] or SEEN + UNSEEN for row in by_table(name)]
    results = pd.DataFrame(rows, columns=["table", "size", "n", "model", "error", "loss", "gap"])
    if sys.argv[1:]:
        print(results.round(3).to_string(index=False))
    else:
        print_results(results)
        plot(results)
