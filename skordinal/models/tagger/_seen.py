"""Digests of the rows learnt, by which a table that comes a second time is known."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse, stats

from ._evidence import Tally

#: Repeats count as copies of rows learnt, and not as chance, if chance gives so many this rarely.
_CHANCE = 1e-4


def digests(cells: np.ndarray, Y: sparse.csr_array) -> np.ndarray:
    """Join the digest of each row's cells with its tags."""
    return pd.util.hash_array(cells + row_digests(Y)).view(np.int64)


def row_digests(matrix: sparse.csr_array) -> np.ndarray:
    entries = pd.util.hash_array(matrix.indices.astype(np.int64) + 1)
    entries = pd.util.hash_array(entries + matrix.data.astype(float).view(np.uint64))
    return np.diff(np.append(np.uint64(0), entries.cumsum())[matrix.indptr])


@dataclass(frozen=True, eq=False)
class Seen:
    rows: Tally
    #: The sum of the digests of each call's rows, and of all rows up to each call.
    sums: np.ndarray

    @classmethod
    def restore(cls, stored: dict[str, Any] | None) -> Self:
        none = np.zeros(0, np.int64)
        if stored is None:
            return cls(Tally(none, none), none)
        return cls(Tally(**stored["rows"]), stored["sums"])

    def stored(self) -> dict[str, Any]:
        return {"rows": vars(self.rows), "sums": self.sums}

    def plus(self, digests: np.ndarray) -> Self:
        rows = self.rows.plus(*np.unique(digests, return_counts=True))
        sums = [digests.sum(), rows.keys @ rows.totals]
        return type(self)(rows, np.union1d(self.sums, sums) if len(digests) > 1 else self.sums)

    def again(self, digests: np.ndarray) -> np.ndarray:
        """Which of these rows were learnt already. Rows that are alike by chance were not."""
        keys, totals = self.rows.keys, self.rows.totals
        if not len(keys):
            return np.zeros(len(digests), bool)
        places = keys.searchsorted(digests).clip(max=len(keys) - 1)
        n_learnt = np.where(keys[places] == digests, totals[places], 0)
        is_copy = pd.Series(digests).groupby(digests).cumcount().to_numpy() < n_learnt
        # Good and Turing: the rows met twice tell how often a new row is one that was met once.
        by_chance = len(digests) * (2 * np.count_nonzero(totals == 2) + 0.5) / totals.sum()
        if stats.poisson.sf(np.count_nonzero(is_copy & (n_learnt == 1)) - 1, by_chance) < _CHANCE:
            return is_copy
        # Where rows often repeat, only a whole earlier table, at the top of this one, is proof.
        ends = np.flatnonzero(np.isin(digests.cumsum(), self.sums))
        return np.arange(len(digests)) <= ends.max(initial=-1)
