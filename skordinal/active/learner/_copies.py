"""Which rows of a pool are one item, listed several times."""

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from ...estimates import find_copies
from .._engine import Engine

#: Columns in which different items often have the same value.
_SHARED = ("number", "category", "date")


def pool_copies(engine: Engine, cells: pd.DataFrame | None) -> np.ndarray | None:
    """For each row, in the caller's positions, the first of its copies. None if none has any.

    Only the columns that the model reads are compared, so an id or a grade makes no difference.
    """
    blocks = engine.space.blocks
    columns = list(dict.fromkeys(block.column for block in blocks))
    is_coarse = len(columns) == 1 and all(block.kind in _SHARED for block in blocks)
    if is_coarse or not (engine._keys[1:] == engine._keys[:-1]).any():
        return None
    keys = engine._keys[engine.from_caller]
    if cells is not None and cells.columns.is_unique and set(columns).issubset(cells.columns):
        # Different texts can have the same features.
        table = cells[columns]
        table = table.astype(dict.fromkeys(table.columns[table.dtypes == "object"], str))
        copies = find_copies(table, keys + hash_pandas_object(table, index=False).to_numpy())
    else:
        copies = find_copies(engine.X[engine.from_caller], keys)
    return None if (copies == np.arange(len(copies))).all() else copies
