"""The state of an online ranker, changed in place by the compiled loop."""

from typing import NamedTuple

import numpy as np

from .._core import require_memory
from ._loops import learn_rows, score_rows
from ._matrices import Rows
from ._threshold import CENTRES, best_threshold, new_histograms

# Beside a row of unit length, a constant of 1 would take half of every step.
CONSTANT_FEATURE = 0.3


class Layout(NamedTuple):
    """The parameters that give the stored numbers their meaning."""

    per_weight: bool
    average: bool
    normalize: bool
    fit_intercept: bool
    threshold: str  # "zscore", "raw" or "fixed"
    dtype: str


class Weights:
    """Weights, what averaging and AdaGrad keep beside them, and the threshold's histograms."""

    def __init__(self, n_features: int, n_labels: int, layout: Layout) -> None:
        cell_bytes = (1 + layout.average) * np.dtype(layout.dtype).itemsize + 4 * layout.per_weight
        require_memory(
            (n_features + 1) * n_labels * cell_bytes,
            f"A model of {n_features:,} features by {n_labels:,} labels",
            "Use fewer features (n_features of HashingVectorizer) or labels"
            + (", or dtype='float32'." if layout.dtype == "float64" else "."),
        )
        self.layout = layout
        self.current = np.zeros((n_features + 1, n_labels), layout.dtype)
        self.lags = np.zeros(((n_features + 1) * layout.average, n_labels), layout.dtype)
        self.squares = np.zeros(((n_features + 1) * layout.per_weight, n_labels), np.float32)
        self.histograms = np.zeros((0, 0)) if layout.threshold == "fixed" else new_histograms()
        # An array, so that the loop counts: after an interrupt the state is that of a prefix.
        self.n_seen = np.zeros(1, np.int64)

    def learn(
        self, rows: Rows, labels: Rows, rule: int, C: float, keep_scores: bool = False
    ) -> np.ndarray:
        """Learn the rows in order. If asked, return their scores from just before."""
        for name in ("current", "lags", "squares", "histograms", "n_seen"):
            if not getattr(self, name).flags.writeable:  # loaded as a memory map
                setattr(self, name, np.array(getattr(self, name)))
        scores = np.empty((len(rows.indptr) - 1 if keep_scores else 0, self.current.shape[1]))
        learn_rows(
            *rows,
            labels.indptr,
            labels.indices,
            self.current,
            self.lags,
            self.squares,
            self.histograms,
            self.n_seen,
            rule,
            C,
            *self._treatment(),
            scores,
        )
        return scores

    def score(self, rows: Rows, threshold: float) -> np.ndarray:
        """Scores, as z-scores if the layout says so, less ``threshold``."""
        out = np.empty((len(rows.indptr) - 1, self.current.shape[1]))
        score_rows(
            *rows, self.current, self.lags, self._triangle(), *self._treatment(), threshold, out
        )
        return out

    def best_threshold(self) -> float:
        return best_threshold(self.histograms, CENTRES)

    def used(self, features: slice) -> np.ndarray:
        """The weights that predict. The last feature is the constant."""
        if not self.layout.average:
            return self.current[features]
        mean = self.lags[features] / -self._triangle()
        mean += self.current[features]
        return mean

    def _triangle(self) -> float:
        n_seen = int(self.n_seen[0])
        return max(1.0, n_seen * (n_seen + 1) / 2)

    def _treatment(self) -> tuple[bool, float, bool]:
        layout = self.layout
        return (
            layout.normalize,
            CONSTANT_FEATURE * layout.fit_intercept,
            layout.threshold == "zscore",
        )
