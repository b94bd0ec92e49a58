"""A column whose cells are lists of measurements, such as embeddings kept in a Parquet file."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._core import require_memory
from ..tables import GAPS, quoted
from .pretrained import Part, fill_gaps, mean_row

_PROBED_ROWS = 20
_LIST = re.compile(r"\[([^\[]+)\]|\(([^\[,]+, [^\[]+)\)")


@dataclass(eq=False)
class VectorColumn:
    """Gives one "embedding" part, with a gap at the column's mean."""

    kind = "embedding"
    embedder = None
    mean: np.ndarray

    @classmethod
    def of(cls, cells: pd.Series) -> Self | None:
        """An unfitted one, if the cells are equally long lists of numbers with fractions."""
        if cells.dtype.kind not in "OV" or isinstance(cells.dtype, pd.CategoricalDtype):
            return None
        vectors = []
        try:
            for cell in cells:
                vectors += [] if (vector := _vector(cell)) is None else [vector]
                if len(vectors) == _PROBED_ROWS:
                    break
            probed = np.stack(vectors)
        except (ValueError, TypeError):
            return None
        return cls(probed[0]) if (probed % 1 > 0).any() else None

    def fit_transform(self, cells: pd.Series) -> list[Part]:
        vectors = self._read(cells)
        self.mean = mean_row(vectors)
        fill_gaps(vectors, self.mean)
        return [Part("embedding", 0, vectors)]

    def transform(self, cells: pd.Series) -> list[Part]:
        vectors = self._read(cells)
        fill_gaps(vectors, self.mean)
        return [Part("embedding", 0, vectors)]

    def stored(self) -> dict[str, Any]:
        return {"mean": self.mean}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)

    def _read(self, cells: pd.Series) -> np.ndarray:
        name, width = quoted(str(cells.name)), len(self.mean)
        require_memory(4 * len(cells) * width, f"The column {name}", "Use fewer rows.")
        vectors = np.full((len(cells), width), np.nan, np.float32)
        for row, cell in enumerate(cells):
            try:
                if (vector := _vector(cell)) is not None:
                    vectors[row] = vector.reshape(width)
            except (ValueError, TypeError):
                raise ValueError(
                    f"The column {name} holds lists of {width} finite numbers, but also "
                    f"{quoted(str(cell))}. Correct or clear that cell."
                ) from None
        return vectors


def _vector(cell: Any) -> np.ndarray | None:
    """A cell's numbers, or None for a gap."""
    if isinstance(cell, str):
        if cell.strip().lower() in GAPS:
            return None
        found = _LIST.fullmatch(cell.strip())
        cell = json.loads(f"[{found[1] or found[2]}]") if found else ()
    elif pd.isna(cell) is True:
        return None
    with np.errstate(over="ignore"):
        vector = np.asarray(cell, np.float32)
    if vector.ndim != 1 or not len(vector) or not np.isfinite(vector).all():
        raise ValueError("Not a list of finite numbers.")
    return vector
