"""Ranges, comparisons, prices and several annotators, by simulation on seven sets.

Each function's docstring states what its simulated annotators do. Runs start from one true grade
of each kind, except that comparisons start from nothing. Takes about an hour; name functions
to run only those.
"""

import sys
import warnings

import numpy as np
from scipy.stats import gmean

from benchmarks.common.study import print_table, stored, task
from benchmarks.common.table_sets import load
from skordinal import OrdinalLearner

SETS = ["Newthyroid", "Balance-scale", "Knowledge", "Machine", "Housing", "Computer", "Car"]
TABLES = ["diamonds", "ames", "loans", "jobs", "poverty", "election", "education"]
N_SPLITS = 10
NAMES = ["careful", "careless", "biased"]


def begin(name, number, annotator=None, **settings):
    split = task(name, number)
    learner = OrdinalLearner(
        split.X, order=range(split.n_grades), random_state=split.seed, **settings
    ).teach(split.start, split.y[split.start], annotator=annotator)
    return split, learner, np.random.default_rng(split.seed)


def over_splits(run, name, *policy):
    return np.mean([run(name, number, *policy) for number in range(N_SPLITS)], axis=0)


def print_errors(header, rows):
    print_table(
        ["Set", *header],
        [*zip(SETS, *np.transpose(rows), strict=True), ["Geometric mean", *gmean(rows)]],
    )


@stored
def range_run(name, number, policy):
    split, learner, rng = begin(name, number)
    unsure = rng.random(len(split.y)) < 0.4
    lows = np.clip(split.y - rng.integers(2, size=len(split.y)), 0, split.n_grades - 2)
    dropped, errors = [], []
    for step in range(20 * split.n_grades):
        (row,) = learner.query(exclude=dropped)
        if not unsure[row]:
            learner.teach(row, split.y[row])
        elif policy == "range":
            learner.teach_range(row, lows[row], lows[row] + 1)
        elif policy == "guess":
            learner.teach(row, lows[row] + rng.integers(2))
        else:
            dropped.append(row)
        if step % 5 == 4:
            errors.append(split.error(learner))
    return np.mean(errors)


def ranges():
    """On 40% of rows the annotator cannot tell the true grade from a random neighbour."""
    policies = ["drop", "guess", "range"]
    print_errors(policies, [[over_splits(range_run, s, p) for p in policies] for s in SETS])


@stored
def comparison_run(name, number, price, slip_rate):
    split, learner, rng = begin(name, number, comparison_price=price)
    learner.forget(split.start)
    seen = np.where(
        rng.random(len(split.y)) < slip_rate,
        np.clip(split.y + rng.choice([-1, 1], len(split.y)), 0, split.n_grades - 1),
        split.y,
    )
    errors, n_compared = [], 0
    for budget in range(5, 5 * split.n_grades + 1, 5):
        while questions := learner.ask(budget=budget):
            row, reference, *_ = questions[0]
            if reference is None:
                learner.teach(row, seen[row])
            else:
                outcome = ["lower", "same", "higher"][np.sign(seen[row] - seen[reference]) + 1]
                learner.teach_comparison(row, reference, outcome)
                n_compared += 1
        errors.append(split.error(learner))
    return np.mean(errors), n_compared * (price or 0) / budget


def comparisons():
    """A comparison costs a quarter of a grade. Either all answers are true, or the annotator
    sees 20% of the rows a grade too high or too low, when grading and comparing alike."""
    header = ["Grades", "Mixed", "Share spent comparing", "Grades, slips", "Mixed, slips"]
    rows = []
    for name in SETS:
        runs = [over_splits(comparison_run, name, p, r) for r in (0, 0.2) for p in (None, 0.25)]
        rows.append([runs[0][0], *runs[1], runs[2][0], runs[3][0]])
    print_errors(header, rows)


@stored
def price_run(name, number, aware):
    """The test error at each of 40 steps of spending, up to the price of 10 rows a grade."""
    prices = 10 ** np.random.default_rng(number).random(len(task(name, number).y))
    split, learner, _ = begin(name, number, prices=prices if aware else None)
    marks = np.linspace(0, 10 * split.n_grades * prices.mean(), 41)[1:]
    spent, errors = 0.0, []
    while len(errors) < len(marks):
        (row,) = learner.query()
        spent += prices[row]
        if passed := np.searchsorted(marks, spent) - len(errors):
            errors += [split.error(learner)] * passed
        learner.teach(row, split.y[row])
    return np.array(errors)


def prices():
    """Prices are log-uniform from 1 to 10, whatever the row. The error to reach is the one
    that price-blind choice has over the last tenth of its budget."""
    rows = []
    for name in SETS:
        blind, aware = (over_splits(price_run, name, aware) for aware in (False, True))
        goal = blind[-4:].mean()
        needed = [np.argmax(np.append(curve, 0) <= goal) + 1 for curve in (blind, aware)]
        rows.append([blind.mean(), aware.mean(), needed[1] / needed[0]])
    print_errors(["Blind", "Aware", "Spend to the same error"], rows)


@stored
def annotator_run(name, number, policy):
    named = policy in ("named", "second opinions")
    split, learner, rng = begin(name, number, NAMES[0] if named else None)
    y, n_rows = split.y, len(split.y)
    says = {
        "careful": y,
        "careless": np.where(
            rng.random(n_rows) < 0.5, rng.integers(split.n_grades, size=n_rows), y
        ),
        "biased": np.minimum(y + (rng.random(n_rows) < 0.7), split.n_grades - 1),
    }
    errors = []
    for step in range(20 * split.n_grades):
        who = "careful" if policy == "all careful" else NAMES[step % 3]
        annotator = who if named else None
        row = learner.ask(annotator=annotator, second_opinions=policy == "second opinions")[0].row
        learner.teach(row, says[who][row], annotator=annotator)
        if step % 5 == 4:
            errors.append(split.error(learner))
    noisiest = learner.annotators().set_index("annotator")["noise"].idxmax() if named else None
    return np.mean(errors), noisiest == "careless", np.mean(errors[-len(errors) // 4 :])


def annotators():
    """Three take turns. One is always right; one gives half the rows a random grade; one grades
    70% of the rows one too high. The learner is not told which is which."""
    policies = ["all careful", "unnamed", "named", "second opinions"]
    results = np.array([[over_splits(annotator_run, s, p) for p in policies] for s in SETS])
    labels = [*SETS, "Mean", "Mean, last quarter"]
    whole, found, last = results.transpose(2, 0, 1)
    errors = np.vstack([whole, whole.mean(axis=0), last.mean(axis=0)])
    removed = (errors[:, [1]] - errors[:, 2:]) / (errors[:, [1]] - errors[:, [0]])
    print_table(
        ["Set", *policies, "Removed, named", "Removed, second opinions"],
        zip(labels, *errors.T, *removed.T, strict=True),
    )
    named, second = found[:, 2:].mean(axis=0)
    print(f"\nThe careless one is found in {named:.0%} of runs; {second:.0%} with second opinions.")


#: The share of the table that a cheap grader grades, its shift, and the deviation of its noise.
CHEAP = {
    "Whole table, 1.2 too high": (1, 1.2, 0.5),
    "Whole table, 0.4 too high": (1, 0.4, 0.5),
    "Whole table, noisy": (1, 0, 1),
    "Whole table, at random": (1, 0, 100),
    "A third, 1.2 too high": (1 / 3, 1.2, 0.5),
    "A third, at random": (1 / 3, 0, 100),
    "A third, right": (1 / 3, 0, 0),
}


@stored
def cheap_run(name, seed, share=0, shift=0, noise=0, trusted=()):
    """The error on the rows that the person did not grade; NaN if the learner stops to ask."""
    (cells, ranks, n_grades), rng = load(name), np.random.default_rng(seed)
    said = np.rint(rng.normal(ranks + shift, noise)).clip(0, n_grades - 1).astype(int)
    order = rng.permutation(len(ranks))
    asked, rows = order[:40], order[::-1][: round(share * len(ranks))]
    learner = OrdinalLearner(cells, order=range(n_grades), trusted=trusted).teach(
        np.r_[rows, asked],
        np.r_[said[rows], ranks[asked]],
        annotator=["cheap"] * len(rows) + ["person"] * len(asked),
    )
    try:
        return np.delete(np.abs(learner.predict() - ranks), asked).mean()
    except ValueError:
        return np.nan


def cheap():
    """A cheap grader gives rows of a real table their grade plus a shift and noise, rounded into
    the scale. A person grades 40 random rows: other ones, unless the cheap grader has all. The
    figures are the error as a share of that with the person's answers alone."""
    runs, rows = [(name, seed) for name in TABLES for seed in range(2)], []
    alone = np.array([cheap_run(*run) for run in runs])
    cases = CHEAP | {"The first, with the person trusted": (1, 1.2, 0.5, ("person",))}
    for label, case in cases.items():
        ratios = np.array([cheap_run(*run, *case) for run in runs]) / alone
        known = ratios[~np.isnan(ratios)]
        figures = [gmean(known), known.max()] if len(known) else ["", ""]
        rows.append([label, f"{np.isnan(ratios).sum()} of {len(runs)}", *figures])
        print(rows[-1], ratios.round(2), file=sys.stderr)
    print_table(["Cheap grader", "Stops to ask", "Error otherwise", "Worst run"], rows, digits=2)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message=".*review both rows")
    for part in (ranges, comparisons, prices, annotators, cheap):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
