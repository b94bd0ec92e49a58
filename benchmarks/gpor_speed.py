"""The default learner's step beside one ALCE query, many labels, and GPOR's compiled loops.

A step is teaching one label and choosing the next, averaged over a whole loop of 20 queries a
grade with its set-up. ALCE's time hardly depends on the labels, so it makes three queries.
"""

from time import perf_counter

import numpy as np
from aocecm_speed import alce_loop, first_pool
from kelmor_loops import EXP32, EXP64, blas_rate, seconds
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingClassifier
from study import NINE, print_table
from synthetic_pool import make_pool
from threadpoolctl import threadpool_limits

from skordinal import GPORClassifier, OrdinalLearner
from skordinal.ordinal._gp.expected_cost import expected_costs
from skordinal.ordinal._gp.matern import to_covariance


def default_loop(X, ranks, rows, n_queries):
    learner = OrdinalLearner(X, order=range(len(rows)))
    for _ in range(n_queries):
        rows = learner.teach(rows, ranks[rows]).query()


def milliseconds(loop, pool, n_queries):
    start = perf_counter()
    loop(*pool, n_queries)
    return 1000 * (perf_counter() - start) / n_queries


def print_steps():
    default_loop(*first_pool(NINE[0]), 2)
    times = []
    for pool in map(first_pool, NINE):
        ours, alce = (
            milliseconds(default_loop, pool, 20 * len(pool[2])),
            milliseconds(alce_loop, pool, 3),
        )
        times.append([ours, alce, alce / ours])
    rows = zip([*NINE, "Geometric mean"], *np.vstack([times, gmean(times)]).T, strict=True)
    print_table(["Set", "Our step, ms", "ALCE query, ms", "Ratio"], rows, digits=1)


def print_many_labels():
    X, ranks = make_pool(25_000)
    rows = []
    for n in (600, 2000, 20_000):
        row = [f"{n:,}"]
        for model in (GPORClassifier(cost="absolute"), HistGradientBoostingClassifier()):
            start = perf_counter()
            model.fit(X[:n], ranks[:n])
            row += [perf_counter() - start, np.abs(model.predict(X[-5000:]) - ranks[-5000:]).mean()]
        rows.append(row)
    print_table(["Labels", "GPOR fit, s", "MAE", "Gradient boosting fit, s", "MAE"], rows)


def print_limits():
    rng = np.random.default_rng(0)
    products, norms = np.zeros((64, 1024)), rng.random(1024)
    mean, variance, cuts = np.float32(rng.random((3, 4096)))
    loops = [
        (
            "Covariance",
            "float64",
            products.size,
            EXP64 + 12,
            to_covariance,
            products,
            norms,
            norms,
            0.0,
            0.1,
            1.0,
            0.0,
        ),
        (
            "Expected cost",
            "float32",
            4 * 4096,
            EXP32 + 14,
            expected_costs,
            mean,
            variance,
            cuts[:4],
            None,
        ),
    ]
    rows = []
    for name, dtype, values, operations, *call in loops:
        each, limit = 1e9 * seconds(*call) / values, blas_rate(dtype)
        rows.append([name, dtype, each, f"{operations / each / limit:.0%}"])
    print_table(["Loop", "Precision", "ns a value", "Share of the limit"], rows, digits=2)


if __name__ == "__main__":
    with threadpool_limits(1):
        print_steps()
        print_limits()
    print_many_labels()
