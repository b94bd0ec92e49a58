"""One column's cells, with each spelling held once."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd

from ..tables import GAPS, NumberFormat, folded, quoted

_SAMPLE_ROWS = 1000


class Column:
    """Cells as ``spellings[codes]``, so that a repeated cell is parsed once."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        self.name = name
        self.codes, spellings = pd.factorize(cells, use_na_sentinel=False)
        self.spellings: list[str] = spellings.tolist()
        if pd.api.types.infer_dtype(self.spellings, skipna=False) != "string":
            self.spellings = ["" if pd.isna(cell) else str(cell) for cell in self.spellings]
        self._numbers: dict[NumberFormat, np.ndarray] = {}

    @cached_property
    def keys(self) -> np.ndarray:
        """The folded form of each spelling."""
        return np.array([folded(cell) for cell in self.spellings], dtype=object)

    @cached_property
    def counts(self) -> pd.Series:
        """How many rows hold each folded value that is not blank."""
        counts = pd.Series(np.bincount(self.codes)).groupby(self.keys, sort=False).sum()
        return counts.drop("", errors="ignore")

    @cached_property
    def sample(self) -> list[str]:
        """The folded cells of some of the rows that have a value, in the rows' order."""
        # Only a mostly blank column has to be looked at whole.
        for most in (10 * _SAMPLE_ROWS, len(self.codes)):
            codes = self.codes[some_rows(len(self.codes), most)]
            keys = {code: folded(self.spellings[code]) for code in set(codes.tolist())}
            cells = [keys[code] for code in codes.tolist() if keys[code] not in GAPS]
            if len(cells) >= _SAMPLE_ROWS:
                break
        return [cells[at] for at in some_rows(len(cells), _SAMPLE_ROWS)]

    def numbers(self, number_format: NumberFormat) -> np.ndarray:
        """The value of each spelling in this format, or NaN."""
        if number_format not in self._numbers:
            self._numbers[number_format] = number_format.read(self.spellings)
        return self._numbers[number_format]

    def warn(self, message: str) -> None:
        """Tell the user something about this column."""
        warnings.warn(f"Column {quoted(self.name)}: {message}", stacklevel=2)


def some_rows(n_rows: int, most: int) -> np.ndarray:
    """Return at most ``most`` ascending positions, spread without a period and always the same."""
    if n_rows <= most:
        return np.arange(n_rows)
    # A hash, since NumPy does not promise that a seeded generator's draws stay the same.
    return np.sort(np.argpartition(pd.util.hash_array(np.arange(n_rows)), most)[:most])
