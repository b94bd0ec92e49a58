"""Ready-made features: checked where they lie, and made narrower if there are very many."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from .._core import require_memory
from ._rows import sample_rows

MAX_WIDTH = 192
_MANY_VALUES = 2**24
_SAMPLE_ROWS = 10_000


def as_embeddings(embeddings: Any, n_rows: int) -> np.ndarray:
    """Return finite numbers, a row for each of the table's, with no copy if they are floats."""
    if np.ndim(embeddings) != 2 or len(embeddings) != n_rows:
        raise ValueError(
            f"`embeddings=` has the shape {np.shape(embeddings)}, and needs a row of numbers for "
            f"each of the table's {n_rows:,} rows."
        )
    task = f"Holding the features of {n_rows:,} rows"
    require_memory(8 * n_rows * min(np.shape(embeddings)[1], MAX_WIDTH), task, "Use fewer rows.")
    floats = (np.float64, np.float32, np.float16)
    return check_array(embeddings, dtype=floats, ensure_min_samples=0, input_name="embeddings")


def leading_axes(embeddings: np.ndarray) -> np.ndarray | None:
    """The principal axes to keep, in columns, or None to keep the embeddings as they are."""
    if embeddings.shape[1] <= MAX_WIDTH or embeddings.size <= _MANY_VALUES:
        return None
    sample = embeddings[sample_rows(embeddings.T[:8], _SAMPLE_ROWS)].astype(float)
    sample -= sample.mean(axis=0)
    sample /= max(sample.max(), -sample.min()) or 1
    axes = np.linalg.eigh(sample.T @ sample).eigenvectors[:, ::-1][:, :MAX_WIDTH]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), range(MAX_WIDTH)])
    return (axes * signs).astype(np.float32)
