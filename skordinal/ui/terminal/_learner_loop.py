"""Asking for a learner, which keeps its answers in memory only."""

from contextlib import suppress
from typing import Any

from ...active import OrdinalLearner
from ...jobs import Receipt, Reply, Turn
from ...tables import Table
from ._input import Lines
from ._loop import Loop
from ._screen import Screen


class LearnerLoop(Loop):
    def __init__(
        self, learner: OrdinalLearner, table: Table, annotator: str, replies: Lines, screen: Screen
    ) -> None:
        super().__init__(list(map(str, learner.order_)), replies, screen)
        self._learner, self._table, self._annotator = learner, table, annotator or None
        #: The learner as it was before each answer.
        self._states: list[dict[str, Any]] = []

    def _turn(self) -> Turn:
        if not (questions := self._learner.ask(annotator=self._annotator)):
            self._screen.say("No row is left to grade.")
            raise EOFError
        row = questions[0].row
        return Turn("", "", f"The row at position {row}", row, can_skip=True)

    def _show(self, turn: Turn) -> None:
        learner = self._learner
        with suppress(ValueError):  # A model with no probabilities has no figures.
            self._screen.lines([learner.estimate_error().text, learner.advice().text])
        self._screen.say(f"== {turn.question}")
        self._screen.card(self._table.shown(turn.row or 0))

    def _save(self, turn: Turn, reply: Reply) -> Receipt:
        learner, state, row = self._learner, self._learner.get_state(), turn.row or 0
        if reply.low is None:
            learner.skip(row, annotator=self._annotator)
        else:
            learner.teach(row, learner.order_[reply.low], annotator=self._annotator)
        self._states.append(state)
        said = "skipped" if reply.low is None else learner.order_[reply.low]
        return Receipt(f"Row {row}: {said}.")

    def _command(self, turn: Turn, key: str) -> Receipt:
        if not self._states:
            raise ValueError("There is nothing to undo.")
        self._learner.set_state(self._states.pop())
        return Receipt("Undone.")
