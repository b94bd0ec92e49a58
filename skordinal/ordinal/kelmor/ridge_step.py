"""One more row in a small kernel ridge regression, as one compiled call."""

import numpy as np

from ..._core import compiled_with


def bordered(
    lower: np.ndarray, values: np.ndarray, ridge: float, targets: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Return the Cholesky factor, coefficients and scales of a system with one more row.

    ``lower`` is the old factor, and ``values`` the kernel values of the new row with all, itself
    last. Both factors and the coefficients are transposed. The last result is the norm of the
    scaled coefficients: NaN if the system is not positive definite.
    """
    n = len(values)
    factor, new_scales = np.zeros((n, n)), np.empty(n)
    # The new column is solved for along with the targets.
    solved = np.empty((targets.shape[1] + 1, n))
    size = _border(lower, values, ridge, targets, scales, factor, solved, new_scales)
    return factor, solved[:-1], new_scales, size


@compiled_with("reassoc", "nsz")
def _border(
    lower: np.ndarray,
    values: np.ndarray,
    ridge: float,
    targets: np.ndarray,
    scales: np.ndarray,
    factor: np.ndarray,
    solved: np.ndarray,
    new_scales: np.ndarray,
) -> float:
    n = len(values)
    for i in range(n):
        for j in range(targets.shape[1]):
            solved[j, i] = targets[i, j]
        solved[-1, i] = values[i]
        new_scales[i] = scales[i] if i < n - 1 else abs(values[i])
    solved[-1, -1] += ridge
    column = len(solved) - 1

    for i in range(n - 1):
        for at in range(np.uintp(i), np.uintp(n - 1)):
            factor[i, at] = lower[i, at]
        factor[i, n - 1] = solved[column, i] / factor[i, i]
        for j in range(len(solved)):
            known = solved[j, i] = solved[j, i] / factor[i, i]
            for at in range(np.uintp(i + 1), np.uintp(n)):
                solved[j, at] -= known * factor[i, at]
    factor[n - 1, n - 1] = np.sqrt(solved[column, n - 1])

    squares = 0.0
    for j in range(column):
        solved[j, n - 1] /= factor[n - 1, n - 1]
    for i in range(n - 1, -1, -1):
        for j in range(column):
            rest = solved[j, i]
            for at in range(np.uintp(i + 1), np.uintp(n)):
                rest -= factor[i, at] * solved[j, at]
            solved[j, i] = rest / factor[i, i]
            scaled = solved[j, i] * new_scales[i]
            squares += scaled * scaled
    return np.sqrt(squares)
