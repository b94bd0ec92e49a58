"""Runs a strategy for a framework that hands over all its rows and labels at every query."""

from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._core import Answers, GradeScale, all_or_nothing, take
from ..active import Engine, Selection, Strategy, declared_order, row_keys
from ._labels import UNLABELLED, to_ranks


class _Memory(NamedTuple):
    """What the last query left."""

    engine: Engine
    settings: list  #: copies of the engine's arguments, since the caller may change the originals
    X: np.ndarray | None  #: a copy: comparing rows is far cheaper than hashing and sorting them
    picks: np.ndarray  #: in the engine's own positions


class Driver:
    """Keeps an engine from one query to the next, as ``OrdinalLearner`` does.

    The engine is reused only if settings and rows are the same and labels were only added, so a
    second run with the same object repeats the first. ``rows_move`` says that the framework
    moves a row when it is taught.
    """

    def __init__(self, *, rows_move: bool) -> None:
        self._rows_move = rows_move
        self._memory: _Memory | None = None

    def query(
        self,
        X: Any,
        y: Any,
        gaps: np.ndarray,
        candidates: np.ndarray,
        batch_size: int,
        *,
        estimator: Any,
        strategy: Strategy,
        order: Any,
        random_state: Any,
    ) -> Selection:
        """Pick among ``candidates``; ``y`` labels the first rows. A failure changes nothing."""
        order = declared_order(order, estimator)
        scale, ranks = to_ranks(y, gaps, order)
        ranks = np.concatenate([ranks, np.full(X.shape[0] - len(ranks), UNLABELLED)])
        if scale is None or len(scale) < 2:
            scale = GradeScale([0, 1])  # The labels show no scale yet, but it has two grades.
        cost_shape = np.asarray(getattr(strategy, "cost", None), dtype=object).shape
        if order is None and len(cost_shape) == 2 and cost_shape[0] > len(scale):
            raise ValueError(
                f"cost is for {cost_shape[0]} grades, but the labels so far hold fewer. "
                "List every grade in order=, lowest first."
            )
        settings = [scale, estimator, strategy, random_state]

        # Taken out while in use, so that a query in another thread makes an engine of its own.
        memory = vars(self).pop("_memory", None)
        try:
            with all_or_nothing(memory.engine) if memory else nullcontext():
                current = memory
                if current is None or not _resume(current, X, ranks, settings):
                    current = self._start(X, settings)
                self._teach(current, X, ranks)
                chosen = current.engine.query(batch_size, candidates)
            memory = current._replace(picks=current.engine.from_caller[chosen.rows])
            return chosen
        finally:
            self._memory = memory

    def _start(self, X: Any, settings: list) -> _Memory:
        comparable = not self._rows_move and _are_numbers(X) and not np.isnan(X).any()
        return _Memory(
            Engine(X, *settings),
            [clone(setting, safe=False) for setting in settings],
            X.copy() if comparable else None,
            np.empty(0, dtype=np.intp),
        )

    def _teach(self, memory: _Memory, X: Any, ranks: np.ndarray) -> None:
        engine = memory.engine
        known = engine.answers.rows
        is_new = ranks != UNLABELLED
        is_new[known] = False
        new = np.flatnonzero(is_new)
        if not len(new):
            return
        rows = _picked_copies(X, new, engine.to_caller[memory.picks]) if self._rows_move else new
        engine.add(Answers.of(rows, ranks[new]))
        if not np.array_equal(rows, new):
            engine.rebind(X, np.concatenate([known, new[np.argsort(engine.from_caller[rows])]]))


def _resume(memory: _Memory, X: Any, ranks: np.ndarray, settings: list) -> bool:
    """Point the remembered engine at ``X``, if the new query continues the last one."""
    engine, known = memory.engine, memory.engine.answers
    if len(ranks) != len(engine.pool.X) or not np.array_equal(ranks[known.rows], known.low):
        return False
    if not _same(memory.settings, settings):
        return False
    if memory.X is None:
        return engine.rebind(X, known.rows)
    return _are_numbers(X) and np.array_equal(X, memory.X)


def _picked_copies(X: Any, taught: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """Credit an answer about one of several equal rows to the copy that was asked about."""
    rows = taught.copy()
    for pick in picks[~np.isin(picks, taught)]:
        keys = row_keys(take(X, np.append(rows, pick)))
        copies = np.flatnonzero((keys[:-1] == keys[-1]) & ~np.isin(rows, picks))
        rows[copies[:1]] = pick
    return rows


def _are_numbers(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind in "biuf"


def _same(old: Any, new: Any) -> bool:
    """Whether a setting still equals its ``old`` clone. When in doubt it does not."""
    if old is new or type(old) is not type(new):
        return old is new
    if isinstance(old, list | tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    if isinstance(old, dict):
        return _same(list(old.items()), list(new.items()))
    if isinstance(old, BaseEstimator):
        # A clone holds only its parameters, and get_params would cost a tenth of a query.
        return all(_same(value, getattr(new, name, None)) for name, value in vars(old).items())
    if isinstance(old, np.random.RandomState):
        return _same(old.get_state(), new.get_state())
    if isinstance(old, np.random.Generator):
        return _same(old.bit_generator.state, new.bit_generator.state)
    if isinstance(old, partial):
        return _same([old.func, old.args, old.keywords], [new.func, new.args, new.keywords])
    return np.array_equal(old, new, equal_nan=isinstance(old, float))
