"""Fill each gap with what the rest of its row suggests."""

import numpy as np
from scipy.special import ndtri
from sklearn.covariance import ledoit_wolf
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils import gen_batches

from ._column import some_rows

_SAMPLE_ROWS = 10_000
MAX_RELATED_FEATURES = 300
_SWEEPS = 10
_BLOCK_ROWS = 5000
_REFERENCE_ROWS = 1000
_NEIGHBOURS = 8
# The neighbours' mean error is itself noisy.
_TRUST = 0.8


class GapFiller:
    """Conditional means under a Gaussian copula, learnt from all rows, graded or not.

    Features are mapped to normal scores, so that neither skew nor outliers matter. What this
    linear guess misses on the most similar rows is then added to it. Past 300 features a gap just
    gets its feature's middle value.
    """

    def __init__(self, X: np.ndarray) -> None:
        X = X[some_rows(len(X), _SAMPLE_ROWS)]
        self._maps = [_normal_scores(feature[~np.isnan(feature)]) for feature in X.T]
        self._related = 1 < X.shape[1] <= MAX_RELATED_FEATURES and len(X) > 2
        if self._related:
            covariance = ledoit_wolf(np.nan_to_num(self.scores(X)), assume_centered=True)[0]
            # The ridge is for the features of one category, which add up to a constant.
            precision = np.linalg.inv(covariance + 0.05 * np.eye(X.shape[1]))
            # Row j predicts score j from the other scores.
            self._weights = np.eye(X.shape[1]) - precision / np.diag(precision)[:, None]
            reference = X[some_rows(len(X), _REFERENCE_ROWS)]
            self._known = ~np.isnan(reference)
            self._reference = self._linear_guess(reference)

    def fill(self, X: np.ndarray) -> None:
        """Replace NaN in place."""
        gappy = np.flatnonzero(np.isnan(X).any(axis=1))
        for block in gen_batches(len(gappy), _BLOCK_ROWS) if len(gappy) else ():
            X[gappy[block]] = self._filled(X[gappy[block]])

    def _filled(self, X: np.ndarray) -> np.ndarray:
        scores = self._linear_guess(X) if self._related else np.zeros(X.shape)
        for at, rows in _gaps(X).items():
            guess = scores[rows, at]
            if self._related:
                guess += _TRUST * self._nearby_error(scores[rows], at)
            values, level_scores = self._maps[at]
            X[rows, at] = np.interp(guess, level_scores, values)
        return X

    def _linear_guess(self, X: np.ndarray) -> np.ndarray:
        scores, gaps = np.nan_to_num(self.scores(X)), _gaps(X)
        for _ in range(_SWEEPS):  # Gauss-Seidel, for rows with several gaps.
            for at, rows in gaps.items():
                scores[rows, at] = scores[rows] @ self._weights[at]
        return scores

    def _nearby_error(self, scores: np.ndarray, at: int) -> np.ndarray | float:
        known = self._reference[self._known[:, at]]
        if len(self._maps[at][0]) <= 2 or len(known) < 5 * _NEIGHBOURS:
            return 0.0
        errors = known[:, at] - known @ self._weights[at]
        neighbours = KNeighborsRegressor(_NEIGHBOURS, algorithm="brute")
        return neighbours.fit(np.delete(known, at, 1), errors).predict(np.delete(scores, at, 1))

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Return the normal scores of the features, with NaN for a gap."""
        scores = np.column_stack(
            [np.interp(feature, *pair) for feature, pair in zip(X.T, self._maps, strict=True)]
        )
        return np.where(np.isnan(X), np.nan, scores)


def _gaps(X: np.ndarray) -> dict[int, np.ndarray]:
    return {at: np.flatnonzero(gap) for at, gap in enumerate(np.isnan(X).T) if gap.any()}


def _normal_scores(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct values and their scores, which have mean 0 and variance 1."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 2:
        return np.append(levels, 0.0)[:1], np.zeros(1)
    shares = counts / counts.sum()
    scores = ndtri(np.cumsum(shares) - shares / 2)
    scores -= shares @ scores
    scores /= np.sqrt(shares @ scores**2)
    # Looking values up is the main cost, so keep only enough of them to interpolate.
    kept = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], 100)))
    return levels[kept], scores[kept]
