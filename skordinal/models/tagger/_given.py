"""The forms in which rows' tags are given."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ...features import as_frame
from ...multilabel import check_indicators
from ...tables import folded, quoted
from ._names import Names, Tag


@dataclass(frozen=True)
class Given:
    """What some rows say of their tags."""

    #: None for a row that is not tagged yet.
    rows: list[list[Tag] | None]
    #: For each row, the tags of which it says nothing.
    unknown: list[list[Tag]]
    #: The columns of a matrix, which says nothing of any other tag.
    columns: list[Tag] | None = None

    @classmethod
    def of(cls, y: Any, n_rows: int, unknown: Any, known: list[Tag]) -> Self:
        """Read ``y``. The columns of a matrix without names are the ``known`` tags, if any."""
        if hasattr(y, "columns"):
            y = y if isinstance(y, pd.DataFrame) else as_frame(y)
            given = cls._of_marks(y, as_tags(y.columns.tolist(), "The columns of tags"), known)
        elif sparse.issparse(y):
            Y = sparse.csr_array(check_indicators(y) if y.shape[0] else y)
            names = np.array(_columns(Y.shape[1], known), object)
            held = np.split(names[Y.indices], Y.indptr[1:])[:-1]
            given = cls([row.tolist() for row in held], [[]] * len(held), names.tolist())
        elif isinstance(y, str | Mapping) or not np.iterable(y):
            raise ValueError("The tags must be a list of names for each row, or a 0/1 matrix.")
        else:
            cells = y.to_pylist() if hasattr(y, "to_pylist") else y
            cells = cells if isinstance(cells, np.ndarray) else list(cells)
            if (marks := _as_marks(cells, len(known))) is not None:
                given = cls._of_marks(marks, _columns(marks.shape[1], known), known)
            else:
                given = cls(_of_rows(cells, "The tags"), [[]] * len(cells))
        if len(given.rows) != n_rows:
            raise ValueError(
                f"The table has {n_rows:,} rows, but there are tags for {len(given.rows):,}."
            )
        if unknown is None:
            return given
        if len(more := _of_rows(unknown, "`unknown=`")) != n_rows:
            raise ValueError(f"`unknown=` needs a list of tags for each of the {n_rows:,} rows.")
        gaps = [own + (other or []) for own, other in zip(given.unknown, more, strict=True)]
        return cls(given.rows, gaps, given.columns)

    @property
    def is_tagged(self) -> np.ndarray:
        return np.array([row is not None for row in self.rows], bool)

    @property
    def tagged(self) -> list[list[Tag]]:
        return [row for row in self.rows if row is not None]

    def matrices(self, names: Names) -> tuple[sparse.csr_array, sparse.csr_array]:
        """For the tagged rows, 0/1 matrices of the tags that they have and of those unknown."""
        Y = names.matrix(self.tagged)
        unknown = names.matrix([self.unknown[row] for row in np.flatnonzero(self.is_tagged)])
        if self.columns is not None:
            absent = sparse.csr_array(1 - names.matrix([self.columns]).toarray())
            unknown = unknown.maximum(absent[np.zeros(Y.shape[0], int)])
        return Y, unknown - unknown.multiply(Y)

    @classmethod
    def _of_marks(cls, marks: pd.DataFrame, columns: list[Tag], known: list[Tag]) -> Self:
        blank, held = marks.isna().to_numpy(), marks.isin([1]).to_numpy(bool)
        lacked = marks.isin([0]).to_numpy(bool)
        if (wrong := ~(blank | held | lacked)).any():
            row, column = np.argwhere(wrong)[0]
            raise ValueError(
                f"A frame of tags holds 0 and 1, but {quoted(str(columns[column]))} has "
                f"{quoted(str(marks.iat[row, column]))} at position {row}."
            )
        is_tagged = ~blank.all(axis=1)
        if blank[is_tagged].any() and not lacked.any() and not known:
            raise ValueError(
                "The frame of tags holds 1 and gaps, but no 0. A gap means that it is not known "
                "whether the row has that tag: write 0 where it does not."
            )
        names = np.array(columns, object)
        rows = [
            names[row].tolist() if ok else None for row, ok in zip(held, is_tagged, strict=True)
        ]
        return cls(rows, [names[row].tolist() for row in blank & is_tagged[:, None]], columns)


def as_tags(cell: Any, where: str) -> list[Tag]:
    return _of_row(cell, where) or []


def _of_rows(cells: Any, what: str) -> list[list[Tag] | None]:
    return [_of_row(cell, f"{what} at position {at}") for at, cell in enumerate(cells)]


def _of_row(cell: Any, where: str) -> list[Tag] | None:
    if not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True:
        return None
    if isinstance(cell, str | bytes | Mapping) or not np.iterable(cell):
        raise ValueError(
            f"{where} must be a list of names, not {quoted(str(cell))}. Write one tag as ['name'], "
            "or divide a column of text with skordinal.tables.read_tags."
        )
    tags: list[Tag] = []
    for tag in cell:
        if isinstance(tag, str) and folded(tag):
            tags.append(str(tag).strip())
        elif isinstance(tag, Integral) and not isinstance(tag, bool):
            tags.append(int(tag))
        else:
            raise ValueError(f"{where} must be names or whole numbers; one is {tag!r}.")
    return tags


def _as_marks(cells: Any, n_known: int) -> pd.DataFrame | None:
    """Rows of one length that hold only 0, 1 and gaps are a matrix, not tags named 0 and 1."""
    if isinstance(cells, np.ndarray) and cells.ndim == 2 and cells.dtype.kind in "biuf":
        is_marks = np.isin(cells[~np.isnan(cells)], (0, 1)).all()
        return pd.DataFrame(cells) if is_marks else None
    rows = [row for row in cells if pd.isna(row) is not True]
    if not rows or not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return None
    width = len(rows[0])
    if width < 2 or not all(len(row) == width and all(map(_is_mark, row)) for row in rows):
        return None
    if n_known > width == 2 and all(set(row) == {0, 1} for row in rows):
        return None  # The first two of many numbered tags.
    return pd.DataFrame([[None] * width if pd.isna(row) is True else list(row) for row in cells])


def _is_mark(cell: Any) -> bool:
    return cell is None or (isinstance(cell, Real | np.bool_) and (cell in (0, 1) or cell != cell))


def _columns(width: int, known: list[Tag]) -> list[Tag]:
    if known == list(range(len(known))) and width >= len(known):
        return list(range(width))
    if width != len(known) or known != Names(known, []).in_order()[0].tolist():
        raise ValueError(
            f"A matrix of tags without names needs a column for each of the {len(known):,} tags, "
            "in sorted order. Give a data frame, whose columns are matched by name."
        )
    return known
