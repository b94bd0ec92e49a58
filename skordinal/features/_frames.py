"""Take a pandas or Polars frame, an Arrow table or an array as a pandas frame."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from ..tables import find_column, folded, listed, quoted


def has_headings(X: Any) -> bool:
    """Whether the columns of ``X`` have names, and so are matched by name and not by position."""
    if isinstance(X, list):
        return bool(X) and isinstance(X[0], dict)
    return hasattr(X, "columns") or isinstance(X, dict)


def as_frame(X: Any) -> pd.DataFrame:
    """Return ``X`` with its types kept and its columns named by text: an array's as x0, x1, ..."""
    if issparse(X):
        raise TypeError("A sparse matrix is not a table. Pass a data frame, or X.toarray().")
    if not has_headings(X):
        # NumPy would spell the numbers and gaps in a list that also holds text.
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False)).add_prefix("x")
    if type(X).__module__.startswith("polars"):
        X = X.lazy().collect()
        X = {column.name: _from_polars(column) for column in X}
    elif type(X).__module__.startswith("pyarrow"):
        X = _from_arrow(X)
    elif hasattr(X, "to_pandas"):
        X = X.to_pandas()
    frame = pd.DataFrame(X)
    names = pd.Index([str(name) for name in frame.columns], dtype=object)
    if names.has_duplicates:
        repeated = listed(map(quoted, names[names.duplicated()].unique()))
        raise ValueError(f"More than one column is named {repeated}. Give each its own name.")
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise ValueError(
            "Complex data not supported. Give the real and imaginary parts a column each."
        )
    frame.columns = names
    return frame


def select_columns(frame: pd.DataFrame, names: Iterable[str]) -> dict[str, pd.Series]:
    """Find these columns in a new table, in any letter case, or name all that it lacks."""
    names, present = list(names), set(map(folded, frame.columns))
    if missing := [name for name in names if folded(name) not in present]:
        raise ValueError(
            f"There is no column {listed(map(quoted, missing))} in the new table, and the model "
            f"needs {'it' if len(missing) == 1 else 'them'}. The table's columns are "
            f"{listed(map(quoted, frame.columns))}. Rename a column, or add an empty one."
        )
    return {name: frame[find_column(frame.columns, name, "the new table")] for name in names}


def _from_polars(column: Any) -> Any:
    """Convert a column, keeping an enum's order and a list's cells."""
    kind = column.dtype.base_type().__name__
    if kind == "Enum":
        return pd.Categorical(column.to_list(), column.dtype.categories.to_list(), ordered=True)
    if kind in ("List", "Array", "Struct"):
        return pd.Series(column.to_list(), dtype=object)
    return column.to_numpy()


def _from_arrow(table: Any) -> pd.DataFrame:
    """Polars numbers its categories without a sign, which older pyarrow cannot give to pandas."""
    import pyarrow as pa

    fields = [
        field.with_type(pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered))
        if pa.types.is_dictionary(field.type)
        else field
        for field in table.schema
    ]
    return table.cast(pa.schema(fields, table.schema.metadata)).to_pandas()
