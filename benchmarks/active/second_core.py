"""Large tasks on one thread and on all, by the clock. Run it on an idle machine."""

from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common.study import print_table
from benchmarks.common.synthetic_pool import N_GRADES, make_pool
from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM, ExpectedCostReduction, MarginSampling

X, RANKS = make_pool(300_000)
MODEL = KELMORClassifier(order=range(N_GRADES))


def taught(strategy, model=MODEL):
    learner = OrdinalLearner(X, order=range(N_GRADES), estimator=model, strategy=strategy)
    return learner.teach(np.arange(100), RANKS[:100])


def steps(strategy, count):
    """The same steps at every call. GPOR keeps its survey of the pool until it learns more."""
    learner = taught(strategy, None)
    state = learner.get_state()

    def task():
        learner.set_state(state)
        for _ in range(count):
            rows = learner.query()
            learner.teach(rows, RANKS[rows])

    return task


def seconds(task, threads):
    with threadpool_limits(threads):
        began = perf_counter()
        task()
        return perf_counter() - began


def main():
    fitted, low_rank = MODEL.fit(X[:300], RANKS[:300]), KELMORClassifier(n_components=500)
    unsampled = ExpectedCostReduction(sample_size=None)
    tasks = {
        "AOCECM on 300,000 rows, without sampling": taught(AOCECM(sample_size=None)).query,
        "AOCECM on 300,000 rows, sampled": taught(AOCECM()).query,
        "A default step on 300,000 rows, without sampling": steps(unsampled, 1),
        "Five default steps on 300,000 rows, sampled": steps(ExpectedCostReduction(), 5),
        "Margin sampling on 300,000 rows": taught(MarginSampling()).query,
        "Fit 50,000 rows with 500 landmarks": lambda: low_rank.fit(X[:50_000], RANKS[:50_000]),
        "Predict 300,000 rows from 300": lambda: fitted.predict(X),
    }
    table = []
    for name, task in tasks.items():
        one, every = np.min([[seconds(task, n) for n in (1, None)] for _ in range(9)], axis=0)
        table.append([name, 1000 * one, 1000 * every, one / every])
    print_table(["Task", "One thread, ms", "All threads, ms", "Ratio"], table, digits=2)


if __name__ == "__main__":
    main()
