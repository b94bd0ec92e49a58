"""Rows in any of the containers that users and frameworks pass."""

from typing import Any

import numpy as np
from scipy import sparse


def n_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take(X: Any, positions: Any) -> Any:
    """The rows at ``positions``, in the same kind of container."""
    if isinstance(X, list | tuple):
        return np.asarray(X, dtype=object)[positions].tolist()
    if sparse.issparse(X):
        return X.tocsr()[positions].asformat(X.format)
    return X.iloc[positions] if hasattr(X, "iloc") else X[positions]
