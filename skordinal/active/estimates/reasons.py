"""Why: how the model's grade moves when one of the user's columns is swapped for another row's."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from ..._core import Block
from .._engine import Engine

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
        How many grades higher the row is expected than with a typical value in that column, for
        the columns where that is largest. The value is None if the pool had no named columns.
    nearest : list of (row, grade)
        The graded rows that are most like it in the columns that matter, nearest first.
    """

    reasons: list[tuple[str, Any, float]]
    nearest: list[tuple[int, Any]]


def drivers(engine: Engine, cells: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each column, most important first. ``cells`` is the caller's frame, if any."""
    columns = _columns(engine)
    size = int(np.clip(_SWAPS // (len(columns) + 1), 50, _MOST_ROWS))
    rows = _spread_rows(engine, size)
    others, found = np.roll(rows, 1), []
    effects = _effects(engine, rows, others)
    for (column, blocks), effect in zip(columns.items(), effects, strict=True):
        direction, words = "varies", "no steady direction"
        if ordered := [block for block in blocks if block.kind in _ORDERED]:
            values = engine.X[:, ordered[0].start]
            if abs(slope := _correlation(values[rows] - values[others], effect)) >= _STEADY:
                direction = "rises" if slope > 0 else "falls"
                more = "later dates" if ordered[0].kind == "date" else "higher values"
                words = f"{more}, {'higher' if slope > 0 else 'lower'} grades"
        elif cells is not None and column in cells and blocks[0].kind == "category":
            names = cells[column].iloc[engine.to_caller[rows]]
            words = _extremes(names, effect) or words
        found.append((column, np.abs(effect).mean(), direction, f"{column}: {words}"))
    table = pd.DataFrame(found, columns=["column", "importance", "direction", "text"])
    table["importance"] /= table["importance"].sum() or 1
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def explain(
    engine: Engine, cells: pd.DataFrame | None, importance: pd.Series, row: int, n: int
) -> Explanation:
    """``row`` is in the caller's positions, and ``importance`` is indexed by column."""
    columns, at = _columns(engine), engine.from_caller[row]
    background = _spread_rows(engine, _BACKGROUND_ROWS)
    effects = _effects(engine, np.full(len(background), at), background).mean(axis=1)
    reasons = [
        (name, cells[name].iloc[row] if cells is not None and name in cells else None, effect)
        for name, effect in zip(columns, effects.tolist(), strict=True)
    ]
    reasons.sort(key=lambda reason: -abs(reason[2]))

    answers = engine.pool.answers
    graded = answers[answers.exact & (answers.rows != at)]
    weights = np.zeros(engine.X.shape[1])
    for name, blocks in columns.items():
        features = _features(blocks)
        weights[features] = importance[name] / (
            engine.X[background][:, features].var(axis=0).sum() or 1
        )
    order = np.argsort((engine.X[graded.rows] - engine.X[at]) ** 2 @ weights, kind="stable")
    grades = engine.scale.grades[graded.low[order]].tolist()
    nearest = dict(zip(engine.to_caller[graded.rows[order]].tolist(), grades, strict=True))
    return Explanation(reasons[:n], list(nearest.items())[:n])


def _columns(engine: Engine) -> dict[str, list[Block]]:
    columns = defaultdict(list)
    for block in engine.space.blocks:
        columns[block.column].append(block)
    return columns


def _features(blocks: list[Block]) -> np.ndarray:
    return np.concatenate([np.arange(block.start, block.stop) for block in blocks])


def _spread_rows(engine: Engine, size: int) -> np.ndarray:
    # The engine sorts rows by a hash, so these are as good as random, and always the same.
    n_rows = len(engine.X)
    return np.linspace(0, n_rows, min(size, n_rows), endpoint=False).astype(np.intp)


def _effects(engine: Engine, rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """For each column and row: its expected rank, less that with its donor's cell instead."""
    model, ranks = engine.model(), np.arange(len(engine.scale))
    own, other = engine.X[rows], engine.X[donors]
    columns = [_features(blocks) for blocks in _columns(engine).values()]
    before, effects = model.predict_proba(own) @ ranks, np.zeros((len(columns), len(rows)))
    # Several columns at a call, so that the model has enough rows to spread over the cores.
    for batch in gen_batches(len(columns), max(1, _BATCH_CELLS // own.size)):
        is_swapped = np.zeros((batch.stop - batch.start, own.shape[1]), bool)
        for mask, features in zip(is_swapped, columns[batch], strict=True):
            mask[features] = True
        column, row = (is_swapped[:, None] & (own != other)).any(axis=2).nonzero()
        if len(row):
            swapped = np.where(is_swapped[column], other[row], own[row])
            effects[batch][column, row] = before[row] - model.predict_proba(swapped) @ ranks
    return effects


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
