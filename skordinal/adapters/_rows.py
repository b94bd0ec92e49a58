"""Rows in the containers that the frameworks pass around."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..active import as_rows, by_name, row_keys


def stack(top: Any, bottom: Any) -> Any:
    """``bottom`` under ``top``: sparse if either is, or else in the container of ``top``."""
    top, bottom = (as_rows(part) if hasattr(part, "schema") else part for part in (top, bottom))
    if isinstance(top, pd.DataFrame) and isinstance(bottom, pd.DataFrame):
        return pd.concat([top, by_name(bottom, list(top.columns))])
    if np.shape(top)[1:] != np.shape(bottom)[1:]:
        raise ValueError(
            f"Data of shape {np.shape(bottom)} do not go with the earlier data, of shape "
            f"{np.shape(top)}. Keep the same columns, and pass one row as X[[i]], not X[i]."
        )
    if sparse.issparse(top) or sparse.issparse(bottom):
        blocks = [
            part if sparse.issparse(part) else sparse.csr_array(part) for part in (top, bottom)
        ]
        return sparse.vstack(blocks, format="csr")
    if isinstance(top, pd.Series):
        return pd.concat([top, pd.Series(bottom, name=top.name)])
    if isinstance(top, pd.DataFrame):
        return pd.concat([top, pd.DataFrame(bottom, columns=top.columns)])
    if isinstance(top, list | tuple):
        return [*top, *np.asarray(bottom, dtype=object).tolist()]
    return np.concatenate([top, bottom])


def identities(X: Any, *more: Any) -> pd.MultiIndex:
    """A name for each row: its contents, its values in ``more``, and which copy of those it is."""
    columns = pd.DataFrame(dict(enumerate([row_keys(X), *more])))
    copy = columns.groupby(list(columns), dropna=False).cumcount()
    return pd.MultiIndex.from_frame(columns.assign(copy=copy))
