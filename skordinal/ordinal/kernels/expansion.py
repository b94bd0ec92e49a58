"""Weighted sums of kernel values, in bounded memory."""

from typing import Any

import numpy as np

from ..._core import map_blocks
from .kernel import Kernel

_BLOCK_VALUES = 2**17


def block_rows(row_width: int) -> int:
    """How many rows with ``row_width`` temporary numbers each fit in a processor's cache."""
    return max(16, _BLOCK_VALUES // max(row_width, 1))


def expand(
    kernel: Kernel, X: Any, centres: Any, coefficients: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """Return ``kernel(X[rows], centres) @ coefficients``, by default for every row."""
    n_rows = X.shape[0] if rows is None else len(rows)
    result = np.empty((n_rows, *coefficients.shape[1:]))

    def fill(block: slice) -> None:
        result[block] = kernel(X[block if rows is None else rows[block]], centres) @ coefficients

    map_blocks(fill, n_rows, block_rows(len(coefficients)))
    return result
