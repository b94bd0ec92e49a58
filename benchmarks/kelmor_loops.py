"""How near the compiled loops of KELMOR and AOCECM come to the machine's arithmetic limit.

All of them work from cache, so arithmetic bounds them. The limit is the rate of floating-point
operations in a BLAS product of the same precision. There a multiply-add counts as two; in our loops
it counts as one, like any other operation. The second table uses every thread allowed.
"""

from timeit import repeat

import numpy as np
from synthetic_pool import N_FEATURES, N_GRADES, make_pool
from threadpoolctl import threadpool_limits

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM
from skordinal.active.strategies._kmeans_loops import assign, seed_centres, to_tiles
from skordinal.ordinal._code_proba import code_proba
from skordinal.ordinal._look_ahead import total_expected_costs
from skordinal.ordinal._rbf import rbf

N_ROWS, N_POINTS = 4096, 64
EXP32, EXP64 = 12, 20  # Operations in the two exponentials.


def seconds(function, *arguments, times=200):
    return min(repeat(lambda: function(*arguments), number=1, repeat=times))


def loops():
    """Each loop's name, precision, values computed, operations for each, function and arguments."""
    rng, K, pairs = np.random.default_rng(0), N_GRADES, N_ROWS * N_POINTS
    X = make_pool(N_ROWS)[0]
    single = X.astype(np.float32)
    tiles, distance = to_tiles(single), 2 * N_FEATURES
    codes = (np.arange(K)[:, None] - np.arange(K)) ** 2.0
    outputs = rng.dirichlet(np.ones(K), N_ROWS) @ codes
    look_ahead = (
        *(outputs.T.copy(), rng.random((N_POINTS, N_ROWS)), outputs[:N_POINTS]),
        *(np.full((N_POINTS, K), 1 / K), np.arange(N_POINTS)),
        *(np.float32(codes), np.float32(codes**0.5)),
    )
    draws = rng.random((N_POINTS, 1))
    yield "RBF kernel", "float64", pairs, distance + EXP64, rbf, X[:N_POINTS], X, 0.1
    yield "k-means seeding", "float32", pairs, distance + 2, seed_centres, single, tiles, draws
    yield "k-means assignment", "float32", pairs, distance + 3, assign, tiles, single[:N_POINTS]
    yield (
        "Look-ahead",
        "float32",
        pairs * K,
        K * (3 * K + EXP32 + 9),
        total_expected_costs,
        *look_ahead,
    )
    yield "Probabilities", "float64", N_ROWS, K * (3 * K + EXP64 + 4), code_proba, outputs, codes


def blas_rate(dtype):
    square = np.ones((384, 384), dtype)
    return 2 * 384**3 / seconds(np.matmul, square, square, times=300) / 1e9


def print_limits():
    limits = {dtype: blas_rate(dtype) for dtype in ["float32", "float64"]}
    print(
        "| Loop | Precision | ns a value | Operations a ns | Limit | Share |\n|---|---|"
        + "--:|" * 4
    )
    for name, dtype, values, operations, function, *arguments in loops():
        limit = limits[dtype]
        each = 1e9 * seconds(function, *arguments) / values
        rate = operations / each
        print(f"| {name} | {dtype} | {each:.2f} | {rate:.1f} | {limit:.1f} | {rate / limit:.0%} |")


def print_threads():
    X, ranks = make_pool(300_000)
    model = KELMORClassifier(order=range(N_GRADES)).fit(X[:300], ranks[:300])
    learner = OrdinalLearner(X, estimator=model, strategy=AOCECM(sample_size=None))
    learner.teach(np.arange(100), ranks[:100])
    tasks = {
        "Predict 300,000 rows from 300": lambda: model.predict(X),
        "Query 300,000 rows without sampling": learner.query,
        "Fit 3,000 rows exactly": lambda: KELMORClassifier().fit(X[:3000], ranks[:3000]),
        "Fit 50,000 rows with 500 landmarks": lambda: KELMORClassifier(n_components=500).fit(
            X[:50_000], ranks[:50_000]
        ),
    }
    print("\n| Task | One thread, s | All threads, s | Ratio |\n|---|--:|--:|--:|")
    for name, task in tasks.items():
        with threadpool_limits(1):
            one = seconds(task, times=3)
        every = seconds(task, times=3)
        print(f"| {name} | {one:.2f} | {every:.2f} | {one / every:.1f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        print_limits()
    print_threads()
