"""Answers that are grades, ranges of grades and comparisons."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from numbers import Integral
from typing import Any

import pandas as pd

from ...active import OUTCOMES
from ...tables import Table, folded, listed, read_ranks
from .._claims import Question
from .._figures import Agreement
from .._history import OPINIONS, Event
from .._record import Record
from .._settings import Settings
from .._task import Reply
from ._agreement import agreement
from ._evidence import contradictions, opinions, standard
from ._model import GradeModel

#: More would not each have a key and a button.
_MOST_GRADES = 30


class GradeTask:
    verb, done, heading = "grade", "graded", "grade"

    def __init__(self, settings: Settings) -> None:
        self._grades = grades = settings.grades
        if len(grades) > _MOST_GRADES:
            raise ValueError(
                f"{len(grades)} grades are too many for a job (at most {_MOST_GRADES}). Merge some."
            )
        if len(grades) < 2 or len(set(map(folded, grades)) - {""}) < len(grades):
            raise ValueError(
                "`order=` must list at least two grades, lowest first, none blank or repeated; "
                f"got {listed(grades) or 'none'}."
            )

    def new_model(self, record: Record, settings: Settings) -> GradeModel:
        return GradeModel(record, settings)

    def imported(self, table: Table, column: str) -> list[Event]:
        ranks = read_ranks(table, column, self._grades).tolist()
        return [Event("import", row, rank, rank) for row, rank in enumerate(ranks) if rank >= 0]

    def reply(self, answer: Any, highest: Any = None) -> Reply:
        low, high = self._rank(answer), self._rank(answer if highest is None else highest)
        if low > high:
            raise ValueError(f"A range starts with its lower grade: {highest!r}, then {answer!r}.")
        return Reply(low, high)

    def event(self, question: Question, reply: Reply, price: float) -> Event:
        if reply.outcome is not None:
            if question.reference is None or reply.outcome not in OUTCOMES:
                raise ValueError("This question is not answered by that comparison.")
            event = Event("comparison", question.row, reference=question.reference)
            return event._replace(outcome=reply.outcome, price=price)
        low, high = reply.low, reply.low if reply.high is None else reply.high
        if not (isinstance(low, Integral) and isinstance(high, Integral)) or not (
            0 <= int(low) <= int(high) < len(self._grades)
        ):
            raise ValueError("That is not one of this job's grades.")
        if question.audit and low != high:
            raise ValueError("That needs a single grade. Give the likeliest.")
        kind = "audit" if question.audit else "grade"
        return Event(kind, question.row, int(low), int(high), price=price)

    def describe(self, event: Event) -> str:
        if event.reference is not None:
            relation = "the same as" if event.outcome == "same" else f"{event.outcome} than"
            return f"{relation} item {event.reference + 1}"
        if event.low is None or event.high is None:
            return "skipped"
        if event.low == event.high:
            return self._grades[event.low]
        joint = "or" if event.high == event.low + 1 else "to"
        return f"{self._grades[event.low]} {joint} {self._grades[event.high]}"

    def choices(self, record: Record, question: Question, shown: Event | None) -> None:
        return None

    def standard(self, record: Record, row: int) -> Event | None:
        return standard(record.history, row)

    def outcomes(self, standard: Event) -> tuple[str, ...]:
        impossible = {0: "lower", len(self._grades) - 1: "higher"}.get(standard.rank or 0)
        return tuple(outcome for outcome in OUTCOMES if outcome != impossible)

    def tally(self, record: Record) -> dict[str, int]:
        events = [*record.history.standing("import", "grade"), *record.history.standing("settle")]
        counts = Counter({e.row: e.low for e in events if e.low == e.high}.values())
        return {grade: counts[rank] for rank, grade in enumerate(self._grades)}

    def contradictions(self, record: Record, rows: Collection[int]) -> list[Event]:
        return contradictions(record.history, rows, len(self._grades))

    def disputed(self, record: Record) -> list[int]:
        history = record.history
        several = (row for row, count in history.answered.items() if count > 1)
        given = opinions(e for row in several for e in history.at(row, *OPINIONS))
        gaps = {row: max(ranks) - min(ranks) for row, ranks in given.items()}
        rows = (row for row, gap in gaps.items() if gap and not history.at(row, "settle"))
        return sorted(rows, key=lambda row: (-gaps[row], row))

    def agreement(self, answers: list[Event], level: float) -> Agreement | None:
        return agreement(list(opinions(answers).values()), len(self._grades), level)

    def _rank(self, grade: Any) -> int:
        cell = Table.from_frame(pd.DataFrame({"grade": [str(grade)]}))
        with suppress(ValueError):
            if (rank := int(read_ranks(cell, "grade", self._grades)[0])) >= 0:
                return rank
        raise ValueError(f"{grade!r} is not one of this job's grades: {', '.join(self._grades)}.")
