"""Columns that were filled in together with the grades, such as a labelling tool's timings."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from ..tables import GAPS
from ._frames import as_frame
from .columns._column import Column

#: A labelling tool also fills its columns for the few rows that were skipped.
_STRAYS = 0.1
#: How unlikely it must be that a sparse column's cells fell on the graded rows by chance.
_CHANCE = 1e-3


def graded_rows(y: Any, n_rows: int) -> np.ndarray:
    """Mark the rows whose ``y`` is not blank. Any ``y`` but one value a row marks them all."""
    values = np.asarray(y, dtype=object)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        return np.ones(n_rows, bool)
    return ~pd.isna(values.ravel()) & [
        not isinstance(v, str) or bool(v.strip()) for v in values.flat
    ]


def filled_only_on(X: Any, graded: np.ndarray) -> list[str]:
    """Return the columns that are filled only on the rows marked ``graded``.

    Such a column may follow the grade closely, and says nothing of the rows to be predicted.
    """
    graded = np.asarray(graded, bool)
    if graded.all() or not graded.any():
        return []
    frame, others = as_frame(X), np.flatnonzero(~graded)
    return [name for name in frame if _is_tied(frame[name], graded, others)]


def _is_tied(cells: pd.Series, graded: np.ndarray, others: np.ndarray) -> bool:
    n_graded = len(cells) - len(others)
    most = _STRAYS * min(n_graded, len(others))
    if _n_filled(cells.iloc[others[: int(2 * most) + 10]]) > most:  # Settles most columns at once.
        return False
    inside, outside = _n_filled(cells[graded]), _n_filled(cells.iloc[others])
    if outside > _STRAYS * inside * min(1, len(others) / n_graded):
        return False
    return hypergeom.sf(inside - 1, len(cells), n_graded, inside + outside) < _CHANCE


def _n_filled(cells: pd.Series) -> int:
    column = Column("", cells)
    if column.type:
        return int(np.sum(column.codes >= 0))
    return int(column.frequencies @ [cell.strip().lower() not in GAPS for cell in column.spellings])
