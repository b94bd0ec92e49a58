"""What happened in a job, and which of it still stands."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from ..tables import folded

#: What a person did when asked about a row.
_REPLIES = ("grade", "comparison", "skip", "audit")
#: One person's own word on a row, as opposed to a comparison or a settlement.
OPINIONS = ("import", "grade", "audit")
#: What the model learns from.
LESSONS = ("import", "grade", "comparison", "settle")
#: What a person can look up and correct.
ANSWERS = ("import", *_REPLIES)
_UNDOABLE = (*_REPLIES, "confirm", "settle")
KINDS = frozenset({*ANSWERS, *_UNDOABLE, "draw", "undo"})
_BUDGETED = ("grade", "comparison")
_MAX_NAME_LENGTH = 60


class Event(NamedTuple):
    """One line of a job's history, as docs/formats.md describes it.

    A correction names the event that it ``replaces``; so does an "undo", which puts nothing in
    its place. ``about`` is an answer that was on screen and stays in force.
    """

    kind: str
    row: int
    low: int | None = None
    high: int | None = None
    reference: int | None = None
    outcome: str | None = None
    annotator: str = ""
    price: float = 0.0
    replaces: int | None = None
    tags: tuple[str, ...] | None = None
    about: int | None = None
    chance: float | None = None
    note: str = ""
    request: str | None = None
    id: int = 0
    time: str = ""

    @property
    def rank(self) -> int | None:
        """The rank given, if the answer was a single grade."""
        return self.low if self.low == self.high else None

    @property
    def is_whole(self) -> bool:
        """Whether this is a full answer, unlike a range, a comparison or a skip."""
        return self.tags is not None or self.rank is not None

    @property
    def charge(self) -> float:
        """What counts against the budget."""
        return self.price if self.kind in _BUDGETED else 0.0

    def says_the_same(self, other: "Event") -> bool:
        content = attrgetter("row", "low", "high", "reference", "outcome", "tags")
        return content(self) == content(other)


def annotator_name(typed: str) -> str:
    if not isinstance(typed, str):
        raise TypeError(f'An annotator is a name, or "" for none; got {typed!r}.')
    name = " ".join(typed.split())
    if len(name) > _MAX_NAME_LENGTH or not name.isprintable():
        raise ValueError(f"An annotator's name is at most {_MAX_NAME_LENGTH} printable characters.")
    return name


class History:
    """A job's events, oldest first, and those that no later event has withdrawn.

    The events of ``removed`` rows do not stand, but what was paid for them stays spent. Every
    look-up that an answer needs is indexed, so that thousands of others do not slow it.
    """

    def __init__(self, events: Iterable[Event] = (), removed: Collection[int] = ()) -> None:
        self.events: dict[int, Event] = {}
        self.last_id = 0
        self.removed = frozenset(removed)
        #: The event that each request made.
        self.requests: dict[str, Event] = {}
        #: How many events stand, by kind, annotator and whether they are whole.
        self.counts: Counter[tuple[str, str, bool]] = Counter()
        #: How many whole answers stand for each row that has any.
        self.answered: dict[int, int] = {}
        self._by_kind: dict[str, dict[int, Event]] = defaultdict(dict)
        self._by_row: dict[int, dict[int, Event]] = defaultdict(dict)
        self._undoable: dict[str, set[int]] = defaultdict(set)
        self._touched: dict[int, int] = {}
        self._spellings: dict[str, str] = {}
        self._charges: Counter[float] = Counter()
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            name = self._spellings.setdefault(folded(event.annotator), event.annotator)
            if name != event.annotator:
                event = event._replace(annotator=name)
            self.events[event.id], self._touched[event.row] = event, event.id
            self.last_id = event.id
            if event.request is not None:
                self.requests[event.request] = event
            leaves, enters = self._effect(event)
            if leaves is not None:
                self._leave(leaves)
            if enters is not None:
                self._enter(enters)

    def last_id_of(self, row: int) -> int:
        return self._touched.get(row, 0)

    def spelling(self, typed: str) -> str:
        """An annotator's name as it was first typed. Letter case does not tell people apart."""
        name = annotator_name(typed)
        return self._spellings.get(folded(name), name)

    def stands(self, event_id: int) -> bool:
        return event_id in self.events and event_id in self._by_kind[self.events[event_id].kind]

    def standing(self, *kinds: str) -> list[Event]:
        """The events of these kinds that are in force, oldest first."""
        found = chain.from_iterable(self._by_kind[kind].values() for kind in kinds)
        return sorted(found, key=attrgetter("id"))

    def at(self, row: int, *kinds: str) -> list[Event]:
        """Those of them that are about one row."""
        found = self._by_row[row].values() if row in self._by_row else ()
        return sorted((event for event in found if event.kind in kinds), key=attrgetter("id"))

    def rows(self, *kinds: str) -> set[int]:
        """The rows with a standing event of these kinds."""
        return {event.row for kind in kinds for event in self._by_kind[kind].values()}

    def can_undo(self, *annotators: str) -> bool:
        return any(map(self._undoable.get, annotators))

    def last_undoable(self, *annotators: str) -> Event | None:
        last = max(chain.from_iterable(self._undoable[name] for name in annotators), default=None)
        return None if last is None else self.events[last]

    def spent(self) -> float:
        """The prices of the answers that have not been withdrawn, outside the audit."""
        return sum(charge * times for charge, times in self._charges.items())

    def extra_charge(self, event: Event) -> float:
        """By how much ``event`` would raise what is spent."""
        leaves, enters = self._effect(event)
        return (enters.charge if enters else 0) - (leaves.charge if leaves else 0)

    def confirmations(self, event: Event) -> list[Event]:
        return [each for each in self.at(event.row, "confirm") if each.about == event.id]

    def note(self, event: Event) -> str:
        """An answer's note, which a confirmation may have rewritten."""
        return [event, *self.confirmations(event)][-1].note

    def awaiting_audit(self) -> list[Event]:
        """The draws whose rows have been neither graded nor skipped in the audit."""
        return [draw for draw in self.standing("draw") if not self.at(draw.row, "audit", "skip")]

    def _effect(self, event: Event) -> tuple[Event | None, Event | None]:
        """What ``event`` withdraws, and what it puts in force."""
        replaced = None if event.replaces is None else self.events[event.replaces]
        if event.kind != "undo":
            return replaced, event
        # Undoing a correction brings back the answer that it corrected.
        is_correction = replaced is not None and replaced.replaces is not None
        return replaced, self.events[replaced.replaces] if is_correction else None  # type: ignore

    def _enter(self, event: Event) -> None:
        self._charges[event.charge] += 1
        if event.row not in self.removed:
            self._by_kind[event.kind][event.id] = self._by_row[event.row][event.id] = event
            self._count(event, 1)
            if event.kind in _UNDOABLE:
                self._undoable[event.annotator].add(event.id)

    def _leave(self, event: Event) -> None:
        self._charges[event.charge] -= 1
        if event.row not in self.removed:
            del self._by_kind[event.kind][event.id], self._by_row[event.row][event.id]
            self._undoable[event.annotator].discard(event.id)
            self._count(event, -1)

    def _count(self, event: Event, step: int) -> None:
        self.counts[event.kind, event.annotator, event.is_whole] += step
        if event.is_whole and (count := self.answered.pop(event.row, 0) + step):
            self.answered[event.row] = count
