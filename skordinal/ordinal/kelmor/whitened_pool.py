"""KELMOR's view of a whole pool, kept from one query to the next.

With L the Cholesky factor of the model's system and v(u) = L⁻¹·k(u), a row's outputs are
v(u)·L⁻¹T, and its covariance with a candidate x is κ(u, x) − v(u)·v(x). A new label adds one entry
to each v(u) and changes none, so a query neither recomputes the kernel values nor solves a system.
"""

from typing import Any

import numpy as np

from ..._core import map_blocks
from ..kernels.simd import TILE
from .model import KELMORModel
from .pool_loops import learn_rows, mean_expected_costs
from .ridge import ExactRidge

_MAX_VALUES = 2**22  # 32 MB
# Pairs of a candidate and a row that are worth a thread.
_BLOCK_PAIRS = 2**17
_NONE_TRIED = [np.empty((0, 0)), np.empty((0, 0, 0))]


class WhitenedPool:
    """Looks ahead on the rows ``X``, for an exact model with the RBF kernel."""

    def __init__(self, X: np.ndarray) -> None:
        n_tiles = -(-len(X) // TILE)
        rows = np.arange(n_tiles * TILE).reshape(TILE, n_tiles).T
        self.X, self._present = X, np.ascontiguousarray(rows < len(X))
        self._tiles = np.ascontiguousarray(
            X.take(rows, axis=0, mode="clip").transpose(0, 2, 1).reshape(n_tiles, -1)
        )
        self._ridge: Any = None
        self._tried = _NONE_TRIED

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
        pool = self._tiles, self._whitened, self._outputs, self._present
        settings = len(ridge.weights), gamma, 1 / ridge.C, labelled
        n_tiles = min(-(-n_rows // TILE), len(self._tiles))
        at_once = 2 * max(1, _BLOCK_PAIRS // (2 * TILE * n_tiles))

        def look(some: slice) -> tuple:
            return mean_expected_costs(*pool, *settings, candidates[some], costs, n_tiles)

        if len(candidates) <= at_once:
            proba, means, *tried = look(slice(None))
            self._tried = tried if n_tiles == len(self._tiles) else _NONE_TRIED
        else:
            parts = map_blocks(lambda some: look(some)[:2], len(candidates), at_once)
            proba, means = map(np.concatenate, zip(*parts, strict=True))
        return proba, means

    def _catch_up(self, ridge: ExactRidge, gamma: float) -> None:
        old, self._ridge = self._ridge, None  # An interrupt must not leave half an update.
        tried, self._tried = self._tried, _NONE_TRIED
        (n_rows, n_grades), n_tiles = ridge.targets.shape, len(self._tiles)
        if old is not None and ridge.continues(old):
            n_known = len(old.weights)
        else:
            n_known, tried, self._outputs = 0, _NONE_TRIED, np.zeros((n_tiles, n_grades, TILE))
            self._solved, self._whitened = np.zeros((0, n_grades)), np.zeros((n_tiles, 0))
        if n_rows > len(self._solved):
            room = (n_rows + max(32, n_rows // 2)) // 4 * 4
            solved, whitened = np.zeros((room, n_grades)), np.zeros((n_tiles, room * TILE))
            solved[: len(self._solved)] = self._solved
            whitened[:, : self._whitened.shape[1]] = self._whitened
            self._solved, self._whitened = solved, whitened
        arrays = self._tiles, self._whitened, self._outputs, self._solved
        learn_rows(*arrays, ridge.basis, ridge.targets, ridge.factor.T, n_known, gamma, *tried)
        self._ridge = ridge
