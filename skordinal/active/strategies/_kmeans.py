"""k-means, to find the parts of a pool that hold no labelled row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core import aligned_zeros, map_blocks
from ...ordinal import TILE, padded_width
from . import _kmeans_loops as loops

_BLOCK_TILES = 128
# The start is made from at least this many rows, in all and for each centre.
_SEED_ROWS, _ROWS_PER_SEED = 2**14, 32


def kmeans(
    X: np.ndarray, rows: np.ndarray, draws: np.ndarray, iterations: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's cluster and a number that grows with its distance from it.

    The start is greedy k-means++: each centre is the better of two rows, drawn in proportion to
    their squared distance from the centres so far. ``draws`` holds two uniform random numbers for
    each cluster; there are fewer clusters if the distinct rows run out. Clusters only have to
    propose candidates, so by default the search stops far short of convergence.

    Each centre of the start needs a pass over the rows that waits for the one before. Of very many
    rows, it therefore takes an even sample; the iterations take them all, on every thread.
    """
    tiles, clusters, nearest, trials = arrays = _allocate(len(rows), X.shape[1])
    extent = max(_shared(loops.extent, len(tiles), X, rows))
    factor = 1 / extent if extent > 1e-300 else 1.0  # so that float32 holds the distances
    _shared(loops.lay_out, len(tiles), X, rows, factor, tiles)
    step = len(rows) // max(_SEED_ROWS, _ROWS_PER_SEED * len(draws))
    if step < 2:
        centres = _seeded(len(rows), draws, *arrays)
    else:
        sample = rows[::step].copy()
        few = _allocate(len(sample), X.shape[1])
        loops.lay_out(X, sample, factor, few[0], 0, len(few[0]))
        centres = _seeded(len(sample), draws, *few)
        _shared(loops.assign, len(tiles), tiles, centres, clusters, nearest, trials)
    members, sums = np.zeros(len(rows), np.uintp), np.zeros((len(draws) + 1, centres.shape[1] + 1))
    for _ in range(iterations):
        if not loops.move_centres(tiles, clusters, members, sums, centres):
            break
        _shared(loops.assign, len(tiles), tiles, centres, clusters, nearest, trials)
    return clusters.ravel()[: len(rows)], nearest.ravel()[: len(rows)]


def free_rows(
    rows: np.ndarray, n_labelled: int, clusters: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    """Return the row nearest the centre of each cluster without one of the first ``n_labelled``."""
    central = np.empty(len(rows), np.intp)
    central.fill(-1)
    loops.find_central(clusters, distances, n_labelled, central)
    free = central[central >= n_labelled]
    free.sort()
    return rows[free]


def _allocate(n_rows: int, n_features: int) -> tuple[np.ndarray, ...]:
    """Tiles of rows, and for each tile the rows' clusters, distances and two trial distances."""
    n, width = -(-n_rows // TILE), padded_width(n_features)
    cells = aligned_zeros(((width + 4) * n, TILE), np.float32)
    clusters, nearest, trials = cells[:n].view(np.int32), cells[n : 2 * n], cells[2 * n : 4 * n]
    return cells[4 * n :].reshape(n, -1), clusters, nearest, trials.reshape(n, -1)


def _seeded(n_rows: int, draws: np.ndarray, tiles: np.ndarray, *results: np.ndarray) -> np.ndarray:
    results[1].ravel()[:n_rows] = np.inf
    centres = np.empty((len(draws) + 1, tiles.shape[1] // TILE), np.float32)
    first, sums = int(draws.item(0) * n_rows), np.empty((2, len(tiles)), np.float32)
    return centres[: loops.seed(tiles, first, draws, centres, *results, sums)]


def _shared(loop: Callable[..., Any], n_tiles: int, *arguments: Any) -> list:
    """The loop's results for blocks of tiles, on every thread if there are many."""
    if n_tiles <= _BLOCK_TILES:
        return [loop(*arguments, 0, n_tiles)]
    return map_blocks(lambda at: loop(*arguments, at.start, at.stop), n_tiles, _BLOCK_TILES)
