"""KELMOR with probabilities that its leave-one-out outputs have calibrated."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._model import among, spread
from ..kernels.kernel import stack_rows
from ..threshold.cuts import Cuts
from .model import KELMORModel

#: The cuts are fitted on an even sample of up to about this many rows, so memory stays bounded.
_MOST_ROWS = 2048


@dataclass(frozen=True, eq=False)
class CalibratedKELMORModel(KELMORModel):
    """Look-ahead keeps the paper's probabilities, so AOCECM chooses the same rows."""

    #: The sample: each row's place among all that were learnt, its features, rank and weight.
    places: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    X: Any = None
    ranks: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    n_learnt: int = 0

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        model = super().extended(X, ranks, weights)
        weights = np.ones(len(ranks)) if weights is None else weights
        counted = np.flatnonzero(weights)
        n_learnt, places = self.n_learnt + len(counted), self.n_learnt + np.arange(len(counted))
        # Half of the rows, then a quarter: the same sample however the rows were grouped.
        share = 0.5 ** (max(n_learnt - 1, 0) // _MOST_ROWS).bit_length()
        old, new = (np.flatnonzero(spread(each) < share) for each in (self.places, places))
        return replace(
            model,
            places=np.r_[self.places[old], places[new]],
            X=stack_rows(None if self.X is None else self.X[old], X[counted[new]]),
            ranks=np.r_[self.ranks[old], ranks[counted[new]]],
            weights=np.r_[self.weights[old], weights[counted[new]]],
            n_learnt=n_learnt,
        )

    def regraded(self, new_ranks: np.ndarray, n_grades: int) -> Self:
        return replace(super().regraded(new_ranks, n_grades), ranks=new_ranks[self.ranks])

    def proba_among(self, X: Any, ranks: np.ndarray | slice) -> np.ndarray:
        return among(self._proba_of(self._shares(X))[:, ranks], True)

    def _proba_of(self, shares: np.ndarray) -> np.ndarray:
        return self._cuts.proba(self._scores(shares))

    def _scores(self, shares: np.ndarray) -> np.ndarray:
        """The rank that the shares point to. Where they fade to 0, it is the mean rank."""
        mean = np.average(self.ranks, weights=self.weights) if len(self.ranks) else 0.0
        return mean + shares @ (np.arange(self.n_grades) - mean)

    @cached_property
    def _cuts(self) -> Cuts:
        scores = np.empty(0)
        if len(self.ranks):
            scores = self._scores(self._left_out(self.X, self.ranks, self.weights.clip(max=1)))
        return Cuts.fit(scores, self.ranks, self.weights, self.n_grades)
