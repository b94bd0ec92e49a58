"""Weights for only those (feature, label) pairs that some row has held together."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._core import require_memory
from ._matrices import Rows, narrowed
from ._pair_loops import LABEL_BITS, LAG, WEIGHT, learn_pairs, score_pairs
from ._steps import EXACT
from ._stores import CONSTANT_FEATURE, Layout, Store

_ARRAYS = ("histograms", "n_seen", "keys", "cells", "constants", "labels", "n_met")


class Pairs(Store):
    """A label takes part from the first row that has it, and until then scores lowest.

    ``labels`` lists them in that order, and the loops know a label by its place there. ``keys`` is
    sorted, and holds feature · 2^LABEL_BITS + place for each of ``cells``.
    """

    def __init__(self, n_features: int, layout: Layout) -> None:
        super().__init__(n_features, layout)
        self.keys, self.labels = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self.cells, self.constants = np.zeros((0, 3), layout.dtype), np.zeros((0, 3), layout.dtype)
        self.n_met = np.zeros(1, np.int64)

    def reserve(self, X: Any, Y: Any) -> None:
        if Y.shape[1] >= 2**LABEL_BITS:
            raise ValueError(f"storage='pairs' takes fewer than {2**LABEL_BITS:,} labels.")
        X, Y = sparse.csr_array(X, dtype=bool), sparse.csr_array(Y, dtype=bool)
        labels = pd.unique(np.concatenate([self.labels, Y.indices]))
        features, narrow = narrowed(X)
        together = (narrow.T @ Y[:, labels]).tocoo()
        keys = np.sort(features[together.row].astype(np.int64) << LABEL_BITS | together.col)
        places = self.keys.searchsorted(keys)
        is_new = places == self.keys.searchsorted(keys, side="right")
        if is_new.any():
            count = len(self.keys) + int(is_new.sum())
            n_bytes = count * (8 + 3 * self.cells.itemsize)
            require_memory(n_bytes, f"A model of {count:,} weights", "Use fewer features.")
            # Negative squares mark a pair whose row is yet to come.
            cells = np.insert(self.cells, places[is_new], [0, 0, -1], axis=0)
            self.keys, self.cells = np.insert(self.keys, places[is_new], keys[is_new]), cells
        self.constants = np.pad(self.constants, ((0, len(labels) - len(self.labels)), (0, 0)))
        self.labels, self.n_labels = labels, Y.shape[1]

    def learn(
        self, rows: Rows, labels: Rows, rule: int, C: float, keep_scores: bool = False
    ) -> np.ndarray:
        scores = np.empty((len(rows.indptr) - 1 if keep_scores else 0, len(self.labels)))
        places, size = np.zeros(self.n_labels, np.int64), len(self.labels)
        places[self.labels] = np.arange(len(self.labels))
        learn_pairs(
            tuple(rows),
            (labels.indptr, places[labels.indices]),
            (
                self.keys,
                self.cells,
                self.constants,
                self.histograms.ravel(),
                self.n_seen,
                self.n_met,
            ),
            np.empty((3, size + 1)) if self.layout.per_weight else None,
            None if self.layout.per_weight else np.empty((3, size + 1)),
            np.empty((5, size + 1), np.int64) if rule == EXACT else None,
            rule,
            C,
            *self._treatment(),
            self.layout.threshold == "zscore",
            self.layout.average,
            scores,
        )
        return self._by_label(scores)

    def score(self, rows: Rows, rule: int) -> np.ndarray:
        out = np.empty((len(rows.indptr) - 1, self.n_met[0]))
        lag = self.layout.average / self._triangle()
        score_pairs(
            tuple(rows), self.keys, self.cells, self.constants, lag, *self._treatment(), out
        )
        return self._by_label(out)

    def coefficients(self) -> np.ndarray:
        dense, (features, places) = self._dense(), np.divmod(self.keys, 2**LABEL_BITS)
        dense[features, self.labels[places]] = self._used(self.cells)
        return dense

    def intercepts(self) -> np.ndarray:
        return self._by_label(CONSTANT_FEATURE * self._used(self.constants)[None])[0]

    def stored(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in (*_ARRAYS, "n_features", "n_labels")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for name in _ARRAYS:  # a memory map cannot be learnt on
            vars(self)[name] = np.require(state[name], requirements=["C", "W", "E"])
        places = self.keys & 2**LABEL_BITS - 1
        # The loops check no bounds.
        if not (
            self.cells.shape == (len(self.keys), 3)
            and self.constants.shape == (len(self.labels), 3)
            and 0 <= self.n_met[0] <= len(self.labels) > places.max(initial=-1)
        ):
            raise ValueError("The stored weights do not fit together.")

    def _used(self, cells: np.ndarray) -> np.ndarray:
        return cells[:, WEIGHT] - cells[:, LAG] * (self.layout.average / self._triangle())

    def _by_label(self, by_place: np.ndarray) -> np.ndarray:
        n_met = by_place.shape[1]
        places = np.full(self.n_labels, n_met)
        places[self.labels[:n_met]] = np.arange(n_met)
        lowest = by_place.min(axis=1, keepdims=True, initial=0) - 1
        return np.hstack([by_place, lowest]).take(places, axis=1)
