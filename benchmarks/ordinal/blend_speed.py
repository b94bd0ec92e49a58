"""The default model's fit on many labels, beside LightGBM's, in processor time on one thread.

Give numbers of labels to try others. Memory is the peak of NumPy's arrays, in a second fit.
"""

import sys
import tracemalloc
from time import process_time

import numpy as np
from lightgbm import LGBMClassifier
from threadpoolctl import threadpool_limits

from benchmarks.common.study import print_table
from benchmarks.common.synthetic_pool import make_pool
from skordinal import BlendedClassifier


def measured(n):
    X, ranks = make_pool(n + 5000)
    row = [f"{n:,}"]
    for model in (BlendedClassifier(), LGBMClassifier(verbose=-1, n_jobs=1)):
        start = process_time()
        model.fit(X[:n], ranks[:n])
        seconds = process_time() - start
        median = (model.predict_proba(X[n:]).cumsum(axis=1) < 0.5).sum(axis=1)
        row += [f"{seconds:.1f}", np.abs(median - ranks[n:]).mean()]
    tracemalloc.start()
    BlendedClassifier().fit(X[:n], ranks[:n])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [*row, f"{peak / 1e6:.0f}"]


if __name__ == "__main__":
    BlendedClassifier().fit(*make_pool(300))  # loads the compiled loops
    with threadpool_limits(1):
        rows = map(measured, map(int, sys.argv[1:] or (2000, 20_000, 200_000)))
        header = ["Labels", "Ours, s", "Error", "LightGBM, s", "Error", "Our memory, MB"]
        print_table(header, rows)
