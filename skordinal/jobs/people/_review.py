"""Looking back over answers: searching them, the doubtful and disputed ones, and the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from ...tables import folded
from .._progress import Insights
from ..store._history import ANSWERS, REPLIES, Event
from ..store._record import Record
from ..table._view import View
from ..tasks import Task
from ..tasks._grade_model import GradeModel
from ..tasks._grades import contradictions
from ..tasks._planner import Planner
from ._claims import Seat
from ._questions import Questions
from ._turns import NotAllowed

T = TypeVar("T")
_SUMMARY_LENGTH = 120
_KINDS = {"skip": "skip", "settle": "settlement"}
_KIND_WORDS = {"skip": {"skip", "skips", "skipped"}, "settle": {"settled", "settlement"}}


@dataclass(frozen=True)
class Answer:
    """A past answer, whose ``kind`` is "answer", "skip" or "settlement".

    ``cells`` are its item's first, by their titles, and ``summary`` has them on one line.
    ``reason`` says why the answer is doubted.
    """

    id: int
    row: int
    number: int
    cells: dict[str, str]
    summary: str
    text: str
    by: str
    kind: str
    note: str
    time: str
    has_picture: bool
    disputed: bool
    reason: str | None
    tags: tuple[str, ...] | None


@dataclass(frozen=True)
class Disagreement:
    """An unsettled item to which people have given answers that cannot all be right."""

    row: int
    number: int
    cells: dict[str, str]
    summary: str
    answers: list[Answer]


@dataclass(frozen=True)
class Found(Generic[T]):
    """Some ``items`` of a list that has ``total``."""

    items: list[T]
    total: int


class Review:
    """The half of a desk that changes nothing. A guest sees only their own answers."""

    def __init__(
        self, record: Record, task: Task, planner: Planner, view: View, seat: Seat
    ) -> None:
        self.name, self.guest = seat.names[0], seat.guest
        self._record, self._task, self._planner, self._view = record, task, planner, view
        self._seat, self._questions = seat, Questions(record, task, seat)

    def require_owner(self) -> None:
        if self.guest:
            raise NotAllowed("Only the job's owner can do that.")

    def search(self, text: str = "", offset: int = 0, limit: int = 50) -> Found[Answer]:
        """Find the answers, skips and settlements that show ``text`` in a list, newest first.

        If ``text`` is a grade, a tag, an item's number, "skipped", "settled" or "disputed", the
        answers that it names come first. Others then follow only if a whole cell, name or note
        equals it.
        """
        record, sought, offset = self._record, folded(text), max(0, offset)
        with record.reading():
            events = self._visible(record.history.standing(*REPLIES))
            events.sort(key=lambda event: -event.id)
            disputed = set(self._disputed()) if sought == "disputed" else set()
            notes = {e.about: e.note for e in record.history.standing("confirm")}
        if sought:
            exact = [e for e in events if e.row in disputed or self._is_named(e, sought)]
            # Each part lies between two line breaks, which folded text does not hold.
            part, first = f"\n{sought}\n" if exact else sought, {event.id for event in exact}
            lines = self._view.lines([event.row for event in events])
            events = exact + [
                event
                for event, line in zip(events, lines, strict=True)
                if event.id not in first
                and part
                in line.searchable + self._searchable(event, notes.get(event.id, event.note))
            ]
        return Found(self._listed(events[offset:][: max(0, limit)]), len(events))

    def answers_to(self, row: int) -> list[Answer]:
        """An item's answers, skips and settlement, oldest first."""
        with self._record.reading():
            return self._listed(self._visible(self._record.history.at(row, *REPLIES)))

    def skipped(self) -> list[Answer]:
        """This person's skips of items that are still unanswered. ``correction`` opens one."""
        with self._record.reading():
            return self._listed(self._skips())

    def doubts(self, most: int = 5) -> list[Answer]:
        """The answers most worth a second look, except those already confirmed or settled."""
        (_, slips), _ = self._planner.measurement()
        with self._record.reading():
            history = self._record.history
            reasons = {event.id: "no grade fits" for event in contradictions(self._record)}
            reasons |= {key: reason for key, reason in slips.items() if key not in reasons}
            events = [
                event
                for event in self._visible([history.events[key] for key in reasons])
                if history.stands(event.id)
                and history.last_seen(event) is event
                and not history.at(event.row, "settle")
            ]
            return self._listed(events[:most], reasons)

    def disagreements(self, limit: int = 50) -> Found[Disagreement]:
        """The unsettled items on which people disagree, widest first."""
        self.require_owner()
        with self._record.reading():
            rows, at = self._disputed(), self._record.history.at
            lists = [self._listed(at(row, *ANSWERS)) for row in rows[: max(0, limit)]]
        found = [Disagreement(a[0].row, a[0].number, a[0].cells, a[0].summary, a) for a in lists]
        return Found(found, len(rows))

    def explain(self, row: int) -> list[str]:
        """Why the model grades an item as it does. Show this only after the person has answered."""
        with self._record.reading():
            self._record.items.position(row)  # Refuses a row that the job does not have.
            if row == self._asked() or not self._visible(self._record.history.at(row, *ANSWERS)):
                raise ValueError("The model's reasons are shown once you have answered the item.")
        with self._planner.model() as model:
            return model.explain(row, self._known_columns())

    def insights(self) -> Insights:
        """The columns that drive the grade, and how hints compare with people."""
        (drivers, hints), behind = self._planner.latest(
            "insights",
            lambda model: model.insights() if isinstance(model, GradeModel) else ([], []),
        )
        if (columns := self._known_columns()) is not None:
            drivers = [each for each in drivers if each.column in columns]
            hints = [each for each in hints if each.hint in columns]
        return Insights(drivers, hints, behind)

    def _known_columns(self) -> list[str] | None:
        """The columns of which this person may hear; None for all."""
        return [field.name for field in self._view.fields] if self.guest else None

    def _asked(self) -> int | None:
        claim = self._record.claims.get(self._seat.place)
        return claim.question.row if claim and claim.is_live else None

    def _visible(self, events: list[Event]) -> list[Event]:
        if self.guest:
            return list(filter(self._questions.is_own, events))
        # A second opinion is worth little once the first has been seen.
        asked = self._asked()
        return [e for e in events if e.row != asked or e.annotator in self._seat.names]

    def _skips(self) -> list[Event]:
        history = self._record.history
        own = filter(self._questions.is_own, history.standing("skip"))
        return [skip for skip in own if not history.at(skip.row, *ANSWERS)]

    def _disputed(self) -> list[int]:
        return [] if self.guest else self._task.outcome(self._record).disputed

    def _is_named(self, event: Event, sought: str) -> bool:
        return (
            sought in _KIND_WORDS.get(event.kind, ())
            or sought.removeprefix("#").removeprefix("item ") == str(event.row + 1)
            or sought in self._task.names_in(event)
        )

    def _searchable(self, event: Event, note: str) -> str:
        parts = filter(None, [self._task.describe(event), event.annotator, note])
        return "".join(f"{folded(part)}\n" for part in parts)

    def _listed(
        self, events: Sequence[Event], reasons: dict[int, str] | None = None
    ) -> list[Answer]:
        record, found = self._record, []
        with record.reading():
            events = [event for event in events if record.items.has(event.row)]
            lines, disputed = self._view.lines([e.row for e in events]), set(self._disputed())
            for event, (cells, _, has_picture) in zip(events, lines, strict=True):
                summary = " · ".join(f"{title}: {cell}" for title, cell in cells.items())
                answer = Answer(
                    *(event.id, event.row, event.row + 1, cells, summary[:_SUMMARY_LENGTH]),
                    text=self._task.describe(event),
                    by=event.annotator,
                    kind=_KINDS.get(event.kind, "answer"),
                    note=record.history.last_seen(event).note,
                    time=event.time,
                    has_picture=has_picture,
                    disputed=event.row in disputed,
                    reason=(reasons or {}).get(event.id),
                    tags=event.tags,
                )
                found.append(answer)
        return found
