"""Check dense and sparse matrices, and hand their rows to the compiled loops in one form."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

_BLOCK_CELLS = 2**19


class Rows(NamedTuple):
    """CSR arrays of fixed types, so that each loop is compiled only once."""

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray

    def matrix(self, width: int) -> sparse.csr_array:
        shape = len(self.indptr) - 1, width
        return sparse.csr_array((self.data, self.indices, self.indptr), shape)


def rows_of(matrix: Any, block: slice = slice(0, None)) -> Rows:
    """The non-zeros in a block of rows of an array or CSR matrix."""
    start, stop, _ = block.indices(matrix.shape[0])
    if isinstance(matrix, np.ndarray):
        cells = matrix[start:stop].ravel()
        stored = (cells != 0).nonzero()[0]
        rows = stored // matrix.shape[1]
        indptr = np.bincount(rows + 1, minlength=stop - start + 1).cumsum()
        indices, data = stored - rows * matrix.shape[1], cells[stored]
    else:
        first, end = matrix.indptr[start], matrix.indptr[stop]
        indptr = matrix.indptr[start : stop + 1] - first
        indices, data = matrix.indices[first:end], matrix.data[first:end]
    data = data.astype(np.float64, copy=not data.flags.carray)
    return Rows(indptr.astype(np.int64), indices.astype(np.int64), data)


def narrowed(X: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """The features in use, and ``X`` with only those: SciPy's products cost time for each one."""
    features, columns = np.unique(X.indices, return_inverse=True)
    return features, sparse.csr_array((X.data, columns, X.indptr), (X.shape[0], len(features)))


def restricted(X: sparse.csr_array, features: np.ndarray) -> sparse.csr_array:
    """``X[:, features]`` for ascending features, at no cost for the others."""
    columns = features.searchsorted(X.indices)
    kept = columns < features.searchsorted(X.indices, side="right")
    indptr = np.append(0, kept.cumsum())[X.indptr]
    return sparse.csr_array((X.data[kept], columns[kept], indptr), (X.shape[0], len(features)))


def unit_rows(X: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """``X`` with its columns weighted, and then its rows scaled to unit length."""
    data, rows = X.data * weights[X.indices], np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    lengths = np.sqrt(np.bincount(rows, data**2, X.shape[0]))
    return sparse.csr_array(
        (data / np.where(lengths, lengths, 1)[rows], X.indices, X.indptr), X.shape
    )


def block_rows(X: Any, n_labels: int) -> int:
    """How many rows to take at a time, so that their copies and scores stay small."""
    return max(1, _BLOCK_CELLS // (X.size // X.shape[0] + n_labels))


def is_plain(matrix: Any) -> bool:
    """Whether scikit-learn's ``check_array``, which outlasts learning a row, has nothing to do."""
    return (
        (type(matrix) is np.ndarray or (sparse.issparse(matrix) and matrix.format == "csr"))
        and matrix.ndim == 2
        and matrix.dtype.kind in "biuf"
        and 0 not in matrix.shape
    )


def canonical(matrix: Any, name: str) -> Any:
    """A CSR matrix with each cell stored once and in order. An array is returned as it is."""
    if isinstance(matrix, np.ndarray):
        return matrix
    # SciPy does not check this on construction, and the compiled loops would write out of bounds.
    columns = matrix.indices
    if columns.size and not 0 <= columns.min() <= columns.max() < matrix.shape[1]:
        raise ValueError(f"{name} is a damaged sparse matrix: an index lies outside its shape.")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def check_magnitude(X: Any, limit: float) -> None:
    """Refuse NaN, and values whose products would overflow."""
    values = X if isinstance(X, np.ndarray) else X.data
    if values.size and not -limit <= float(values.min()) <= float(values.max()) <= limit:
        if np.isnan(values.min()):
            raise ValueError("Input X contains NaN. Drop those rows or impute the missing values.")
        raise ValueError(f"Input X contains infinity or a value beyond ±{limit:g}. Rescale it.")


def check_indicators(Y: Any) -> Any:
    """Return a 0/1 matrix as an array, or as CSR with no stored zeros."""
    form = (
        "Y must be a 0/1 matrix with a row per sample and a column per label "
        "(MultiLabelBinarizer makes one from lists of tags)"
    )
    if not is_plain(Y):
        try:
            Y = check_array(Y, accept_sparse="csr", ensure_all_finite=False, input_name="Y")
        except (ValueError, TypeError) as error:
            raise ValueError(f"{form}: {error}") from None
        if Y.dtype.kind not in "biuf":
            raise ValueError(f"{form}, but it holds {Y.dtype} values.")
    Y = canonical(Y, "Y")
    values = Y if isinstance(Y, np.ndarray) else Y.data
    if values.size and not (
        values.min() >= 0
        and values.max() <= 1
        and (values.dtype.kind != "f" or np.count_nonzero(values) == np.count_nonzero(values == 1))
    ):
        wrong = values[(values != 0) & (values != 1)][0]
        raise ValueError(f"{form}, but it holds {'NaN' if np.isnan(wrong) else wrong}.")
    if values is not Y and not values.all():
        Y = Y.copy()
        Y.eliminate_zeros()
    return Y
