"""KELMOR's view of a whole pool, kept from one query to the next.

With L the Cholesky factor of the model's system and v(u) = L⁻¹·k(u), a row's outputs are
v(u)·L⁻¹T, and its covariance with a candidate x is κ(u, x) − v(u)·v(x). A new label adds one entry
to each v(u) and changes none, so a query neither recomputes the kernel values nor solves a system.
"""

from typing import Any

import numpy as np

from ..._core import aligned_zeros, map_blocks
from ..kernels.distances import padded_width
from ..kernels.simd import TILE
from .code_proba import code_proba, rank_codes
from .look_ahead import total_expected_costs
from .model import KELMORModel
from .pool_loops import fill_covariances, gather, learn_row
from .ridge import ExactRidge

_MAX_VALUES = 2**22  # 32 MB
# Pairs of a candidate and a row that are worth a thread.
_BLOCK_PAIRS = 2**17


class WhitenedPool:
    """Looks ahead on the rows ``X``, for an exact model with the RBF kernel."""

    def __init__(self, X: np.ndarray) -> None:
        # The rows are dealt to the tiles in turn, so that those of the first are evenly spaced.
        n_tiles, width = -(-len(X) // TILE), padded_width(X.shape[1])
        lanes, tiles = np.divmod(np.arange(len(X)), n_tiles)
        self.X, self._places = X, tiles * TILE + lanes
        self._present = np.zeros(n_tiles * TILE, bool)
        self._present[self._places] = True
        self._tiles = aligned_zeros((n_tiles, width * TILE), float)
        self._tiles.reshape(n_tiles, width, TILE)[tiles, : X.shape[1], lanes] = X
        self._ridge: Any = None
        #: The last candidates' features and covariances, which are most of learning one of them.
        self._tried: tuple[np.ndarray, np.ndarray] | None = None

    def __reduce__(self) -> tuple:
        return WhitenedPool, (self.X,)  # The rest is soon worked out again.

    @staticmethod
    def suits(model: KELMORModel, X: np.ndarray) -> bool:
        ridge = model.ridge
        return (
            isinstance(ridge, ExactRidge)
            and ridge.system is None
            and not ridge.later
            and ridge.kernel.compiled_gamma(X) is not None
            and 0 < len(ridge.weights) * len(X) <= _MAX_VALUES
        )

    def look_ahead(
        self,
        model: KELMORModel,
        labelled: np.ndarray,
        candidates: np.ndarray,
        costs: np.ndarray,
        n_rows: int,
    ) -> tuple[np.ndarray, np.ndarray]:
        """As ``model.look_ahead``, over the unlabelled among about ``n_rows`` spaced rows."""
        ridge: Any = model.ridge
        gamma = ridge.kernel.compiled_gamma(self.X)
        if ridge is not self._ridge:
            self._catch_up(ridge, gamma)
        n_basis, outputs, codes = len(ridge.weights), self._outputs, rank_codes(len(costs))
        size = TILE * min(-(-n_rows // TILE), len(self._tiles))
        pool = self._tiles, self._whitened, outputs, n_basis, 1 / ridge.C
        places, counted = self._places[candidates], self._present.copy()
        counted[self._places[labelled]] = counted[size:] = False

        def look(some: slice) -> tuple[np.ndarray, np.ndarray]:
            own = places[some]
            points, columns = self._blank(len(own), n_basis)
            own_outputs, variances = np.empty((len(codes), len(own))), np.empty(len(own))
            gather(*pool, own, points, columns, own_outputs, variances)
            covariances = self._covariances(points, columns, gamma, size)
            if size == len(counted) and len(own) == len(places):
                self._tried = points, covariances
            chances, moves = code_proba(own_outputs, codes), (covariances, variances, own_outputs)
            return chances, total_expected_costs(outputs, *moves, chances, counted, own, costs)

        at_once = 2 * max(1, _BLOCK_PAIRS // (2 * size))
        if len(places) <= at_once:
            proba, totals = look(slice(None))
        else:
            parts = map_blocks(look, len(places), at_once)
            proba, totals = map(np.concatenate, zip(*parts, strict=True))
        count = int(np.count_nonzero(counted))  # A candidate does not count for itself.
        return proba, totals / np.where(counted[places], max(count - 1, 1), max(count, 1))

    def _blank(self, n_points: int, n_basis: int) -> tuple[np.ndarray, np.ndarray]:
        """Padded room for the features of some points, and for their v."""
        n_features = self._tiles.shape[1] // TILE
        return np.zeros((n_points, n_features)), np.zeros((n_points, padded_width(n_basis)))

    def _covariances(
        self, points: np.ndarray, columns: np.ndarray, gamma: float, size: int
    ) -> np.ndarray:
        values, out = aligned_zeros((2 * TILE,), float), np.empty((len(points), size))
        fill_covariances(self._tiles, self._whitened, points, columns, gamma, values, out)
        return out

    def _catch_up(self, ridge: ExactRidge, gamma: float) -> None:
        old, self._ridge = self._ridge, None  # An interrupt must not leave half an update.
        tried, self._tried = self._tried, None
        (n_rows, n_grades), n_tiles = ridge.targets.shape, len(self._tiles)
        if old is not None and ridge.continues(old):
            n_known = len(old.weights)
        else:
            n_known, tried = 0, None
            self._outputs = aligned_zeros((n_grades, n_tiles * TILE), float)
            self._solved, self._whitened = np.zeros((0, n_grades)), np.zeros((n_tiles, 0))
        if n_rows > len(self._solved):
            room = (n_rows + max(32, n_rows // 2)) // 4 * 4
            solved = np.zeros((room, n_grades))
            whitened = aligned_zeros((n_tiles, room * TILE), float)
            solved[: len(self._solved)] = self._solved
            whitened[:, : self._whitened.shape[1]] = self._whitened
            self._solved, self._whitened = solved, whitened
        model = ridge.factor.T, ridge.targets, rank_codes(n_grades)
        for new in range(n_known, n_rows):
            row = ridge.basis[new]
            at = tried[0].tobytes().find(row.tobytes()) if tried and new == n_known else -1
            if tried and at >= 0 and at % tried[0].strides[0] == 0:
                covariances = tried[1][at // tried[0].strides[0]]
            else:
                point, column = self._blank(1, new)
                point[0, : len(row)], column[0, :new] = row, ridge.factor[new, :new]
                covariances = self._covariances(point, column, gamma, n_tiles * TILE)[0]
            learn_row(new, covariances, *model, self._solved, self._whitened, self._outputs)
        self._ridge = ridge
