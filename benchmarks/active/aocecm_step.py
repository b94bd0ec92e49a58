"""A whole AOCECM step on one thread and, with ``--beside``, another checkout's in turns with it.

A loop starts from one row of each grade and makes 20 queries a grade. Its CPU time covers set-up,
teaching and querying, and its error is the test MAE, averaged over 20 points of the loop.
"""

import argparse
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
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


def start(tree):
    variables = os.environ | {"PYTHONPATH": tree}
    variables |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, __file__, "--serve"], env=variables, **pipes)


def ask(process, *task):
    print(json.dumps(task), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def main():
    from benchmarks.common.checkout import checkout  # not in a server, whose path is the other's

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=checkout, metavar="CHECKOUT")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--sets", nargs="+", default=[*NINE, GENERATED])
    arguments = parser.parse_args()
    header = ["Set", "A step, ms", "Error"]
    if arguments.beside:
        header += ["Beside, ms", "Time ÷ beside", "Error ÷ beside", "Loops with the same picks"]
    print(f"| {' | '.join(header)} |\n|---|" + "--:|" * (len(header) - 1))
    with ExitStack() as stack:
        servers = [stack.enter_context(start(checkout(Path(__file__).parents[2])))]
        if arguments.beside:
            servers.append(stack.enter_context(start(arguments.beside)))
        for server in servers:
            ask(server, NINE[0], 0)  # loads the compiled loops
        table = {}
        for name in arguments.sets:
            runs = [[ask(server, name, n) for server in servers] for n in range(arguments.splits)]
            figures = np.array([[result[:2] for result in run] for run in runs])
            times, errors = np.median(figures[..., 0], axis=0), figures[..., 1].mean(axis=0)
            table[name], same = [times[0], errors[0]], []
            if arguments.beside:
                ratio = np.median(figures[:, 0, 0] / figures[:, 1, 0])
                table[name] += [times[1], ratio, errors[0] / errors[1]]
                same = [f"{sum(ours[2] == other[2] for ours, other in runs)} of {len(runs)}"]
            show(name, table[name], same)
            if name == NINE[-1]:
                show("Geometric mean", gmean(list(table.values())), [""] * len(same))


def show(name, figures, same):
    print("|", " | ".join([name, *(f"{figure:.3f}" for figure in figures), *same]), "|", flush=True)


if __name__ == "__main__":
    serve() if "--serve" in sys.argv else main()
