"""Learn from a table of any length, and write one back with its likeliest tags, chunk by chunk."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ...multilabel import top_labels
from ...tables import Table, TagColumns, with_results
from ._given import Given
from ._quality import Quality
from ._results import above_zero, count_given


@dataclass
class TaggedFile:
    """A table's chunks with their tags. A blank is None if ``blank`` is "untagged", else []."""

    chunks: Callable[[], Iterable[Table]]
    layout: TagColumns | None
    blank: str | None = "untagged"
    known: Collection[str] = ()
    n_blank: int = 0

    def __iter__(self) -> Iterator[tuple[Table, list[Any]]]:
        self.n_blank = 0
        for table in self.chunks():
            tags: list[Any] = [None] * len(table)
            if self.layout is not None:
                self.layout = self.layout.settled(table, self.known)
                tags = self.layout.read(table)
                self.n_blank += tags.count(None)
                if self.blank != "untagged":
                    tags = [row or [] for row in tags]
            yield table, tags

    def teach(self, model: Any, columns: Sequence[str] | None = None) -> int:
        """Have ``model`` learn every chunk, or only these columns, and return the rows learnt."""
        assert self.layout is not None
        n_rows = 0
        for table, tags in self:
            cells = table.cells.drop(columns=self.layout.columns)
            model.partial_fit(cells[columns or list(cells)], tags, classes=self.layout.names)
            n_rows += len(tags) - tags.count(None)
        if self.n_blank and self.blank is None:
            warnings.warn(
                f"{self.n_blank:,} of {n_rows:,} rows have a blank for their tags, and are learnt "
                "as having none. If they are not tagged yet, say `blank=untagged`; `blank=none` "
                "silences this.",
                stacklevel=2,
            )
        return n_rows


@dataclass
class Tagging:
    """The columns of results for rows, and how well they match the tags that the rows have."""

    top: int
    layout: TagColumns = field(default_factory=lambda: TagColumns([]))
    probabilities: bool = False
    quality: Quality = field(default_factory=Quality)

    def columns(self, scores: np.ndarray, classes: np.ndarray, cut: float = 0.5) -> pd.DataFrame:
        names = classes.astype(str).astype(object)
        best = names[top_labels(scores, self.top)]
        results = {f"top_tag_{place}": tags for place, tags in enumerate(best.T, 1)}
        results["predicted_tags"] = list(map(self.layout.written, above_zero(scores, names)))
        if self.probabilities:
            chances = expit(scores + logit(cut)).round(3)
            results |= {
                f"tag_probability_{tag}": p for tag, p in zip(names, chances.T, strict=True)
            }
        return pd.DataFrame(results)

    def of_rows(self, model: Any, cells: pd.DataFrame, tags: Sequence[Any]) -> pd.DataFrame:
        parts, start = [], 0
        cut = model.threshold_ if self.probabilities else 0.5
        for scores in model.iter_scores(cells):
            known, start = tags[start : start + len(scores)], start + len(scores)
            count_given(self.quality, Given(list(known), [[]] * len(known)), scores, model.classes_)
            parts.append(self.columns(scores, model.classes_, cut))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    def of_file(
        self, model: Any, file: TaggedFile, marked: np.ndarray | None = None
    ) -> Iterator[pd.DataFrame]:
        """The table's chunks with their results. The ``marked`` rows are numbered in turn."""
        turns = pd.Series(np.arange(1, len(marked) + 1), marked) if marked is not None else None
        start = 0
        for table, tags in file:
            results = self.of_rows(model, table.cells, tags)
            if turns is not None:
                rows = range(start, start := start + len(table))
                results["tag_next"] = turns.astype("Int64").reindex(rows).array
            yield with_results(table, {str(name): results[name] for name in results})


def rows_to_tag(tagger: Any, file: TaggedFile, n: int) -> np.ndarray:
    """Choose among the file's blank rows. Of a long file, only a random sample is held."""
    rng, start = np.random.default_rng([tagger.random_state, tagger.n_samples_seen_]), 0
    held, lots = pd.DataFrame(), np.zeros(0)
    for table, tags in TaggedFile(file.chunks, file.layout, "untagged", file.known):
        cells = table.cells.set_axis(range(start, start := start + len(table)))
        blank = cells[[row is None for row in tags]]
        held, lots = pd.concat([held, blank]), np.append(lots, rng.random(len(blank)))
        kept = np.sort(np.argsort(lots)[: max(5000, n)])
        held, lots = held.iloc[kept], lots[kept]
    n = min(n, len(held))
    return held.index[tagger.query(held, n)].to_numpy() if n else np.zeros(0, int)
