"""The default learner beside KELMOR with AOCECM, on the fifteen ordinal sets.

The error is the test MAE averaged over 20 queries for each grade, with pool and test set capped at
1,500 rows. Takes about six minutes and resumes; to share the work among processes, give
each some sets' names, then run it with none to print.
"""

import sys

import numpy as np
from scipy.stats import gmean
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common.study import NINE, SIX, print_table, stored, task
from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM

SETTINGS = {
    "default": {},
    "paper": {
        "estimator": make_pipeline(StandardScaler(), KELMORClassifier(cost="absolute")),
        "strategy": AOCECM(),
    },
}


@stored
def curve(name, number, method):
    """The test MAE after each query."""
    split = task(name, number)
    learner = OrdinalLearner(
        split.X, order=range(split.n_grades), random_state=split.seed, **SETTINGS[method]
    ).teach(split.start, split.y[split.start])
    errors = []
    for _ in range(20 * split.n_grades):
        rows = learner.query()
        errors.append(split.error(learner.teach(rows, split.y[rows])))
    return errors


def by_set(name):
    # On the first four and Toy, errors are so few that they vary most from split to split.
    numbers = range(12 if name in [*NINE[:4], "Toy"] else 3)
    ours, paper = (np.mean([curve(name, n, method) for n in numbers], 0) for method in SETTINGS)
    reached = np.flatnonzero(ours <= paper[-1])
    queries = f"{(reached[0] + 1) / len(ours):.0%}" if len(reached) else "never"
    return [paper.mean(), ours.mean(), ours.mean() / paper.mean(), queries]


def print_sets():
    rows = []
    for title, names in [("The nine", NINE), ("The six", SIX)]:
        results = [by_set(name) for name in names]
        rows += [[name, *result] for name, result in zip(names, results, strict=True)]
        rows.append([f"**{title}**", *gmean([result[:3] for result in results]), ""])
    print_table(["Set", "KELMOR, AOCECM", "Default", "Ratio", "Queries to match AOCECM"], rows)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        by_set(name)
    if not sys.argv[1:]:
        print_sets()
