"""What the accuracy benchmarks share: the sets, their splits, a cache and a table printer."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Memory

from skordinal.experiments._data import resolve_datasets
from skordinal.experiments._splits import make_splits

NINE = [
    *("Newthyroid", "Balance-scale", "Thyroid", "Knowledge", "Machine"),
    *("Housing", "Computer", "Obesity", "Stock"),
]
SIX = ["SWD", "Car", "Automobile", "Cleveland", "Winequality-red", "Toy"]

#: Finished runs are kept here, so a benchmark resumes. Delete the folder after changing skordinal.
stored = Memory(
    os.environ.get("BENCHMARK_CACHE", Path(__file__).parents[1] / ".cache"), verbose=0
).cache


class Task(NamedTuple):
    """One split of a set, with grades as ranks."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    start: np.ndarray
    n_grades: int
    seed: int

    def error(self, learner):
        return np.abs(learner.predict(self.X_test) - self.y_test).mean()


def capped(split, size):
    """The split with at most ``size`` rows of pool, its starting rows among them, and of test."""
    rng = np.random.default_rng(split.seed)
    others = rng.permutation(np.delete(split.pool, split.start))
    pool = np.r_[split.pool[split.start], others][:size]
    test = rng.permutation(split.test)[:size]
    return replace(split, pool=pool, test=test, start=np.arange(len(split.start)))


@cache
def splits(name):
    """A set and its 30 splits: five folds, six times."""
    (dataset,) = resolve_datasets(name, None, None)
    return dataset, make_splits(dataset, repeats=6, folds=5, random_state=0)


def task(name, number, cap=1500):
    dataset, every = splits(name)
    split, X, y = capped(every[number], cap), dataset.X, dataset.ranks
    parts = X[split.pool], y[split.pool], X[split.test], y[split.test]
    return Task(*parts, split.start, len(dataset.scale), split.seed)


def print_table(header, rows, digits=3):
    """Print a Markdown table whose first column is text."""
    print(f"\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
    for row in rows:
        cells = [f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
