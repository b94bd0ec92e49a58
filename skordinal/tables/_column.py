"""One column's cells, with each spelling held once."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd

from ._spelling import GAPS, folded, quoted

_SAMPLE_ROWS = 1000


class Column:
    """Cells as ``spellings[codes]``, so that a repeated cell is parsed once."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        self.name = name
        self.codes, spellings = pd.factorize(cells, use_na_sentinel=False)
        self.spellings: list[str] = [
            cell if isinstance(cell, str) else "" if pd.isna(cell) else str(cell)
            for cell in spellings.tolist()
        ]

    @cached_property
    def keys(self) -> np.ndarray:
        """The folded form of each spelling."""
        return np.array([folded(cell) for cell in self.spellings], dtype=object)

    @cached_property
    def counts(self) -> pd.Series:
        """How many rows hold each folded value that is not blank, in the values' order."""
        counts = pd.Series(np.bincount(self.codes)).groupby(self.keys).sum()
        return counts.drop("", errors="ignore")

    @cached_property
    def sample(self) -> list[str]:
        """The folded cells of some of the rows that have a value, in the rows' order."""
        short = (len(cell) < 20 and cell.strip().lower() in GAPS for cell in self.spellings)
        codes = self.codes[~np.fromiter(short, bool)[self.codes]]
        return [folded(self.spellings[code]) for code in codes[some_rows(len(codes), _SAMPLE_ROWS)]]

    def warn(self, message: str) -> None:
        """Tell the user something about this column."""
        warnings.warn(f"Column {quoted(self.name)}: {message}", stacklevel=2)


def some_rows(n_rows: int, most: int) -> np.ndarray:
    """Return at most ``most`` ascending positions, spread without a period and always the same."""
    if n_rows <= most:
        return np.arange(n_rows)
    # A hash, since NumPy does not promise that a seeded generator's draws stay the same.
    return np.sort(np.argpartition(pd.util.hash_array(np.arange(n_rows)), most)[:most])
