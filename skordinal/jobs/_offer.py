"""Which questions may be put to someone now. All of it is read while nobody else can write."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._claims import Question
from ._history import LESSONS, Event
from ._record import Record
from ._task import Task

if TYPE_CHECKING:
    from ._planner import Plan

#: Room for rounding when prices are added up against a budget.
SLACK = 1e-9
# These keep the random numbers of one purpose apart from another's.
_OVERLAP, _AUDIT, _STAND_IN = 1, 2, 3


class Asker(NamedTuple):
    """A place, and the names that its person has answered under, the present one first."""

    holder: str
    names: tuple[str, ...]


class Offer:
    """What is open to ``asker`` or, with None, to anybody."""

    def __init__(self, record: Record, task: Task, asker: Asker | None) -> None:
        self._record, self._task, self._names = record, task, asker.names if asker else ()
        self._history, self._settings, self.items = record.history, record.settings, record.items
        self.last_id = record.history.last_id
        claims = record.claims.elsewhere(asker.holder if asker else None)
        questions = [claim.question for claim in claims if self.is_open(claim.question)]
        #: The rows that are on other screens.
        self.held = frozenset(question.row for question in questions)
        budget = self._settings.budget or math.inf
        self.unspent = budget - self._history.spent()
        #: What is left once those are paid for.
        self.money = self.unspent - sum(map(self.price, questions))

    @property
    def state(self) -> Any:
        """While this is the same, so are the questions that can be asked."""
        return self.last_id, self.items, self._settings, self.held, self.money

    def price(self, question: Question) -> float:
        share = 1 if question.reference is None else self._settings.comparison_price
        return 0 if question.audit else share * self.items.price(question.row)

    def is_open(self, question: Question) -> bool:
        """Whether a question still makes sense, after what anyone has done since it was chosen."""
        row, reference = question.row, question.reference
        return (
            row not in self._history.removed
            and question.audit == bool(self._history.at(row, "draw"))
            and (reference is None or self._task.standard(self._record, reference) is not None)
        )

    def barred(self) -> set[int]:
        skips = self._history.standing("skip")
        skipped = {skip.row for skip in skips if skip.annotator in self._names}
        return self._history.rows("draw") | self.held | skipped

    def duty(self) -> Question | None:
        """A question that comes before the model's: of the audit, or for a second person."""
        for draw in self._history.awaiting_audit():
            if draw.row not in self.held:
                return Question(draw.row, audit=True)
        if not self._settings.overlap:
            return None
        # Later rows do not change the numbers of earlier ones, so the choice survives an update.
        is_shared = self._rng(_OVERLAP).random(len(self.items.positions)) < self._settings.overlap
        for event in self._history.standing("grade"):
            if is_shared[event.row] and self._wants_another(event):
                return Question(event.row, chance=event.chance)
        return None

    def first_of(self, plan: "Plan") -> Question | None:
        """The best of a plan's questions that nothing has overtaken."""
        for question in plan.questions if plan.revision == self.items.revision else ():
            if self._history.last_id_of(question.row) <= plan.last_id and self._allows(question):
                return question
        return None

    def stand_in(self) -> Question | None:
        """A row at random, for when the model has none ready."""
        free = self._unanswered(self.barred())
        free = free[self.items.prices[self.items.positions[free]] <= self.money + SLACK]
        if not len(free):
            return None
        row = self._rng(_STAND_IN, self.last_id, len(self.held)).choice(free)
        return Question(int(row), chance=1 / len(free))

    def audit_sample(self, size: int) -> list[int]:
        free = self._unanswered(self._history.rows("draw", "skip") | self.held)
        return self._rng(_AUDIT, self.last_id).permutation(free)[:size].tolist()

    def end(self) -> str:
        """Why there is no question."""
        if self.held:
            return "waiting"
        return "budget" if len(self._unanswered(self.barred())) else "done"

    def is_finished(self) -> bool:
        """Whether no item is left that nobody has seen and that the budget can pay for."""
        free = self._unanswered(self._history.rows("draw", "skip"))
        cheapest = self.items.prices[self.items.positions[free]].min(initial=math.inf)
        cheapest *= min(1, self._settings.comparison_price or 1)
        is_left = len(free) and cheapest <= self.unspent + SLACK
        return not (is_left or self._history.awaiting_audit() or self.duty())

    def _allows(self, question: Question) -> bool:
        skips = self._history.at(question.row, "skip")
        return (
            question.row not in self.held
            and self.is_open(question)
            and self.price(question) <= self.money + SLACK
            and not any(skip.annotator in self._names for skip in skips)
        )

    def _wants_another(self, event: Event) -> bool:
        people = {each.annotator for each in self._history.at(event.row, *LESSONS)}
        is_new = len(people) == 1 and event.annotator not in self._names
        return is_new and self._allows(Question(event.row))

    def _unanswered(self, barred: set[int]) -> np.ndarray:
        is_free = self.items.positions >= 0
        is_free[list(self._history.rows(*LESSONS) | barred)] = False
        return np.flatnonzero(is_free)

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._settings.seed, *purpose])
