"""Learn from a table of any length, and write it back with its likeliest tags, chunk by chunk."""

import copy
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...features import warnings_once
from ...tables import Table, TagColumns, iter_table, with_results
from ._quality import Quality
from ._tagger import TableTagger

_CHUNK_ROWS = 10_000
_MOST_WEIGHED = 5000


@dataclass
class Lesson:
    """What a file's rows came to."""

    n_learnt: int = 0
    #: Rows that are not tagged yet.
    n_blank: int = 0
    #: Rows that the tagger had learnt already.
    n_again: int = 0
    #: Blanks among the ones and zeros of the rows learnt.
    n_gaps: int = 0


class TagFile:
    """A table on disk, from which a tagger learns or whose rows it tags, a chunk at a time.

    Parameters
    ----------
    path : path
    blank : {"untagged", "none"}, default="untagged"
        Whether a blank for a row's tags means that it is not tagged yet, or that it has none.
    **reading
        As for :func:`skordinal.tables.iter_table`.

    Attributes
    ----------
    first : Table
        The first chunk, for the ``like`` of ``write_table``.
    layout : TagColumns or None
        Where the tags are, once :meth:`with_tags` has found them.
    n_rows : int
        The rows that :meth:`results` has yielded.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "posts.csv"
    >>> _ = path.write_text("text,tags\\na late goal,sport\\nleek soup,food\\nmore soup,\\n")
    >>> file, tagger = TagFile(path).with_tags(), TableTagger()
    >>> file.teach(tagger).n_learnt
    2
    >>> pd.concat(file.results(tagger))["top_tag_1"].tolist()
    ['sport', 'food', 'food']
    """

    def __init__(
        self, path: str | os.PathLike[str], *, blank: str = "untagged", **reading: Any
    ) -> None:
        if blank not in ("untagged", "none"):
            raise ValueError(f"`blank=` must be 'untagged' or 'none', not {blank!r}.")
        self.chunks = partial(iter_table, path, **{"chunk_rows": _CHUNK_ROWS} | reading)
        self.first: Table = next(self.chunks())
        self.layout: TagColumns | None = None
        self.n_rows, self._blank = 0, blank

    def with_tags(
        self, tags: str | Sequence[str] | None = None, *, tag_separator: str | None = None
    ) -> "TagFile":
        """Find the tags, as :func:`skordinal.tables.read_tags` does, and return the file."""
        self.layout = TagColumns.find(self.first, tags, tag_separator)
        return self

    def with_tags_like(self, other: "TagFile") -> "TagFile":
        """Take the tags from the columns in which ``other`` has them, if this file has those."""
        self.layout = other.layout and other.layout.in_table(self.first)
        return self

    def teach(self, tagger: TableTagger, columns: Sequence[str] | None = None) -> Lesson:
        """Teach ``tagger`` the tagged rows that are new to it, using only ``columns`` if given."""
        if self.layout is None:
            raise ValueError("Find the file's tags first, with with_tags().")
        before, lesson = copy.copy(tagger), Lesson()
        with warnings_once(), warnings.catch_warnings():
            # A table's own copies of a row count as they would in one call.
            warnings.filterwarnings("ignore", ".* were learnt before")
            for table, tags, unknown in self._read(before):
                cells = table.cells.drop(columns=self.layout.columns)
                cells, again = cells[columns or list(cells)], np.zeros(len(tags), bool)
                learn = tagger.partial_fit if hasattr(tagger, "classes_") else tagger.fit
                if hasattr(before, "classes_"):
                    again = before.learnt_before(cells, tags)
                lesson.n_blank += tags.count(None)
                tags = [None if is_old else row for row, is_old in zip(tags, again, strict=True)]
                learn(cells, tags, classes=self.layout.names, unknown=unknown)
                lesson.n_learnt += len(tags) - tags.count(None)
                lesson.n_again += int(again.sum())
                lesson.n_gaps += sum(map(len, unknown))
        return lesson

    def evaluate(self, tagger: TableTagger) -> Quality:
        """Judge ``tagger`` on the rows that are tagged."""
        quality = Quality()
        for table, tags, unknown in self._read(tagger) if self.layout else ():
            quality += tagger.evaluate(table.cells, tags, unknown=unknown)
        return quality

    def query(self, tagger: TableTagger, n: int) -> np.ndarray:
        """Return the positions of up to ``n`` rows to tag next, among those not tagged yet."""
        rng, start = np.random.default_rng([tagger.random_state, tagger.n_samples_seen_]), 0
        held, lots = pd.DataFrame(), np.zeros(0)
        for table, tags, _ in self._read(tagger, "untagged"):
            cells = table.cells.set_axis(range(start, start := start + len(table)))
            blank = cells[[row is None for row in tags]]
            held, lots = pd.concat([held, blank]), np.append(lots, rng.random(len(blank)))
            kept = np.sort(np.argsort(lots)[: max(_MOST_WEIGHED, n)])
            held, lots = held.iloc[kept], lots[kept]
        n = min(n, len(held))
        return held.index[tagger.query(held, n)].to_numpy() if n else np.zeros(0, int)

    def results(
        self, tagger: TableTagger, *, marked: Sequence[int] | None = None, **options: Any
    ) -> Iterator[pd.DataFrame]:
        """Yield the rows with their results, in frames that ``write_table`` takes.

        The ``marked`` rows are numbered in ``tag_next``, and ``options`` are those of
        :meth:`TableTagger.predict_frame`. After the last frame, a warning names the columns in
        which the rows are unlike those learnt.
        """
        drift, self.n_rows = tagger.drift(), 0
        for table in self.chunks():
            results = tagger.predict_frame(table.cells, **options)
            if marked is not None:
                turns = pd.Series(range(1, len(marked) + 1), marked, dtype="Int64")
                results["tag_next"] = turns.reindex(self.n_rows + results.index).array
            self.n_rows += len(table)
            drift.add(table.cells)
            yield with_results(table, {str(name): results[name] for name in results})
        drift.warn()

    def _read(
        self, tagger: TableTagger, blank: str | None = None
    ) -> Iterator[tuple[Table, list[Any], list[list[str]]]]:
        """Each chunk with its rows' tags, and the tags of which they say nothing."""
        known = list(map(str, getattr(tagger, "classes_", ())))
        for table in self.chunks():
            tags: list[Any] = [None] * len(table)
            unknown: list[list[str]] = [[]] * len(table)
            if self.layout is not None:
                self.layout = self.layout.settled(table, known)
                tags = self.layout.read(table)
                if (blank or self._blank) == "none":
                    tags = [row or [] for row in tags]
                else:
                    unknown = self.layout.unknown(table)
            yield table, tags, unknown
