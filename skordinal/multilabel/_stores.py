"""The state of an online ranker, changed in place by a compiled loop."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from .._core import aligned_zeros, require_memory
from ._loops import CONSTANT_SLOT, LANES, run_rows
from ._matrices import Rows
from ._steps import EXACT
from ._threshold import new_histograms

# Beside a row of unit length, a constant of 1 would take half of every step.
CONSTANT_FEATURE = 0.3
# A model with no more weights than this gets them all at once.
_SMALL = 2**16
_GROWTH = 1.25
_NONE = np.zeros(0, np.int64)


class Layout(NamedTuple):
    """The parameters that give the stored numbers their meaning."""

    per_weight: bool
    average: bool
    normalize: bool
    fit_intercept: bool
    threshold: str  # "zscore", "raw" or "fixed"
    dtype: str
    storage: str = "features"


class Store(ABC):
    """Weights, what averaging and AdaGrad keep beside them, and the threshold's histograms."""

    def __init__(self, n_features: int, layout: Layout) -> None:
        self.n_features, self.n_labels, self.layout = n_features, 0, layout
        self.histograms = np.zeros((0, 0)) if layout.threshold == "fixed" else new_histograms()
        # An array, so that the loop counts: after an interrupt the state is that of a prefix.
        self.n_seen = np.zeros(1, np.int64)

    @abstractmethod
    def reserve(self, X: Any, Y: Any) -> None:
        """Make room for what these rows will teach. It changes no score."""

    @abstractmethod
    def learn(
        self, rows: Rows, labels: Rows, rule: int, C: float, keep_scores: bool = False
    ) -> np.ndarray:
        """Learn the rows in order. If asked, return their scores from just before."""

    @abstractmethod
    def score(self, rows: Rows, rule: int) -> np.ndarray:
        """The linear scores."""

    @abstractmethod
    def coefficients(self) -> np.ndarray:
        """The weights that predict, as a dense (features, labels) array."""

    @abstractmethod
    def intercepts(self) -> np.ndarray: ...

    def _dense(self) -> np.ndarray:
        require_memory(
            self.n_features * self.n_labels * np.dtype(self.layout.dtype).itemsize,
            f"A dense coef_ of {self.n_labels:,} labels by {self.n_features:,} features",
            "Use decision_function, which does not need it.",
        )
        return np.zeros((self.n_features, self.n_labels), self.layout.dtype)

    def _triangle(self) -> float:
        n_seen = int(self.n_seen[0])
        return max(1.0, n_seen * (n_seen + 1) / 2)

    def _treatment(self) -> tuple[bool, float]:
        return self.layout.normalize, CONSTANT_FEATURE * self.layout.fit_intercept


class Weights(Store):
    """Every label's weight for each feature that has been met."""

    def __init__(self, n_features: int, layout: Layout) -> None:
        super().__init__(n_features, layout)
        require_memory(4 * n_features, f"Indexing {n_features:,} features", "Use fewer features.")
        self.slots, self.n_slots = np.zeros(n_features, np.uint32), CONSTANT_SLOT + 1
        self.current, self.lags, self.squares = self._allocate(self.n_slots, 0)

    def reserve(self, X: Any, Y: Any) -> None:
        if self.n_features * Y.shape[1] <= _SMALL:
            met = np.arange(self.n_features)
        else:
            met = np.flatnonzero(X.any(axis=0)) if isinstance(X, np.ndarray) else X.indices
        self._make_room(met, Y.shape[1])

    def learn(
        self, rows: Rows, labels: Rows, rule: int, C: float, keep_scores: bool = False
    ) -> np.ndarray:
        return self._run(rows, (labels.indptr, labels.indices.copy()), rule, C, keep_scores)

    def score(self, rows: Rows, rule: int) -> np.ndarray:
        return self._run(rows, (_NONE, _NONE), rule, 1.0, True)

    def coefficients(self) -> np.ndarray:
        dense, met = self._dense(), np.flatnonzero(self.slots)
        dense[met] = self._used(self.slots[met])
        return dense

    def intercepts(self) -> np.ndarray:
        return CONSTANT_FEATURE * self._used(CONSTANT_SLOT)

    def assign(self, coefficients: np.ndarray) -> None:
        """Go on from these (features, labels) weights."""
        self._make_room(np.flatnonzero(coefficients.any(axis=1)), self.n_labels)
        met = np.flatnonzero(self.slots)
        self.current[self.slots[met], : self.n_labels] = coefficients[met]
        self.lags[CONSTANT_SLOT + 1 :] = 0

    def __getstate__(self) -> dict[str, Any]:
        """The weights of the features met, and last the constant's."""
        met = np.flatnonzero(self.slots)
        kept = np.append(self.slots[met], CONSTANT_SLOT)
        state = {name: vars(self)[name] for name in ("layout", "histograms", "n_seen")}
        for name in ("current", "lags", "squares"):
            array = vars(self)[name][:, : self.n_labels]
            state[name] = array[kept] if len(array) else array
        return state | {"features": met, "n_features": self.n_features}

    def __setstate__(self, state: dict[str, Any]) -> None:
        met, n_labels = state["features"], state["current"].shape[1]
        Weights.__init__(self, state["n_features"], state["layout"])
        self._make_room(met, n_labels)
        kept = np.append(self.slots[met], CONSTANT_SLOT)
        for name in ("current", "lags", "squares"):
            if len(state[name]):
                vars(self)[name][kept, :n_labels] = state[name]
        self.histograms, self.n_seen = np.array(state["histograms"]), np.array(state["n_seen"])

    def _make_room(self, features: np.ndarray, n_labels: int) -> None:
        new = features[self.slots[features] == 0]
        if len(new) > self.n_features // 8:  # quicker than sorting them
            new = np.flatnonzero(np.bincount(new))
        elif len(new):
            new = np.unique(new)
        n_slots, (height, width) = self.n_slots + len(new), self.current.shape
        if n_slots > height or n_labels > width:
            if n_slots > height:
                height = min(max(n_slots, int(_GROWTH * height)), self.n_features + 2)
            if n_labels > width:
                width = -(-max(n_labels, int(_GROWTH * width)) // LANES) * LANES
            grown = self._allocate(height, width)
            for array, old in zip(grown, (self.current, self.lags, self.squares), strict=True):
                array[: self.n_slots, : self.n_labels] = old[: self.n_slots, : self.n_labels]
            self.current, self.lags, self.squares = grown
        first, self.n_slots, self.n_labels = self.n_slots, n_slots, n_labels
        self.slots[new] = np.arange(first, n_slots)

    def _allocate(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        layout = self.layout
        cell_bytes = (1 + layout.average) * np.dtype(layout.dtype).itemsize + 4 * layout.per_weight
        require_memory(
            height * width * cell_bytes,
            f"A model of {height - 2:,} features in use by {width:,} labels",
            "Use storage='pairs'" + (", or dtype='float32'." if layout.dtype == "float64" else "."),
        )
        return (
            aligned_zeros((height, width), layout.dtype),
            aligned_zeros((height * layout.average, width), layout.dtype),
            aligned_zeros((height * layout.per_weight, width), "float32"),
        )

    def _used(self, slots: Any) -> np.ndarray:
        weights = self.current[slots, : self.n_labels]
        if not self.layout.average:
            return weights
        return weights - self.lags[slots, : self.n_labels] / self._triangle()

    def _run(
        self, rows: Rows, labels: tuple[np.ndarray, ...], rule: int, C: float, keep_scores: bool
    ) -> np.ndarray:
        layout, n_labels = self.layout, self.n_labels
        longest = min(len(rows.indices), self.n_features) + 1
        typed = np.zeros((2, -(-n_labels // LANES) * LANES), layout.dtype)
        by_label = np.empty((4, n_labels))
        scratch = (
            np.empty(longest, np.uint64),  # unsigned positions spare the test for negative ones
            np.empty(longest, layout.dtype),
            *(typed[0], typed[1], by_label[0], by_label[1], by_label[2]),
            *(by_label[2].view(np.int64), by_label[3].view(np.int64)),
        )
        out = np.empty((len(rows.indptr) - 1 if keep_scores else 0, n_labels))
        run_rows(
            tuple(rows),
            labels,
            (self.slots, self.current, self.lags, self.histograms.ravel(), self.n_seen),
            scratch,
            self.squares if layout.per_weight else None,
            None if layout.per_weight else np.empty((3, n_labels + 1)),
            np.empty((5, n_labels + 1), np.int64) if rule == EXACT else None,
            rule,
            C,
            *self._treatment(),
            layout.threshold == "zscore",
            out,
        )
        return out
