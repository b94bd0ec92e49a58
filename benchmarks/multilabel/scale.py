"""MLRPA on a million sparse rows, 2¹⁸ features and 1,000 labels, against the machine's limit.

Each non-zero reads and writes one run of 1,000 float32 weights in a table of 1 GB, so memory sets
the limit. It is measured in the same run, as NumPy's rate for updating that table in place, front
to back. The stream is synthetic: labels are Zipf-distributed, and each has words of its own.
"""

import resource
import time

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from skordinal import MLRPAClassifier
from skordinal.metrics import average_precision

N_ROWS, CHUNK_ROWS, N_FEATURES, N_LABELS = 1_000_000, 20_000, 2**18, 1000
LABELS_A_ROW, WORDS_A_LABEL, OTHER_WORDS = 3, 4, 18


def indicator(columns, width):
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    matrix = sparse.csr_array(
        (np.ones(columns.size), columns.ravel(), starts), (len(columns), width)
    )
    matrix.sum_duplicates()
    return matrix.sign()


def chunk(seed):
    generator = np.random.default_rng(seed)
    labels = (N_LABELS ** generator.random((CHUNK_ROWS, LABELS_A_ROW))).astype(int)
    own = np.repeat(labels, WORDS_A_LABEL, axis=1) * 50
    own += generator.integers(50, size=own.shape)
    others = generator.integers(N_FEATURES, size=(CHUNK_ROWS, OTHER_WORDS))
    return indicator(np.hstack([own, others]), N_FEATURES), indicator(labels, N_LABELS)


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main():
    table = np.ones((N_FEATURES, N_LABELS), np.float32)
    update_run = min(seconds(np.add, table, 1, table) for _ in range(3)) / N_FEATURES
    read_run = min(seconds(table.max) for _ in range(3)) / N_FEATURES
    del table
    X, Y = chunk(N_ROWS)
    non_zeros = X.nnz / CHUNK_ROWS
    MLRPAClassifier(dtype="float32").fit(X[:2, :9], Y[:2]).predict_top_k(X[:2, :9])  # compiles

    print("| Task | µs a row | × the memory limit | Peak GB | Average precision |")
    print("|---|--:|--:|--:|--:|")
    model, times = MLRPAClassifier(dtype="float32"), []
    for done in range(CHUNK_ROWS, N_ROWS + 1, CHUNK_ROWS):
        times.append(seconds(model.partial_fit, *chunk(done - 1)))
        if done in (N_ROWS // 10, N_ROWS):
            row = sum(times) / done
            precision = average_precision(Y[:2000], model.decision_function(X[:2000]))
            print(
                f"| `partial_fit`, {done:,} rows | {row * 1e6:.1f} "
                f"| {row / (non_zeros * update_run):.1f} | {peak_gigabytes():.2f} "
                f"| {precision:.3f} |",
                flush=True,
            )
    for threads in (1, 2):
        with threadpool_limits(threads):
            row = min(seconds(model.predict_top_k, X) for _ in range(3)) / CHUNK_ROWS
        print(
            f"| `predict_top_k`, {threads} thread{'s' * (threads > 1)} | {row * 1e6:.1f} "
            f"| {row / (non_zeros * read_run):.1f} | {peak_gigabytes():.2f} | |"
        )


if __name__ == "__main__":
    main()
