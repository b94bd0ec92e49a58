"""What annotators said about rows of a pool."""

from dataclasses import dataclass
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
        numbers = np.empty(len(rows), np.intp)
        numbers[:] = annotator
        return cls(rows, low, high, numbers)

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
        return Answers(self.rows[which], self.low[which], self.high[which], self.annotator[which])

    def __add__(self, other: "Answers") -> "Answers":
        return Answers(*map(np.concatenate, zip(self.columns, other.columns, strict=True)))

    def extends(self, earlier: "Answers") -> bool:
        """Whether these answers begin with the ``earlier`` ones."""
        return (
            self.rows.tobytes().startswith(earlier.rows.tobytes())
            and self.low.tobytes().startswith(earlier.low.tobytes())
            and self.high.tobytes().startswith(earlier.high.tobytes())
            and self.annotator.tobytes().startswith(earlier.annotator.tobytes())
        )

    def shared_with(self, other: "Answers") -> tuple[np.ndarray, np.ndarray]:
        """Where the answers that both hold, unchanged, stand here and in ``other``."""
        if set(self.rows.tolist()).isdisjoint(other.rows.tolist()):  # as at most steps of a loop
            return self.rows[:0], other.rows[:0]
        _, here, there = np.intersect1d(
            self.keys(), other.keys(), assume_unique=True, return_indices=True
        )
        same = (self.low[here] == other.low[there]) & (self.high[here] == other.high[there])
        return here[same], there[same]

    def moved(self, positions: np.ndarray) -> "Answers":
        """The same answers after row i has moved to ``positions[i]``."""
        return Answers(positions[self.rows], self.low, self.high, self.annotator)

    def keys(self) -> np.ndarray:
        """A number for each answer that stands for its row and annotator."""
        return (self.annotator.astype(np.int64) + 1) << 40 | self.rows
