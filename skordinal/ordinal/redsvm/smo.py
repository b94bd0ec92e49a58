"""Sequential minimal optimisation for the reduction SVM.

An item is a pair (row i, threshold k), and the kernel of two items is gram[i, j] + [k = l].
A general solver needs that matrix written out, (K - 1)² times the size of ``gram``; this one never
forms it. The choice of pairs and the stopping test are those of LIBSVM.

``beta`` is an item's multiplier times its ±1 target; its residual is its target less its output.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._core import compiled_with, require_memory, step_with
from ..kernels.kernel import Kernel

_MIN_CURVATURE = 1e-12  # Copies of one row have none.
_ROUNDS_PER_CALL = 50  # Between calls, Python can see an interrupt.
_MAX_CALLS = 2000


class Solution(NamedTuple):
    """Item (i, k) has the decision value ``(gram @ coefficients)[i] + offsets[k]``."""

    coefficients: np.ndarray
    offsets: np.ndarray
    beta: np.ndarray


def gram_matrix(kernel: Kernel, X: Any) -> np.ndarray:
    """The kernel values among the rows of ``X``, unless they cannot fit in memory."""
    require_memory(
        8 * X.shape[0] ** 2,
        f"An SVM on {X.shape[0]:,} rows",
        "Fit on a sample of the rows, or use KELMORClassifier with n_components.",
    )
    return kernel(X, X)


def solve(
    gram: np.ndarray,
    above: np.ndarray,
    penalties: np.ndarray,
    tol: float = 1e-3,
    start: np.ndarray | None = None,
) -> Solution:
    """Fit the SVM whose item (i, k) is positive where ``above[i, k]``.

    With one column this is an ordinary binary SVM. ``start`` is the ``beta`` of a solution for the
    first rows.
    """
    gram = np.ascontiguousarray(gram)
    targets = np.ascontiguousarray(np.where(above, 1.0, -1.0))
    lower, upper = (limit(targets, 0.0) * penalties[:, None] for limit in (np.minimum, np.maximum))
    beta = np.zeros_like(targets)
    if start is not None:
        beta[: len(start)] = start
    for _ in range(_MAX_CALLS):
        coefficients, offsets, intercept, converged = _run(
            gram, targets, lower, upper, beta, float(tol)
        )
        if converged:
            break
    else:
        warnings.warn(
            "The SVM did not converge. Scale the features, for example with StandardScaler, "
            "lower C or raise tol.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return Solution(coefficients, offsets + intercept, beta)


@compiled_with(allocates=True)
def _run(
    gram: np.ndarray,
    targets: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    beta: np.ndarray,
    tol: float,
) -> tuple[np.ndarray, np.ndarray, float, bool]:
    """Improve ``beta`` for some rounds; return the solution and whether it is optimal."""
    n_rows, n_thresholds = targets.shape
    residuals = np.empty_like(targets)
    rows = np.empty(targets.size, np.uint32)
    thresholds = np.empty(targets.size, np.uint32)

    for done in range(_ROUNDS_PER_CALL + 1):
        coefficients, offsets = np.zeros(n_rows), np.zeros(n_thresholds)
        for i in range(n_rows):
            for k in range(n_thresholds):
                coefficients[i] += beta[i, k]
                offsets[k] += beta[i, k]
        outputs = gram @ coefficients
        top, bottom, free_sum, n_free = -np.inf, np.inf, 0.0, 0
        for i in range(n_rows):
            for k in range(n_thresholds):
                residual = residuals[i, k] = targets[i, k] - outputs[i] - offsets[k]
                if beta[i, k] < upper[i, k]:
                    top = max(top, residual)
                if beta[i, k] > lower[i, k]:
                    bottom = min(bottom, residual)
                if lower[i, k] < beta[i, k] < upper[i, k]:
                    free_sum += residual
                    n_free += 1
        if top - bottom < tol or done == _ROUNDS_PER_CALL:
            break

        # Most items rest on a bound and belong to no violating pair: they sit this round out.
        size = 0
        for i in range(n_rows):
            for k in range(n_thresholds):
                rises = beta[i, k] < upper[i, k] and residuals[i, k] >= bottom
                falls = beta[i, k] > lower[i, k] and residuals[i, k] <= top
                if rises or falls:
                    rows[size], thresholds[size] = i, k
                    size += 1
        _improve(gram, rows[:size], thresholds[:size], beta, lower, upper, residuals, tol)

    if n_free:
        intercept = free_sum / n_free
    elif np.isfinite(top) and np.isfinite(bottom):
        intercept = (top + bottom) / 2
    else:  # Every item has the same target.
        intercept = 1.0 if np.isfinite(top) else -1.0
    return coefficients, offsets, intercept, top - bottom < tol


@step_with(allocates=True)
def _improve(
    gram: np.ndarray,
    rows: np.ndarray,
    thresholds: np.ndarray,
    beta: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    residuals: np.ndarray,
    tol: float,
) -> None:
    """Update ``beta`` by one round of pair steps among the given items."""
    size = len(rows)
    residual, diagonal, column, merit = np.empty((4, size))
    # 0 where an item may move that way and infinity where not, so that the loops need no branch.
    no_rise, no_fall = np.empty((2, size))
    for t in range(size):
        item = rows[t], thresholds[t]
        residual[t] = residuals[item]
        diagonal[t] = gram[rows[t], rows[t]] + 1.0
        no_rise[t] = 0.0 if beta[item] < upper[item] else np.inf
        no_fall[t] = 0.0 if beta[item] > lower[item] else np.inf

    for _ in range(len(gram) // 2 + 10):
        for t in range(size):
            merit[t] = residual[t] - no_rise[t]
        i = _argmax(merit)
        up, top, own = (rows[i], thresholds[i]), merit[i], diagonal[i]
        kernel = gram[up[0]]
        for t in range(size):
            column[t] = kernel[rows[t]] + (thresholds[t] == up[1])
        violators = 0
        for t in range(size):
            gap = max(top - residual[t] - no_fall[t], 0.0)
            merit[t] = gap * gap / max(own + diagonal[t] - 2.0 * column[t], _MIN_CURVATURE)
            violators += gap >= tol
        if not violators:
            return
        j = _argmax(merit)
        down = rows[j], thresholds[j]

        curvature = max(own + diagonal[j] - 2.0 * column[j], _MIN_CURVATURE)
        room_up, room_down = upper[up] - beta[up], beta[down] - lower[down]
        step = min((top - residual[j]) / curvature, room_up, room_down)
        beta[up] = upper[up] if step == room_up else beta[up] + step
        beta[down] = lower[down] if step == room_down else beta[down] - step
        no_fall[i] = no_rise[j] = 0.0
        no_rise[i] = 0.0 if beta[up] < upper[up] else np.inf
        no_fall[j] = 0.0 if beta[down] > lower[down] else np.inf
        kernel = gram[down[0]]
        for t in range(size):
            residual[t] -= step * (column[t] - kernel[rows[t]] - (thresholds[t] == down[1]))


@step_with(inline=True)
def _argmax(values: np.ndarray) -> int:
    best, position = values[0], 0
    for t in range(1, len(values)):
        if values[t] > best:
            best, position = values[t], t
    return position
