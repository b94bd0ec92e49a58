"""A generated pool of any size, for the benchmarks of scale."""

import numpy as np

N_FEATURES, N_GRADES = 20, 5


def make_pool(n_rows, seed=0):
    """Rows of about unit variance near a four-dimensional subspace, and their noisy ranks."""
    mixing = np.random.default_rng(0).normal(size=(4, N_FEATURES))
    mixing /= np.linalg.norm(mixing, axis=0)
    rng = np.random.default_rng([seed, n_rows])
    X, ranks = np.empty((n_rows, N_FEATURES)), np.empty(n_rows, np.int8)
    for start in range(0, n_rows, 10_000):  # In blocks, so that this sets no peak of memory.
        block = slice(start, start + 10_000)
        latent = rng.normal(size=(len(X[block]), 4))
        X[block] = 0.95 * latent @ mixing + rng.normal(scale=0.3, size=X[block].shape)
        value = latent[:, 0] + np.sin(1.5 * latent[:, 1]) + rng.normal(scale=0.2, size=len(latent))
        ranks[block] = np.digitize(value, [-1.1, -0.3, 0.3, 1.1])
    return X, ranks
