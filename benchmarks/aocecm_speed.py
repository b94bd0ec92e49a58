"""Whole query loops of AOCECM beside scikit-activeml's McPAL and ALCE, on one thread.

Each loop starts from one row of each grade and makes 20 queries a grade. Its time covers set-up,
fitting and querying; only compiling is left out. Takes about ten minutes.
"""

import argparse
from time import process_time

import numpy as np
from joblib import Memory
from scipy.stats import gmean
from skactiveml.classifier import ParzenWindowClassifier
from skactiveml.pool import CostEmbeddingAL, ProbabilisticAL
from sklearn.preprocessing import scale
from study import NINE
from threadpoolctl import threadpool_limits

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM
from skordinal.adapters import skactiveml
from skordinal.experiments._data import resolve_datasets
from skordinal.experiments._protocol import make_splits


def first_pool(name):
    """The z-scored pool of a set's first split, its ranks, and a row of each rank."""
    (dataset,) = resolve_datasets(name, None, None)
    split = make_splits(dataset, repeats=1, folds=5, random_state=0)[0]
    return scale(dataset.X[split.pool]), dataset.ranks[split.pool], split.start


def learner_loop(X, ranks, rows, n_queries):
    learner = OrdinalLearner(
        X, estimator=KELMORClassifier(order=range(len(rows))), strategy=AOCECM()
    )
    for _ in range(n_queries):
        rows = learner.teach(rows, ranks[rows]).query()


def skactiveml_loop(strategy, X, ranks, rows, n_queries, **options):
    y = np.full(len(X), np.nan)
    for _ in range(n_queries):
        y[rows] = ranks[rows]
        rows = strategy.query(X, y, **options)


def adapter_loop(X, ranks, rows, n_queries):
    strategy = skactiveml.AOCECM(order=list(range(len(rows))), random_state=0)
    skactiveml_loop(strategy, X, ranks, rows, n_queries)


def mcpal_loop(X, ranks, rows, n_queries):
    parzen = ParzenWindowClassifier(classes=np.arange(len(rows)), random_state=0)
    strategy = ProbabilisticAL(prior=1, m_max=1, random_state=0)
    skactiveml_loop(strategy, X, ranks, rows, n_queries, clf=parzen)


def alce_loop(X, ranks, rows, n_queries):
    classes = np.arange(len(rows))
    costs = np.abs(classes[:, None] - classes)
    strategy = CostEmbeddingAL(classes=classes, cost_matrix=costs, random_state=0)
    skactiveml_loop(strategy, X, ranks, rows, n_queries)


def milliseconds_per_query(name):
    X, ranks, rows = first_pool(name)
    n_queries, times = 20 * len(rows), []
    for loop in [learner_loop, adapter_loop, mcpal_loop, alce_loop]:
        start = process_time()
        loop(X, ranks, rows, n_queries)
        times.append(1000 * (process_time() - start) / n_queries)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", help="a folder that keeps finished sets, so that a run can resume")
    arguments = parser.parse_args()
    measure = Memory(arguments.out, verbose=0).cache(milliseconds_per_query)

    for loop in [learner_loop, adapter_loop, mcpal_loop, alce_loop]:
        loop(*first_pool(NINE[0]), 2)
    print(
        "| Set | AOCECM, ms | In scikit-activeml, ms | McPAL, ms | ALCE, ms "
        "| McPAL ÷ AOCECM | ALCE ÷ AOCECM |"
    )
    print("|---|" + "--:|" * 6)
    table = []
    for name in NINE:
        ours, adapted, mcpal, alce = measure(name)
        table.append([ours, adapted, mcpal, alce, mcpal / ours, alce / ours])
        print(f"| {name} | {' | '.join(f'{value:.1f}' for value in table[-1])} |", flush=True)
    print(f"| Geometric mean | {' | '.join(f'{value:.1f}' for value in gmean(table))} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
