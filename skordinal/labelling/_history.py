"""What happened in a job, and which of it still stands."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Kind = Literal["import", "grade", "comparison", "skip", "draw", "audit", "undo"]
#: What a person did when asked about a row.
REPLIES = ("grade", "comparison", "skip", "audit")
#: What the model learns from.
LESSONS = ("import", "grade", "comparison")


class Event(NamedTuple):
    """One line of a job's history. Rows and ranks count from 0.

    A range is a "grade" with ``low < high``. A "draw" sets a row aside for the audit. A correction
    names the event that it ``replaces``; so does an "undo", which puts nothing in its place.
    """

    kind: Kind
    row: int
    low: int | None = None
    high: int | None = None
    reference: int | None = None
    outcome: str | None = None
    annotator: str = ""
    price: float = 0.0
    replaces: int | None = None
    id: int = 0
    time: str = ""

    @property
    def rank(self) -> int | None:
        """The rank given, if the answer was a single grade."""
        return self.low if self.low == self.high else None

    def describe(self, grades: Sequence[str]) -> str:
        """Put the answer into words."""
        if self.reference is not None:
            relation = "the same as" if self.outcome == "same" else f"{self.outcome} than"
            return f"{relation} item {self.reference + 1}"
        if self.low is None or self.high is None:
            return "skipped"
        if self.low == self.high:
            return grades[self.low]
        joint = "or" if self.high == self.low + 1 else "to"
        return f"{grades[self.low]} {joint} {grades[self.high]}"


class History:
    """A job's events, oldest first, and those that no later event has withdrawn."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: dict[int, Event] = {}
        self._standing: dict[int, Event] = {}
        self._latest: dict[str, Event] = {}
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            self.events[event.id] = self._latest[event.annotator] = event
            replaced = None if event.replaces is None else self._standing.pop(event.replaces)
            if event.kind != "undo":
                self._standing[event.id] = event
            elif replaced is not None and replaced.replaces is not None:
                # Undoing a correction brings back the answer that it corrected.
                self._standing[replaced.replaces] = self.events[replaced.replaces]

    @property
    def last_id(self) -> int:
        return next(reversed(self.events), 0)

    def latest(self, annotator: str) -> Event | None:
        """The last thing that this annotator did, undoing included."""
        return self._latest.get(annotator)

    def stands(self, event_id: int) -> bool:
        return event_id in self._standing

    def standing(self, *kinds: str) -> list[Event]:
        """The events of these kinds that are in force, oldest first."""
        found = (event for event in self._standing.values() if event.kind in kinds)
        return sorted(found, key=lambda event: event.id)

    def rows(self, *kinds: str) -> set[int]:
        """The rows with a standing event of these kinds."""
        return {event.row for event in self.standing(*kinds)}

    def spent(self) -> float:
        """The prices of the answers that stand, outside the audit."""
        return sum(event.price for event in self.standing("grade", "comparison"))

    def graded(self) -> dict[int, int]:
        """The latest single rank given to each row outside the audit."""
        grades = self.standing("import", "grade")
        return {event.row: event.rank for event in grades if event.rank is not None}

    def answers(self) -> list[Event]:
        """The lessons and audit grades, less comparisons with a row that has lost its grade."""
        graded = self.graded()
        events = self.standing(*LESSONS, "audit")
        return [event for event in events if event.reference is None or event.reference in graded]

    def awaiting_audit(self) -> list[Event]:
        """The draws whose rows have been neither graded nor skipped in the audit."""
        done = self.rows("audit", "skip")
        return [draw for draw in self.standing("draw") if draw.row not in done]
