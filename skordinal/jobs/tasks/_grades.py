"""Answers that are grades, ranges and comparisons. What takes the record needs its lock."""

from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ...answers import OUTCOMES, Agreement, Log, Resolution, agreement, resolve
from ...tables import Table, folded, listed, read_ranks
from .._progress import Outcome
from .._settings import Settings
from ..people._turns import Reply
from ..store._history import Event
from ..store._record import Record

#: More would not each have a key and a button.
_MOST_GRADES = 30


class GradeTask:
    #: What people do to an item, what it then is, and the heading of a column of answers.
    verb, done, heading = "grade", "graded", "grade"

    def __init__(self, settings: Settings) -> None:
        self._grades = grades = settings.grades
        if len(grades) > _MOST_GRADES:
            raise ValueError(
                f"{len(grades)} grades are too many for a job (at most {_MOST_GRADES}). Merge some."
            )
        self._names = list(map(folded, grades))
        if len(grades) < 2 or len(set(self._names) - {""}) < len(grades):
            raise ValueError(
                "`order=` must list at least two grades, lowest first, none blank or repeated; "
                f"got {listed(grades) or 'none'}."
            )

    def imported(self, table: Table, column: str, settings: Settings) -> list[Event]:
        """The answers that a column holds, with positions in ``table`` for rows."""
        ranks = read_ranks(table, column, settings.grades).tolist()
        return [Event("import", row, rank, rank) for row, rank in enumerate(ranks) if rank >= 0]

    def reply(self, answer: Any, highest: Any = None) -> Reply:
        """An answer as a Python program gives it."""
        low = self._rank(answer)
        high = low if highest is None else self._rank(highest)
        if low > high:
            raise ValueError(f"A range starts with its lower grade: {highest!r}, then {answer!r}.")
        return Reply(low, high)

    def said(self, record: Record, row: int, reply: Reply) -> Event:
        low, high = reply.low, reply.low if reply.high is None else reply.high
        if not (isinstance(low, Integral) and isinstance(high, Integral)) or not (
            0 <= int(low) <= int(high) < len(self._grades)
        ):
            raise ValueError("That is not one of this job's grades.")
        return Event("grade", row, int(low), int(high))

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

    cell = describe

    def names_in(self, event: Event) -> list[str]:
        """The folded grades that an answer allows."""
        return [] if event.high is None else self._names[event.low : event.high + 1]

    def outcome(self, record: Record) -> Outcome:
        found = resolved(record)
        disputed = np.flatnonzero(found.disputed)
        rows = record.items.rows[disputed]
        counts = found.counts().tolist()
        return Outcome(
            sum(counts),
            dict(zip(self._grades, counts, strict=True)),
            rows[np.lexsort([rows, -found.gap[disputed]])].tolist(),
        )

    def agreement(self, log: Log, level: float) -> Agreement | None:
        return agreement(log, len(self._grades), level)

    def _rank(self, grade: Any) -> int:
        if str(grade) in self._grades:
            return self._grades.index(str(grade))
        cell = Table.from_frame(pd.DataFrame({"grade": [str(grade)]}))
        with suppress(ValueError):
            if (rank := int(read_ranks(cell, "grade", self._grades)[0])) >= 0:
                return rank
        raise ValueError(f"{grade!r} is not one of this job's grades: {', '.join(self._grades)}.")


def trusted(record: Record, settings: Settings) -> tuple[str | None, ...]:
    """The trusted annotators, as the log names them."""
    return tuple(record.history.spelling(name) or None for name in settings.trusted)


def resolved(record: Record) -> Resolution:
    replay, names = record.replay, trusted(record, record.settings)
    sizes = len(record.items.rows), len(record.settings.grades)
    return replay.derived(("resolved", *names), lambda: resolve(replay.log, *sizes, trusted=names))


def standard(record: Record, row: int) -> int | None:
    """The rank with which a row is shown when another is compared with it."""
    if not record.items.has(row) or row in record.replay.drawn:
        return None
    rank = int(resolved(record).rank[record.items.position(row)])
    return None if rank < 0 else rank


def outcomes(rank: int, n_grades: int) -> tuple[str, ...]:
    """The ways in which a row can compare with one of this rank."""
    impossible = {0: "lower", n_grades - 1: "higher"}.get(rank)
    return tuple(outcome for outcome in OUTCOMES if outcome != impossible)


def comparison(row: int, reference: int | None, outcome: str) -> Event:
    if reference is None or outcome not in OUTCOMES:
        raise ValueError("This question is not answered by that comparison.")
    return Event("comparison", row, reference=reference, outcome=outcome)


def contradictions(record: Record) -> list[Event]:
    """The comparisons that no grade can satisfy."""
    if not record.replay.log.is_kind("comparison").any():
        return []
    return [record.replay.events[at] for at in resolved(record).contradictions]
