"""The answers that stand, in the order given."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import compress, count
from operator import ne
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._core import ANONYMOUS

OUTCOMES = ("lower", "same", "higher")
_KINDS = {kind: code for code, kind in enumerate(["grade", "comparison", "settle", "skip", "draw"])}
_COLUMNS = _ROW, _LOW, _HIGH, _KIND, _ANNOTATOR, _CHANCE, _PRICE = range(7)


class Answer(NamedTuple):
    """What one person said or did about one row.

    Attributes
    ----------
    row : int
        The row's position.
    low, high : int or None
        The lowest and highest rank allowed, from 0. A comparison without them follows whatever
        grade its reference has.
    kind : {"grade", "comparison", "settle", "skip", "draw"}
        A grade may be a range. A settlement is final. A draw sets the row aside for the audit, so
        that no model learns its grades.
    annotator : str or None
    reference, outcome
        In a comparison: the other row, and "lower", "same" or "higher".
    chance : float or None
        The probability with which the row was drawn at random: 0 if it was chosen, and None if
        nobody knows.
    price : float
        What counts against a budget.
    tags, offered : tuple of str or None
        For an answer of tags, the tags that were given and those that were on offer.
        ``offered=None`` means that all were.
    """

    row: int
    low: int | None = None
    high: int | None = None
    kind: str = "grade"
    annotator: str | None = None
    reference: int | None = None
    outcome: str | None = None
    chance: float | None = None
    price: float = 0.0
    tags: tuple[str, ...] | None = None
    offered: tuple[str, ...] | None = None


class Log:
    """An immutable sequence of answers. Adding to it or revising it returns a new log.

    A withdrawn answer is simply absent, as if it had never been given.

    Examples
    --------
    >>> from skordinal.answers import Answer, Log
    >>> log = Log([Answer(7, 0, 0, annotator="a", price=1)]).plus([Answer(3, kind="skip")])
    >>> log.spent, log.rows_of("skip")
    (1.0, array([3]))
    """

    def __init__(self, answers: Iterable[Answer] = ()) -> None:
        self._answers = tuple(answers)
        self._numbers: dict[str | None, int] = {None: ANONYMOUS}
        self._table = _tabulated(self._answers, self._numbers)

    def __len__(self) -> int:
        return len(self._answers)

    def __iter__(self) -> Iterator[Answer]:
        return iter(self._answers)

    def __getitem__(self, index: Any) -> Any:
        return self._answers[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Log) and self._answers == other._answers

    def __repr__(self) -> str:
        return f"<Log of {len(self):,} answers>"

    def plus(self, answers: Iterable[Answer]) -> "Log":
        """This log, followed by ``answers``."""
        new, numbers = tuple(answers), self._numbers.copy()
        table = np.concatenate([self._table, _tabulated(new, numbers)])
        return _made(self._answers + new, numbers, table)

    def head(self, n: int) -> "Log":
        """The first ``n`` answers."""
        n_kept = self._table[:n, _ANNOTATOR].max(initial=ANONYMOUS)
        numbers = {name: number for name, number in self._numbers.items() if number <= n_kept}
        return _made(self._answers[:n], numbers, self._table[:n])

    def shared_with(self, answers: Iterable[Answer]) -> int:
        """How many answers at the start are the same in this log and in ``answers``."""
        others = tuple(answers)
        shortest = min(len(self), len(others))
        if self._answers[:shortest] == others[:shortest]:
            return shortest
        return next(compress(count(), map(ne, self._answers, others)))

    def revised(self, answers: Iterable[Answer]) -> "Log":
        """Return ``Log(answers)``, which is quicker if they start with this log's answers."""
        answers = tuple(answers)
        n = self.shared_with(answers)
        return self if n == len(self) == len(answers) else self.head(n).plus(answers[n:])

    @property
    def names(self) -> tuple[str, ...]:
        """The annotators who have a name, in the order of their numbers."""
        return tuple(name for name in self._numbers if name is not None)

    def numbers_of(self, names: Iterable[str | None]) -> list[int]:
        """The numbers of the annotators with these names, leaving out any that the log lacks."""
        return [self._numbers[name] for name in names if name in self._numbers]

    @cached_property
    def rows(self) -> np.ndarray:
        return self._table[:, _ROW].astype(np.intp)

    @cached_property
    def low(self) -> np.ndarray:
        """Each answer's lowest rank, with -1 for None."""
        return self._table[:, _LOW].astype(np.intp)

    @cached_property
    def high(self) -> np.ndarray:
        return self._table[:, _HIGH].astype(np.intp)

    @cached_property
    def annotators(self) -> np.ndarray:
        """Each answer's annotator, as a place in ``names``, or -1."""
        return self._table[:, _ANNOTATOR].astype(np.intp)

    @property
    def chances(self) -> np.ndarray:
        """Each answer's chance of having been drawn at random, with NaN for None."""
        return self._table[:, _CHANCE].copy()

    @property
    def prices(self) -> np.ndarray:
        return self._table[:, _PRICE].copy()

    @property
    def spent(self) -> float:
        return float(self._table[:, _PRICE].sum())

    def is_kind(self, *kinds: str) -> np.ndarray:
        """Which answers are of these kinds."""
        found = np.zeros(len(self), bool)
        for kind in kinds:
            found |= self._table[:, _KIND] == _KINDS[kind]
        return found

    def rows_of(self, *kinds: str) -> np.ndarray:
        """The distinct rows that have an answer of these kinds, in order of first appearance."""
        return pd.unique(self.rows[self.is_kind(*kinds)])

    def awaiting_audit(self) -> np.ndarray:
        """The audit's rows that are neither graded nor skipped, in the order drawn."""
        drawn = self.rows_of("draw")
        return drawn[~np.isin(drawn, self.rows[~self.is_kind("draw")])] if len(drawn) else drawn


def _made(answers: tuple[Answer, ...], numbers: dict[str | None, int], table: np.ndarray) -> Log:
    log = Log.__new__(Log)
    log._answers, log._numbers, log._table = answers, numbers, table
    return log


def _tabulated(answers: tuple[Answer, ...], numbers: dict[str | None, int]) -> np.ndarray:
    """A row of numbers for each answer. New annotators are added to ``numbers``."""
    try:
        table = [
            (
                each.row,
                -1 if each.low is None else each.low,
                -1 if each.high is None else each.high,
                _KINDS[each.kind],
                numbers.setdefault(each.annotator, len(numbers) - 1),
                each.chance,
                each.price,
            )
            for each in answers
        ]
    except KeyError as error:
        raise ValueError(f"An answer's kind is one of {list(_KINDS)}; got {error}.") from None
    return np.array(table, dtype=float).reshape(-1, len(_COLUMNS))
