"""Why: how the model's grade moves when one of the user's columns is swapped for another row's."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from .._core import Block

#: About this many rows are predicted in all, however many columns there are.
_SWAPS = 20_000
_MOST_ROWS = 500
_BATCH_CELLS = 2**20
_BACKGROUND_ROWS = 24
#: A column has a direction if its effect follows its values with this correlation.
_STEADY = 0.6
_ORDERED = ("number", "date")
_FEWEST_OF_A_CATEGORY = 5


class Explanation(NamedTuple):
    """Why a row gets its grade.

    Attributes
    ----------
    reasons : list of (column, value, effect)
        The columns with the largest effects. An effect is how many grades higher the row is
        expected to be than if it had a typical value in that column. The value is None if the pool
        had no named columns.
    nearest : list of (row, grade)
        The graded rows that are most like it in the columns that matter, nearest first.
    """

    reasons: list[tuple[str, Any, float]]
    nearest: list[tuple[int, Any]]


@dataclass(frozen=True, eq=False)
class Reasons:
    """The reasons of one model.

    Attributes
    ----------
    proba : callable
        The model's probabilities for rows of features, with a column per rank.
    X : ndarray
        The table's features, in an order that is as good as random.
    blocks : sequence of Block
        The user's columns from which the features come.
    cells : DataFrame or None
        The user's table, if it has named columns.
    positions : ndarray of int
        Where each row of ``X`` stands in the user's table.
    """

    proba: Callable[[np.ndarray], np.ndarray]
    X: np.ndarray
    blocks: Sequence[Block]
    cells: pd.DataFrame | None
    positions: np.ndarray

    @cached_property
    def drivers(self) -> pd.DataFrame:
        """A row for each column, most important first."""
        rows = self._spread(int(np.clip(_SWAPS // (len(self._columns) + 1), 50, _MOST_ROWS)))
        others, found = np.roll(rows, 1), []
        effects = self._effects(rows, others)
        for (column, blocks), effect in zip(self._columns.items(), effects, strict=True):
            direction, words = "varies", "matters, but not simply as higher or lower"
            if ordered := [block for block in blocks if block.kind in _ORDERED]:
                values = self.X[:, ordered[0].start]
                if abs(slope := _correlation(values[rows] - values[others], effect)) >= _STEADY:
                    direction = "rises" if slope > 0 else "falls"
                    more = "later dates" if ordered[0].kind == "date" else "higher values"
                    words = f"{more}, {'higher' if slope > 0 else 'lower'} grades"
            elif blocks[0].kind == "category" and (cells := self._cells_of(column)) is not None:
                words = _extremes(cells.iloc[self.positions[rows]], effect) or words
            words = words if effect.any() else "no effect"
            found.append((column, np.abs(effect).mean(), direction, f"{column}: {words}"))
        table = pd.DataFrame(found, columns=["column", "importance", "direction", "text"])
        table["importance"] /= table["importance"].sum() or 1
        return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    def explain(self, row: int, graded: np.ndarray, grades: np.ndarray, n: int) -> Explanation:
        """``row`` and ``graded``, which have the ``grades``, are rows of ``X``."""
        background = self._spread(_BACKGROUND_ROWS)
        effects = self._effects(np.full(len(background), row), background).mean(axis=1).tolist()
        importance = self.drivers.set_index("column")["importance"]
        reasons, weights = [], np.zeros(self.X.shape[1])
        for (name, blocks), effect in zip(self._columns.items(), effects, strict=True):
            cells, features = self._cells_of(name), _features(blocks)
            reasons.append(
                (name, None if cells is None else cells.iloc[self.positions[row]], effect)
            )
            variance = self.X[background][:, features].var(axis=0).sum()
            weights[features] = importance[name] / (variance or 1)
        reasons.sort(key=lambda reason: -abs(reason[2]))
        order = np.argsort((self.X[graded] - self.X[row]) ** 2 @ weights, kind="stable")
        order = order[graded[order] != row][:n]
        nearest = zip(self.positions[graded[order]].tolist(), grades[order].tolist(), strict=True)
        return Explanation(reasons[:n], list(nearest))

    @cached_property
    def _columns(self) -> dict[str, list[Block]]:
        columns = defaultdict(list)
        for block in self.blocks:
            columns[block.column].append(block)
        return columns

    def _cells_of(self, column: str) -> pd.Series | None:
        return None if self.cells is None else self.cells.get(column)

    def _spread(self, size: int) -> np.ndarray:
        return np.linspace(0, len(self.X), min(size, len(self.X)), endpoint=False).astype(np.intp)

    def _effects(self, rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
        """For each column and row: its expected rank, less that with its donor's cell instead."""
        own, other = self.X[rows], self.X[donors]
        columns = [_features(blocks) for blocks in self._columns.values()]
        before, effects = self._expected(own), np.zeros((len(columns), len(rows)))
        # Several columns at a call, so that the model has enough rows to spread over the cores.
        for batch in gen_batches(len(columns), max(1, _BATCH_CELLS // own.size)):
            is_swapped = np.zeros((batch.stop - batch.start, own.shape[1]), bool)
            for mask, features in zip(is_swapped, columns[batch], strict=True):
                mask[features] = True
            column, row = (is_swapped[:, None] & (own != other)).any(axis=2).nonzero()
            if len(row):
                swapped = np.where(is_swapped[column], other[row], own[row])
                effects[batch][column, row] = before[row] - self._expected(swapped)
        return effects

    def _expected(self, X: np.ndarray) -> np.ndarray:
        proba = self.proba(X)
        return proba @ np.arange(proba.shape[1])


def _features(blocks: list[Block]) -> np.ndarray:
    return np.concatenate([np.arange(block.start, block.stop) for block in blocks])


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    size = np.linalg.norm(one) * np.linalg.norm(other)
    return float(one @ other / size) if size else 0.0


def _extremes(names: pd.Series, effect: np.ndarray) -> str | None:
    """The categories that raise and lower the grade most."""
    names = names.astype(object).where(names.notna(), "").map(str).str.strip().replace("", "blank")
    groups = pd.Series(effect).groupby(names.to_numpy())
    means = groups.mean()[groups.size() >= min(_FEWEST_OF_A_CATEGORY, len(effect) // 10)]
    if len(means) < 2:
        return None
    return f"highest grades for {means.idxmax()}, lowest for {means.idxmin()}"
