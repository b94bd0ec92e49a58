"""KELMOR in rank space: outputs, probabilities and look-ahead."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from sklearn.utils import gen_batches

from ..._core import Answers, map_blocks, one_blas_thread
from .._model import RankModel
from ..kernels.kernel import stack_rows
from ..kernels.simd import TILE
from .code_proba import code_proba, rank_codes
from .look_ahead import total_expected_costs
from .low_rank import LowRankRidge
from .ridge import ExactRidge

# Kernel values computed at a time: enough to be worth a thread, few enough to stay in cache.
_BLOCK_VALUES = 2**18
_BLOCK_CANDIDATES = 256
_ONE = np.ones(1)


@lru_cache(maxsize=8)
def _codes_and_targets(n_grades: int) -> tuple[np.ndarray, np.ndarray]:
    return rank_codes(n_grades), np.eye(n_grades)


@dataclass(frozen=True, eq=False)
class KELMORModel(RankModel):
    """Kernel ridge regression onto the codes t_k = ((0 − k)², (1 − k)², …) of the ranks k.

    ``ridge`` is fitted to one-hot ranks. Being linear, it gives the fit to the codes by one
    product, and needs no refit when the scale gains a grade. It is exact up to ``n_components``
    rows; the call that brings more draws the landmarks from all rows so far.
    """

    n_grades: int
    ridge: ExactRidge | LowRankRidge
    n_components: int | None = None
    seed: int = 0

    def cleared(self) -> Self:
        ridge = ExactRidge.empty(self.ridge.kernel, self.ridge.C, self.n_grades)
        return type(self)(self.n_grades, ridge, self.n_components, self.seed)

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        ridge = self.ridge
        targets = _codes_and_targets(self.n_grades)[1].take(ranks, axis=0)
        weights = np.ones(len(ranks)) if weights is None else weights
        if (
            isinstance(ridge, ExactRidge)
            and self.n_components is not None
            and len(ridge.weights) + np.count_nonzero(weights) > self.n_components
        ):
            if len(ridge.weights):
                X = stack_rows(ridge.basis, X)
                targets = np.concatenate([ridge.targets, targets])
                weights = np.concatenate([ridge.weights, weights])
            ridge = LowRankRidge.empty(
                ridge.kernel, ridge.C, self.n_grades, X, weights, self.n_components, self.seed
            )
        ridge = ridge.extended(X, targets, weights)
        return type(self)(self.n_grades, ridge, self.n_components, self.seed)

    def taught(
        self, X: np.ndarray, answers: Answers, n_known: int, weights: np.ndarray | None = None
    ) -> Self:
        is_step = len(answers) == n_known + 1 and answers.low[-1] == answers.high[-1]
        if is_step and weights is None:  # in fewer calls
            return self.extended(X.take(answers.rows[-1:], axis=0), answers.low[-1:], _ONE)
        return super().taught(X, answers, n_known, weights)

    def held_out_proba(
        self, X: np.ndarray, answers: Answers, which: np.ndarray | None = None
    ) -> np.ndarray:
        some = answers if which is None else answers[which]
        if not len(some):
            return np.zeros((0, self.n_grades))
        return self._proba_of(self._left_out(X[some.rows], some.low, 1.0 * some.exact))

    def regraded(self, new_ranks: np.ndarray, n_grades: int) -> Self:
        ridge = self.ridge.retargeted(np.eye(n_grades)[new_ranks])
        return replace(self, n_grades=n_grades, ridge=ridge)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.proba_among(X, slice(None))

    def proba_among(self, X: Any, ranks: np.ndarray | slice) -> np.ndarray:
        coefficients, codes = self._output_weights, _codes_and_targets(self.n_grades)[0][ranks]

        def proba(block: slice) -> np.ndarray:
            return code_proba(coefficients @ self.ridge.kernel_values(X[block]), codes)

        block_rows = self._block_rows(sum(coefficients.shape))
        if X.shape[0] <= block_rows:
            return proba(slice(None))
        return np.concatenate(map_blocks(proba, X.shape[0], block_rows))

    @one_blas_thread()
    def look_ahead(
        self, X: np.ndarray, rows: np.ndarray, candidates: np.ndarray, costs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each candidate's probabilities, and the mean cost of ``rows`` once it is labelled.

        Both are positions in ``X``, and ``rows`` ascends. A candidate is left out of its own mean.
        """
        places = rows.searchsorted(candidates)
        among_rows = places < rows.searchsorted(candidates, "right")
        own_rows = np.where(among_rows, places, -1)
        proba, totals = np.empty((len(candidates), self.n_grades)), np.empty(len(candidates))
        for start in range(0, len(candidates), _BLOCK_CANDIDATES):
            block = slice(start, start + _BLOCK_CANDIDATES)
            proba[block], totals[block] = self._total_costs(
                X, rows, X.take(candidates[block], axis=0), own_rows[block], costs
            )
        return proba, totals / np.maximum(len(rows) - among_rows, 1)

    def _total_costs(
        self,
        X: np.ndarray,
        rows: np.ndarray,
        candidates: np.ndarray,
        own_rows: np.ndarray,
        costs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        values = self.ridge.kernel_values(candidates)
        through, direct = self.ridge.influence(candidates, values)
        own_outputs = self._output_weights @ values
        chances = code_proba(own_outputs, _codes_and_targets(self.n_grades)[0])
        coefficients = np.concatenate([self._output_weights, through.T])

        def total(block: slice) -> np.ndarray:
            # The gains are small differences of large terms, so they are formed in float64.
            others = X.take(rows[block], axis=0)
            products = coefficients @ self.ridge.kernel_values(others)
            outputs, gains = products[: self.n_grades], products[self.n_grades :]
            if direct is not None:
                gains += direct[:, None] * self.ridge.kernel(candidates, others)
            counted, own = np.ones(len(others), bool), own_rows - block.start
            moves = gains, np.ones(len(gains)), own_outputs
            return total_expected_costs(outputs, *moves, chances, counted, own, costs)

        # The blocks do not depend on the candidates, so neither does the rounding of a score.
        block_rows = self._block_rows(len(through) + 128)
        return chances, sum(map_blocks(total, len(rows), block_rows), np.zeros(len(chances)))

    def _shares(self, X: Any) -> np.ndarray:
        """The ridge's outputs, which estimate each rank's share of the rows like these."""

        def shares(block: slice) -> np.ndarray:
            return self.ridge.kernel_values(X[block]).T @ self.ridge.coefficients

        block_rows = self._block_rows(sum(self.ridge.coefficients.shape))
        return np.concatenate(map_blocks(shares, X.shape[0], block_rows))

    def _left_out(self, X: Any, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The ``_shares`` of learnt rows, had each been learnt with this much less weight."""
        blocks = gen_batches(len(ranks), _BLOCK_CANDIDATES)
        leverages = weights * np.concatenate([self.ridge.leverages(X[block]) for block in blocks])
        targets = np.eye(self.n_grades)[ranks]
        return targets - (targets - self._shares(X)) / np.maximum(1 - leverages, 1e-12)[:, None]

    def _proba_of(self, shares: np.ndarray) -> np.ndarray:
        codes = _codes_and_targets(self.n_grades)[0]
        return code_proba(codes @ shares.T, codes)

    @cached_property
    def _output_weights(self) -> np.ndarray:
        """What turns kernel values into outputs, with a row for each output."""
        return _codes_and_targets(self.n_grades)[0] @ self.ridge.coefficients.T

    @staticmethod
    def _block_rows(values_per_row: int) -> int:
        return TILE * max(2, _BLOCK_VALUES // (TILE * values_per_row))
