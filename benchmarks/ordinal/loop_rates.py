"""How near the compiled loops of KELMOR, AOCECM and GPOR come to the machine's arithmetic limit.

All of them work from cache, so arithmetic bounds them. The limit is the rate of floating-point
operations in a BLAS product of the same precision. There a multiply-add counts as two; in our loops
it counts as one, like any other operation.
"""

from timeit import repeat

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common.synthetic_pool import N_FEATURES, N_GRADES, make_pool
from skordinal.active.strategies._kmeans import kmeans
from skordinal.ordinal.gpor.expected_cost import expected_costs
from skordinal.ordinal.gpor.matern import to_covariance
from skordinal.ordinal.kelmor.code_proba import code_proba
from skordinal.ordinal.kelmor.look_ahead import total_expected_costs
from skordinal.ordinal.kernels.rbf import rbf

N_ROWS, N_POINTS = 4096, 64
EXP32, EXP64 = 12, 20  # Operations in the two exponentials.


def seconds(function, *arguments, times=50):
    return min(repeat(lambda: function(*arguments), number=1, repeat=times))


def loops():
    """Each loop's name, precision, values computed, operations for each, function and arguments."""
    rng, K, pairs = np.random.default_rng(0), N_GRADES, N_ROWS * N_POINTS
    X = make_pool(N_ROWS)[0]
    distance = 2 * N_FEATURES
    codes = (np.arange(K)[:, None] - np.arange(K)) ** 2.0
    outputs = codes @ rng.dirichlet(np.ones(K), N_ROWS).T
    look_ahead = (
        *(outputs, rng.random((N_POINTS, N_ROWS)), np.ones(N_POINTS), outputs[:, :N_POINTS].copy()),
        *(np.full((N_POINTS, K), 1 / K), np.ones(N_ROWS, bool), np.arange(N_POINTS), codes**0.5),
    )
    clustering = X, np.arange(N_ROWS), rng.random((N_POINTS, 2))
    yield "RBF kernel", "float64", pairs, distance + EXP64, rbf, X[:N_POINTS], X, 0.1
    # Two trials for each centre, and three assignments.
    yield "k-means", "float32", 5 * pairs, distance + 3, kmeans, *clustering
    yield (
        "KELMOR's look-ahead",
        "float32",
        pairs * K,
        K * (3 * K + EXP32 + 9),
        total_expected_costs,
        *look_ahead,
    )
    yield (
        "KELMOR's probabilities",
        "float64",
        N_ROWS,
        K * (3 * K + EXP64 + 4),
        code_proba,
        outputs,
        codes,
    )
    norms = rng.random(N_ROWS)
    covariance = np.zeros((N_POINTS // 4, N_ROWS)), norms, norms, 0.0, 0.1, 1.0, 0.0, 0.0
    yield "GPOR's covariance", "float64", pairs // 4, EXP64 + 14, to_covariance, *covariance
    mean, variance, cuts = np.float32(rng.random((3, N_ROWS)))
    costs = expected_costs, mean, variance, cuts[: K - 1], None
    yield "GPOR's expected cost", "float32", (K - 1) * N_ROWS, EXP32 + 14, *costs


def blas_rate(dtype):
    square = np.ones((384, 384), dtype)
    return 2 * 384**3 / seconds(np.matmul, square, square, times=100) / 1e9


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


if __name__ == "__main__":
    with threadpool_limits(1):
        print_limits()
