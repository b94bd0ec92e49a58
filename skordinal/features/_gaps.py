"""Fill each gap with what the rest of its row suggests."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri
from sklearn.utils import gen_batches

from ._column import some_rows

MAX_RELATED_FEATURES = 300
_REFERENCE_ROWS = 1000
_NEIGHBOURS = 8
#: Scores are rounded to this, so that how a matrix product rounds cannot change a row's result.
_GRID = 2.0**-20
#: Similar rows are sought to this many steps a standard deviation.
_STEPS = 64
_BLOCK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class GapFiller:
    """Conditional means under a Gaussian copula, learnt from all rows, graded or not.

    Features are mapped to normal scores, so that neither skew nor outliers matter. What this
    linear guess misses on the most similar rows is added to it, as far as that helps with known
    cells. Past 300 features a gap just gets its feature's middle value.
    """

    #: For each feature, some of its values and their scores.
    maps: list[np.ndarray]
    #: Row j predicts score j from the other scores.
    weights: np.ndarray | None = None
    #: The scores of the rows among which similar ones are sought, with NaN for a gap.
    reference: np.ndarray | None = None

    @classmethod
    def fit(cls, X: np.ndarray) -> Self:
        filler = cls([_normal_scores(feature[~np.isnan(feature)]) for feature in X.T])
        if not (1 < X.shape[1] <= MAX_RELATED_FEATURES and len(X) > 2):
            return filler
        scores = filler.scores(X)
        covariance = _shrunk_covariance(np.nan_to_num(scores))
        # The ridge is for the features of one category, which add up to a constant.
        precision = np.linalg.inv(covariance + 0.05 * np.eye(X.shape[1]))
        return replace(
            filler,
            weights=np.eye(X.shape[1]) - precision / np.diag(precision)[:, None],
            reference=scores[some_rows(len(X), _REFERENCE_ROWS)].astype(np.float32),
        )

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Return the normal scores of the features, with NaN for a gap."""
        scores = [np.interp(feature, *pair) for feature, pair in zip(X.T, self.maps, strict=True)]
        return np.where(np.isnan(X), np.nan, np.transpose(scores))

    def fill(self, X: np.ndarray) -> None:
        """Replace NaN in place."""
        rows = np.flatnonzero(np.isnan(X).any(axis=1))
        if not len(rows):
            return
        scores = self.scores(X.T.take(rows, axis=1).T)
        gaps, scores = np.isnan(scores), self._guessed(scores)
        for at in np.flatnonzero(gaps.any(axis=0)).tolist():
            similar = scores[gaps[:, at]]
            guess = similar[:, at] + self._correction(similar, at)
            values, value_scores = self.maps[at]
            X[rows[gaps[:, at]], at] = np.interp(guess, value_scores, values)

    def _guessed(self, scores: np.ndarray) -> np.ndarray:
        """The scores with each gap at its conditional mean, rounded to the grid."""
        gaps = np.isnan(scores)
        scores = np.ascontiguousarray(np.where(gaps, 0.0, scores))
        if self.weights is not None:
            pulls, n_gaps = scores @ self.weights.T, gaps.sum(axis=1)
            # A row's gaps depend on each other too: a small linear system for each row.
            for n in np.unique(n_gaps[n_gaps > 0]).tolist():
                alike = np.flatnonzero(n_gaps == n)
                for batch in gen_batches(len(alike), _BLOCK_CELLS // n**2 + 1):
                    rows = alike[batch, None]
                    at = gaps[alike[batch]].nonzero()[1].reshape(-1, n)
                    system = np.eye(n) - self.weights[at[:, :, None], at[:, None]]
                    scores[rows, at] = np.linalg.solve(system, pulls[rows, at, None])[..., 0]
        return np.rint(scores / _GRID) * _GRID

    def _correction(self, scores: np.ndarray, at: int) -> np.ndarray | float:
        """What the linear guess misses on the reference rows nearest in the other features."""
        if self.reference is None or self.weights is None or self.maps[at].shape[1] <= 2:
            return 0.0
        if self._trust.get(at) == 0:
            return 0.0
        known = self._reference[~np.isnan(self.reference[:, at])]
        errors = known[:, at] - known @ self.weights[at]
        if at not in self._trust:
            self._trust[at] = _trust(known, errors, at)
        trust = self._trust[at]
        return trust and trust * errors[_nearest(scores, known, at)].mean(axis=1)

    @cached_property
    def _trust(self) -> dict[int, float]:
        return {}

    @cached_property
    def _reference(self) -> np.ndarray:
        return self._guessed(np.asarray(self.reference, dtype=float))


def _trust(known: np.ndarray, errors: np.ndarray, at: int) -> float:
    """The slope of a row's error on its neighbours' mean, or 0 unless it is clearly above that."""
    if len(known) < 5 * _NEIGHBOURS:
        return 0.0
    nearby = errors[_nearest(known, known, at, are_known=True)].mean(axis=1)
    products = nearby * errors
    if products.sum() <= 3 * np.linalg.norm(products):
        return 0.0
    return min(1.0, products.sum() / (nearby @ nearby))


def _nearest(scores: np.ndarray, known: np.ndarray, at: int, are_known: bool = False) -> np.ndarray:
    """For each row, the known rows that are nearest in all features but one, first come first."""
    # In whole steps single precision is exact, so no row's neighbours depend on the other rows.
    scores, known = (np.rint(each * _STEPS).astype(np.float32) for each in (scores, known))
    # A squared distance, less the row's own square, as one product.
    known[:, at], scores[:, at] = 0, 1
    terms = -2 * known.T
    terms[at] = (known**2).sum(axis=1)
    nearest = np.empty((len(scores), _NEIGHBOURS), np.intp)
    for rows in gen_batches(len(scores), _BLOCK_CELLS // len(known)):
        distances = scores[rows] @ terms
        every = np.arange(len(distances))
        if are_known:
            distances[every, every + rows.start] = np.inf
        for place in range(_NEIGHBOURS):  # Ten times as quick as a partition.
            found = nearest[rows, place] = distances.argmin(axis=1)
            distances[every, found] = np.inf
    return nearest


def _shrunk_covariance(scores: np.ndarray) -> np.ndarray:
    """Ledoit and Wolf's estimate. scikit-learn's takes longer to import than a table to read."""
    n_rows, width = scores.shape
    sample = scores.T @ scores / n_rows
    target = np.trace(sample) / width * np.eye(width)
    noise = (np.mean((scores**2).sum(axis=1) ** 2) - (sample**2).sum()) / n_rows
    distance = ((sample - target) ** 2).sum()
    return sample + min(1, noise / distance) * (target - sample) if distance else sample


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
