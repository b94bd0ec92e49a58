"""Gaussian-process regression on noisy targets: exact, or through inducing points."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from ..._core import require_memory
from .layout import Points
from .prior import Prior

_LEAST_VARIANCE = 1e-9
_JITTER = 1e-6


@dataclass(frozen=True, eq=False)
class Posterior:
    """With k the covariances to ``basis``: the prior, moved by kᵀ·weights and less kᵀ·shrink·k."""

    prior: Prior
    basis: Points
    weights: np.ndarray
    shrink: np.ndarray
    #: The inverse of the basis's own covariance, if the basis is a set of inducing points.
    basis_inverse: np.ndarray | None = None

    def mean(self, points: Points) -> np.ndarray:
        return self.prior.mean(points) + self.prior.covariance(points, self.basis) @ self.weights

    def moments(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance at each point, its own noise left out."""
        return self._moments(points, self.prior.covariance(points, self.basis))

    def _moments(self, points: Points, to_basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        explained = np.einsum("ij,ij->i", to_basis @ self.shrink, to_basis)
        variance = np.maximum(self.prior.variance(points) - explained, _LEAST_VARIANCE)
        return self.prior.mean(points) + to_basis @ self.weights, variance

    def joint(self, few: Points, many: Points) -> tuple[np.ndarray, ...]:
        """The ``moments`` of both sets of points, and the covariance between them."""
        near, far = self.prior.covariance(few, self.basis), self.prior.covariance(many, self.basis)
        covariance = self.prior.covariance(many, few).T - near @ self.shrink @ far.T
        return *self._moments(few, near), *self._moments(many, far), covariance

    def held_out(
        self, which: np.ndarray, points: Points, targets: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance at the points ``which``, given all the targets but each one's."""
        if self.basis_inverse is None:
            variance = 1 / self.shrink[which, which]
            mean = targets - variance * self.weights[which]
            return mean, np.maximum(variance - noise, _LEAST_VARIANCE)
        to_basis = self.prior.covariance(points, self.basis)
        mean, variance = self._moments(points, to_basis)
        induced = np.einsum("ij,ij->i", to_basis @ (self.basis_inverse - self.shrink), to_basis)
        return _left_out(targets, noise, mean, induced, np.maximum(variance - induced, 0))

    def observed(self, point: Points, target: float, noise: float, count: int = 1) -> "Posterior":
        """This posterior on inducing points with one more target, or with ``count=-1`` less."""
        assert self.basis_inverse is not None
        mean, variance = self.moments(point)
        to_basis = self.prior.covariance(point, self.basis)[0]
        direction = (self.basis_inverse - self.shrink) @ to_basis
        induced = to_basis @ direction
        gain = direction / (induced + count * (variance - induced + noise))
        return replace(
            self,
            weights=self.weights + gain * (target - mean),
            shrink=self.shrink + np.outer(gain, direction),
        )


class ExactRegression:
    """Regression at fixed points, for any targets and noise variances."""

    def __init__(self, prior: Prior, points: Points) -> None:
        self._prior, self._points = prior, points
        self._mean, self._covariance = prior.mean(points), prior.covariance(points, points)

    def held_out(self, targets: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance at each point, given all the targets but its own."""
        root = inverse_root(self._covariance, noise)
        variance = 1 / np.einsum("ij,ij->j", root, root)
        mean = targets - variance * (root.T @ (root @ (targets - self._mean)))
        return mean, np.maximum(variance - noise, _LEAST_VARIANCE)

    def posterior(self, targets: np.ndarray, noise: np.ndarray) -> Posterior:
        root = inverse_root(self._covariance, noise)
        shrink = root.T @ root
        return Posterior(self._prior, self._points, shrink @ (targets - self._mean), shrink)


class InducedRegression:
    """The same through inducing points (FITC), in time and memory linear in the points.

    What the inducing points leave of a point's variance counts as noise of that point.
    """

    def __init__(self, prior: Prior, points: Points, basis: Points) -> None:
        require_memory(
            3 * 8 * len(points.X) * len(basis.X),
            f"GPOR on {len(points.X):,} labelled rows",
            "Train on a sample, or use KELMORClassifier(n_components=500).",
        )
        self._prior, self._basis, self._mean = prior, basis, prior.mean(points)
        self._whiten = inverse_root(prior.covariance(basis, basis), _JITTER * prior.variance(basis))
        self._features = prior.covariance(points, basis) @ self._whiten.T
        explained = np.einsum("ij,ij->i", self._features, self._features)
        self._rest = np.maximum(prior.variance(points) - explained, 0)

    def held_out(self, targets: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coefficients, root = self._solve(targets, noise)
        spread = self._features @ root.T
        variance = np.einsum("ij,ij->i", spread, spread)
        mean = self._mean + self._features @ coefficients
        return _left_out(targets, noise, mean, variance, self._rest)

    def posterior(self, targets: np.ndarray, noise: np.ndarray) -> Posterior:
        coefficients, root = self._solve(targets, noise)
        inverse, left = self._whiten.T @ self._whiten, root @ self._whiten
        weights = self._whiten.T @ coefficients
        return Posterior(self._prior, self._basis, weights, inverse - left.T @ left, inverse)

    def _solve(self, targets: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scale = (noise + self._rest) ** -0.5
        scaled = self._features * scale[:, None]
        root = inverse_root(scaled.T @ scaled, 1.0)
        return root.T @ (root @ (((targets - self._mean) * scale) @ scaled)), root


def _left_out(
    targets: np.ndarray, noise: np.ndarray, mean: np.ndarray, induced: np.ndarray, rest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take each target out of its point's mean, and of the variance that the basis carries."""
    kept = np.maximum(1 - induced / (noise + rest), 1e-9)
    return targets - (targets - mean) / kept, np.maximum(induced / kept + rest, _LEAST_VARIANCE)


def inverse_root(matrix: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    """The inverse of the lower Cholesky factor of ``matrix`` + diag(``diagonal``)."""
    if not len(matrix):
        return matrix
    matrix = matrix.copy()
    matrix.flat[:: len(matrix) + 1] += diagonal
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise ValueError(
            "GPOR's covariance is singular to machine precision. Look for extreme sample weights."
        )
    return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
