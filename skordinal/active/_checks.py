"""The strategy contract, as checks that anyone can run on a strategy of their own."""

import pickle
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from .._core import Answers, GradeScale
from ..ordinal import KELMORClassifier
from ._engine import Engine
from .strategies._base import Strategy

_N_GRADES = 3


def check_strategy(strategy: Strategy, *, estimator: Any = None) -> None:
    """Check that a strategy keeps the contract, on small pools with three grades.

    A strategy must pick distinct unlabelled candidates: from a cold start down to the last row,
    among copies of a few rows, with one grade seen, and after answers that are ranges. It must
    refuse an exhausted pool, draw only on the generator it is given, keep what it remembers in
    a ``pool.state`` that can be pickled, and change neither itself nor the pool.

    Parameters
    ----------
    strategy : Strategy
    estimator : classifier, default=KELMORClassifier()
        The model to run it with, for the grades 0, 1 and 2.

    Raises
    ------
    AssertionError
        Naming the first part of the contract that is broken.

    Examples
    --------
    >>> from skordinal.active import MarginSampling, check_strategy
    >>> check_strategy(MarginSampling())
    """
    estimator = KELMORClassifier() if estimator is None else estimator
    strategy = clone(strategy)

    def start(X: np.ndarray) -> _Run:
        ranks = np.digitize(X[:, 0], np.quantile(X[:, 0], [0.3, 0.7]))
        return _Run(Engine(X, GradeScale(range(_N_GRADES)), estimator, strategy, 0), ranks)

    for check in _CHECKS:
        try:
            check(start)
        except Exception as error:
            raise AssertionError(
                f"{type(strategy).__name__} breaks this rule: {check.__doc__} "
                f"({type(error).__name__}: {error})"
            ) from error


@dataclass
class _Run:
    """A loop with a simulated annotator, which checks every query."""

    engine: Engine
    ranks: np.ndarray

    def ask(self, n: int = 1, candidates: np.ndarray | None = None) -> list[int]:
        allowed = self.unlabelled() if candidates is None else candidates
        before = self._fingerprint()
        rows = self.engine.query(n, candidates).rows
        _require(len(rows) == len(set(rows)) == n, f"asked for {n} distinct rows, got {rows}")
        _require(np.isin(rows, allowed).all(), f"picked {rows}, but the candidates are {allowed}")
        _require(self._fingerprint() == before, "the query changed the strategy or the pool")
        return rows.tolist()

    def teach(self, rows: Any) -> list[int]:
        self.engine.add(Answers.of(rows, self.ranks[rows]))
        return rows

    def steps(self, *batch_sizes: int) -> list[list[int]]:
        return [self.teach(self.ask(n)) for n in batch_sizes]

    def unlabelled(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.ranks)), self.engine.answers.rows)

    def _fingerprint(self) -> tuple:
        pool = self.engine.pool
        arrays = [pool.X, pool.candidates, *pool.answers.columns]
        return repr(vars(self.engine.strategy)), [array.tobytes() for array in arrays]


_Start = Callable[[np.ndarray], _Run]


def _rows(n_rows: int) -> np.ndarray:
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    X[:, -1] = 1.0  # A constant column.
    return X


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _whole_pool(start: _Start) -> None:
    """It picks every row once, from a cold start, and then refuses."""
    run = start(_rows(10))
    run.steps(1, 1, 3, 1, 3, 1)
    try:
        run.engine.query(1)
    except ValueError:
        return
    raise AssertionError("no ValueError on an exhausted pool")


def _small_pools(start: _Start) -> None:
    """It copes with pools of one and two rows."""
    start(_rows(1)).steps(1)
    start(_rows(2)).steps(1, 1)


def _copies(start: _Start) -> None:
    """It fills a batch from copies of three rows."""
    run = start(np.tile(_rows(3), (4, 1)))
    run.teach([0, 1, 2])
    run.ask(7)


def _one_grade(start: _Start) -> None:
    """It copes when every label is the same grade."""
    run = start(_rows(20))
    run.teach(np.flatnonzero(run.ranks == 1)[:3])
    run.ask(2)


def _ranges(start: _Start) -> None:
    """It copes with answers that are ranges of grades."""
    run = start(_rows(20))
    run.engine.add(Answers.of([0, 1], [0, 1], [1, 2]))
    run.steps(2, 1)


def _candidates(start: _Start) -> None:
    """It picks only among the candidates."""
    run = start(_rows(30))
    run.steps(6)
    for candidates in run.unlabelled().reshape(3, -1)[:, :3]:
        run.ask(2, candidates)


def _repeatable(start: _Start) -> None:
    """The same seed and answers give the same picks, also when it is asked twice."""
    first, second = start(_rows(30)), start(_rows(30))
    for n in (3, 1, 1, 2, 1):
        picks = [first.ask(n), second.ask(n), second.ask(n)]
        _require(picks[0] == picks[1] == picks[2], f"got {picks}")
        second.teach(first.teach(picks[0]))


def _resumable(start: _Start) -> None:
    """A run whose state was pickled continues as an unbroken one."""
    run = start(_rows(30))
    run.steps(4, 1, 1)
    resumed, pool = _Run(copy(run.engine), run.ranks), run.engine.pool
    resumed.engine.pool = replace(pool, state=pickle.loads(pickle.dumps(pool.state)))
    _require(resumed.steps(1, 2) == run.steps(1, 2), "the picks differ")


_CHECKS = [
    _whole_pool,
    _small_pools,
    _copies,
    _one_grade,
    _ranges,
    _candidates,
    _repeatable,
    _resumable,
]
