"""k-means, to find the parts of a pool that hold no labelled row."""

import numpy as np

from ._kmeans_loops import assign, move_centres, seed_centres, to_tiles

_MAX_ITERATIONS = 8
_TRIALS = 3


def kmeans(
    X: np.ndarray, n_clusters: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's cluster, and a number that grows with its distance from the centre."""
    X = _as_float32(X)
    tiles = to_tiles(X)
    centres = X[seed_centres(X, tiles, rng.random((n_clusters, _TRIALS)))]
    clusters, distances = assign(tiles, centres)
    for _ in range(_MAX_ITERATIONS):
        if not move_centres(X, clusters, centres):
            break
        clusters, distances = assign(tiles, centres)
    return clusters[: len(X)], distances[: len(X)]


def free_representatives(
    X: np.ndarray, n_labelled: int, n_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the row nearest the centre of each cluster without one of the first ``n_labelled``."""
    clusters, distances = kmeans(X, n_clusters, rng)
    least = np.full(n_clusters, np.inf, np.float32)
    np.minimum.at(least, clusters, distances)
    least[clusters[:n_labelled]] = -1
    nearest = np.flatnonzero(distances == least[clusters])
    return np.sort(nearest[np.unique(clusters[nearest], return_index=True)[1]])


def _as_float32(X: np.ndarray) -> np.ndarray:
    """Return rows with the same clusters, moved and scaled to suit float32."""
    X = np.subtract(X, X[0], dtype=np.float64)
    X /= max(X.max(), -X.min()) or 1.0
    return np.ascontiguousarray(X, np.float32)
