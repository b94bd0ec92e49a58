"""Time one query of each baseline, halfway through the budget of He (2022)."""

from statistics import median
from time import process_time

import numpy as np
from sklearn.preprocessing import scale

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import ALCE, ALOR, FISTA, IGS, MCSVMA, LogitA, McPAL
from skordinal.datasets import fetch_ordinal

SETS = ["Newthyroid", "Stock", "Computer"]
STRATEGIES = [
    ALOR(),
    MCSVMA(),
    IGS(),
    LogitA(),
    FISTA(),
    McPAL(),
    McPAL(shortcut=False),
    ALCE(),
    ALCE(shortcut=False),
]


def query_times(strategy, X, y, n_queries=4):
    """The first query's time and the median of the later ones, in milliseconds."""
    order = np.unique(y)
    learner = OrdinalLearner(X, order=order, estimator=KELMORClassifier(), strategy=strategy)
    rows = np.random.default_rng(0).choice(len(X), 11 * len(order), replace=False)
    times = []
    for _ in range(n_queries):
        learner.teach(rows, y[rows])
        start = process_time()
        rows = learner.query()
        times.append(1000 * (process_time() - start))
    return times[0], median(times[1:])


def main():
    data = [(scale(X), y) for X, y in (fetch_ordinal(name, return_X_y=True) for name in SETS)]
    print("| Strategy |", " | ".join(SETS), "|")
    print("|---|" + "--:|" * len(SETS))
    for strategy in STRATEGIES:
        query_times(strategy, *data[0], n_queries=2)  # Imports and compiled code load here.
        times = [query_times(strategy, X, y) for X, y in data]
        cells = [f"{later:,.1f} ({first:,.0f})" for first, later in times]
        print(f"| `{strategy}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
