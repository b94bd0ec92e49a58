"""Rows as the tagger sees them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Rows:
    """Three views of the same rows. One that the table lacks has no entries, or no columns."""

    words: sparse.csr_array  #: hashed
    meaning: np.ndarray  #: a text model's embeddings, zero for a blank text
    fields: np.ndarray  #: features of numbers, dates and categories

    def __len__(self) -> int:
        return len(self.meaning)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.words[rows], self.meaning[rows], self.fields[rows])

    def __add__(self, other: Self) -> Self:
        return type(self)(
            sparse.vstack([self.words, other.words], "csr"),
            np.vstack([self.meaning, other.meaning]),
            np.vstack([self.fields, other.fields]),
        )

    @property
    def dense(self) -> np.ndarray:
        return np.hstack([self.meaning, self.fields], dtype=float)

    def stored(self) -> dict[str, Any]:
        return {"words": stored_matrix(self.words), "meaning": self.meaning, "fields": self.fields}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(restore_matrix(stored["words"]), stored["meaning"], stored["fields"])


def stored_matrix(matrix: sparse.csr_array) -> list[Any]:
    return [matrix.data, matrix.indices, matrix.indptr, matrix.shape]


def restore_matrix(stored: list[Any]) -> sparse.csr_array:
    matrix = sparse.csr_array(tuple(stored[:3]), tuple(stored[3]))
    matrix.check_format()
    return matrix


def widened(Y: sparse.csr_array, n_tags: int) -> sparse.csr_array:
    return sparse.csr_array((Y.data, Y.indices, Y.indptr), (Y.shape[0], n_tags))
