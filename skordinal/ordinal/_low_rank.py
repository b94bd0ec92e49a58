"""Kernel ridge regression through fixed landmarks (Nyström), in constant memory."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack
from sklearn.utils import gen_batches

from .._core import require_memory
from ._kernels import Kernel, stack_rows
from ._landmarks import choose_landmarks
from ._ridge import check_rounding, rounding_error

_BLOCK_ROWS = 2048
_SAMPLE_PER_LANDMARK = 4
# Fewer new rows than this share of the landmarks update the factor, in O(landmarks²) each.
_REFACTOR_SHARE = 0.5
_QR_BLOCK = 8


@dataclass(frozen=True, eq=False)
class LowRankRidge:
    """Ridge regression on the features φ(x) = whitener·κ(basis, x), for which φ·φ ≈ κ.

    Only sums over the rows are kept, so their order and grouping make no difference: ``moments`` is
    Σ w·φ·targetᵀ, and ``factor`` is the upper triangular R of RᵀR = I/C + Σ w·φφᵀ.
    """

    kernel: Kernel
    C: float
    basis: Any
    whitener: np.ndarray
    factor: np.ndarray
    moments: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def empty(
        cls,
        kernel: Kernel,
        C: float,
        n_targets: int,
        X: Any,
        weights: np.ndarray,
        size: int,
        seed: int,
    ) -> "LowRankRidge":
        """Return a model that has learnt nothing, with up to ``size`` landmarks from ``X``."""
        require_memory(8 * 8 * size**2, f"A fit with n_components={size:,}", "Lower n_components.")
        rng = np.random.default_rng(seed)
        sample = X[rng.permutation(np.flatnonzero(weights))[: _SAMPLE_PER_LANDMARK * size]]
        chosen, cholesky = choose_landmarks(kernel, sample, size, rng)
        whitener, rank = lapack.dtrtri(cholesky, lower=True)[0], len(chosen)
        factor, zeros = np.eye(rank, order="F") / np.sqrt(C), np.zeros((rank, n_targets))
        basis = stack_rows(None, sample[chosen])
        return cls(kernel, C, basis, whitener, factor, zeros, zeros)

    def kernel_values(self, X: Any) -> np.ndarray:
        """Return the kernel values that the coefficients multiply, (landmarks, rows of X)."""
        return self.kernel(self.basis, X)

    def extended(self, X: Any, targets: np.ndarray, weights: np.ndarray) -> "LowRankRidge":
        """Return the solution for these rows as well."""
        factor, moments = self.factor, self.moments
        if _REFACTOR_SHARE * len(factor) > len(weights):
            features, moments = self._weighted(X, targets, weights, moments)
            factor = lapack.dtpqrt(0, min(_QR_BLOCK, len(factor)), factor, features)[0]
        else:
            normal = blas.dsyrk(1.0, factor, trans=True)
            for rows in gen_batches(len(weights), _BLOCK_ROWS):
                features, moments = self._weighted(X[rows], targets[rows], weights[rows], moments)
                normal = blas.dsyrk(1.0, features, 1.0, normal, trans=True, overwrite_c=True)
            factor, failed = lapack.dpotrf(normal, overwrite_a=True)
            if failed:
                raise rounding_error(self.C)
        model = replace(self, factor=factor, moments=moments)
        coefficients = model._solve(moments)
        check_rounding(coefficients, self.kernel.diagonal(self.basis), self.C)
        return replace(model, coefficients=coefficients)

    def retargeted(self, mapping: np.ndarray) -> "LowRankRidge":
        """Return the solution for the targets multiplied by ``mapping``."""
        return replace(
            self, moments=self.moments @ mapping, coefficients=self.coefficients @ mapping
        )

    def influence(
        self, candidates: Any, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """As ``ExactRidge.influence``. Landmarks stay as they are, so there is no direct part."""
        solved = self._solve(self.whitener @ values)
        return solved / (1 + np.vecdot(values.T, solved.T)), None

    def _weighted(
        self, X: Any, targets: np.ndarray, weights: np.ndarray, moments: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return √w·φ for these rows, and ``moments`` with them added."""
        values, roots = self.kernel_values(X).T, np.sqrt(weights)[:, None]
        features = blas.dtrmm(
            1.0, self.whitener, values, side=1, lower=True, trans_a=True, overwrite_b=True
        )
        features *= roots
        return features, blas.dgemm(1.0, features, roots * targets, 1.0, moments, trans_a=True)

    def _solve(self, right: np.ndarray) -> np.ndarray:
        """Return (RᵀR)⁻¹·right, as coefficients of the kernel values."""
        return self.whitener.T @ lapack.dpotrs(self.factor, right)[0]
