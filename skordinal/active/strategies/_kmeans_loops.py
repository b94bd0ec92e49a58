"""The compiled loops of k-means, on float32 rows laid out in tiles.

Those that take ``start`` and ``stop`` touch only these tiles, so that threads can share the work.
"""

from typing import Any

import numpy as np

from ..._core import compiled_sums, step
from ...ordinal import TILE, squared_distances

_ZERO: Any = np.float32(0)
_FIRST = np.int32(0)


@compiled_sums
def extent(X: np.ndarray, rows: np.ndarray, start: int, stop: int) -> float:
    """Return the largest difference in any feature between one of ``rows`` and the first."""
    origin, largest = X[rows[0]], 0.0
    for at in rows[start * TILE : stop * TILE]:
        row, own = X[at], 0.0
        for feature in range(len(row)):
            gap = abs(row[feature] - origin[feature])
            own = gap if gap > own else own
        largest = own if own > largest else largest
    return largest


@compiled_sums
def lay_out(
    X: np.ndarray, rows: np.ndarray, factor: float, tiles: np.ndarray, start: int, stop: int
) -> None:
    """Write ``rows`` of ``X`` to ``tiles``, less the first and times ``factor``."""
    origin = X[rows[0]]
    for at in range(start * TILE, stop * TILE if stop < len(tiles) else len(rows)):
        row, tile = X[rows[at]], tiles[at // TILE]
        for feature in range(len(row)):
            tile[np.uintp(feature * TILE + at % TILE)] = (row[feature] - origin[feature]) * factor


@compiled_sums
def seed(
    tiles: np.ndarray,
    first: int,
    draws: np.ndarray,
    centres: np.ndarray,
    clusters: np.ndarray,
    nearest: np.ndarray,
    trials: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Greedy k-means++ from the row ``first``. Return how many ``centres`` it finds.

    ``nearest`` starts at infinity for each row. ``centres`` has a spare row, so that two can be
    tried; ``trials`` takes their distances, and ``sums`` what each tile's ``nearest`` would total.
    """
    tile, lane, better, total = first // TILE, first % TILE, 0, 0.0
    for cluster in range(len(draws)):
        for side in range(2):
            if cluster:
                tile, rest = _position_at(sums[better], draws[cluster, side] * total)
                lane, rest = _position_at(nearest[tile], rest)
            for feature in range(centres.shape[1]):
                centres[cluster + side, feature] = tiles[tile, feature * TILE + lane]
        one, other, total, other_total = centres[cluster], centres[cluster + 1], 0.0, 0.0
        for t in range(len(tiles)):
            trial, a, b = trials[t], _ZERO, _ZERO
            squared_distances(tiles[t], one, other, trial)
            for u in range(TILE):
                least, x, y = nearest[t, u], trial[u], trial[TILE + u]
                a += x if x < least else least
                b += y if y < least else least
            sums[0, t], sums[1, t] = a, b
            total, other_total = total + a, other_total + b
        better = 0
        if other_total < total:
            better, total = 1, other_total
            for feature in range(len(one)):
                one[feature] = other[feature]
        for t in range(len(tiles)):
            for u in range(TILE):
                least, x, old = nearest[t, u], trials[t, better * TILE + u], clusters[t, u]
                # Numbers rise, so a maximum does the work of a slower conditional store.
                offer = np.int32(cluster) if x < least else _FIRST
                clusters[t, u] = offer if offer > old else old
                nearest[t, u] = x if x < least else least
        if total == 0:
            return cluster + 1
    return len(draws)


@step
def _position_at(weights: np.ndarray, target: float) -> tuple[int, float]:
    """The positive weight at which the running total passes ``target``, and how far into it."""
    position, rest = 0, target
    for i in range(len(weights)):
        weight = weights[i]
        if weight > 0:
            position, rest = i, target
            target -= weight
            if target < 0:
                break
    return position, rest


@compiled_sums
def assign(
    tiles: np.ndarray,
    centres: np.ndarray,
    clusters: np.ndarray,
    nearest: np.ndarray,
    trials: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Write each row's nearest centre, and its squared distance from it. ``trials`` is scratch."""
    trial = trials[start]
    for t in range(start, stop):
        for u in range(TILE):
            nearest[t, u], clusters[t, u] = np.inf, 0
        for first in range(0, len(centres), 2):
            second = first + (first + 1 < len(centres))
            squared_distances(tiles[t], centres[first], centres[second], trial)
            for u in range(TILE):
                a, b, best, old = trial[u], trial[TILE + u], nearest[t, u], clusters[t, u]
                better = b if b < a else a
                offer = np.int32(second) if b < a else np.int32(first)
                offer = offer if better < best else _FIRST
                clusters[t, u] = offer if offer > old else old
                nearest[t, u] = better if better < best else best


@compiled_sums
def move_centres(
    tiles: np.ndarray,
    clusters: np.ndarray,
    members: np.ndarray,
    sums: np.ndarray,
    centres: np.ndarray,
) -> bool:
    """Move each centre to the mean of its rows, if it has any. Return whether a row has moved.

    ``members`` holds the rows' earlier clusters, counted from 1, and ``sums`` each one's sums and
    then its count. Few rows change their cluster, so only those are added and taken away.
    """
    count, moved = centres.shape[1], False
    for row in range(len(members)):
        t, u = row // TILE, row % TILE
        new, old = np.uintp(clusters[t, u] + 1), members[row]
        if new != old:
            members[row], moved = new, True
            for feature in range(count + 1):
                value = tiles[t, feature * TILE + u] if feature < count else np.float32(1)
                sums[new, feature] += value
                sums[old, feature] -= value
    for centre in range(len(centres)):
        size = sums[centre + 1, count]
        for feature in range(count if size else 0):
            centres[centre, feature] = sums[centre + 1, feature] / size
    return moved


@compiled_sums
def find_central(
    clusters: np.ndarray, distances: np.ndarray, n_labelled: int, central: np.ndarray
) -> None:
    """Write the position of each cluster's labelled row, or else of that nearest its centre."""
    for at in range(len(clusters)):
        held = central[clusters[at]]
        if held < 0 or (held >= n_labelled and distances[at] < distances[held]):
            central[clusters[at]] = at
