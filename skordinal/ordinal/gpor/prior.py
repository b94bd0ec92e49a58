"""One setting of the hyperparameters, and the Gaussian process and cuts that it defines."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .habits import USUAL_HABITS
from .intervals import FAR
from .layout import Layout, Points
from .matern import matern_with_slope, to_covariance

#: The deviation of the hints' slope, as a share of the slope expected.
HINT_DOUBT = 0.45
#: The variance of an annotator's shift from the scale of a trusted one.
_SHIFT = 1.0
#: Keeps two answers about one row from making the covariance singular.
_NUGGET = 0.002


class Sizes(NamedTuple):
    """The variance of each part of the latent value, and two numbers that shape the parts."""

    linear: float
    curves: float
    smooth: float
    constant: float
    noise: float
    sharpness: float  #: of the smooth part
    slope: float  #: expected, on the hints' joint score
    products: float = 0.0  #: of pairs of features

    @property
    def signal(self) -> float:
        """The parts that vary with the features."""
        return self.linear + self.curves + self.smooth + self.products


@dataclass(frozen=True, eq=False)
class Prior:
    """What is believed of the latent function before any answer.

    ``habits`` has a row for the anonymous annotator and for each named one, but only when
    several have answered. All answers about a row then share its noise and, if some annotators
    are ``trusted``, each of the others sees the latent value with a shift of their own.
    """

    layout: Layout
    sizes: Sizes
    relevances: np.ndarray
    cuts: np.ndarray
    habits: np.ndarray
    trusted: tuple[int, ...] = ()

    @classmethod
    def mean_of(cls, priors: list["Prior"]) -> "Prior":
        sizes, relevances, cuts, habits = (
            np.mean([getattr(prior, name) for prior in priors], axis=0)
            for name in ("sizes", "relevances", "cuts", "habits")
        )
        return replace(
            priors[0], sizes=Sizes(*sizes), relevances=relevances, cuts=cuts, habits=habits
        )

    def for_annotators(self, annotator: np.ndarray) -> "Prior":
        """This prior, with room for the annotators of some answers."""
        count = annotator.max() + 2 if len(annotator) and np.ptp(annotator) else 0
        if count == len(self.habits):
            return self
        return replace(self, habits=self.habits_of(np.arange(count) - 1))

    def habits_of(self, annotator: np.ndarray) -> np.ndarray:
        """The habits of each annotator; the usual ones for a newcomer."""
        return np.vstack([self.habits, USUAL_HABITS])[np.minimum(annotator + 1, len(self.habits))]

    @property
    def n_grades(self) -> int:
        return len(self.cuts) + 1

    @property
    def has_annotators(self) -> bool:
        return len(self.habits) > 0

    @property
    def noise(self) -> float:
        return self.sizes.noise

    @property
    def own_noise(self) -> float:
        """The variance of the noise that an answer shares with no other."""
        return _NUGGET if self.has_annotators else self.noise

    @cached_property
    def edges(self) -> np.ndarray:
        """Rank k is the interval from ``edges[k]`` to ``edges[k + 1]``."""
        return np.concatenate([[-FAR], self.cuts, [FAR]])

    def mean(self, points: Points) -> np.ndarray:
        return self.sizes.slope * points.extras[:, -1]

    def covariance(self, one: Points, other: Points) -> np.ndarray:
        """The prior covariance of two sets of points, their own noise left out."""
        sizes, relevances = self.sizes, self.relevances
        matrix = one.X @ (other.X * relevances).T
        norms = one.squares @ relevances, other.squares @ relevances
        parts = sizes.linear, sizes.smooth, sizes.sharpness, sizes.constant, sizes.products
        to_covariance(matrix, *norms, *parts)
        return self._completed(matrix, one, other)

    def variance(self, points: Points) -> np.ndarray:
        """The diagonal of ``covariance(points, points)``."""
        sizes, extras = self.sizes, points.extras
        norms = points.squares @ self.relevances
        variance = norms * (sizes.linear + sizes.products * norms) + sizes.smooth + sizes.constant
        variance += extras**2 @ self._extra_weights
        if self.has_annotators and points.annotator is not None:
            variance += self.noise + self.shift_variances(points.annotator)
        return variance

    def covariance_with_gradient(self, points: Points) -> tuple[np.ndarray, "_Gradient"]:
        """``covariance(points, points)``, and a way to differentiate through it."""
        sizes = self.sizes
        inner = points.X @ (points.X * self.relevances).T
        matern, slopes = matern_with_slope(inner, inner.diagonal().copy(), sizes.sharpness)
        # In place, since making a matrix of this size takes as long as filling it.
        matrix = sizes.products * inner
        matrix += sizes.linear
        matrix *= inner
        matrix += sizes.smooth * matern
        matrix += sizes.constant
        gradient = _Gradient(self, points, inner, matern, slopes)
        return self._completed(matrix, points, points), gradient

    def _completed(self, matrix: np.ndarray, one: Points, other: Points) -> np.ndarray:
        """Add the curves, the hints and what answers share."""
        matrix += one.extras @ (other.extras * self._extra_weights).T
        if self.has_annotators and one.annotator is not None and other.annotator is not None:
            matrix += self.noise * np.equal.outer(one.rows, other.rows)  # type: ignore[arg-type]
            if self.trusted:
                same = np.equal.outer(one.annotator, other.annotator)
                matrix += same * self.shift_variances(other.annotator)
        return matrix

    def shift_variances(self, annotator: np.ndarray) -> np.ndarray:
        """How far each annotator may be from the scale of the trusted ones."""
        return _SHIFT * bool(self.trusted) * ~np.isin(annotator, self.trusted)

    @cached_property
    def _extra_weights(self) -> np.ndarray:
        ramps = self.sizes.curves * self.relevances[self.layout.ramp_owners]
        return np.append(ramps, (HINT_DOUBT * self.sizes.slope) ** 2)


class _Gradient(NamedTuple):
    prior: Prior
    points: Points
    inner: np.ndarray
    matern: np.ndarray
    slopes: np.ndarray

    def __call__(
        self, by_mean: np.ndarray, by_covariance: np.ndarray, by_own_noise: np.ndarray
    ) -> tuple[Sizes, np.ndarray]:
        """From the gradients in the points' moments, those in the log sizes and log relevances."""
        prior, (X, squares, extras, rows, _) = self.prior, self.points
        sizes, owners = prior.sizes, prior.layout.ramp_owners
        by_distance = by_covariance * self.slopes
        # Σᵢⱼ Wᵢⱼ(xᵢ − xⱼ)² = 2·Σᵢ (xᵢ²·ΣⱼWᵢⱼ − xᵢ·ΣⱼWᵢⱼxⱼ), for every feature at once.
        spread = by_distance.sum(axis=1) @ squares - _quadratic(by_distance, X)
        through_matern = 2 * sizes.smooth * prior.relevances * spread
        by_inner = 2 * sizes.products * self.inner
        by_inner += sizes.linear
        by_inner *= by_covariance
        through_inner = prior.relevances * _quadratic(by_inner, X)
        by_linear = sizes.linear * np.vdot(by_covariance, self.inner)
        through_extras = prior._extra_weights * _quadratic(by_covariance, extras)
        through_curves = np.bincount(owners, through_extras[:-1], X.shape[1])

        if prior.has_annotators:
            by_own_noise = by_covariance[np.equal.outer(rows, rows)]  # type: ignore[arg-type]
        by_sizes = Sizes(
            linear=by_linear,
            curves=through_curves.sum(),
            smooth=sizes.smooth * np.vdot(by_covariance, self.matern),
            constant=sizes.constant * by_covariance.sum(),
            noise=sizes.noise * by_own_noise.sum(),
            sharpness=through_matern.sum(),
            slope=2 * through_extras[-1] + by_mean @ prior.mean(self.points),
            products=(through_inner.sum() - by_linear) / 2,
        )
        return by_sizes, through_inner + through_curves + through_matern


def _quadratic(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """xᵀ·matrix·x for each column x."""
    return np.einsum("ij,ij->j", matrix @ columns, columns)
