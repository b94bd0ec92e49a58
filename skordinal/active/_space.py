"""The space in which a pool is modelled: its row order and its scaling."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, gen_batches

from .. import features
from .._core import Block, take
from ..ordinal import seeded

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

MAX_DENSE_CELLS = 2**28
_BLOCK_CELLS = 2**20


class Space:
    """Turns the caller's rows into the dense numbers that models and strategies see."""

    def __init__(self, transformers: "Pipeline | None") -> None:
        # One seed for all: the space depends on the pool alone, so a stored state fits it again.
        self._transformers = None if transformers is None else seeded(transformers, 0)
        self._scaler: Any = None

    @classmethod
    def scaled_by(cls, scaler: Any, n_features: int) -> "Space":
        """The space of rows that are numbers already, given its fitted scaler."""
        space = cls(None)
        space._scaler, space._n_features, space._names = scaler, n_features, None
        return space

    @property
    def has_pipeline(self) -> bool:
        return self._transformers is not None

    @property
    def scaler(self) -> Any:
        return self._scaler

    def fit_transform(
        self,
        X: Any,
        order: np.ndarray,
        blocks: Sequence[Block] | None,
        scaler_for: Callable[[Sequence[Block]], Any],
        overwrite: bool = False,
    ) -> np.ndarray:
        """Fit on the rows of ``X`` taken in ``order``, and return them so.

        ``blocks`` describe the columns of ``X``. Afterwards ``self.blocks`` describe the result.
        """
        self._names = list(X.columns) if isinstance(X, pd.DataFrame) else None
        if overwrite and isinstance(X, np.ndarray):
            for columns in gen_batches(X.shape[1], 8):
                X[:, columns] = X[order, columns]
        else:
            X = take(X, order)
        if self._transformers is not None:
            try:
                X = self._transformers.fit_transform(X)
            except (TypeError, ValueError) as error:
                raise ValueError(
                    "The pipeline's transformers failed. They are fitted once, on the unlabelled "
                    f"pool, so leave out any that needs labels. The cause: {error}"
                ) from error
            blocks = getattr(self._transformers[-1], "blocks_", None)
        names = _names(X, self._transformers)
        X = _numbers(X)
        self._n_features = X.shape[1]
        if blocks is None:
            names = names or [f"x{at}" for at in range(X.shape[1])]
            blocks = [Block(name, "number", at, at + 1) for at, name in enumerate(names)]
        self.blocks = tuple(blocks)
        self._scaler = scaler_for(self.blocks)
        if self._scaler is not None:
            X = self._scaler.fit(X).transform(X, overwrite=X.flags.owndata and X.flags.writeable)
        X.flags.writeable = False
        return X

    def transform(self, X: Any) -> np.ndarray:
        """New rows in the same space."""
        if isinstance(X, pd.DataFrame) and self._names is not None:
            X = by_name(X, self._names)
        X = _numbers(X if self._transformers is None else self._transformers.transform(X))
        if X.shape[1] != self._n_features:
            raise ValueError(f"X has {X.shape[1]} features, but the pool has {self._n_features}.")
        return X if self._scaler is None else self._scaler.transform(X)


def by_name(X: pd.DataFrame, names: Sequence[Any]) -> pd.DataFrame:
    """These columns of ``X``, in this order."""
    if list(X.columns) == list(names):
        return X
    if not X.columns.is_unique or len(set(names)) < len(names):
        raise ValueError(f"Columns that share a name cannot be matched. Pass {list(names)}.")
    found = features.select_columns(X.rename(columns=str), map(str, names))
    return pd.DataFrame(found).set_axis(list(names), axis=1)


def as_rows(X: Any) -> Any:
    """``X`` as a frame, a CSR matrix or an array, with at least one row."""
    if sparse.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame | pd.Series) and hasattr(X, "schema"):
        X = features.as_frame(X)  # Polars or Arrow
    elif not isinstance(X, pd.DataFrame | pd.Series):
        is_text = isinstance(X, list | tuple) and all(isinstance(row, str) for row in X)
        X = np.asarray(X, dtype=object if is_text else None)
    if not X.ndim or not all(X.shape):
        raise ValueError(f"X must hold at least one row and one feature; its shape is {X.shape}.")
    return X


def row_blocks(X: Any) -> list[Any]:
    """``X``, from ``as_rows``, in blocks of a size that is cheap to copy."""
    width = X.nnz // X.shape[0] + 1 if sparse.issparse(X) else int(np.prod(X.shape[1:]))
    size = min(max(1, _BLOCK_CELLS // width), 2**14)
    return (
        [X] if X.shape[0] <= size else [take(X, block) for block in gen_batches(X.shape[0], size)]
    )


def row_keys(X: Any) -> np.ndarray:
    """A hash of each row's contents, the same for numbers in an array, frame or sparse matrix."""
    salts = pd.util.hash_array(np.arange(1, int(np.prod(X.shape[1:])) + 1)) | np.uint64(1)
    return np.concatenate([_keys(block, salts) for block in row_blocks(X)])


def _keys(X: Any, salts: np.ndarray) -> np.ndarray:
    # Zero hashes to zero, so stored and implicit zeros agree; adding 0.0 turns -0.0 into it.
    if sparse.issparse(X):
        hashes = pd.util.hash_array(X.data.astype(float) + 0.0)
        return sparse.csr_array((hashes, X.indices, X.indptr), shape=X.shape) @ salts
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype]
    if all(dtype.kind in "biuf" for dtype in dtypes):
        numbers = X.to_numpy(float, na_value=np.nan) if hasattr(X, "iloc") else X.astype(float)
        return pd.util.hash_array(numbers.ravel() + 0.0).reshape(len(X), -1) @ salts
    return pd.util.hash_pandas_object(pd.DataFrame(X).astype(str), index=False).to_numpy()


def _names(X: Any, transformers: "Pipeline | None") -> list[str] | None:
    """The names of the features ``X``, which ``transformers`` made, if they have any."""
    if hasattr(X, "columns"):
        return list(map(str, X.columns))
    with suppress(AttributeError, ValueError):
        return None if transformers is None else list(transformers.get_feature_names_out())
    return None


def _numbers(X: Any) -> np.ndarray:
    if sparse.issparse(X):
        if X.shape[0] * X.shape[1] > MAX_DENSE_CELLS:
            raise ValueError(
                f"A pool is held dense, and {X.shape[0]} x {X.shape[1]} cells are more than the "
                f"limit of {MAX_DENSE_CELLS}. Put TruncatedSVD in the estimator's pipeline."
            )
        X = X.toarray()
    try:
        return check_array(X, dtype=np.float64, order="C", input_name="X")
    except (TypeError, ValueError) as error:
        if X.ndim != 2 and X.dtype.kind in "biuf":
            raise  # scikit-learn's message says how to reshape it
        raise ValueError(
            f"{_cause(X, error)} The model needs finite numbers: give the estimator as a pipeline "
            "that encodes text and fills gaps, such as with OneHotEncoder and SimpleImputer."
        ) from error


def _cause(X: Any, error: Exception) -> str:
    """Why ``X`` is not numbers: for a frame, the columns at fault."""
    if isinstance(X, pd.DataFrame):
        others = X.select_dtypes(exclude=["number", "bool"]).columns.tolist()
        gappy = X.columns[X.isna().any()].tolist()
        if others:
            return f"The columns {others} are not numeric."
        if gappy:
            return f"The columns {gappy} contain NaN."
    return f"{str(error).rstrip('.')}."
