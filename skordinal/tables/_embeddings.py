"""Ready-made features from a NumPy file."""

import os

import numpy as np

from .._core import require_memory

MAX_VALUES = 500_000_000


def load_embeddings(path: str | os.PathLike[str], n_rows: int) -> np.ndarray:
    """Load a .npy file that holds a row of finite numbers for each of ``n_rows`` items.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "pictures.npy"
    >>> np.save(path, np.ones((3, 8)))
    >>> load_embeddings(path, 3).shape
    (3, 8)
    """
    try:
        # Mapped, so that its shape is checked before it is read; this never loads a pickle.
        values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError):
        raise ValueError(
            f"{path} is not a .npy array of numbers. Write it with numpy.save."
        ) from None
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"{path} holds {values.dtype} values of shape {values.shape}. "
            "It must hold numbers, one row for each item."
        )
    if len(values) != n_rows:
        raise ValueError(
            f"{path} has {len(values):,} rows and the table has {n_rows:,} items. "
            "It needs one row for each, in the table's order."
        )
    if values.size > MAX_VALUES:
        raise ValueError(f"{path} is past the limit of {MAX_VALUES:,} values. Use fewer columns.")
    dtype = np.result_type(values.dtype, np.float32)
    require_memory(values.size * dtype.itemsize, f"Loading {path}", "Use fewer columns.")
    rows = np.load(path).astype(dtype, copy=False).reshape(n_rows, -1)
    broken = np.flatnonzero(~np.isfinite(rows.min(axis=1)) | ~np.isfinite(rows.max(axis=1)))
    if broken.size:
        raise ValueError(
            f"{path} has NaN or infinite values, first at index {broken[0]}. Compute them again."
        )
    return rows
