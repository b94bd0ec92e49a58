"""Fill each gap with what the rest of its row suggests."""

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
        guesses = scores + self._corrections(scores, gaps)
        for at in np.flatnonzero(gaps.any(axis=0)).tolist():
            values, value_scores = self.maps[at]
            X[rows[gaps[:, at]], at] = np.interp(guesses[gaps[:, at], at], value_scores, values)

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

    def _corrections(self, scores: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """For each gap, what the linear guess misses on the rows nearest in the other features."""
        corrections = np.zeros(scores.shape)
        varied = [at for at in np.flatnonzero(gaps.any(axis=0)) if self.maps[at].shape[1] > 2]
        if self.weights is None or not varied:
            return corrections
        similar = self._similar
        trusted = [at for at in varied if similar.trust(at)]
        rows = np.flatnonzero(gaps[:, trusted].any(axis=1))
        for start in range(0, len(rows), _REFERENCE_ROWS):
            batch = rows[start : start + _REFERENCE_ROWS]
            steps = _steps(scores[batch])
            distances = similar.distances(steps)
            for at in trusted:
                among = np.flatnonzero(gaps[batch, at])
                nearby = similar.errors[similar.nearest(steps, distances, among, at), at]
                corrections[batch[among], at] = similar.trust(at) * nearby.mean(axis=1)
        return corrections

    @cached_property
    def _similar(self) -> "_SimilarRows":
        reference = np.asarray(self.reference, dtype=float)
        scores = self._guessed(reference)
        return _SimilarRows(
            scores, scores - scores @ np.transpose(self.weights), np.isnan(reference)
        )

    def __getstate__(self) -> dict[str, Any]:
        return asdict(self)


class _SimilarRows:
    """Finds the reference rows that are nearest in all features but one.

    Distances in all features are worked out once, and each feature's own part is taken off, so
    the work grows with the number of features and not with its square.
    """

    def __init__(self, scores: np.ndarray, errors: np.ndarray, gaps: np.ndarray) -> None:
        self.errors, self._steps, self._gaps = errors, _steps(scores), gaps
        self._own = self.distances(self._steps)
        np.fill_diagonal(self._own, _NEVER)
        self._trusts: dict[int, float] = {}

    def distances(self, steps: np.ndarray) -> np.ndarray:
        """Squared distances to the reference rows, less each row's own square."""
        terms = np.vstack([-2 * self._steps.T, (self._steps**2).sum(axis=1)])
        return np.column_stack([steps, np.ones(len(steps), np.float32)]) @ terms

    def nearest(
        self, steps: np.ndarray, distances: np.ndarray, rows: np.ndarray, at: int
    ) -> np.ndarray:
        """For each of ``rows``, the nearest reference rows that know ``at``, first come first."""
        own = self._steps[:, at]
        terms = np.array([2 * own, np.where(self._gaps[:, at], _NEVER, -(own**2))], np.float32)
        nearest = np.empty((len(rows), _NEIGHBOURS), np.intp)
        for start in range(0, len(rows), size := _BLOCK_CELLS // len(own)):
            batch = rows[start : start + size]
            apart = np.column_stack([steps[batch, at], np.ones(len(batch), np.float32)]) @ terms
            apart += distances[batch]
            every = np.arange(len(batch))
            for place in range(_NEIGHBOURS):  # Ten times as quick as a partition.
                found = nearest[start : start + size, place] = apart.argmin(axis=1)
                apart[every, found] = np.inf
        return nearest

    def trust(self, at: int) -> float:
        """The slope of a row's error on its neighbours' mean, or 0 unless it is clearly more."""
        if at not in self._trusts:
            known, trust = np.flatnonzero(~self._gaps[:, at]), 0.0
            if len(known) >= 5 * _NEIGHBOURS:
                nearby = self.errors[self.nearest(self._steps, self._own, known, at), at].mean(1)
                products = nearby * self.errors[known, at]
                if products.sum() > 3 * np.linalg.norm(products):
                    trust = min(1.0, products.sum() / (nearby @ nearby))
            self._trusts[at] = trust
        return self._trusts[at]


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
