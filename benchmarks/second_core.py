"""Large tasks on one thread and on all, by the clock. Run it on an idle machine."""

from time import perf_counter

import numpy as np
from study import print_table
from synthetic_pool import N_GRADES, make_pool
from threadpoolctl import threadpool_limits

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM, MarginSampling

X, RANKS = make_pool(300_000)
MODEL = KELMORClassifier(order=range(N_GRADES))


def query(strategy):
    learner = OrdinalLearner(X, estimator=MODEL, strategy=strategy)
    return learner.teach(np.arange(100), RANKS[:100]).query


def seconds(task, threads):
    with threadpool_limits(threads):
        began = perf_counter()
        task()
        return perf_counter() - began


def main():
    fitted, low_rank = MODEL.fit(X[:300], RANKS[:300]), KELMORClassifier(n_components=500)
    tasks = {
        "AOCECM on 300,000 rows, without sampling": query(AOCECM(sample_size=None)),
        "AOCECM on 300,000 rows, sampled": query(AOCECM()),
        "Margin sampling on 300,000 rows": query(MarginSampling()),
        "Fit 50,000 rows with 500 landmarks": lambda: low_rank.fit(X[:50_000], RANKS[:50_000]),
        "Predict 300,000 rows from 300": lambda: fitted.predict(X),
    }
    table = []
    for name, task in tasks.items():
        one, every = np.min([[seconds(task, n) for n in (1, None)] for _ in range(5)], axis=0)
        table.append([name, 1000 * one, 1000 * every, one / every])
    print_table(["Task", "One thread, ms", "All threads, ms", "Ratio"], table, digits=1)


if __name__ == "__main__":
    main()
