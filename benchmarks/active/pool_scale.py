"""Time and memory of OrdinalLearner on pools of 10,000 to 1,000,000 rows by 20 features.

Each line comes from a fresh process. A step is a query and the teaching of its answer; the figure
is the median of 40, after 20 labels. Memory is the process's peak, imports and the caller's data
included, through set-up, the steps and a prediction for every row.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter

import numpy as np

from benchmarks.common.synthetic_pool import N_GRADES, make_pool
from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM

OPTIONS = {"AOCECM": {"estimator": KELMORClassifier(), "strategy": AOCECM()}, "Default": {}}


def run(name, n_rows, n_steps):
    X, ranks = make_pool(n_rows)
    times = [perf_counter()]
    learner = OrdinalLearner(X, order=range(N_GRADES), **OPTIONS[name])
    learner.teach(np.arange(20), ranks[:20])
    times.append(perf_counter())
    for _ in range(n_steps):
        rows = learner.query()
        learner.teach(rows, ranks[rows])
        times.append(perf_counter())
    learner.predict(X)
    setup, *steps, predict = np.diff([*times, perf_counter()])
    return setup, np.median(steps), predict, X.nbytes


def measure(name, n_rows):
    run(name, 3000, 3)  # Loads the compiled loops.
    results = run(name, n_rows, 40)
    unit = 1 if sys.platform == "darwin" else 1024
    return *results, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def main():
    print(
        "| Strategy | Rows | Set-up, s | Step, ms | Step ÷ first | Predict all, s | Data, MB "
        "| Peak, MB |\n|---|" + "--:|" * 7
    )
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as executor:
        for name in sys.argv[1:] or OPTIONS:
            steps = []
            for n_rows in [10**4, 10**5, 10**6]:
                setup, step, predict, data, peak = executor.submit(measure, name, n_rows).result()
                steps.append(step)
                print(
                    f"| {name} | {n_rows:,} | {setup:.2f} | {1000 * step:.1f} "
                    f"| {step / steps[0]:.2f} | {predict:.2f} "
                    f"| {data / 1e6:.0f} | {peak / 1e6:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
