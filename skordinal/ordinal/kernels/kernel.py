"""Kernels, with scikit-learn's names and parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels

from ..._core import check_number
from .rbf import rbf

# With more features than this, scikit-learn's matrix product beats the compiled loop.
_MAX_COMPILED_FEATURES = 128
_DIAGONAL_BLOCK_ROWS = 64


def stack_rows(top: Any, bottom: Any) -> Any:
    """Return a new matrix with the rows of both: sparse if either is. ``top`` may be None."""
    parts = [bottom] if top is None else [top, bottom]
    if any(sparse.issparse(part) for part in parts):
        return sparse.vstack([sparse.csr_array(part) for part in parts], "csr", np.float64)
    return np.concatenate(parts, dtype=np.float64)


@dataclass(frozen=True)
class Kernel:
    """A kernel function with its parameters, which mean what they do in ``KernelRidge``."""

    function: str | Callable[..., float] = "rbf"
    gamma: float | None = 0.1
    degree: float = 3
    coef0: float = 1.0
    params: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        names = sorted([*kernel_metrics(), "precomputed"])
        if not callable(self.function) and self.function not in names:
            raise ValueError(f"kernel must be a callable or one of {names}; got {self.function!r}.")
        if self.gamma is not None:
            check_number("gamma", self.gamma, above=0)
        check_number("degree", self.degree, above=0)
        check_number("coef0", self.coef0)
        if self.params is not None and not isinstance(self.params, Mapping):
            raise ValueError(f"kernel_params must be a dict or None; got {self.params!r}.")

    @classmethod
    def of(cls, estimator: Any) -> "Kernel":
        """Return the kernel that an estimator's parameters describe."""
        return cls(
            estimator.kernel,
            estimator.gamma,
            estimator.degree,
            estimator.coef0,
            estimator.kernel_params,
        )

    @property
    def precomputed(self) -> bool:
        """Whether a row already consists of its kernel values against the training rows."""
        return self.function == "precomputed"

    def __call__(self, A: Any, B: Any) -> np.ndarray:
        """Return a new float64 matrix of the kernel values between rows of ``A`` and of ``B``.

        If the kernel is precomputed, ``B`` is ignored and the result is a dense copy of ``A``.
        """
        if isinstance(A, np.ndarray) and (gamma := self.compiled_gamma(B)):
            A, B = _as_float64(A), _as_float64(B)
            return rbf(A, B, gamma) if len(A) <= len(B) else rbf(B, A, gamma).T
        if self.precomputed:
            return np.array(A.toarray() if sparse.issparse(A) else A, dtype=np.float64)
        if not A.shape[0] or not B.shape[0]:
            return np.zeros((A.shape[0], B.shape[0]))
        A, B = _as_float64(A), _as_float64(B)
        with np.errstate(over="ignore", invalid="ignore"):
            values = pairwise_kernels(A, B, self.function, **self._arguments())
        if not np.isfinite(values).all():
            raise ValueError(
                f"The kernel {self.function!r} gave NaN or infinity. Scale the features, for "
                "example with StandardScaler, or change the kernel's parameters."
            )
        return values

    def compiled_gamma(self, X: Any) -> float | None:
        """γ, if this is an RBF kernel that our own loops compute for rows like ``X``."""
        if self.function != "rbf" or not isinstance(X, np.ndarray):
            return None
        if X.shape[1] > _MAX_COMPILED_FEATURES:
            return None
        return 1 / X.shape[1] if self.gamma is None else float(self.gamma)

    def diagonal(self, A: Any) -> np.ndarray:
        """Return the kernel value of each row with itself."""
        if self.function in ("rbf", "laplacian"):
            return np.ones(A.shape[0])
        step = 1 if callable(self.function) else _DIAGONAL_BLOCK_ROWS
        blocks = (A[start : start + step] for start in range(0, A.shape[0], step))
        return np.concatenate([self(block, block).diagonal() for block in blocks])

    def _arguments(self) -> dict[str, Any]:
        if callable(self.function):
            return dict(self.params or {})
        gamma = {} if self.gamma is None else {"gamma": self.gamma}
        return {"filter_params": True, "degree": self.degree, "coef0": self.coef0, **gamma}


def _as_float64(X: Any) -> Any:
    if not isinstance(X, np.ndarray):
        return X.astype(np.float64, copy=False)
    # Read-only arrays are copied too: numba would compile the loop again for each kind of array.
    return X if X.flags.carray and X.dtype == np.float64 else np.array(X, np.float64, order="C")
