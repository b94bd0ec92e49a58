"""The hyperparameters, and the covariance and cuts that they define."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from .habits import USUAL_HABITS
from .intervals import FAR
from .matern import matern_with_slope, to_covariance

# The prior of each logarithm: (median of the value itself, deviation of its logarithm).
# Variances are in units of (grades / 3)², since the latent scale grows with the grades.
LINEAR = (0.7, 1.5)
SMOOTH = (0.6, 1.3)
SHARPNESS = (0.7, 1.1)
NOISE = (0.18, 2.0)
RELEVANCE = (1.0, 1.5)
WIDTH_DEVIATION = 0.5
#: The relevances have Student's t for a prior: most are alike, and a few far apart.
FREEDOM = 3
#: Past this many features, the relevances are held closer together, lest they overfit.
WIDE = 64

_CONSTANT = 1.0
#: Keeps two answers about one row from making the covariance singular.
_NUGGET = 0.002


class Points(NamedTuple):
    """Places on the latent function: plain rows or, with ``rows`` given, answers about them."""

    features: np.ndarray  #: weighted by relevance
    norms: np.ndarray  #: squared
    rows: np.ndarray | None = None

    def taken(self, which: slice) -> "Points":
        return Points._make(None if field is None else field[which] for field in self)


@dataclass(frozen=True, eq=False)
class Prior:
    """One setting of the hyperparameters.

    ``offsets`` holds their logarithms, as deviations from the prior's centre: the linear and
    Matérn variances, the sharpness, the noise and a relevance per feature. ``log_widths`` sizes
    the inner grades. ``habits`` has a row for the anonymous annotator and for each named one, but
    only when several have answered; all answers about a row then share its noise.
    """

    n_grades: int
    offsets: np.ndarray
    log_widths: np.ndarray
    habits: np.ndarray

    @classmethod
    def centred(cls, n_grades: int, n_features: int) -> "Prior":
        widths, habits = np.zeros(max(n_grades - 2, 0)), np.zeros((0, len(USUAL_HABITS)))
        return cls(n_grades, np.zeros(4 + n_features), widths, habits)

    def for_annotators(self, annotator: np.ndarray) -> "Prior":
        """These hyperparameters, with room for the annotators of some answers."""
        count = annotator.max() + 2 if len(annotator) and np.ptp(annotator) else 0
        if count == len(self.habits):
            return self
        return replace(self, habits=self.habits_of(np.arange(count) - 1))

    def habits_of(self, annotator: np.ndarray) -> np.ndarray:
        """The habits of each annotator; the usual ones for a newcomer."""
        return np.vstack([self.habits, USUAL_HABITS])[np.minimum(annotator + 1, len(self.habits))]

    def moved_to(self, offsets: np.ndarray) -> "Prior":
        return Prior(self.n_grades, offsets, self.log_widths, self.habits)

    @property
    def has_annotators(self) -> bool:
        return len(self.habits) > 0

    @cached_property
    def values(self) -> np.ndarray:
        centre, deviation = self._spread
        return centre * np.exp(deviation * self.offsets)

    @property
    def noise(self) -> float:
        return self.values[3]

    @property
    def relevances(self) -> np.ndarray:
        return self.values[4:]

    @cached_property
    def cuts(self) -> np.ndarray:
        if self.n_grades < 2:
            return np.zeros(0)
        cuts = np.concatenate([[0], np.exp(self.log_widths).cumsum()])
        return cuts - cuts.mean()

    @cached_property
    def edges(self) -> np.ndarray:
        """Rank k is the interval from ``edges[k]`` to ``edges[k + 1]``."""
        return np.concatenate([[-FAR], self.cuts, [FAR]])

    def penalty(self) -> tuple[float, np.ndarray]:
        """−log of the offsets' prior density, up to a constant, and its gradient."""
        normal, heavy = self.offsets[:4], self.offsets[4:]
        value = normal @ normal + (FREEDOM + 1) * np.log1p(heavy**2 / FREEDOM).sum()
        return value / 2, np.concatenate([normal, (FREEDOM + 1) * heavy / (FREEDOM + heavy**2)])

    @property
    def own_noise(self) -> float:
        """The variance of the noise that an answer shares with no other."""
        return _NUGGET if self.has_annotators else self.noise

    def points(self, X: np.ndarray, rows: np.ndarray | None = None) -> Points:
        features = X * np.sqrt(self.relevances / X.shape[1])
        norms = np.einsum("ij,ij->i", features, features)
        return Points(features, norms, rows if self.has_annotators else None)

    def covariance(self, one: Points, other: Points) -> np.ndarray:
        """The prior covariance of two sets of points, their own noise left out."""
        matrix = one.features @ other.features.T
        linear, smooth, sharpness = self.values[:3]
        to_covariance(matrix, one.norms, other.norms, linear, smooth, sharpness, _CONSTANT)
        return self._with_shared_noise(matrix, one, other)

    def variance(self, points: Points) -> np.ndarray:
        """The diagonal of ``covariance(points, points)``."""
        variance = self.values[0] * points.norms + (self.values[1] + _CONSTANT)
        return variance if points.rows is None else variance + self.noise

    def covariance_with_gradient(self, points: Points) -> tuple[np.ndarray, "_Gradient"]:
        """``covariance(points, points)``, and a way to differentiate through it."""
        linear, smooth, sharpness = self.values[:3]
        matrix = points.features @ points.features.T
        matern, slopes = matern_with_slope(matrix, points.norms, sharpness)
        matrix *= linear
        matrix += smooth * matern + _CONSTANT
        matrix = self._with_shared_noise(matrix, points, points)
        return matrix, _Gradient(self, points, matern, slopes)

    def _with_shared_noise(self, matrix: np.ndarray, one: Points, other: Points) -> np.ndarray:
        if one.rows is not None and other.rows is not None:
            matrix += self.noise * (one.rows[:, None] == other.rows)
        return matrix

    @property
    def _spread(self) -> tuple[np.ndarray, np.ndarray]:
        return _hyperprior(self.n_grades, len(self.offsets) - 4)


@lru_cache(maxsize=8)
def _hyperprior(n_grades: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre of each hyperparameter's prior, and the deviation of its logarithm."""
    relevance = (RELEVANCE[0], RELEVANCE[1] * min(1, WIDE / n_features) ** 0.5)
    centre, deviation = np.transpose([LINEAR, SMOOTH, SHARPNESS, NOISE] + [relevance] * n_features)
    centre[[0, 1, 3]] *= (n_grades / 3) ** 2
    return centre, deviation


class _Gradient(NamedTuple):
    prior: Prior
    points: Points
    matern: np.ndarray
    slopes: np.ndarray

    def __call__(self, by_covariance: np.ndarray, by_own_noise: np.ndarray) -> np.ndarray:
        """The gradient in ``offsets``, given those in the covariance and each answer's noise."""
        prior, (features, _, rows) = self.prior, self.points
        linear, smooth, _, noise = prior.values[:4]
        by_distance = by_covariance * self.slopes
        # Σᵢⱼ Wᵢⱼ(xᵢ − xⱼ)² = 2·Σᵢ xᵢ(xᵢ·ΣⱼWᵢⱼ − ΣⱼWᵢⱼxⱼ), for every feature at once.
        spread = by_distance.sum(axis=1)[:, None] * features - by_distance @ features
        through_matern = 2 * smooth * np.einsum("ij,ij->j", spread, features)
        through_linear = linear * np.einsum("ij,ij->j", by_covariance @ features, features)

        by_noise = by_own_noise if rows is None else by_covariance[rows[:, None] == rows]
        first = [
            through_linear.sum(),
            smooth * np.vdot(by_covariance, self.matern),
            through_matern.sum(),
            noise * by_noise.sum(),
        ]
        return np.concatenate([first, through_linear + through_matern]) * prior._spread[1]
