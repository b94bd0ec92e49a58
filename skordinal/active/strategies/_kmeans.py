"""k-means, to find the parts of a pool that hold no labelled row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core import map_blocks
from ...ordinal import TILE
from . import _kmeans_loops as loops

_BLOCK_TILES = 64
# The start is made from at least this many rows, in all and for each centre.
_SEED_ROWS, _ROWS_PER_SEED = 2**14, 32


def kmeans(
    X: np.ndarray, rows: np.ndarray, draws: np.ndarray, iterations: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """Return, tile by tile, each row's cluster and a number that grows with its distance from it.

    The start is greedy k-means++: each centre is the better of two rows, drawn in proportion to
    their squared distance from the centres so far. ``draws`` holds two uniform random numbers for
    each cluster; there are fewer clusters if the distinct rows run out. Clusters only have to
    propose candidates, so by default the search stops far short of convergence.

    Each centre of the start needs a pass over the rows that waits for the one before. Of very many
    rows, it therefore takes an even sample; the iterations take them all, on every thread.
    """
    step = len(rows) // max(_SEED_ROWS, _ROWS_PER_SEED * len(draws))
    if step < 2:
        return loops.cluster_alone(X, rows, draws, iterations)[:2]
    seeds = step * loops.cluster_alone(X, rows[::step].copy(), draws, 0)[2]
    n_tiles = -(-len(rows) // TILE)
    tiles = np.zeros((n_tiles, X.shape[1] * TILE), np.float32)
    clusters, nearest = np.empty((n_tiles, TILE), np.int32), np.empty((n_tiles, TILE), np.float32)

    def shared(loop: Callable[..., Any], *arguments: Any) -> list:
        return map_blocks(lambda at: loop(*arguments, at.start, at.stop), n_tiles, _BLOCK_TILES)

    shared(loops.lay_out, X, rows, max(shared(loops.extent, X, rows)), tiles)
    centres = tiles.reshape(n_tiles, -1, TILE)[seeds // TILE, :, seeds % TILE].copy()
    members = np.zeros(len(rows), np.intp)

    def assign(start: int, stop: int) -> np.ndarray:
        changes = np.zeros((len(centres), X.shape[1] + 1))
        loops.assign(tiles, centres, clusters, nearest, start, stop)
        loops.tally(tiles, clusters, members, changes, start, stop)
        return changes

    totals = sum(shared(assign))
    for _ in range(iterations):
        if not loops.move_centres(centres, totals):
            break
        totals += sum(shared(assign))
    return clusters, nearest
