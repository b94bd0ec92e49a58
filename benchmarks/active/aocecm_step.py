"""A whole AOCECM step beside another install's, such as a release's, in turns on one thread.

A loop starts from one row of each grade and makes 20 queries a grade. Its CPU time covers set-up,
teaching and querying, and its error is the test MAE, averaged over 20 points of the loop.
"""

import argparse
import json
import os
import subprocess
import sys
from time import process_time

import numpy as np
from scipy.stats import gmean
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM
from skordinal.datasets import fetch_ordinal

NINE = [
    *("Newthyroid", "Balance-scale", "Thyroid", "Knowledge", "Machine"),
    *("Housing", "Computer", "Obesity", "Stock"),
]
GENERATED = "3,000 × 10"


def load(name):
    if name != GENERATED:
        X, y = fetch_ordinal(name, return_X_y=True)
        return scale(X), np.unique(y, return_inverse=True)[1]
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3750, 10))
    value = X[:, 0] + np.sin(1.5 * X[:, 1]) + rng.normal(scale=0.3, size=len(X))
    return X, value.argsort().argsort() * 5 // len(X)


def loop(X, ranks, split):
    """The milliseconds a step, the error and the picks."""
    folds = StratifiedKFold(5, shuffle=True, random_state=split // 5).split(X, ranks)
    pool, test = list(folds)[split % 5]
    rng, order, oracle = np.random.default_rng(split), range(ranks.max() + 1), ranks[pool]
    picks = [[rng.choice(np.flatnonzero(oracle == rank)) for rank in order]]
    began = process_time()
    model = KELMORClassifier(order=order)
    learner = OrdinalLearner(X[pool], estimator=model, strategy=AOCECM(), random_state=split)
    for _ in range(20 * len(order)):
        picks.append(learner.teach(picks[-1], oracle[picks[-1]]).query())
    milliseconds = 1000 * (process_time() - began) / (len(picks) - 1)
    rows = pool[np.concatenate(picks)]
    errors = [
        np.abs(model.fit(X[rows[:n]], ranks[rows[:n]]).predict(X[test]) - ranks[test]).mean()
        for n in range(2 * len(order), len(rows) + 1, len(order))
    ]
    return milliseconds, np.mean(errors), rows.tolist()


def serve():
    loaded = {}
    for name, split in map(json.loads, sys.stdin):
        if name not in loaded:
            loaded[name] = load(name)
        print(json.dumps(loop(*loaded[name], split)), flush=True)


def start(python, **variables):
    variables = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | variables
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([python, __file__, "--serve"], env=variables, **pipes)


def ask(process, *task):
    print(json.dumps(task), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released-python", required=True, metavar="PATH")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--sets", nargs="+", default=[*NINE, GENERATED])
    arguments = parser.parse_args()
    print("| Set | Released, ms | Now, ms | Speed | Error ÷ released | Loops with the same picks |")
    print("|---|" + "--:|" * 5)
    with start(arguments.released_python, PYTHONPATH="") as old, start(sys.executable) as new:
        ask(old, NINE[0], 0), ask(new, NINE[0], 0)  # loads the compiled loops
        table = {}
        for name in arguments.sets:
            runs = [(ask(old, name, n), ask(new, name, n)) for n in range(arguments.splits)]
            figures = np.array([[before[:2], after[:2]] for before, after in runs])
            times, errors = np.median(figures[..., 0], axis=0), figures[..., 1].mean(axis=0)
            table[name] = [*times, times[0] / times[1], errors[1] / errors[0]]
            same = sum(before[2] == after[2] for before, after in runs)
            show(name, table[name], f"{same} of {len(runs)}")
            if name == NINE[-1]:
                show("Geometric mean", gmean(list(table.values())), "")


def show(name, figures, same):
    print(
        "| {} | {:.2f} | {:.2f} | {:.2f} | {:.3f} | {} |".format(name, *figures, same), flush=True
    )


if __name__ == "__main__":
    serve() if "--serve" in sys.argv else main()
