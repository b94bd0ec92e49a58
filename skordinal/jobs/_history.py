"""What happened in a job, and which of it still stands."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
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
        # By kind, so that thousands of imported grades do not slow the look at anything else.
        self._standing: dict[str, dict[int, Event]] = defaultdict(dict)
        self._latest: dict[str, Event] = {}
        self._graded: dict[int, int] | None = None
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            self.events[event.id] = self._latest[event.annotator] = event
            self._graded = None
            replaced = None if event.replaces is None else self.events[event.replaces]
            if replaced is not None:
                del self._standing[replaced.kind][replaced.id]
            if event.kind != "undo":
                self._standing[event.kind][event.id] = event
            elif replaced is not None and replaced.replaces is not None:
                # Undoing a correction brings back the answer that it corrected.
                original = self.events[replaced.replaces]
                self._standing[original.kind][original.id] = original

    @property
    def last_id(self) -> int:
        return next(reversed(self.events), 0)

    def latest(self, annotator: str) -> Event | None:
        """The last thing that this annotator did, undoing included."""
        return self._latest.get(annotator)

    def stands(self, event_id: int) -> bool:
        return any(event_id in events for events in self._standing.values())

    def standing(self, *kinds: str) -> list[Event]:
        """The events of these kinds that are in force, oldest first."""
        found = chain.from_iterable(self._standing[kind].values() for kind in kinds)
        return sorted(found, key=attrgetter("id"))

    def rows(self, *kinds: str) -> set[int]:
        """The rows with a standing event of these kinds."""
        return {event.row for kind in kinds for event in self._standing[kind].values()}

    def spent(self) -> float:
        """The prices of the answers that stand, outside the audit."""
        return sum(event.price for event in self.standing("grade", "comparison"))

    def graded(self) -> Mapping[int, int]:
        """The latest single rank given to each row outside the audit."""
        if self._graded is None:
            grades = self.standing("import", "grade")
            self._graded = {e.row: e.low for e in grades if e.low == e.high and e.low is not None}
        return self._graded

    def answers(self) -> list[Event]:
        """The lessons and audit grades, less comparisons with a row that has lost its grade."""
        graded = self.graded()
        events = self.standing(*LESSONS, "audit")
        return [event for event in events if event.reference is None or event.reference in graded]

    def awaiting_audit(self) -> list[Event]:
        """The draws whose rows have been neither graded nor skipped in the audit."""
        done = self.rows("audit", "skip")
        return [draw for draw in self.standing("draw") if draw.row not in done]
