"""What people's answers, without the columns, say about each row's grade."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from ..._core import Answers
from ...active import consensus
from .._history import LESSONS, Event, History


class Lesson(NamedTuple):
    """An answer and, for a comparison, the rank that its reference has now."""

    event: Event
    shown: int | None = None

    def bounds(self, n_grades: int) -> tuple[int, int]:
        """The lowest and highest rank that the answer allows. They cross if it allows none."""
        if (rank := self.shown) is None:
            assert self.event.low is not None and self.event.high is not None
            return self.event.low, self.event.high
        spans = {"lower": (0, rank - 1), "same": (rank, rank), "higher": (rank + 1, n_grades - 1)}
        return spans[str(self.event.outcome)]


def standard(history: History, row: int) -> Event | None:
    """A row's settled grade or else its latest, outside the audit."""
    if history.at(row, "draw"):
        return None
    events = history.at(row, "settle") or history.at(row, "import", "grade")
    return next((event for event in reversed(events) if event.rank is not None), None)


def lessons(history: History, events: Iterable[Event]) -> list[Lesson]:
    """These answers, less comparisons with a row that has lost its grade."""
    found = []
    for event in events:
        if event.reference is None:
            found.append(Lesson(event))
        elif shown := standard(history, event.reference):
            found.append(Lesson(event, shown.rank))
    return found


def opinions(events: Iterable[Event]) -> dict[int, list[int]]:
    """For each row that several people have given a single grade, the rank that each gave."""
    given: dict[int, dict[str, int]] = defaultdict(dict)
    for event in events:
        if event.rank is not None:
            given[event.row][event.annotator] = event.rank
    return {row: list(ranks.values()) for row, ranks in given.items() if len(ranks) > 1}


class Verdicts(NamedTuple):
    """What people's answers say, by position in the table."""

    #: The ranks that are left open; a single one where a person has given a grade.
    allowed: np.ndarray
    by_person: np.ndarray
    #: How many people gave each rank. A settlement counts alone.
    votes: np.ndarray


def verdicts(
    answers: Iterable[Lesson], positions: np.ndarray, n_grades: int, trusted: Collection[str] = ()
) -> Verdicts:
    """A settlement comes before single grades, and those before ranges and comparisons.

    Grades that differ are combined by how each person grades. Of ranges and comparisons that
    disagree, the ranks that most of them allow remain.
    """
    settled, single, loose = np.zeros((3, (positions >= 0).sum(), n_grades), dtype=np.int16)
    given: dict[tuple[int, str], int] = {}
    for lesson in answers:
        event, (low, high) = lesson.event, lesson.bounds(n_grades)
        if event.kind != "settle" and event.rank is not None:
            given[positions[event.row], event.annotator] = low
        else:
            counts = settled if event.kind == "settle" else loose
            counts[positions[event.row], low : high + 1] += 1
    rows, ranks = [row for row, _ in given], list(given.values())
    np.add.at(single, (rows, ranks), 1)
    votes = np.where(settled.any(axis=1, keepdims=True), settled, single)
    by_person = votes.any(axis=1)
    allowed = np.where(by_person[:, None], votes > 0, loose == loose.max(axis=1, keepdims=True))
    if (disputed := by_person & (allowed.sum(axis=1) > 1)).any():
        names, people = np.unique([name for _, name in given], return_inverse=True)
        numbers = tuple(np.flatnonzero(np.isin(names, list(trusted))).tolist())
        answered, combined = consensus(Answers.of(rows, ranks, ranks, people), n_grades, numbers)
        allowed[disputed] = np.eye(n_grades, dtype=bool)[combined[disputed[answered]]]
    return Verdicts(allowed, by_person, votes)


def contradictions(history: History, rows: Collection[int], n_grades: int) -> list[Event]:
    """The comparisons that no grade can satisfy, given their annotator's answers for that row."""
    answers = lessons(
        history, (event for row in sorted(rows) for event in history.at(row, *LESSONS))
    )
    spans: dict[tuple[int, str], tuple[int, int]] = {}
    for lesson in answers:
        key, (low, high) = (lesson.event.row, lesson.event.annotator), lesson.bounds(n_grades)
        least, most = spans.get(key, (low, high))
        spans[key] = max(low, least), min(high, most)
    impossible = {key for key, (low, high) in spans.items() if low > high}
    return [e for e, shown in answers if shown is not None and (e.row, e.annotator) in impossible]
