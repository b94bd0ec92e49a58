"""k-means, to find the parts of a pool that hold no labelled row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core import map_blocks
from . import _kmeans_loops as loops

# Pairs of a row and a centre, times the features, that are worth a thread.
_BLOCK_WORK = 2**21


def kmeans(
    X: np.ndarray, rows: np.ndarray, draws: np.ndarray, iterations: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """Return, tile by tile, each row's cluster and a number that grows with its distance from it.

    The start is greedy k-means++: each centre is the better of two rows, drawn in proportion to
    their squared distance from the centres so far. ``draws`` holds two uniform random numbers for
    each cluster; there are fewer clusters if the distinct rows run out. Clusters only have to
    propose candidates, so by default the search stops far short of convergence.
    """
    if len(rows) * X.shape[1] * len(draws) <= 4 * _BLOCK_WORK:
        return loops.cluster_alone(X, rows, draws, iterations)
    points, tiles, pair, trials, sums, nearest, clusters, centres = loops.room_for(
        len(rows), X.shape[1], draws
    )

    def shared(loop: Callable[..., Any], work: int, *arguments: Any) -> list:
        size = max(1, _BLOCK_WORK // (work * tiles.shape[1]))
        return map_blocks(lambda at: loop(*arguments, at.start, at.stop), len(tiles), size)

    shared(loops.lay_out, 32, X, rows, max(shared(loops.extent, 32, X, rows)), points, tiles)
    state = points, pair, trials, sums, nearest, clusters, centres, draws
    for cluster in range(len(draws)):
        shared(loops.try_pair, 3, points, tiles, pair, nearest, trials, sums)
        if not loops.keep_better(cluster, *state):
            centres = centres[: cluster + 1]
            break
    members, totals = np.zeros(len(rows), np.intp), np.zeros((len(centres), X.shape[1] + 1))
    for _ in range(iterations):
        if not loops.move_centres(points, clusters, centres, members, totals):
            break
        shared(loops.assign, len(centres), tiles, centres, clusters, nearest)
    return clusters, nearest
