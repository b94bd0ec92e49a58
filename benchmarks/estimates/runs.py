"""Cold starts of the default learner on real tables, plain and under hard cases.

python -m benchmarks.estimates.runs N_RUNS
prints each table's error over 20 to 100 answers as JSON. It runs with any release of skordinal.
"""

import json
import sys
import warnings
from functools import cache

import numpy as np

from benchmarks.common.table_sets import load
from skordinal import OrdinalLearner
from skordinal.features import Featuriser

#: The constants were chosen on the first six. No figure was made for the others until the end.
SEEN = ["diamonds", "ames", "loans", "poverty", "seniority", "personality"]
TABLES = [*SEEN, "jobs", "election", "education", "health", "school", "memory"]
CASES = ["sorted", "skips", "copies", "one grade", "noise"]
LOOKS = (20, 40, 60, 80, 100)
N_ROWS = 1500


@cache
def table(name):
    """A table's cells, ranks, number of grades and fitted featuriser, which no grade shapes."""
    cells, ranks, n_grades = load(name)
    rows = np.random.default_rng(0).permutation(len(cells))[:N_ROWS]
    cells = cells.iloc[rows].reset_index(drop=True)
    return cells, ranks[rows], n_grades, Featuriser().fit(cells)


class Run:
    """A learner, and the person who answers it."""

    def __init__(self, name, seed, case="plain"):
        cells, ranks, n_grades, featuriser = table(name)
        rng, n = np.random.default_rng(seed), len(cells)
        self.is_refused = np.zeros(n, bool)
        if case == "copies":
            rows = np.where(rng.random(n) < 0.5, rng.integers(n), np.arange(n))
            cells, ranks = cells.iloc[rows].reset_index(drop=True), ranks[rows]
        elif case == "one grade":
            usual = np.bincount(ranks).argmax()
            rare = rng.choice(np.flatnonzero(ranks != usual), n // 50, replace=False)
            ranks = np.where(np.isin(np.arange(n), rare), ranks, usual)
        elif case == "noise":
            ranks = np.where(rng.random(n) < 0.2, rng.integers(n_grades, size=n), ranks)
        elif case == "shuffled":
            ranks = rng.permutation(ranks)
        elif case == "skips":
            # The rows farthest from the middle grade, on which a model is most often wrong.
            remoteness = np.abs(ranks - np.median(ranks)) + rng.random(n)
            self.is_refused = remoteness > np.quantile(remoteness, 0.8)
        self.ranks, self.n_grades, self.n_brought = ranks, n_grades, 0
        self.learner = OrdinalLearner(
            cells, order=range(n_grades), featuriser=featuriser, random_state=seed
        )
        if case == "sorted":
            numbers = cells.select_dtypes("number")
            column = numbers.corrwith(cells.assign(rank=ranks)["rank"]).abs().idxmax()
            rows = np.argsort(numbers[column].to_numpy(), kind="stable")[:100]
            self.n_brought = self.learner.teach(rows, ranks[rows]).n_labels_

    def answer(self, until):
        """Ask in batches of 10 at first, then of 20, and of 50 past 100 answers."""
        while (n := self.learner.n_labels_ - self.n_brought) < until:
            rows = self.learner.query(min(until - n, 10 if n < 20 else 20 if n < 100 else 50))
            if (is_refused := self.is_refused[rows]).any():
                self.learner.skip(rows[is_refused])
            self.learner.teach(rows[~is_refused], self.ranks[rows[~is_refused]])
        return self

    def errors(self):
        """The distance of each ungraded row's predicted grade from its true one."""
        return np.delete(np.abs(self.learner.predict() - self.ranks), self.learner.labelled_)


def mean_error(name, seed):
    run = Run(name, seed)
    return np.mean([run.answer(n).errors().mean() for n in LOOKS])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    seeds = range(int(sys.argv[1]))
    print(json.dumps({name: [mean_error(name, seed) for seed in seeds] for name in TABLES}))
