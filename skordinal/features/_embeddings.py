"""Features that come as arrays: the user's own, a column of lists, or a pretrained model's."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from .._core import require_memory
from ..tables import GAPS, quoted
from .columns._column import sample_rows

MAX_WIDTH = 192
_MANY_VALUES = 2**24
_SAMPLE_ROWS = 10_000
_PROBED_ROWS = 20
_LIST = re.compile(r"\[([^\[]+)\]|\(([^\[,]+, [^\[]+)\)")


class Part(NamedTuple):
    """Finite features that make one block."""

    kind: str
    direction: int
    features: np.ndarray


def mean_row(features: np.ndarray) -> np.ndarray:
    """The mean of the rows that are not gaps, found without copying them."""
    present = ~np.isnan(features[:, :1])
    total = features.sum(axis=0, where=present, dtype=float)
    return (total / max(1, present.sum())).astype(features.dtype)


def filled(features: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Write ``row`` over each gap, in place."""
    features[np.isnan(features[:, 0])] = row
    return features


def as_embeddings(embeddings: Any, n_rows: int) -> np.ndarray:
    """Return finite numbers, a row for each of the table's, with no copy if they are floats."""
    if np.ndim(embeddings) != 2 or len(embeddings) != n_rows:
        raise ValueError(
            f"`embeddings=` has the shape {np.shape(embeddings)}, and needs a row of numbers for "
            f"each of the table's {n_rows:,} rows."
        )
    task = f"Holding the features of {n_rows:,} rows"
    require_memory(8 * n_rows * min(np.shape(embeddings)[1], MAX_WIDTH), task, "Use fewer rows.")
    floats = (np.float64, np.float32, np.float16)
    return check_array(embeddings, dtype=floats, ensure_min_samples=0, input_name="embeddings")


def leading_axes(embeddings: np.ndarray) -> np.ndarray | None:
    """The principal axes to keep, in columns, or None to keep the embeddings as they are."""
    if embeddings.shape[1] <= MAX_WIDTH or embeddings.size <= _MANY_VALUES:
        return None
    sample = embeddings[sample_rows(embeddings.T[:8], _SAMPLE_ROWS)].astype(float)
    sample -= sample.mean(axis=0)
    sample /= max(sample.max(), -sample.min()) or 1
    axes = np.linalg.eigh(sample.T @ sample).eigenvectors[:, ::-1][:, :MAX_WIDTH]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), range(MAX_WIDTH)])
    return (axes * signs).astype(np.float32)


@dataclass(eq=False)
class VectorColumn:
    """A column of lists of measurements. It gives one "embedding" part, with gaps at the mean."""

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
        return [Part("embedding", 0, filled(vectors, self.mean))]

    def transform(self, cells: pd.Series) -> list[Part]:
        return [Part("embedding", 0, filled(self._read(cells), self.mean))]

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
