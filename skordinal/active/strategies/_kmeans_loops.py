"""The compiled loops of k-means, on float32 rows laid out in tiles.

Those that take ``start`` and ``stop`` touch only these tiles, so that threads can share the work.
"""

import numpy as np

from ..._core import compiled_fused
from ...ordinal import TILE, squared_distances, tile_sum


@compiled_fused
def cluster_alone(
    X: np.ndarray, rows: np.ndarray, draws: np.ndarray, iterations: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The whole of ``kmeans`` on one thread. The last result is the rows that it started from."""
    n_tiles, start = -(-len(rows) // TILE), np.intp(0)
    tiles = np.zeros((n_tiles, X.shape[1] * TILE), np.float32)
    lay_out(X, rows, extent(X, rows, start, n_tiles), tiles, start, n_tiles)
    clusters, nearest, seeds = _seeded(tiles, len(rows), draws)
    centres = np.empty((len(seeds), X.shape[1]), np.float32)
    for cluster in range(len(seeds)):
        _copy_row(tiles, seeds[cluster], centres, cluster)
    members, totals = np.zeros(len(rows), np.intp), np.zeros((len(centres), X.shape[1] + 1))
    for _ in range(iterations):
        tally(tiles, clusters, members, totals, start, n_tiles)
        if not move_centres(centres, totals):
            break
        assign(tiles, centres, clusters, nearest, start, n_tiles)
    return clusters, nearest, seeds


@compiled_fused
def extent(X: np.ndarray, rows: np.ndarray, start: int, stop: int) -> float:
    """Return the largest difference in any feature between one of ``rows`` and the first."""
    origin, largest = np.uintp(rows[0]), 0.0
    for at in range(start * TILE, min(stop * TILE, len(rows))):
        row, own = np.uintp(rows[np.uintp(at)]), 0.0
        for feature in range(X.shape[1]):
            gap = abs(X[row, feature] - X[origin, feature])
            own = gap if gap > own else own
        largest = own if own > largest else largest
    return largest


@compiled_fused
def lay_out(
    X: np.ndarray,
    rows: np.ndarray,
    unit: float,
    tiles: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Copy ``rows`` of ``X`` to ``tiles``, moved and scaled to suit float32."""
    origin, factor = np.uintp(rows[0]), 1 / unit if unit > 1e-300 else 1.0
    for t in range(start, stop):
        for u in range(min(TILE, len(rows) - t * TILE)):
            row = np.uintp(rows[np.uintp(t * TILE + u)])
            for feature in range(X.shape[1]):
                value = (X[row, feature] - X[origin, feature]) * factor
                tiles[np.uintp(t), np.uintp(feature * TILE + u)] = value


@compiled_fused
def _copy_row(tiles: np.ndarray, row: int, points: np.ndarray, point: int) -> None:
    for feature in range(points.shape[1]):
        points[point, feature] = tiles[row // TILE, feature * TILE + row % TILE]


@compiled_fused
def _seeded(
    tiles: np.ndarray, n_rows: int, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Greedy k-means++: each row's cluster and squared distance, and the rows made centres."""
    n_tiles = len(tiles)
    clusters, nearest = np.zeros((n_tiles, TILE), np.int32), np.zeros((n_tiles, TILE), np.float32)
    for row in range(n_rows):
        nearest[row // TILE, row % TILE] = np.inf
    # What ``nearest`` and its tiles' sums would be with either of ``pair`` as a centre.
    trials, sums = np.empty((2 * n_tiles, TILE), np.float32), np.empty(2 * n_tiles)
    distances, pair = np.empty(2 * TILE, np.float32), np.empty(2, np.intp)
    seeds, points = np.empty(len(draws), np.intp), np.empty((2, tiles.shape[1] // TILE), np.float32)
    pair[0] = pair[1] = int(draws[0, 0] * n_rows)
    for cluster in range(len(draws)):
        first = second = 0.0
        for side in range(2):
            _copy_row(tiles, pair[side], points, side)
        for t in range(n_tiles):
            squared_distances(tiles, t, points, np.intp(0), np.intp(1), distances)
            for side in range(2):
                at = side * n_tiles + t
                for u in range(TILE):
                    distance, least = distances[side * TILE + u], nearest[t, u]
                    trials[at, u] = distance if distance < least else least
                sums[at] = tile_sum(trials, at)
            first += sums[t]
            second += sums[n_tiles + t]
        better, total = (1, second) if second < first else (0, first)
        seeds[cluster], offset = pair[better], better * n_tiles
        for t in range(n_tiles):
            for u in range(TILE):
                distance = trials[offset + t, u]
                # Numbers rise, so a maximum does the work of a slower conditional store.
                offer = np.int32(cluster) if distance < nearest[t, u] else np.int32(0)
                clusters[t, u] = max(offer, clusters[t, u])
                nearest[t, u] = distance
        if total == 0 or cluster + 1 == len(draws):
            break
        for side in range(2):
            target = draws[cluster + 1, side] * total
            t, target = _position_at(sums[offset : offset + n_tiles], target)
            pair[side] = t * TILE + _position_at(nearest[t], target)[0]
    return clusters, nearest, seeds[: cluster + 1]


@compiled_fused
def _position_at(weights: np.ndarray, target: float) -> tuple[int, float]:
    """The positive weight at which the running total passes ``target``, and how far into it."""
    position, rest = 0, target
    for i in range(len(weights)):
        if weights[i] > 0:
            position, rest = i, target
            target -= weights[i]
            if target < 0:
                break
    return position, rest


@compiled_fused
def assign(
    tiles: np.ndarray,
    centres: np.ndarray,
    clusters: np.ndarray,
    nearest: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Write each row's nearest centre, and its squared distance from it."""
    # One array, so that the compiler knows that its parts do not overlap.
    work = np.empty(4 * TILE, np.float32)
    least, chosen = 2 * TILE, 3 * TILE
    for t in range(start, stop):
        for u in range(TILE):
            work[least + u], work[chosen + u] = np.inf, 0
        for first in range(0, len(centres), 2):
            squared_distances(tiles, t, centres, first, min(first + 1, len(centres) - 1), work)
            for u in range(TILE):
                a, b, best, old = work[u], work[TILE + u], work[least + u], work[chosen + u]
                better = b if b < a else a
                offer = np.float32(first + 1) if b < a else np.float32(first)
                offer = offer if better < best else np.float32(0)
                work[chosen + u] = offer if offer > old else old
                work[least + u] = better if better < best else best
        for u in range(TILE):
            nearest[t, u], clusters[t, u] = work[least + u], work[chosen + u]


@compiled_fused
def tally(
    tiles: np.ndarray,
    clusters: np.ndarray,
    members: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Bring ``sums``, each cluster's sums and then its count, from ``members`` to ``clusters``.

    ``members`` holds the rows' earlier clusters, counted from 1. Few rows change their cluster, so
    only those are added and taken away.
    """
    count = tiles.shape[1] // TILE
    for t in range(start, stop):
        for u in range(min(TILE, len(members) - t * TILE)):
            row = np.uintp(t * TILE + u)
            new, old = np.intp(clusters[t, u]), members[row] - 1
            if old == new:
                continue
            members[row] = new + 1
            sums[np.uintp(new), count] += 1
            for feature in range(count):
                sums[np.uintp(new), feature] += tiles[t, np.uintp(feature * TILE + u)]
            if old >= 0:
                sums[old, count] -= 1
                for feature in range(count):
                    sums[old, feature] -= tiles[t, np.uintp(feature * TILE + u)]


@compiled_fused
def move_centres(centres: np.ndarray, sums: np.ndarray) -> bool:
    """Move each centre to the mean of its rows, if it has any. Return whether one moved."""
    count, moved = centres.shape[1], False
    for centre in range(len(centres)):
        if sums[centre, count]:
            for feature in range(count):
                mean = np.float32(sums[centre, feature] / sums[centre, count])
                moved |= mean != centres[centre, feature]
                centres[centre, feature] = mean
    return moved


@compiled_fused
def free_rows(
    rows: np.ndarray, n_labelled: int, clusters: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    """Return the row nearest the centre of each cluster without one of the first ``n_labelled``."""
    central, least = np.zeros(len(rows), np.intp), np.zeros(len(rows))  # counted from 1
    for at in range(len(rows)):
        cluster, distance = clusters[at // TILE, at % TILE], distances[at // TILE, at % TILE]
        if not central[cluster] or (distance < least[cluster] and central[cluster] > n_labelled):
            central[cluster], least[cluster] = at + 1, distance
    found, count = np.empty(len(rows), np.intp), 0
    for at in range(n_labelled, len(rows)):
        found[count] = rows[at]
        count += central[clusters[at // TILE, at % TILE]] == at + 1
    return found[:count]
