"""Which questions may be put to someone now, and at what price. No model is needed to tell."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._core import check_number
from ..answers import Answer, Log

#: Room for rounding when prices are added up against a budget.
SLACK = 1e-9


@dataclass(frozen=True)
class Question:
    """What to ask next. It unpacks as ``row, reference, gain, price``.

    Attributes
    ----------
    row : int
        The position in ``X`` of the row to ask about.
    reference : int or None
        A graded row to compare it with, or None to ask for its grade.
    gain : float
        The expected fall in the total cost of mistakes on the unlabelled rows; NaN unless the
        strategy is ``ExpectedCostReduction``.
    price : float
        What the answer costs.
    chance : float or None
        The probability with which the row was drawn at random; 0 if it was chosen.
    audit : bool
        Whether the answer is for the audit.
    """

    row: int
    reference: int | None = None
    gain: float = math.nan
    price: float = 0.0
    chance: float | None = 0.0
    audit: bool = False

    def __iter__(self) -> Iterator[Any]:
        return iter((self.row, self.reference, self.gain, self.price))


@dataclass(frozen=True, eq=False)
class Offer:
    """The one owner of the budget, the audit's turn and which rows are open."""

    log: Log
    prices: np.ndarray
    _: KW_ONLY
    comparison_prices: np.ndarray | None = None
    budget: float | None = None
    #: Those under which the person who is asking has answered, the present one first. None of
    #: them means anybody.
    names: Sequence[str | None] = (None,)
    #: Questions on other screens: their rows are closed, and their price is kept back.
    pending: Collection[Question] = ()
    exclude: Any = ()
    #: Marks the rows that want a second person.
    overlap: np.ndarray | None = None
    #: Each row's first copy. What closes a row closes its copies.
    copies: np.ndarray | None = None
    #: The number of an annotator whose answers leave a row as good as unanswered.
    unheeded: int | None = None

    def __post_init__(self) -> None:
        if self.budget is not None:
            check_number("budget", self.budget)

    @property
    def unspent(self) -> float:
        return math.inf if self.budget is None else self.budget - self.log.spent

    @cached_property
    def money(self) -> float:
        """What is left once the pending questions are paid for."""
        return self.unspent - sum(map(self.price, self.pending))

    def after(self, questions: list[Question]) -> "Offer":
        """What is on offer once these questions are pending too."""
        return replace(self, pending=[*self.pending, *questions])

    def price(self, question: Question) -> float:
        """An audit's questions are outside the budget."""
        is_grade = question.reference is None or self.comparison_prices is None
        prices: Any = self.prices if is_grade else self.comparison_prices
        return 0.0 if question.audit else float(prices[question.row])

    def affords(self, extra: float) -> bool:
        """Whether so much more may be spent, by an answer that has been given."""
        return extra <= max(self.unspent, 0) + SLACK

    @cached_property
    def closed(self) -> np.ndarray:
        """The rows, some repeated, about which this person is asked nothing outside the audit.

        A range closes a row as a grade does, so nobody is asked for it twice.
        """
        log = self.log
        is_own = np.isin(log.annotators, log.numbers_of(self.names))
        is_final = log.is_kind("draw", "settle") | (is_own & log.is_kind("grade", "skip"))
        return np.concatenate([log.rows[is_final], self._held, self._excluded])

    def fresh(self, *, copies: bool = False) -> np.ndarray:
        """The open rows that nobody has answered, ascending. Copies of others count if asked."""
        is_free = np.ones(len(self.prices), bool)
        unheeded = math.inf if self.unheeded is None else self.unheeded
        is_said = self.log.is_kind("grade", "comparison") & (self.log.annotators != unheeded)
        is_free[self.log.rows[is_said]] = False
        is_free[self.closed] = False
        if self.copies is not None and not copies:
            # Excluding a row says nothing of its copies.
            is_taken = ~is_free
            is_taken[self._excluded] = False
            is_taken[self.log.rows[is_said]] = True
            is_taken[self.copies[is_taken]] = True
            is_free &= ~is_taken.take(self.copies)
        return np.flatnonzero(is_free)

    def allows(self, question: Question) -> bool:
        """Whether a question may still be put, after all that was answered since it was chosen."""
        if question.audit:
            return question.row in self._awaiting
        is_open = question.row not in self.closed
        return is_open and self.price(question) <= max(self.money, 0) + SLACK

    def duty(self) -> Question | None:
        """A question that comes before the model's: of the audit, or for a second person."""
        if len(self._awaiting):
            return Question(int(self._awaiting[0]), chance=None, audit=True)
        if self.overlap is None:
            return None
        log = self.log
        is_said = log.is_kind("grade", "comparison") & self.overlap[log.rows]
        rows, who = log.rows[is_said], log.annotators[is_said]
        first = np.zeros(len(self.prices), np.intp)
        first[rows] = who
        # Grades that came with the table were not paid for, and get no second person.
        wants = is_said & log.is_kind("grade") & (log.prices > 0)
        wants &= ~np.isin(log.rows, np.concatenate([rows[first[rows] != who], self.closed]))
        wants &= self.prices[log.rows] <= self.money + SLACK
        if not wants.any():
            return None
        answer = log[wants.argmax()]
        return Question(answer.row, price=float(self.prices[answer.row]), chance=answer.chance)

    def at_random(self, n: int, rng: np.random.Generator) -> list[Question]:
        """Up to ``n`` fresh rows that the money can each pay for, for when no model is ready."""
        rows = self.fresh()
        if self.budget is not None:
            rows = rows[self.prices[rows] <= self.money + SLACK]
        return [
            Question(row, price=float(self.prices[row]), chance=1 / (len(rows) - turn))
            for turn, row in enumerate(rng.choice(rows, min(n, len(rows)), replace=False).tolist())
        ]

    def audit_sample(self, n: int, shuffled: Callable[[np.ndarray], np.ndarray]) -> list[Answer]:
        """The draws that set aside up to ``n`` fresh rows, none that anyone has skipped."""
        rows = np.setdiff1d(self.fresh(), self.log.rows_of("skip"))
        return [
            Answer(row, kind="draw", chance=1 / (len(rows) - turn))
            for turn, row in enumerate(shuffled(rows)[:n].tolist())
        ]

    def is_finished(self) -> bool:
        """Whether no row is left that nobody has seen and that the budget can pay for."""
        rows = self.fresh()
        rows = np.append(rows[~np.isin(rows, self.log.rows_of("skip"))], self._held)
        kinds = [prices for prices in (self.prices, self.comparison_prices) if prices is not None]
        is_left = len(rows) and self.affords(min(prices[rows].min() for prices in kinds))
        return not (is_left or len(self.log.awaiting_audit()) or self.duty())

    @property
    def _held(self) -> np.ndarray:
        return np.array([question.row for question in self.pending], np.intp)

    @cached_property
    def _excluded(self) -> np.ndarray:
        return np.array(self.exclude, np.intp)

    @cached_property
    def _awaiting(self) -> np.ndarray:
        rows = self.log.awaiting_audit()
        return rows[~np.isin(rows, np.concatenate([self._held, self._excluded]))]
