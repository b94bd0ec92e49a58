"""The tags that a tagger knows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ...tables import folded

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


def _key(tag: Tag) -> str:
    return folded(str(tag))
