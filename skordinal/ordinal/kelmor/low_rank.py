"""Kernel ridge regression through fixed landmarks (Nyström), in constant memory."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.utils import gen_batches

from ..._core import map_blocks, one_blas_thread, require_memory
from ..kernels.kernel import Kernel, stack_rows
from .landmarks import choose_landmarks
from .ridge import check_rounding, rounding_error

_BLOCK_ROWS = 1024
# Each block in hand holds a square of sums.
_BLOCKS_AT_ONCE = 12
_PANEL_ROWS = 96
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
    @one_blas_thread()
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
        require_memory(
            8 * (8 + _BLOCKS_AT_ONCE) * size**2,
            f"A fit with n_components={size:,}",
            "Lower n_components.",
        )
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
            features, added = self._weighted(X, targets, weights)
            factor = lapack.dtpqrt(0, min(_QR_BLOCK, len(factor)), factor, features.T)[0]
            moments = moments + added
        else:
            with one_blas_thread():
                normal = factor.T @ factor
            for rows in gen_batches(len(weights), _BLOCK_ROWS * _BLOCKS_AT_ONCE):
                for squares, added in self._sums(X[rows], targets[rows], weights[rows]):
                    normal += squares
                    moments = moments + added
            factor, failed = lapack.dpotrf(normal.T, overwrite_a=True)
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

    def leverages(self, X: Any) -> np.ndarray:
        """As ``ExactRidge.leverages``."""
        values = self.kernel_values(X)
        return np.vecdot(values.T, self._solve(self.whitener @ values).T)

    def _sums(
        self, X: Any, targets: np.ndarray, weights: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return Σ w·φφᵀ and Σ w·φ·targetᵀ for each block of these rows."""

        def sums(block: slice) -> tuple[np.ndarray, np.ndarray]:
            features, moments = self._weighted(X[block], targets[block], weights[block])
            return features @ features.T, moments

        return map_blocks(sums, len(weights), _BLOCK_ROWS)

    def _weighted(
        self, X: Any, targets: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a column √w·φ for each of these rows, and their moments."""
        values, roots = self.kernel_values(X), np.sqrt(weights)
        features = np.empty(values.shape)
        # SciPy's product with a triangular matrix holds Python's lock, so this one goes by panels.
        for panel in gen_batches(len(values), _PANEL_ROWS):
            np.matmul(self.whitener[panel, : panel.stop], values[: panel.stop], out=features[panel])
        features *= roots
        return features, features @ (roots[:, None] * targets)

    def _solve(self, right: np.ndarray) -> np.ndarray:
        """Return (RᵀR)⁻¹·right, as coefficients of the kernel values."""
        return self.whitener.T @ lapack.dpotrs(self.factor, right)[0]
