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


def trusted():
    """A cheap grader gives every row of a real table its grade, plus 1.2 and noise of deviation
    0.5. Then a person grades 40 random rows. One seed."""
    rows = []
    for name in ("diamonds", "loans"):
        (cells, ranks, n_grades), rng = load(name), np.random.default_rng(0)
        cheap = np.rint(rng.normal(ranks + 1.2, 0.5)).clip(0, n_grades - 1).astype(int)
        asked, errors = rng.permutation(len(ranks))[:40], [np.abs(cheap - ranks).mean()]
        for with_cheap, names in [(False, []), (True, []), (True, ["person"])]:
            learner = OrdinalLearner(cells, order=range(n_grades), trusted=names)
            if with_cheap:
                learner.teach(range(len(ranks)), cheap, annotator="cheap")
            learner.teach(asked, ranks[asked], annotator="person")
            errors.append(np.delete(np.abs(learner.predict() - ranks), asked).mean())
        rows.append([name, *errors])
    print_table(["Table", "Cheap grader", "Person alone", "Both", "Both, person trusted"], rows)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message=".*review both rows")
    for part in (ranges, comparisons, prices, annotators, trusted):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
