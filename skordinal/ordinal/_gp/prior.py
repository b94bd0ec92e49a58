"""The hyperparameters, and the covariance and cuts that they define."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from .intervals import FAR
from .matern import matern_with_slope, to_covariance

# The prior of each logarithm: (median of the value itself, deviation of its logarithm).
# Variances are in units of (grades / 3)², since the latent scale grows with the grades.
LINEAR = (0.7, 1.5)
SMOOTH = (0.2, 1.5)
SHARPNESS = (0.5, 1.0)
NOISE = (0.25, 2.0)
RELEVANCE = (1.0, 1.5)
ANNOTATOR_NOISE = (0.02, 2.5)
ANNOTATOR_BIAS = (0.01, 3.0)
WIDTH_DEVIATION = 0.5
#: Features and annotators have Student's t for a prior: most are alike, and a few far apart.
FREEDOM = 3
#: Past this many features, the relevances are held closer together, lest they overfit.
WIDE = 64

_CONSTANT = 1.0


class Points(NamedTuple):
    """Places on the latent function: plain rows or, with ``rows`` given, answers about them."""

    features: np.ndarray  #: weighted by relevance
    norms: np.ndarray  #: squared
    rows: np.ndarray | None = None
    annotator: np.ndarray | None = None

    def taken(self, which: slice) -> "Points":
        return Points._make(None if field is None else field[which] for field in self)


@dataclass(frozen=True, eq=False)
class Prior:
    """One setting of the hyperparameters.

    ``offsets`` holds their logarithms, as deviations from the prior's centre: the linear and
    Matérn variances, the sharpness, the noise, a relevance per feature, and then the variances of
    noise and bias for each annotator. Annotators count only when there are several; the noise is
    then the part that all answers about a row share. ``log_widths`` sizes the inner grades.
    """

    n_grades: int
    n_features: int
    offsets: np.ndarray
    log_widths: np.ndarray

    @classmethod
    def centred(cls, n_grades: int, n_features: int) -> "Prior":
        return cls(n_grades, n_features, np.zeros(4 + n_features), np.zeros(max(n_grades - 2, 0)))

    def for_annotators(self, annotator: np.ndarray) -> "Prior":
        """These hyperparameters, with room for the annotators of some answers."""
        count = annotator.max() + 2 if len(annotator) and np.ptp(annotator) else 0
        if count == self.n_annotators:
            return self
        offsets = np.zeros(4 + self.n_features + 2 * count)
        kept = min(len(offsets), len(self.offsets))
        offsets[:kept] = self.offsets[:kept]
        return self.moved_to(offsets)

    def moved_to(self, offsets: np.ndarray) -> "Prior":
        return Prior(self.n_grades, self.n_features, offsets, self.log_widths)

    def with_widths(self, log_widths: np.ndarray) -> "Prior":
        return Prior(self.n_grades, self.n_features, self.offsets, log_widths)

    @property
    def n_annotators(self) -> int:
        return (len(self.offsets) - 4 - self.n_features) // 2

    @cached_property
    def values(self) -> np.ndarray:
        centre, deviation = self._spread
        return centre * np.exp(deviation * self.offsets)

    @property
    def noise(self) -> float:
        return self.values[3]

    @property
    def relevances(self) -> np.ndarray:
        return self.values[4 : 4 + self.n_features]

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

    def own_noise(self, annotator: np.ndarray) -> np.ndarray:
        """The variance of the noise that an answer shares with no other."""
        if not self.n_annotators:
            return np.full(len(annotator), self.noise)
        return self._by_annotator(annotator, 0)

    def bias_variance(self, annotator: np.ndarray) -> np.ndarray:
        return self._by_annotator(annotator, 1) if self.n_annotators else np.zeros(len(annotator))

    def points(
        self, X: np.ndarray, rows: np.ndarray | None = None, annotator: np.ndarray | None = None
    ) -> Points:
        features = X * np.sqrt(self.relevances / self.n_features)
        norms = np.einsum("ij,ij->i", features, features)
        if not self.n_annotators:
            return Points(features, norms)
        return Points(features, norms, rows, annotator)

    def covariance(self, one: Points, other: Points) -> np.ndarray:
        """The prior covariance of two sets of points, their own noise left out."""
        matrix = one.features @ other.features.T
        linear, smooth, sharpness = self.values[:3]
        to_covariance(matrix, one.norms, other.norms, linear, smooth, sharpness, _CONSTANT)
        return self._with_shared_terms(matrix, one, other)

    def variance(self, points: Points) -> np.ndarray:
        """The diagonal of ``covariance(points, points)``."""
        variance = self.values[0] * points.norms + (self.values[1] + _CONSTANT)
        if points.annotator is not None:
            variance += self.noise + self.bias_variance(points.annotator)
        return variance

    def covariance_with_gradient(self, points: Points) -> tuple[np.ndarray, "_Gradient"]:
        """``covariance(points, points)``, and a way to differentiate through it."""
        linear, smooth, sharpness = self.values[:3]
        matrix = points.features @ points.features.T
        matern, slopes = matern_with_slope(matrix, points.norms, sharpness)
        matrix *= linear
        matrix += smooth * matern + _CONSTANT
        matrix = self._with_shared_terms(matrix, points, points)
        return matrix, _Gradient(self, points, matern, slopes)

    def _with_shared_terms(self, matrix: np.ndarray, one: Points, other: Points) -> np.ndarray:
        if one.rows is not None and one.annotator is not None and other.rows is not None:
            matrix += self.noise * (one.rows[:, None] == other.rows)
            same = one.annotator[:, None] == other.annotator
            matrix += self.bias_variance(one.annotator)[:, None] * same
        return matrix

    def _by_annotator(self, annotator: np.ndarray, which: int) -> np.ndarray:
        # Slot 0 is the anonymous annotator's; the slot added here serves any newcomer.
        newcomer = (ANNOTATOR_NOISE, ANNOTATOR_BIAS)[which][0] * (self.n_grades / 3) ** 2
        values = np.append(self.values[4 + self.n_features + which :: 2], newcomer)
        return values[np.minimum(annotator + 1, self.n_annotators)]

    @property
    def _spread(self) -> tuple[np.ndarray, np.ndarray]:
        return _hyperprior(self.n_grades, self.n_features, self.n_annotators)


@lru_cache(maxsize=8)
def _hyperprior(n_grades: int, n_features: int, n_annotators: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre of each hyperparameter's prior, and the deviation of its logarithm."""
    relevance = (RELEVANCE[0], RELEVANCE[1] * min(1, WIDE / n_features) ** 0.5)
    centre, deviation = np.transpose(
        [LINEAR, SMOOTH, SHARPNESS, NOISE]
        + [relevance] * n_features
        + [ANNOTATOR_NOISE, ANNOTATOR_BIAS] * n_annotators
    )
    unit = np.full(len(centre), (n_grades / 3) ** 2)
    unit[2] = unit[4 : 4 + n_features] = 1
    return centre * unit, deviation


class _Gradient(NamedTuple):
    prior: Prior
    points: Points
    matern: np.ndarray
    slopes: np.ndarray

    def __call__(self, by_covariance: np.ndarray, by_own_noise: np.ndarray) -> np.ndarray:
        """The gradient in ``offsets``, given those in the covariance and each answer's noise."""
        prior, (features, _, rows, annotator) = self.prior, self.points
        linear, smooth, _, noise = prior.values[:4]
        by_distance = by_covariance * self.slopes
        # Σᵢⱼ Wᵢⱼ(xᵢ − xⱼ)² = 2·Σᵢ xᵢ(xᵢ·ΣⱼWᵢⱼ − ΣⱼWᵢⱼxⱼ), for every feature at once.
        spread = by_distance.sum(axis=1)[:, None] * features - by_distance @ features
        through_matern = 2 * smooth * np.einsum("ij,ij->j", spread, features)
        through_linear = linear * np.einsum("ij,ij->j", by_covariance @ features, features)

        gradient = np.empty(len(prior.offsets))
        people = 4 + prior.n_features
        gradient[0] = through_linear.sum()
        gradient[1] = smooth * np.vdot(by_covariance, self.matern)
        gradient[2] = through_matern.sum()
        gradient[4:people] = through_linear + through_matern
        if rows is None or annotator is None:
            gradient[3] = noise * by_own_noise.sum()
        else:
            gradient[3] = noise * by_covariance[rows[:, None] == rows].sum()
            by_bias = (by_covariance * (annotator[:, None] == annotator)).sum(axis=1)
            gradient[people::2] = np.bincount(annotator + 1, by_own_noise, prior.n_annotators)
            gradient[people + 1 :: 2] = np.bincount(annotator + 1, by_bias, prior.n_annotators)
            gradient[people:] *= prior.values[people:]
        return gradient * prior._spread[1]
