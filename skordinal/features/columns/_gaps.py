"""Fill each gap with what the rest of its row suggests."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.covariance import ledoit_wolf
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
_NEVER = 1e30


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
            values, value_scores = self.maps[at]
            alike = scores[gaps[:, at]]
            guess = alike[:, at]
            if self.weights is not None and len(values) > 2:
                guess = guess + self._similar.correction(alike, at)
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

    @cached_property
    def _similar(self) -> "_SimilarRows":
        reference = np.asarray(self.reference, dtype=float)
        scores = self._guessed(reference)
        return _SimilarRows(
            scores, scores - scores @ np.asarray(self.weights).T, np.isnan(reference)
        )

    def __getstate__(self) -> dict[str, Any]:
        return asdict(self)


class _SimilarRows:
    """What the linear guess misses on the reference rows nearest in all features but one."""

    def __init__(self, scores: np.ndarray, errors: np.ndarray, gaps: np.ndarray) -> None:
        self._errors, self._steps, self._gaps = errors, _steps(scores), gaps
        self._squares = (self._steps**2).sum(axis=1)
        # Squared distances, less each row's own square. Each feature takes its own part off.
        self._between = self._squares - 2 * self._steps @ self._steps.T
        np.fill_diagonal(self._between, _NEVER)
        self._trusts: dict[int, float] = {}

    def correction(self, scores: np.ndarray, at: int) -> np.ndarray | float:
        if at not in self._trusts:
            self._trusts[at] = self._trust(at)
        trust = self._trusts[at]
        return trust and trust * self._errors[self.nearest(scores, at), at].mean(axis=1)

    def nearest(self, scores: np.ndarray, at: int) -> np.ndarray:
        """For each row, the nearest reference rows that know ``at``, first come first."""
        known, steps = np.flatnonzero(~self._gaps[:, at]), _steps(scores)
        terms = -2 * self._steps[known].T
        steps[:, at], terms[at] = 1, self._squares[known] - self._steps[known, at] ** 2
        return known[_least(lambda rows: steps[rows] @ terms, len(steps))]

    def _trust(self, at: int) -> float:
        """The slope of a row's error on its neighbours' mean, or 0 unless it is clearly more."""
        own, errors, is_known = self._steps[:, at], self._errors[:, at], ~self._gaps[:, at]
        if is_known.sum() < 5 * _NEIGHBOURS:
            return 0.0
        steps = np.column_stack([own, np.ones_like(own)])
        terms = np.array([2 * own, np.where(is_known, -(own**2), _NEVER)], np.float32)
        nearest = _least(lambda rows: steps[rows] @ terms + self._between[rows], len(own))
        nearby = errors[nearest[is_known]].mean(axis=1)
        products = nearby * errors[is_known]
        if products.sum() <= 3 * np.linalg.norm(products):
            return 0.0
        return min(1.0, products.sum() / (nearby @ nearby))


def _least(distances_of: Callable[[slice], np.ndarray], n_rows: int) -> np.ndarray:
    nearest = np.empty((n_rows, _NEIGHBOURS), np.intp)
    for start in range(0, n_rows, size := _BLOCK_CELLS // _REFERENCE_ROWS):
        distances = distances_of(rows := slice(start, start + size))
        every = np.arange(len(distances))
        for place in range(_NEIGHBOURS):  # Ten times as quick as a partition.
            found = nearest[rows, place] = distances.argmin(axis=1)
            distances[every, found] = np.inf
    return nearest


def _steps(scores: np.ndarray) -> np.ndarray:
    """In whole steps single precision is exact, so no row's neighbours depend on the other rows."""
    return np.rint(scores * _STEPS).astype(np.float32)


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
