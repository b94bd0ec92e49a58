"""k-means, to find the parts of a pool that hold no labelled row."""

import numpy as np

from ._kmeans_loops import assign, central_rows, move_centres, seed_centres, to_tiles


def kmeans(
    X: np.ndarray, n_clusters: int, rng: np.random.Generator, trials: int = 2, iterations: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's cluster, and a number that grows with its distance from the centre.

    Clusters only have to propose candidates, so by default the search stops far short of
    convergence. ``trials`` is the number of rows that k-means++ tries for each centre.
    """
    X = _as_float32(X)
    tiles = to_tiles(X)
    centres = X[seed_centres(X, tiles, rng.random((n_clusters, trials)))]
    clusters, distances = assign(tiles, centres)
    for _ in range(iterations):
        if not move_centres(X, clusters, centres):
            break
        clusters, distances = assign(tiles, centres)
    return clusters[: len(X)], distances[: len(X)]


def free_representatives(
    clusters: np.ndarray, distances: np.ndarray, n_labelled: int
) -> np.ndarray:
    """Return the row nearest the centre of each cluster without one of the first ``n_labelled``."""
    central = central_rows(clusters, distances, int(clusters.max()) + 1)
    central[clusters[:n_labelled]] = -1
    return np.sort(central[central >= 0])


def _as_float32(X: np.ndarray) -> np.ndarray:
    """Return rows with the same clusters, moved and scaled to suit float32."""
    X = np.subtract(X, X[0], dtype=np.float64)
    X /= max(X.max(), -X.min()) or 1.0
    return np.ascontiguousarray(X, np.float32)
