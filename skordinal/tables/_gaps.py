"""Fill each gap with what the rest of its row suggests."""

import numpy as np
from scipy.special import ndtri
from sklearn.covariance import ledoit_wolf
from sklearn.utils import gen_batches

from ._column import some_rows

_SAMPLE_ROWS = 10_000
MAX_RELATED_FEATURES = 300
_SWEEPS = 10


class GapFiller:
    """Conditional means under a Gaussian copula, learnt from all rows, graded or not.

    A feature with more than two values is mapped to normal scores, so that neither its skew nor
    its outliers matter. Past 300 features a gap just gets its feature's middle value.
    """

    def __init__(self, X: np.ndarray) -> None:
        X = X[some_rows(len(X), _SAMPLE_ROWS)]
        self._maps = [_normal_scores(feature[~np.isnan(feature)]) for feature in X.T]
        self._weights = None
        if 1 < X.shape[1] <= MAX_RELATED_FEATURES and len(X) > 2:
            covariance = ledoit_wolf(np.nan_to_num(self.scores(X)), assume_centered=True)[0]
            # The ridge is for the features of one category, which add up to a constant.
            precision = np.linalg.inv(covariance + 0.05 * np.eye(X.shape[1]))
            # Row j predicts score j from the other scores.
            self._weights = np.eye(X.shape[1]) - precision / np.diag(precision)[:, None]

    def fill(self, X: np.ndarray) -> None:
        """Replace NaN in place."""
        gappy = np.flatnonzero(np.isnan(X).any(axis=1))
        for block in gen_batches(len(gappy), 2000) if len(gappy) else ():
            X[gappy[block]] = self._filled(X[gappy[block]])

    def _filled(self, X: np.ndarray) -> np.ndarray:
        gaps = {at: np.flatnonzero(gap) for at, gap in enumerate(np.isnan(X).T) if gap.any()}
        scores = np.nan_to_num(self.scores(X))
        if self._weights is not None:
            for _ in range(_SWEEPS):  # Gauss-Seidel, for rows with several gaps.
                for at, rows in gaps.items():
                    scores[rows, at] = scores[rows] @ self._weights[at]
        for at, rows in gaps.items():
            values, level_scores = self._maps[at]
            X[rows, at] = np.interp(scores[rows, at], level_scores, values)
        return X

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Return the normal scores of the features, with NaN for a gap."""
        scores = np.column_stack(
            [np.interp(feature, *pair) for feature, pair in zip(X.T, self._maps, strict=True)]
        )
        return np.where(np.isnan(X), np.nan, scores)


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
