"""What happened in a job, and which of it still stands."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ...tables import folded

#: A person's own grade, range or tags, as opposed to a comparison or a settlement.
OPINIONS = ("import", "grade", "audit")
#: What says something about an item.
ANSWERS = (*OPINIONS, "comparison", "settle")
#: What a person can look up and correct.
REPLIES = (*ANSWERS, "skip")
KINDS = (*REPLIES, "confirm", "draw", "undo")
_LONGEST_NAME = 60


class Event(NamedTuple):
    """One line of a job's history, as docs/formats.md describes it.

    A correction names the event that it ``replaces``; so does an "undo", which puts nothing in
    its place. A "confirm" is ``about`` an answer that stays in force.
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
    def is_whole(self) -> bool:
        """Whether this is a full answer, unlike a range, a comparison or a skip."""
        return self.tags is not None or (self.low is not None and self.low == self.high)

    @property
    def charge(self) -> float:
        """What counts against the budget."""
        return self.price if self.kind in ("grade", "comparison") else 0.0

    @property
    def content(self) -> tuple[object, ...]:
        """What it says, whoever said it and about whichever row."""
        tags = None if self.tags is None else frozenset(map(folded, self.tags))
        return self.low, self.high, self.reference, self.outcome, tags

    def says_the_same(self, other: "Event") -> bool:
        return (self.row, self.content) == (other.row, other.content)


def annotator_name(typed: str) -> str:
    if not isinstance(typed, str):
        raise TypeError(f'An annotator is a name, or "" for none; got {typed!r}.')
    name = " ".join(typed.split())
    if len(name) > _LONGEST_NAME or not name.isprintable():
        raise ValueError(f"An annotator's name is at most {_LONGEST_NAME} printable characters.")
    return name


class History:
    """A job's events, oldest first, and those that no later event has withdrawn.

    The events of ``removed`` rows do not stand, but what was paid for them stays spent.
    """

    def __init__(self, events: Iterable[Event] = (), removed: Collection[int] = ()) -> None:
        self.events: dict[int, Event] = {}
        self.last_id = 0
        self.removed = frozenset(removed)
        #: What was paid for the answers to removed rows.
        self.sunk = 0.0
        #: The event that each request made.
        self.requests: dict[str, Event] = {}
        #: The rows that came with an answer, whatever has become of it.
        self.brought: set[int] = set()
        #: For each event, the one that began its chain of corrections.
        self.origins: dict[int, int] = {}
        #: The folded tags that answers had in use, and so on offer, at each event.
        self.in_use: dict[int, frozenset[str]] = {0: frozenset()}
        self._uses = Counter[str]()
        self._standing: dict[int, Event] = {}  # By origin.
        self._by_row: dict[int, list[Event]] = defaultdict(list)
        self._spellings: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            if (typed := event.annotator) not in self._names:
                self._names[typed] = self._spellings.setdefault(folded(typed), typed)
            if self._names[typed] != typed:
                event = event._replace(annotator=self._names[typed])
            self.in_use[event.id] = self.in_use[self.last_id]
            self.events[event.id], self.last_id = event, event.id
            self._by_row[event.row].append(event)
            if event.request is not None:
                self.requests[event.request] = event
            if event.kind == "import":
                self.brought.add(event.row)
            origin = self.origins[event.replaces] if event.replaces else event.id
            self.origins[event.id] = origin
            if event.row in self.removed:
                self.sunk += self.extra_charge(event)
            else:
                self._apply(event, origin)

    def spelling(self, typed: str) -> str:
        """An annotator's name as it was first typed. Letter case does not tell people apart."""
        name = annotator_name(typed)
        return self._spellings.get(folded(name), name)

    def stands(self, event_id: int | None) -> bool:
        found = self._standing.get(self.origins.get(event_id or 0, 0))
        return found is not None and found.id == event_id

    def standing(self, *kinds: str) -> list[Event]:
        """The events of these kinds that are in force, oldest first.

        A correction has the place of what it corrected, so the order is that of the draws.
        """
        return [event for event in self._standing.values() if event.kind in kinds]

    def of(self, row: int) -> list[Event]:
        """All that has happened to a row, withdrawn or not."""
        return self._by_row.get(row, [])

    def at(self, row: int, *kinds: str) -> list[Event]:
        """The events of these kinds that are in force for a row."""
        return [e for e in self.of(row) if e.kind in kinds and self.stands(e.id)]

    def extra_charge(self, event: Event) -> float:
        """By how much ``event`` would raise what is spent."""
        leaves, enters = self._effect(event)
        return (enters.charge if enters else 0) - (leaves.charge if leaves else 0)

    def last_seen(self, event: Event) -> Event:
        """An answer's latest confirmation, which has its note, or else the answer itself."""
        return [event, *(e for e in self.at(event.row, "confirm") if e.about == event.id)][-1]

    def _apply(self, event: Event, origin: int) -> None:
        leaves, enters = self._effect(event)
        if enters is None:
            del self._standing[origin]
        else:
            self._standing[origin] = enters
        for each, step in ((leaves, -1), (enters, 1)):
            for tag in map(folded, (each and each.tags) or ()):
                self._uses[tag] += step
                if (self._uses[tag] > 0) != (tag in self.in_use[event.id]):
                    self.in_use[event.id] ^= {tag}

    def _effect(self, event: Event) -> tuple[Event | None, Event | None]:
        """What ``event`` withdraws, and what it puts in force."""
        replaced = None if event.replaces is None else self.events[event.replaces]
        if event.kind != "undo" or replaced is None:
            return replaced, event
        # Undoing a correction brings back the answer that it corrected.
        return replaced, self.events.get(replaced.replaces or 0)
