"""Graded rows, and their split into a pool and a test set."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from .._core import GradeScale


@dataclass(frozen=True)
class _Identified:
    """Equal to its own copies in other processes, and to nothing else."""

    _identity: UUID = field(default_factory=uuid4, init=False, repr=False)


@dataclass(frozen=True, eq=False)
class Dataset(_Identified):
    """Graded rows. ``featuriser`` turns a table's cells into numbers, and ``scaler`` scales."""

    name: str
    X: Any
    ranks: np.ndarray
    scale: GradeScale
    featuriser: Any = None
    scaler: Any = None
    #: Whether a pipeline is given ``X`` itself, not its features.
    is_typed: bool = False
    #: Which of the caller's rows had a grade, and so are here. None stands for all.
    graded: np.ndarray | None = None
    #: For each row, the number of a group that no split may divide.
    groups: np.ndarray | None = None
    #: The positions of the pool and of the test rows in each split, if the caller gave them.
    parts: tuple[tuple[np.ndarray, np.ndarray], ...] | None = None
    #: Whether ``parts`` is one split, to be run from several starts.
    is_repeated: bool = False
    #: For multi-label data, a column for each tag. All rows then have one rank, of a scale of one.
    Y: Any = None
    #: The file that the rows came from, whose results are to be as private as it is.
    source: Path | None = None

    def as_given(self, rows: np.ndarray) -> np.ndarray:
        """The positions of ``rows`` among all the caller's, graded or not."""
        return rows if self.graded is None else np.flatnonzero(self.graded)[rows]


@dataclass(frozen=True, eq=False)
class Split(_Identified):
    """Positions of the pool and of the test rows; ``start`` counts within the pool."""

    pool: np.ndarray
    test: np.ndarray
    start: np.ndarray
    seed: int
