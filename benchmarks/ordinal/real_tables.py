"""The default learner on real tables, beside two tree ensembles on random rows.

The whole table is the pool and the start is cold. An error is the MAE on the rows never asked
about, averaged over 20, 40, 60, 80 and 100 answers. Takes about eight minutes and resumes; to
share the work among processes, give each some tables' names, then run it with none to print.
"""

import sys
import warnings
from functools import cache

import numpy as np
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier

from benchmarks.common.study import print_table, stored
from benchmarks.common.table_sets import SEVEN, UNSEEN, load
from skordinal import OrdinalLearner
from skordinal.features import Featuriser

FIVE = [name for name in UNSEEN if name not in SEVEN]
SPENDING_SEEDS = 4
MARKS = range(20, 101, 20)
SPENDS = (10, 15, 20)
PEERS = {
    "forest": RandomForestClassifier(100, random_state=0),
    "boosting": HistGradientBoostingRegressor(
        learning_rate=0.05, max_iter=60, max_depth=3, min_samples_leaf=5, max_bins=32
    ),
}


@cache
def table(name):
    cells, ranks, n_grades = load(name)
    featuriser = Featuriser()
    return cells, ranks, n_grades, featuriser, featuriser.fit_transform(cells)


def seeds(name):
    return range(10 if name in SEVEN else 4)


def new_learner(name, seed, **settings):
    cells, _, n_grades, featuriser, _ = table(name)
    return OrdinalLearner(
        cells, order=range(n_grades), featuriser=featuriser, random_state=seed, **settings
    )


def random_batches(name, seed):
    return np.split(np.random.default_rng(seed).permutation(len(table(name)[1])), MARKS)[:-1]


def error(name, predicted, asked):
    return np.delete(np.abs(predicted - table(name)[1]), asked).mean()


def random_curve(name, seed, predictions):
    rows = np.concatenate(random_batches(name, seed))
    return [error(name, each, rows[:mark]) for each, mark in zip(predictions, MARKS, strict=True)]


@stored
def peer(name, seed, kind):
    _, ranks, n_grades, _, X = table(name)
    rows, predictions = np.concatenate(random_batches(name, seed)), []
    for mark in MARKS:
        model = PEERS[kind].fit(X[rows[:mark]], ranks[rows[:mark]])
        if kind == "forest":
            predictions.append(model.classes_[(model.predict_proba(X).cumsum(1) < 0.5).sum(1)])
        else:
            predictions.append(np.rint(model.predict(X)).clip(0, n_grades - 1))
    return random_curve(name, seed, predictions)


@stored
def at_random(name, seed):
    learner, ranks = new_learner(name, seed), table(name)[1]
    predictions = [learner.teach(r, ranks[r]).predict() for r in random_batches(name, seed)]
    return random_curve(name, seed, predictions)


@stored
def chosen(name, seed):
    """The errors, how far confidence exceeds accuracy, and the picks with their chances."""
    learner, ranks = new_learner(name, seed), table(name)[1]
    run = {"errors": [], "excess": [], "rows": [], "chances": []}
    while learner.n_labels_ < MARKS[-1]:
        (question,) = learner.ask()
        learner.teach(question.row, ranks[question.row])
        run["rows"].append(question.row)
        run["chances"].append(question.chance)
        if learner.n_labels_ in MARKS:
            proba = learner.predict_proba()
            median = (proba.cumsum(axis=1) < 0.5).sum(axis=1)
            excess = proba[np.arange(len(ranks)), median] - (median == ranks)
            run["errors"].append(error(name, median, run["rows"]))
            run["excess"].append(np.delete(excess, run["rows"]).mean())
    return run


@stored
def spending(name, seed, price):
    """The error at each of ``SPENDS``, where a grade costs 1 and a comparison ``price``."""
    learner, ranks, errors = new_learner(name, seed, comparison_price=price), table(name)[1], []
    for budget in SPENDS:
        while questions := learner.ask(budget=budget):
            row, reference, *_ = questions[0]
            if reference is None:
                learner.teach(row, ranks[row])
            else:
                outcome = ["lower", "same", "higher"][np.sign(ranks[row] - ranks[reference]) + 1]
                learner.teach_comparison(row, reference, outcome)
        errors.append(error(name, learner.predict(), learner.labelled_))
    return errors


def over_seeds(run, name, *settings, most=None):
    return np.array([run(name, seed, *settings) for seed in seeds(name)[:most]])


def errors_row(name):
    runs, random = over_seeds(chosen, name), over_seeds(at_random, name).mean()
    ours = np.mean([run["errors"] for run in runs])
    trees = [over_seeds(peer, name, kind).mean() for kind in PEERS]
    return [
        *(ours, random, *trees, ours / min(trees)),
        f"{np.mean([run['chances'] for run in runs] > np.zeros(1)):.0%}",
        f"{np.mean([run['excess'] for run in runs]):+.2f}",
    ]


def comparisons_row(name):
    plain, mixed = (
        over_seeds(spending, name, price, most=SPENDING_SEEDS).mean() for price in (None, 0.25)
    )
    return [plain, mixed, mixed / plain]


def with_means(results, groups, n_averaged):
    rows = [[name, *row] for name, row in results.items()]
    for title, names in groups.items():
        means = gmean([results[name][:n_averaged] for name in names])
        rows.append([f"**{title}**", *means, *[""] * (len(rows[0]) - n_averaged - 1)])
    return rows


def main():
    names = sys.argv[1:] or SEVEN + FIVE
    errors = {name: errors_row(name) for name in names}
    spends = {name: comparisons_row(name) for name in names if name in SEVEN}
    if sys.argv[1:]:
        return
    header = ["Table", "Default", "Default, random rows", "Forest", "Boosting"]
    header += ["Default ÷ better peer", "Rows at random", "Overconfidence"]
    print_table(header, with_means(errors, {"The seven": SEVEN, "The five others": FIVE}, 5))
    header = ["Table", "Grades only", "With comparisons", "Ratio"]
    print_table(header, with_means(spends, {"The seven": SEVEN}, 3))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    main()
