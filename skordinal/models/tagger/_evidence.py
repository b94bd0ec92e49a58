"""All that the tagger keeps of the rows it has learnt.

Word counts and sums of products take in every row. A random sample of the rows is also kept whole,
and the others pass through MLRPA, so that every ranker can be judged on rows it has not learnt.
Nothing here depends on how the stream was cut into calls.
"""

import copy
import heapq
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ...multilabel import RECOMMENDED, MLRPAClassifier, narrowed, restore_pairs, stored_pairs
from ._rows import Rows, restore_matrix, stored_matrix, widened

KEPT_ROWS = 1000
_TAG_BITS = 24
_PRECISION = 1024
#: Sums over the rows not kept take a gap for a zero. Up to this share of gaps, that costs less than
#: doing without those rows.
_FEW_GAPS = 0.05
_FEWEST_ZEROS = 10


def shares(words: sparse.csr_array) -> sparse.csr_array:
    """What each row adds to its tags' centroids: whole numbers, whose sums have no rounding."""
    lengths = np.sqrt(words.astype(float).power(2).sum(axis=1)).repeat(np.diff(words.indptr))
    data = np.ceil(words.data * (_PRECISION / lengths))
    return sparse.csr_array((data, words.indices, words.indptr), words.shape)


@dataclass(frozen=True, eq=False)
class Tally:
    """Totals for a growing set of whole-number keys, which are kept in order."""

    keys: np.ndarray
    totals: np.ndarray

    def plus(self, keys: np.ndarray, amounts: np.ndarray) -> Self:
        order = np.argsort(keys)
        keys, places = keys[order], self.keys.searchsorted(keys[order])
        is_new = places == self.keys.searchsorted(keys, side="right")
        totals = np.insert(self.totals, places[is_new], 0)
        totals[places + is_new.cumsum() - is_new] += amounts[order]
        return type(self)(np.insert(self.keys, places[is_new], keys[is_new]), totals)


class Gaps(NamedTuple):
    """Where rows say nothing of a tag."""

    counts: np.ndarray  #: such rows, for each tag
    kept: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Evidence:
    seed: int
    has_words: bool
    n_rows: int
    counts: np.ndarray  #: the rows with each tag
    words: Tally  #: the rows with each word
    pairs: Tally  #: the sum of ``shares`` for each word and tag
    kept: Rows
    kept_tags: sparse.csr_array
    kept_numbers: np.ndarray  #: their places in the stream
    #: Of the rows not kept: Dᵀ D and Dᵀ Y, where D is the dense features less ``origin``, and a 1.
    origin: np.ndarray
    gram: np.ndarray
    cross: np.ndarray
    online: MLRPAClassifier | None
    gaps: Gaps | None = None

    @classmethod
    def empty(cls, like: Rows, seed: int, has_words: bool = True) -> Self:
        none, tally = np.zeros(0), Tally(np.zeros(0, np.int64), np.zeros(0))
        kept = like[:0], sparse.csr_array((0, 0)), np.zeros(0, np.int64)
        return cls(seed % 2**31, has_words, 0, none, tally, tally, *kept, none, none, none, None)

    @property
    def unknown(self) -> Gaps:
        return self.gaps or Gaps(np.zeros(len(self.counts)), sparse.csr_array(self.kept_tags.shape))

    @property
    def partly_known(self) -> np.ndarray:
        """The tags whose gaps must not be taken for zeros."""
        return np.flatnonzero(self.unknown.counts > _FEW_GAPS * (self.n_rows - len(self.kept)))

    @property
    def stand_ins(self) -> np.ndarray:
        """For each tag, the rows' worth of its gaps that count as zeros until real ones come.

        A tag is added for a row that has it, and from such rows alone it would seem to be on all.
        """
        gaps = self.unknown.counts
        rows_per_use = (self.n_rows - gaps).sum() / max(1, self.counts.sum())
        n_zeros = self.n_rows - gaps - self.counts
        return (max(_FEWEST_ZEROS, rows_per_use) - n_zeros).clip(0, gaps)

    def with_tags(self, is_unknown: np.ndarray) -> Self:
        """Knowing of more tags. The rows so far say nothing of some, and lack the others."""
        n_new, n_tags = len(is_unknown), len(self.counts) + len(is_unknown)
        blank = sparse.csr_array(is_unknown[None], dtype=float)[np.zeros(len(self.kept), int)]
        gaps = Gaps(
            np.append(self.unknown.counts, self.n_rows * is_unknown),
            sparse.hstack([self.unknown.kept, blank], "csr"),
        )
        return replace(
            self,
            gaps=gaps,
            counts=np.pad(self.counts, (0, n_new)),
            kept_tags=widened(self.kept_tags, n_tags),
            cross=np.pad(self.cross, ((0, 0), (0, n_new))) if self.cross.size else self.cross,
        )

    def with_fields(self, fields: np.ndarray) -> Self:
        """With the rows' fields encoded anew, which is possible while all of them are kept."""
        return replace(self, kept=replace(self.kept, fields=fields))

    def plus(self, rows: Rows, Y: sparse.csr_array, unknown: sparse.csr_array) -> Self:
        words, narrow = narrowed(shares(rows.words))
        together = (narrow.T @ Y).tocoo()
        pairs = words[together.row].astype(np.int64) << _TAG_BITS | together.col
        numbers = np.append(self.kept_numbers, self.n_rows + np.arange(len(rows)))
        rows, tags = self.kept + rows, sparse.vstack([self.kept_tags, Y], "csr")
        passing = self._passing(numbers)
        staying = np.delete(np.arange(len(rows)), passing)
        blanks = sparse.vstack([self.unknown.kept, unknown], "csr")
        return replace(
            self._passed(rows[passing], tags[passing]) if passing else self,
            n_rows=self.n_rows + Y.shape[0],
            counts=self.counts + Y.sum(axis=0),
            words=self.words.plus(words, np.bincount(narrow.indices)),
            pairs=self.pairs.plus(pairs, together.data),
            kept=rows[staying],
            kept_tags=tags[staying],
            kept_numbers=numbers[staying],
            gaps=Gaps(self.unknown.counts + unknown.sum(axis=0), blanks[staying]),
        )

    def centroids(self) -> sparse.csr_array:
        """The sums of ``shares``, with a row for each of ``words`` and a column for each tag."""
        starts = self.pairs.keys.searchsorted(self.words.keys << _TAG_BITS)
        tags = (self.pairs.keys & 2**_TAG_BITS - 1).astype(np.int32)
        arrays = self.pairs.totals, tags, np.append(starts, len(tags)).astype(np.int32)
        return sparse.csr_array(arrays, (len(starts), len(self.counts)))

    def stored(self) -> dict[str, Any]:
        return vars(self) | {
            "words": vars(self.words),
            "pairs": vars(self.pairs),
            "kept": self.kept.stored(),
            "kept_tags": stored_matrix(self.kept_tags),
            "online": None if self.online is None else stored_pairs(self.online),
            "gaps": [self.unknown.counts, stored_matrix(self.unknown.kept)],
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        parts = {
            "words": Tally(**stored["words"]),
            "pairs": Tally(**stored["pairs"]),
            "kept": Rows.restore(stored["kept"]),
            "kept_tags": restore_matrix(stored["kept_tags"]),
            "online": stored["online"] and restore_pairs(_new_online(), stored["online"]),
        }
        if gaps := stored.get("gaps"):
            parts["gaps"] = Gaps(gaps[0], restore_matrix(gaps[1]))
        evidence = cls(**stored | parts)
        evidence.centroids().check_format()
        return evidence

    def _passing(self, numbers: np.ndarray) -> list[int]:
        """Each row draws a ticket, and whenever one row too many is held the lowest leaves."""
        tickets = pd.util.hash_array(numbers + (self.seed << 32)).tolist()
        held = list(zip(tickets[:KEPT_ROWS], range(KEPT_ROWS), strict=False))
        heapq.heapify(held)
        later = range(KEPT_ROWS, len(tickets))
        return [heapq.heappushpop(held, (tickets[row], row))[1] for row in later]

    def _passed(self, rows: Rows, Y: sparse.csr_array) -> Self:
        origin = self.origin if self.gram.size else rows[:1].dense[0]
        design = np.column_stack([rows.dense - origin, np.ones(len(rows))])
        gram, cross = design.T @ design, (Y.T @ design).T
        if self.gram.size:
            gram, cross = gram + self.gram, cross + self.cross
        # On a copy, so that a call that fails later on leaves the tagger as it was.
        online = copy.deepcopy(self.online)
        if self.has_words:
            online = online or _new_online()
            online.partial_fit(rows.words, widened(Y, max(2, Y.shape[1])))
        return replace(self, origin=origin, gram=gram, cross=cross, online=online)


def _new_online() -> MLRPAClassifier:
    return MLRPAClassifier(**RECOMMENDED, storage="pairs", dtype="float32", threshold=0)
