"""What annotators said about rows of a pool."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

ANONYMOUS = -1


@dataclass(frozen=True, eq=False)
class Answers:
    """Answers in the order given. Each puts a row's rank between ``low`` and ``high``, inclusive.

    A row has at most one answer from each annotator. Annotators are numbered from 0.
    """

    rows: np.ndarray
    low: np.ndarray
    high: np.ndarray
    annotator: np.ndarray

    @classmethod
    def of(
        cls,
        rows: ArrayLike = (),
        low: ArrayLike = (),
        high: ArrayLike | None = None,
        annotator: ArrayLike = ANONYMOUS,
    ) -> "Answers":
        """Build answers; without ``high`` they are exact."""
        rows, low = np.array(rows, dtype=np.intp), np.array(low, dtype=np.intp)
        high = low if high is None else np.array(high, dtype=np.intp)
        return cls(rows, low, high, np.full(len(rows), annotator, dtype=np.intp))

    @property
    def exact(self) -> np.ndarray:
        """Which answers name one grade."""
        return self.low == self.high

    @property
    def columns(self) -> tuple[np.ndarray, ...]:
        return self.rows, self.low, self.high, self.annotator

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "Answers":
        return Answers(*(column[which] for column in self.columns))

    def __add__(self, other: "Answers") -> "Answers":
        return Answers(*map(np.concatenate, zip(self.columns, other.columns, strict=True)))

    def extends(self, earlier: "Answers") -> bool:
        """Whether these answers begin with the ``earlier`` ones."""
        return all(
            np.array_equal(mine[: len(earlier)], theirs)
            for mine, theirs in zip(self.columns, earlier.columns, strict=True)
        )

    def shared_with(self, other: "Answers") -> tuple[np.ndarray, np.ndarray]:
        """Where the answers that both hold, unchanged, stand here and in ``other``."""
        _, here, there = np.intersect1d(
            self.keys(), other.keys(), assume_unique=True, return_indices=True
        )
        same = (self.low[here] == other.low[there]) & (self.high[here] == other.high[there])
        return here[same], there[same]

    def moved(self, positions: np.ndarray) -> "Answers":
        """The same answers after row i has moved to ``positions[i]``."""
        return replace(self, rows=positions[self.rows])

    def keys(self) -> np.ndarray:
        """A number for each answer that stands for its row and annotator."""
        return (self.annotator.astype(np.int64) + 1) << 40 | self.rows
