"""The compiled loops of k-means, on float32 rows laid out in tiles."""

import numpy as np

from ..._core import compiled_fused
from ...ordinal import TILE, load_tile, squared_distances, tile_sum


@compiled_fused
def to_tiles(X: np.ndarray) -> np.ndarray:
    """Return the rows as (tiles, features, TILE), the last tile padded with zeros."""
    tiles = np.zeros((-(-len(X) // TILE), X.shape[1], TILE), np.float32)
    for t in range(len(tiles)):
        load_tile(X, t * TILE, tiles[t])
    return tiles


@compiled_fused
def seed_centres(X: np.ndarray, tiles: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Return the rows that greedy k-means++ starts from: fewer if the distinct rows run out.

    ``draws`` holds uniform random numbers, (clusters, trials). Each centre is the best of several
    rows drawn in proportion to their squared distance from the centres so far.
    """
    n_clusters, n_trials = draws.shape
    seeds = np.empty(n_clusters, np.intp)
    nearest = np.zeros((len(tiles), TILE), np.float32)
    for row in range(len(X)):
        nearest[row // TILE, row % TILE] = np.inf
    trial, best = np.empty_like(nearest), np.empty_like(nearest)
    sums = np.empty(len(tiles))
    trial_sums, best_sums = np.empty_like(sums), np.empty_like(sums)
    distances = np.empty(TILE, np.float32)

    total = np.inf
    for cluster in range(n_clusters):
        if total == 0:
            return seeds[:cluster]
        best_total = np.inf
        for draw in draws[cluster, : n_trials if cluster else 1]:
            row = _row_at(nearest, sums, draw * total) if cluster else int(draw * len(X))
            trial_total = 0.0
            for t in range(len(tiles)):
                squared_distances(tiles, t, X, row, distances)
                for u in range(TILE):
                    trial[t, u] = min(distances[u], nearest[t, u])
                trial_sums[t] = tile_sum(trial, t)
                trial_total += trial_sums[t]
            if trial_total < best_total:
                seeds[cluster], best_total = row, trial_total
                best, trial, best_sums, trial_sums = trial, best, trial_sums, best_sums
        nearest, best, sums, best_sums, total = best, nearest, best_sums, sums, best_total
    return seeds


@compiled_fused
def _row_at(weights: np.ndarray, sums: np.ndarray, target: float) -> int:
    """Return the row of positive weight at which the running total passes ``target``."""
    t = _position_at(sums, target)
    for earlier in range(t):
        target -= sums[earlier]
    return t * TILE + _position_at(weights[t], target)


@compiled_fused
def _position_at(weights: np.ndarray, target: float) -> int:
    position = 0
    for i in range(len(weights)):
        if weights[i] > 0:
            position = i
            target -= weights[i]
            if target < 0:
                break
    return position


@compiled_fused
def assign(tiles: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's nearest centre and its squared distance from it, padding included."""
    clusters = np.zeros((len(tiles), TILE), np.int32)
    least = np.full((len(tiles), TILE), np.inf, np.float32)
    distances = np.empty(TILE, np.float32)
    for t in range(len(tiles)):
        for cluster in range(len(centres)):
            squared_distances(tiles, t, centres, cluster, distances)
            for u in range(TILE):
                distance, best = distances[u], least[t, u]
                # Numbers rise, so a maximum does the work of a slower conditional store.
                offer = np.int32(cluster) if distance < best else np.int32(0)
                clusters[t, u] = max(offer, clusters[t, u])
                least[t, u] = min(distance, best)
    return clusters.ravel(), least.ravel()


@compiled_fused
def move_centres(X: np.ndarray, clusters: np.ndarray, centres: np.ndarray) -> bool:
    """Move each centre to the mean of its rows, if it has any. Return whether one moved."""
    sums = np.zeros(centres.shape)
    counts = np.zeros(len(centres))
    for row in range(len(X)):
        cluster = np.uintp(clusters[row])
        counts[cluster] += 1
        for feature in range(X.shape[1]):
            sums[cluster, feature] += X[row, feature]
    moved = False
    for centre in range(len(centres)):
        if counts[centre]:
            for feature in range(X.shape[1]):
                mean = np.float32(sums[centre, feature] / counts[centre])
                moved |= mean != centres[centre, feature]
                centres[centre, feature] = mean
    return moved


@compiled_fused
def central_rows(clusters: np.ndarray, distances: np.ndarray, n_clusters: int) -> np.ndarray:
    """Return the row of least distance in each cluster, or -1 for a cluster without rows."""
    central = np.full(n_clusters, -1)
    for row, cluster in enumerate(clusters):
        if central[cluster] < 0 or distances[row] < distances[central[cluster]]:
            central[cluster] = row
    return central
