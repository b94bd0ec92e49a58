"""Fill each gap with what the rest of its row suggests."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri
from sklearn.covariance import ledoit_wolf

from ._column import some_rows
from ._gap_loops import NEIGHBOURS, guess_linearly, nearby_errors

MAX_RELATED_FEATURES = 300
_REFERENCE_ROWS = 1000
# The neighbours' mean error is itself noisy.
_TRUST = 0.8


@dataclass(frozen=True, eq=False)
class GapFiller:
    """Conditional means under a Gaussian copula, learnt from all rows, graded or not.

    Features are mapped to normal scores, so that neither skew nor outliers matter. What this
    linear guess misses on the most similar rows is then added to it. Past 300 features a gap just
    gets its feature's middle value.
    """

    #: For each feature, some of its values and their scores.
    maps: list[np.ndarray]
    #: Row j predicts score j from the other scores.
    weights: np.ndarray | None = None
    #: The scores of the rows among which similar ones are sought, with NaN for a gap.
    reference: np.ndarray | None = None

    def __post_init__(self) -> None:
        # These may come from a file, and the compiled loops check no bounds.
        width = len(self.maps)
        if self.reference is not None or self.weights is not None:
            shapes = np.shape(self.weights), np.shape(self.reference)[1:]  # type: ignore[arg-type]
            if shapes != ((width, width), (width,)):
                raise ValueError("The gap filler's parts differ in their numbers of features.")

    @classmethod
    def fit(cls, X: np.ndarray) -> Self:
        filler = cls([_normal_scores(feature[~np.isnan(feature)]) for feature in X.T])
        if not (1 < X.shape[1] <= MAX_RELATED_FEATURES and len(X) > 2):
            return filler
        scores = filler.scores(X)
        covariance = ledoit_wolf(np.nan_to_num(scores), assume_centered=True)[0]
        # The ridge is for the features of one category, which add up to a constant.
        precision = np.linalg.inv(covariance + 0.05 * np.eye(X.shape[1]))
        return replace(
            filler,
            weights=np.eye(X.shape[1]) - precision / np.diag(precision)[:, None],
            reference=scores[some_rows(len(X), _REFERENCE_ROWS)].astype(np.float32),
        )

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Return the normal scores of the features, with NaN for a gap."""
        scores = np.empty(X.shape)
        for at, (values, value_scores) in enumerate(self.maps):
            scores[:, at] = np.interp(X[:, at], values, value_scores)
        return np.where(np.isnan(X), np.nan, scores)

    def fill(self, X: np.ndarray) -> None:
        """Replace NaN in place."""
        rows = np.flatnonzero(np.isnan(X).any(axis=1))
        if not len(rows):
            return
        scores, gaps = self._guessed(self.scores(X[rows]))
        if self.reference is not None:
            reference, errors, usable = self._errors
            scores += _TRUST * nearby_errors(scores, gaps & usable, reference, errors)
        for at in np.flatnonzero(gaps.any(axis=0)):
            values, value_scores = self.maps[at]
            X[rows[gaps[:, at]], at] = np.interp(scores[gaps[:, at], at], value_scores, values)

    def _guessed(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.ascontiguousarray(np.isnan(scores))
        scores = np.ascontiguousarray(np.where(gaps, 0, scores), dtype=float)
        if self.weights is not None:
            guess_linearly(scores, gaps, np.array(self.weights, order="C"))
        return scores, gaps

    @cached_property
    def _errors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The reference rows, the linear guess's errors on them, and the features with enough."""
        assert self.reference is not None
        assert self.weights is not None
        scores, gaps = self._guessed(self.reference)
        errors = np.where(gaps, np.nan, scores - scores @ self.weights.T)
        n_values = np.array([pair.shape[1] for pair in self.maps])
        usable = (n_values > 2) & ((~gaps).sum(axis=0) >= 5 * NEIGHBOURS)
        return scores.T.astype(np.float32, "C"), errors.T.astype(np.float32, "C"), usable


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Return the distinct values above their scores, which have mean 0 and variance 1."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 2:
        return np.array([np.append(levels, 0.0)[:1], [0.0]])
    shares = counts / counts.sum()
    scores = ndtri(np.cumsum(shares) - shares / 2)
    scores -= shares @ scores
    scores /= np.sqrt(shares @ scores**2)
    # Looking values up is the main cost, so keep only enough of them to interpolate.
    kept = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], 100)))
    return np.array([levels[kept], scores[kept]])
