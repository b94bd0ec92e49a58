"""The Matérn-5/2 covariance, from inner products, in vectorised loops."""

import math

import numpy as np

from ..._core import compiled_fused
from ..kernels.simd import exp64


@compiled_fused
def to_covariance(
    products: np.ndarray,
    row_norms: np.ndarray,
    column_norms: np.ndarray,
    linear: float,
    smooth: float,
    sharpness: float,
    constant: float,
    quadratic: float,
) -> None:
    """Overwrite inner products with a quadratic in them, plus smooth × Matérn."""
    for i in range(products.shape[0]):
        row, norm = products[i], row_norms[i]
        for j in range(len(row)):
            squared = norm + column_norms[j] - 2 * row[j]
            r = math.sqrt(5 * sharpness * (0.0 if squared < 0 else squared))
            polynomial = constant + row[j] * (linear + quadratic * row[j])
            row[j] = polynomial + smooth * (1 + r + r * r * (1 / 3)) * exp64(-r)


def matern_with_slope(
    products: np.ndarray, norms: np.ndarray, sharpness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The Matérn matrix of some points, and its derivative in their squared distances."""
    values, slopes = np.empty_like(products), np.empty_like(products)
    _fill_matern(products, norms, sharpness, values, slopes)
    return values, slopes


@compiled_fused
def _fill_matern(
    products: np.ndarray,
    norms: np.ndarray,
    sharpness: float,
    values: np.ndarray,
    slopes: np.ndarray,
) -> None:
    for i in range(len(products)):
        row, norm, value, slope = products[i], norms[i], values[i], slopes[i]
        for j in range(len(row)):
            squared = norm + norms[j] - 2 * row[j]
            r = math.sqrt(5 * sharpness * (0.0 if squared < 0 else squared))
            decay = exp64(-r)
            value[j] = (1 + r + r * r * (1 / 3)) * decay
            slope[j] = -(5 / 6) * sharpness * (1 + r) * decay
