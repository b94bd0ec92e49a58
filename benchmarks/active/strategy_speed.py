"""A step of each strategy on one thread, half-way through the budget of He (2022).

A step is the teaching of an answer and the next query, with KELMOR as the model, or GPOR for the
default strategy. Work that is done once for a pool is left out. McPAL and ALCE without their
shortcuts are scikit-activeml's own, and the last line is modAL's learner and strategy.
"""

from time import process_time

import numpy as np
from modAL.uncertainty import margin_sampling
from scipy.stats import gmean
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.common.study import NINE, print_table, splits
from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import (
    ALCE,
    ALOR,
    AOCECM,
    FISTA,
    IGS,
    MCSVMA,
    ExpectedCostReduction,
    LogitA,
    MarginSampling,
    McPAL,
)
from skordinal.adapters.modal import ActiveLearner

STRATEGIES = [
    *(
        AOCECM(),
        ExpectedCostReduction(),
        MarginSampling(),
        ALOR(),
        MCSVMA(),
        IGS(),
        LogitA(),
        FISTA(),
    ),
    *(McPAL(), McPAL(shortcut=False), ALCE(), ALCE(shortcut=False)),
    margin_sampling,
]
SHOWN = ["Newthyroid", "Stock", "Computer"]


def first_pool(name):
    """The z-scored pool of a set's first split, its ranks, and a row of each rank."""
    dataset, (split, *_) = splits(name)
    return scale(dataset.X[split.pool]), dataset.ranks[split.pool], split.start


def stepper(strategy, X, ranks, n_grades):
    """A function that teaches some rows, and returns the next to ask about."""
    model = None if isinstance(strategy, ExpectedCostReduction) else KELMORClassifier()
    if strategy is not margin_sampling:
        ours = OrdinalLearner(X, order=range(n_grades), estimator=model, strategy=strategy)
        return lambda rows: ours.teach(rows, ranks[rows]).query()
    theirs, is_open = ActiveLearner(model, strategy), np.ones(len(X), bool)

    def step(rows):
        theirs.teach(X[rows], ranks[rows])
        is_open[rows] = False
        return np.flatnonzero(is_open)[theirs.query(X[is_open])[0]]

    return step


def milliseconds(strategy, X, ranks, start):
    """The median of the steps made in a third of a second, and at most of ten."""
    rows = np.union1d(start, np.random.default_rng(0).choice(len(X), 10 * len(start)))
    step = stepper(strategy, X, ranks, len(start))
    if getattr(strategy, "shortcut", True):  # Without it, nothing is kept for a later step.
        rows = step(rows)
    times = []
    while len(times) < 10 and sum(times) < 0.33:
        began = process_time()
        rows = step(rows)
        times.append(process_time() - began)
    return 1000 * np.median(times)


def main():
    pools, table = {name: first_pool(name) for name in NINE}, []
    for strategy in STRATEGIES:
        milliseconds(strategy, *pools[NINE[0]])  # Imports and compiled code load here.
        times = {name: milliseconds(strategy, *pool) for name, pool in pools.items()}
        name = "modAL's margin sampling" if strategy is margin_sampling else f"`{strategy}`"
        table.append([name, *map(times.get, SHOWN), gmean(list(times.values()))])
    header = ["Strategy", *SHOWN, "Nine sets", "÷ AOCECM"]
    print_table(header, [[*row, row[-1] / table[0][-1]] for row in table], digits=1)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
