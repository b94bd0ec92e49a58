"""The features of one column of text, in blocks that a model weighs separately."""

import os
import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._embeddings import Part, filled, mean_row
from ..columns._column import some_rows
from ._embedder import TextEmbedder
from ._words import Words, composed

_SAMPLE_ROWS = 10_000
_ROUNDING = 1e-4
_SIGNS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_REAL_WORD = re.compile(rf"[^\W\d_]{{3}}|{_SIGNS.pattern}")


def is_prose(texts: Sequence[str]) -> bool:
    """Whether these are sentences rather than names, codes or labels."""
    sample = [texts[at][:500] for at in some_rows(len(texts), 1000)]
    words = [len(text.split()) + len(_SIGNS.findall(text)) / 2 for text in sample if text.strip()]
    return bool(words) and float(np.mean(words)) >= 4


class TextColumn:
    """Gives parts of these kinds, with a blank text at the column's mean.

    - "text": topics found in the column itself, when there is no ``model``;
    - "embedding": the model's;
    - "names": a hint, how far a text lies from the lowest grade's name towards the highest's;
    - "surface": length, word length, punctuation and the like, if the texts are prose.
    """

    kind = "text"
    #: A stored model that does not say so learnt from its texts as they were saved.
    _composes = False

    def __init__(
        self,
        model: str | os.PathLike[str] | TextEmbedder | None = None,
        order: Sequence[Any] | None = None,
    ) -> None:
        self.embedder = None if model is None else TextEmbedder._unfitted(model)
        self._order = order

    def fit_transform(self, values: Any) -> list[Part]:
        self._composes = True
        texts = self._texts(values)
        # In an order of their own, so that sorting the table changes nothing.
        distinct = sorted(set(texts))
        sample = [distinct[at] for at in some_rows(len(distinct), _SAMPLE_ROWS)]
        sample = [sample[at] for at in np.argsort(np.arange(len(sample)) * 0.618034 % 1)]
        self._words, self.is_prose = Words.of(sample), is_prose(sample)
        self._direction = None if self.embedder is None else self._names(self.embedder.fit())
        meaning, surface = self._described(texts)
        self._range = np.nan_to_num([np.fmin.reduce(surface), np.fmax.reduce(surface)])
        self._means = mean_row(meaning), mean_row(surface)
        return self._parts(meaning, surface)

    def transform(self, values: Any) -> list[Part]:
        return self._parts(*self._described(self._texts(values)))

    def stored(self) -> dict[str, Any]:
        return {
            "embedder": None if self.embedder is None else self.embedder._stored(),
            "words": vars(self._words),
            "is_prose": self.is_prose,
            "composes": self._composes,
            "direction": self._direction,
            "range": self._range,
            "meaning_mean": self._means[0],
            "surface_mean": self._means[1],
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        column = cls()
        if stored["embedder"] is not None:
            column.embedder = TextEmbedder._restore(stored["embedder"])
        column._words, column.is_prose = Words(**stored["words"]), stored["is_prose"]
        column._direction, column._range = stored["direction"], stored["range"]
        column._means = stored["meaning_mean"], stored["surface_mean"]
        column._composes = stored.get("composes", False)
        return column

    @property
    def _varying(self) -> np.ndarray:
        return self.is_prose & (self._range[1] - self._range[0] > _ROUNDING)

    def _texts(self, values: np.ndarray) -> list[str]:
        return list(map(composed, values) if self._composes else values)

    def _described(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        topics, surface = self._words.describe(texts, topics=self.embedder is None)
        return topics if self.embedder is None else self.embedder.transform(texts), surface

    def _names(self, embedder: TextEmbedder) -> np.ndarray | None:
        """The slope of the names' embeddings on their ranks. "3" and "B2" mean too little."""
        order = [] if self._order is None else self._order
        ranks = np.flatnonzero([_REAL_WORD.search(str(grade)) is not None for grade in order])
        if len(ranks) < 2 or 2 * len(ranks) <= len(order):
            return None
        return (ranks - ranks.mean()).astype(np.float32) @ embedder.transform(
            [str(order[rank]).replace("_", " ") for rank in ranks.tolist()]
        )

    def _parts(self, meaning: np.ndarray, surface: np.ndarray) -> list[Part]:
        meaning, surface = map(filled, (meaning, surface), self._means)
        parts = [Part("text" if self.embedder is None else "embedding", 0, meaning)]
        if self._direction is not None:
            parts.append(Part("names", 1, meaning @ self._direction[:, None]))
        if self._varying.any():
            # A later text unlike all of the first must not be graded by its punctuation.
            parts.append(Part("surface", 0, surface.clip(*self._range)[:, self._varying]))
        return parts
