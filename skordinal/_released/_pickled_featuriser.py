"""The classes inside a pickle of 0.1.0's ``tables.Featuriser``.

A model that was pickled beside it needs the same features, so it transforms as it did until it is
fitted again. Unpickling sets the attributes.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsRegressor

from .. import features
from ..features.columns import _encoders
from ..features.columns._column import Column
from ..features.columns._dates import day_comes_first
from ..tables import folded

_NEIGHBOURS, _SWEEPS, _TRUST = 8, 10, 0.8


class Featuriser(features.Featuriser):
    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__init__()
        self.__dict__.update(state)

    def transform(self: Any, cells: Any, *, embeddings: Any = None) -> np.ndarray:
        if hasattr(self, "blocks_"):  # It has been fitted again.
            return super().transform(cells, embeddings=embeddings)
        given = [] if embeddings is None else [embeddings]
        if sum(array.shape[1] for array in given) != self._n_embedded:
            raise ValueError(
                f"The first table came with {self._n_embedded} columns of `embeddings=`."
            )
        blocks = {}
        for name, values in features.select_columns(
            cells.rename(columns=str), self._encoders
        ).items():
            texts = pd.Series(["" if pd.isna(cell) else str(cell) for cell in values], dtype=object)
            column = Column(name, texts)
            blocks[name] = self._encoders[name].encode(column)[column.codes]
        X = np.hstack(
            [np.empty((len(cells), 0))]
            + [block[:, self._varying[name]] for name, block in blocks.items()]
            + [np.isnan(blocks[name][:, :1]) for name in self._often_blank]
        )
        self._filler.fill(X)
        lines, kept = [], np.ones(X.shape[1], bool)
        for span, line in self._category_scores:
            lines.append(X[:, span] @ line.scores / np.maximum(X[:, span].sum(axis=1), 1))
            kept[span] = not line.suffice
        return np.column_stack([X[:, kept], *lines, *given])


class NumberEncoder(SimpleNamespace):
    def encode(self, column: Column) -> np.ndarray:
        decimal, unit = self._format.decimal, self._format.unit
        return _encoders.NumberEncoder(decimal, unit, 1.0, list(self._sentinels)).encode(column)


class DateEncoder(SimpleNamespace):
    def encode(self, column: Column) -> np.ndarray:
        shown = day_comes_first(column)
        day_first = self._day_first if shown is None else shown
        periods = ["time of day" if period == 86_400 else "season" for period in self._periods]
        return _encoders.DateEncoder(day_first, periods, bool(self._weekends)).encode(column)


class CategoryEncoder(SimpleNamespace):
    def encode(self, column: Column) -> np.ndarray:
        keys = np.array([[folded(cell)] for cell in column.spellings], dtype=object)
        is_known = [[key in self._known] for (key,) in keys]
        return np.where(is_known, keys == self._encoder.categories_[0][self._first :], np.nan)


class TextEncoder(SimpleNamespace):
    """Holds skrub's ``StringEncoder``, which the release installed."""

    def encode(self, column: Column) -> np.ndarray:
        texts = pd.Series([folded(cell)[:5000] for cell in column.spellings], name="text")
        return self._encoder.transform(texts).to_numpy(float)


class CategoryScores(SimpleNamespace):
    pass


class GapFiller(SimpleNamespace):
    def fill(self, X: np.ndarray) -> None:
        gaps = {at: np.flatnonzero(gap) for at, gap in enumerate(np.isnan(X).T) if gap.any()}
        scores = np.zeros(X.shape)
        if self._related:
            for at, pair in enumerate(self._maps):
                scores[:, at] = np.where(np.isnan(X[:, at]), 0, np.interp(X[:, at], *pair))
            for at, rows in [*gaps.items()] * _SWEEPS:
                scores[rows, at] = scores[rows] @ self._weights[at]
        for at, rows in gaps.items():
            guess = scores[rows, at] + _TRUST * self._nearby_error(scores[rows], at)
            X[rows, at] = np.interp(guess, *self._maps[at][::-1])

    def _nearby_error(self, scores: np.ndarray, at: int) -> np.ndarray | float:
        known = self._reference[self._known[:, at]] if self._related else scores[:0]
        if len(self._maps[at][0]) <= 2 or len(known) < 5 * _NEIGHBOURS:
            return 0.0
        errors = known[:, at] - known @ self._weights[at]
        neighbours = KNeighborsRegressor(_NEIGHBOURS, algorithm="brute")
        return neighbours.fit(np.delete(known, at, 1), errors).predict(np.delete(scores, at, 1))
