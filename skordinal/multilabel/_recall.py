"""The latest rows of a stream, whose nearest ones vote on the order of a new row's labels.

A linear model cannot learn that two features mean something only together. Neighbours can.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils import gen_batches

from ._base import top_labels
from ._matrices import Rows, narrowed, restricted, unit_rows

# Chosen on rows held out from the benchmarks' training sets.
_VOTERS = 40
_SHARPNESS = 5  # a vote is the cosine to this power
_ABSTENTION = 0.2  # the weight of a voter with no labels, so that distant rows count for little
_SAY = 1.2  # of the votes' mean, beside the linear model's probability
_BLOCK_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class Recall:
    X: sparse.csr_array
    Y: sparse.csr_array

    @classmethod
    def empty(cls, n_features: int) -> Self:
        return cls(sparse.csr_array((0, n_features)), sparse.csr_array((0, 1)))

    def extended(self, X: sparse.csr_array, Y: sparse.csr_array, most: int) -> Self:
        old = self.Y.data, self.Y.indices, self.Y.indptr
        Y = sparse.vstack([sparse.csr_array(old, (self.Y.shape[0], Y.shape[1])), Y], "csr")
        X = sparse.vstack([self.X, X], "csr")
        X.eliminate_zeros()  # A stored zero would count as a use of its feature.
        return type(self)(*((X, Y) if X.shape[0] <= most else (X[-most:], Y[-most:])))

    def reorderer(self) -> Callable[[Rows, np.ndarray], np.ndarray]:
        """A function that deals each row's linear scores out again, in the order after the vote.

        The scores keep their values, and so the threshold that was learnt on them still holds.
        """
        features, known = narrowed(self.X)
        n_known = known.shape[0]
        rarity = np.log((1 + n_known) / np.bincount(known.indices))
        index = unit_rows(known, rarity).T.tocsr().astype(np.float32)

        def reorder(rows: Rows, scores: np.ndarray) -> np.ndarray:
            if not n_known:
                return scores
            asked = unit_rows(restricted(rows.matrix(self.X.shape[1]), features), rarity)
            merits = expit(scores)
            for block in gen_batches(len(scores), max(1, _BLOCK_CELLS // n_known)):
                cosines = (asked[block].astype(np.float32) @ index).toarray()
                merits[block, : self.Y.shape[1]] += _SAY * self._votes(cosines)
            order = np.lexsort((scores, merits))
            np.put_along_axis(scores, order, np.sort(scores), axis=1)
            return scores

        return reorder

    def _votes(self, cosines: np.ndarray) -> np.ndarray:
        voters = top_labels(cosines, _VOTERS)
        votes = np.take_along_axis(cosines, voters, axis=1).clip(0).astype(float) ** _SHARPNESS
        votes /= _ABSTENTION + votes.sum(axis=1, keepdims=True)
        ends = np.arange(len(votes) + 1) * votes.shape[1]
        ballots = sparse.csr_array((votes.ravel(), voters.ravel(), ends), cosines.shape)
        return (ballots @ self.Y).toarray()
