"""Exact kernel ridge regression that takes one more row in O(n²)."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..._core import one_blas_thread, require_memory
from ..kernels.kernel import Kernel, stack_rows
from . import cholesky
from .ridge_step import bordered

# The largest rounding error allowed in an output, for targets of 0 and 1.
_TOLERANCE = 1e-4
_EPSILON, _TINY = np.finfo(np.float64).eps.item(), np.finfo(np.float64).tiny.item()
# With more rows than this, LAPACK makes up for the time of calling it.
_SMALL = 256
# An exact fit of more rows than this takes many seconds, and says so first.
_LARGE = 8000
_CURE = "Set `n_components=1000` for a low-rank fit in constant memory and linear time."
_KEPT = np.ones(1, bool)


def rounding_error(C: float) -> ValueError:
    """Return the error for a system of equations that float64 cannot solve."""
    return ValueError(
        f"With C={C:g} the kernel matrix is so nearly singular that rounding would decide the "
        "predictions. Lower C, or scale the features, for example with StandardScaler."
    )


def check_rounding(coefficients: np.ndarray, scales: np.ndarray, C: float) -> None:
    """Refuse coefficients that cancel too finely. Each multiplies values of about its scale."""
    error = _EPSILON * np.linalg.norm(coefficients * scales[:, None])
    if not error <= _TOLERANCE:
        raise rounding_error(C)


@dataclass(frozen=True, eq=False)
class ExactRidge:
    """The solution of (G + diag(1 / (C·weights)))·coefficients = targets, G being the Gram matrix.

    While that system is positive definite, ``factor`` is its lower Cholesky factor, and the rows
    that join a large one are in ``later``. Once an indefinite kernel makes it otherwise, it is kept
    as ``system`` and ``factor`` holds its LU factors, which every new row recomputes.
    """

    kernel: Kernel
    C: float
    targets: np.ndarray
    coefficients: np.ndarray
    basis: Any = None
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    scales: np.ndarray = field(default_factory=lambda: np.empty(0))
    factor: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    system: np.ndarray | None = None
    pivots: np.ndarray | None = None
    # Which of the rows ever given had weight. A precomputed kernel has columns for the others too.
    kept: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    later: cholesky.Panels = ()

    @classmethod
    def empty(cls, kernel: Kernel, C: float, n_targets: int) -> "ExactRidge":
        return cls(kernel, C, np.empty((0, n_targets)), np.empty((0, n_targets)))

    def kernel_values(self, X: Any) -> np.ndarray:
        """Return the kernel values that the coefficients multiply, (learnt rows, rows of X)."""
        if self.kernel.precomputed:
            return self.kernel(X, None)[:, self.kept].T
        return np.empty((0, X.shape[0])) if self.basis is None else self.kernel(self.basis, X)

    def extended(self, X: Any, targets: np.ndarray, weights: np.ndarray) -> "ExactRidge":
        """Return the solution for these rows as well."""
        if len(weights) == 1 and (quick := self._with_row(X, targets, weights)):
            return quick
        with one_blas_thread() if len(weights) <= _SMALL else nullcontext():
            return self._with_rows(X, targets, weights)

    def _with_rows(self, X: Any, targets: np.ndarray, weights: np.ndarray) -> "ExactRidge":
        wanted = weights > 0
        kept = np.concatenate([self.kept, wanted])
        if self.kernel.precomputed and X.shape[1] != len(kept):
            raise ValueError(
                f"A precomputed kernel needs one column for each of the {len(self.kept)} rows "
                f"learnt before and the {len(wanted)} new ones; got {X.shape[1]} columns."
            )
        if not wanted.all():
            X, targets, weights = X[wanted], targets[wanted], weights[wanted]
        if not len(weights):
            return replace(self, kept=kept)

        n_old, n_rows = len(self.weights), len(self.weights) + len(weights)
        # The new rows of the system, and once more where they are solved for or copied.
        n_copies = 2 if n_old or self.kernel.precomputed else 1
        self._require_memory(n_rows, n_copies * n_rows * len(weights))
        if n_old <= _LARGE < n_rows:
            warnings.warn(
                f"An exact fit of {n_rows:,} rows holds {8e-9 * n_rows**2:,.1f} GB, and takes "
                f"about {(n_rows / 2000) ** 3:,.0f} times as long as one of 2,000. {self._cure}",
                stacklevel=2,
            )
        cross, corner = self._new_blocks(X, weights, kept)
        scales = np.concatenate([self.scales, np.abs(corner.diagonal() - self._ridge(weights))])
        panels = cholesky.extended(self._panels, cross, corner) if self.system is None else None
        system = pivots = None
        if panels:
            factor, later = panels[0][1], panels[1:]
        else:
            self._require_memory(n_rows, 3 * n_rows**2)
            cross, corner = self._new_blocks(X, weights, kept)
            old = cholesky.matrix(self._panels) if self.system is None else self.system
            system, later = np.block([[old, cross], [cross.T, corner]]), ()
            factor, pivots, singular = lapack.dgetrf(system)
            if singular:
                raise rounding_error(self.C)

        targets = np.concatenate([self.targets, targets])
        basis = None if self.kernel.precomputed else stack_rows(self.basis, X)
        weights = np.concatenate([self.weights, weights])
        model = ExactRidge(
            self.kernel, self.C, targets, targets, basis, weights, scales, factor, system, pivots,
            kept, later,
        )  # fmt: skip
        coefficients = model._solve(targets)
        check_rounding(coefficients, scales, self.C)
        return replace(model, coefficients=coefficients)

    def continues(self, earlier: "ExactRidge") -> bool:
        """Whether this is ``earlier``, on dense rows, after it has learnt more."""
        return (
            self.kernel is earlier.kernel
            and self.C == earlier.C
            and self.basis.tobytes().startswith(earlier.basis.tobytes())
            and self.targets.tobytes().startswith(earlier.targets.tobytes())
            and self.weights.tobytes().startswith(earlier.weights.tobytes())
        )

    def retargeted(self, mapping: np.ndarray) -> "ExactRidge":
        """Return the solution for the targets multiplied by ``mapping``."""
        return replace(
            self, targets=self.targets @ mapping, coefficients=self.coefficients @ mapping
        )

    def influence(
        self, candidates: Any, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return how learning each candidate x would move the outputs f of any row u.

        f⁺(u) = f(u) + gain·(target − f(x)), and for the pair (through, direct) returned,
        gain = through[:, x]·kernel_values(u) + direct[x]·κ(u, x). ``values`` are the
        candidates' own ``kernel_values``.
        """
        solved = self._solve(values)
        variances = self.kernel.diagonal(candidates) - np.vecdot(values.T, solved.T)
        variances += 1 / self.C
        if not variances.all():
            raise rounding_error(self.C)
        return solved / -variances, 1 / variances

    def leverages(self, X: Any) -> np.ndarray:
        """Return how far each of these learnt rows moves its own outputs, per unit of weight."""
        values = self.kernel_values(X)
        return self.C * (self.kernel.diagonal(X) - np.vecdot(values.T, self._solve(values).T))

    def _with_row(self, x: Any, target: np.ndarray, weight: np.ndarray) -> "ExactRidge | None":
        """The usual step of a labelling loop in few calls, or None if this one is unusual."""
        penalty = self.C * weight.item()
        dense = isinstance(x, np.ndarray) and isinstance(self.basis, np.ndarray)
        if not dense or self.system is not None or penalty < _TINY or len(self.basis) > _SMALL:
            return None
        basis, targets = np.concatenate([self.basis, x]), np.concatenate([self.targets, target])
        values = self.kernel(basis[-1:], basis)[0]
        factor, solved, scales, size = bordered(
            self.factor.T, values, 1 / penalty, targets, self.scales
        )
        if not _EPSILON * size <= _TOLERANCE:
            return None
        weights, kept = np.concatenate([self.weights, weight]), np.concatenate([self.kept, _KEPT])
        return ExactRidge(
            self.kernel, self.C, targets, solved.T, basis, weights, scales, factor.T, kept=kept
        )

    def _ridge(self, weights: np.ndarray) -> np.ndarray:
        return 1 / np.maximum(self.C * weights, _TINY)

    def _new_blocks(
        self, X: Any, weights: np.ndarray, kept: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the system's new blocks: old rows by new, and new by new."""
        if self.kernel.precomputed:
            values = self.kernel(X if kept.all() else X[:, kept], None)
            cross, corner = values[:, : len(self.weights)].T, values[:, len(self.weights) :]
        else:
            cross, corner = self.kernel_values(X), self.kernel(X, X)
        corner.flat[:: len(corner) + 1] += self._ridge(weights)
        return cross, corner

    @property
    def _panels(self) -> cholesky.Panels:
        return ((self.factor[:0], self.factor), *self.later)

    def _solve(self, right: np.ndarray) -> np.ndarray:
        if self.pivots is None:
            return cholesky.solve(self._panels, right) if len(right) else right
        # SciPy renumbers the pivots in place for the call, which would upset other threads.
        return lapack.dgetrs(self.factor, self.pivots.copy(), right)[0]

    @property
    def _cure(self) -> str:
        return _CURE + " It needs the features, not a precomputed kernel." * self.kernel.precomputed

    def _require_memory(self, n_rows: int, n_values: int) -> None:
        require_memory(8 * n_values, f"An exact fit of {n_rows:,} rows", self._cure)
