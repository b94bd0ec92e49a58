"""The tags that a tagger knows, and the forms in which rows' tags are given."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ...tables import folded, quoted

MAX_TAGS = 100_000
Tag = str | int


@dataclass(frozen=True)
class Names:
    """In the order of their first use, as first spelt. Letter case does not tell tags apart."""

    tags: list[Tag]
    #: The keys of those that the user named, whether or not any row has them.
    declared: list[str]

    def plus(self, rows: Iterable[list[Tag]], declared: list[Tag]) -> Self:
        tags = {_key(tag): tag for tag in self.tags}
        for row in (declared, *rows):
            for tag in sorted(row, key=str):
                tags.setdefault(_key(tag), tag)
        if len(tags) > MAX_TAGS:
            raise ValueError(
                f"There are over {MAX_TAGS:,} different tags. Check how they are divided, or drop "
                "the rarest."
            )
        return type(self)(list(tags.values()), sorted({*self.declared, *map(_key, declared)}))

    def matrix(self, rows: list[list[Tag]]) -> sparse.csr_array:
        """The 0/1 matrix, without the tags that are not known."""
        columns = dict(zip(self.tags, range(len(self.tags)), strict=True))
        if others := {tag for row in rows for tag in row} - columns.keys():
            by_key = {_key(tag): column for tag, column in columns.items()}
            columns |= {tag: by_key.get(_key(tag), -1) for tag in others}
        held = [sorted({columns[tag] for tag in row} - {-1}) for row in rows]
        indices = np.array([column for row in held for column in row], np.int64)
        arrays = np.ones(len(indices)), indices, np.cumsum([0, *map(len, held)])
        return sparse.csr_array(arrays, (len(rows), len(self.tags)))

    def in_order(self) -> tuple[np.ndarray, np.ndarray]:
        """The tags sorted, and the place of each among ``tags``."""
        are_numbers = self.tags and not any(isinstance(tag, str) for tag in self.tags)
        tags = np.array(self.tags) if are_numbers else np.array(list(map(str, self.tags)), object)
        order = np.argsort(tags)
        return tags[order], order

    def phrases(self) -> list[str]:
        """The names as words: "fineArt" and "fine_art" are "fine art". A number says nothing."""
        spaced = (re.sub(r"_|(?<=[a-z])(?=[A-Z][a-z])", " ", str(tag)) for tag in self.tags)
        return [name if re.search(r"[^\W\d]", name) else "" for name in spaced]

    def are_declared(self) -> np.ndarray:
        declared = set(self.declared)
        return np.array([_key(tag) in declared for tag in self.tags], bool)


def as_tag_lists(tags: Any, n_rows: int) -> list[list[Tag] | None]:
    """Each row's tags, or None if it is not tagged yet."""
    if isinstance(tags, pd.DataFrame):
        rows = _of_marks(tags)
    elif isinstance(tags, str | Mapping) or sparse.issparse(tags) or not np.iterable(tags):
        raise ValueError("The tags must be a list of names for each row, or a frame of 0 and 1.")
    elif isinstance(tags, np.ndarray) and tags.ndim == 2 and np.isin(tags, (0, 1)).all():
        rows = _of_marks(pd.DataFrame(tags))
    else:
        cells = tags.to_pylist() if hasattr(tags, "to_pylist") else tags
        rows = [_of_row(cell, f"The tags at position {at}") for at, cell in enumerate(cells)]
    if len(rows) != n_rows:
        raise ValueError(f"The table has {n_rows:,} rows, but there are tags for {len(rows):,}.")
    return rows


def as_tags(tags: Any) -> list[Tag]:
    return _of_row(tags, "`classes=`") or []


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
        if isinstance(tag, str) and _key(tag):
            tags.append(str(tag).strip())
        elif isinstance(tag, Integral) and not isinstance(tag, bool):
            tags.append(int(tag))
        else:
            raise ValueError(f"{where} must be names or whole numbers; one is {tag!r}.")
    return tags


def _of_marks(marks: pd.DataFrame) -> list[list[Tag] | None]:
    blank, held = marks.isna().to_numpy(), marks.isin([1]).to_numpy(bool)
    if (wrong := ~(blank | held | marks.isin([0]).to_numpy(bool))).any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(
            f"A frame of tags holds 0 and 1, but {quoted(str(marks.columns[column]))} has "
            f"{quoted(str(marks.iat[row, column]))} at position {row}."
        )
    names = np.array(_of_row(marks.columns.tolist(), "The columns of tags"), object)
    return [
        None if gaps.all() else names[row].tolist() for gaps, row in zip(blank, held, strict=True)
    ]


def _key(tag: Tag) -> str:
    return folded(str(tag))
