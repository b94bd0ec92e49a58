"""Looking back over answers: searching them, the doubtful ones, and what only an owner may do."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from ..tables import folded
from ._desk import AnsweringDesk
from ._display import summaries
from ._figures import counted
from ._history import ANSWERS, LESSONS, OPINIONS, Event
from ._offer import Offer
from ._setup import configure
from ._task import Reply
from ._turns import NotAllowed, Receipt, acknowledged, question_of

_SUMMARY_LENGTH = 80


@dataclass(frozen=True)
class Answer:
    """A past answer. ``summary`` shows its item, and ``reason`` says why it is doubted."""

    id: int
    row: int
    number: int
    summary: str
    text: str
    by: str
    note: str
    time: str
    has_picture: bool
    reason: str | None = None
    tags: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Page:
    answers: list[Answer]
    total: int
    offset: int


@dataclass(frozen=True)
class Disagreement:
    row: int
    number: int
    summary: str
    answers: list[Answer]


class Desk(AnsweringDesk):
    """All that one person can do at one place."""

    def past(
        self,
        grade: int | None = None,
        item: int | None = None,
        text: str = "",
        find: str = "",
        offset: int = 0,
        limit: int = 50,
    ) -> Page:
        """The answers, newest first, that allow a rank, are for an item's number and hold a text.

        ``find`` is for a single search box: an answer as it is listed, or else an item's number,
        or else text.
        """
        with self._record.reading():
            events = self._visible(self._record.history.standing(*ANSWERS))[::-1]
        if grade is not None:
            events = [e for e in events if e.low is not None and e.low <= grade <= (e.high or 0)]
        if item is not None:
            events = [event for event in events if event.row + 1 == item]
        if find := folded(find):
            answers = [event for event in events if folded(self._task.describe(event)) == find]
            number = find.removeprefix("#").removeprefix("item ")
            items = [event for event in events if str(event.row + 1) == number]
            is_grade = find in map(folded, self._record.settings.grades)
            events = answers if is_grade else answers or items or self._holding(events, find)
        if text := folded(text):
            events = self._holding(events, text)
        offset = max(0, offset)
        return Page(self._listed(events[offset : offset + max(0, limit)]), len(events), offset)

    def doubts(self, most: int = 5) -> list[Answer]:
        """The answers most worth a second look, less those confirmed or settled."""
        slips = self._planner.measurement()[0].doubts
        with self._record.reading():
            history = self._record.history
            impossible = self._task.contradictions(self._record, history.rows("comparison"))
            reasons = {event.id: "no grade fits" for event in impossible}
            reasons |= {key: reason for key, reason in slips.items() if key not in reasons}
            events = [
                event
                for event in self._visible([history.events[key] for key in reasons])
                if history.stands(event.id)
                and not (history.confirmations(event) or history.at(event.row, "settle"))
            ]
        return self._listed(events[:most], reasons)

    def explain(self, row: int) -> list[str]:
        """Why the model grades an item as it does. That would sway an answer not yet given."""
        with self._record.reading():
            self._record.items.position(row)  # Refuses a row that the job does not have.
            answers = self._record.history.at(row, *LESSONS, "audit")
            claim = self._record.claims.of(self._asker.holder)
            is_asked = claim is not None and claim.question.row == row
            if is_asked or not any(self._is_own(e) or not self.guest for e in answers):
                raise ValueError("The model's reasons are shown once you have answered the item.")
        with self._planner.model() as model:
            return model.explain(row)

    def require_owner(self) -> None:
        if self.guest:
            raise NotAllowed("Only the job's owner can do that.")

    def configure(self, **settings: Any) -> None:
        self.require_owner()
        configure(self._record, self._planner, settings)

    def start_audit(self, size: int) -> Receipt:
        """Set aside up to ``size`` random items, which are asked next."""

        def start() -> Receipt:
            record = self._record
            if record.history.awaiting_audit():
                raise ValueError("An audit is under way. Finish it first.")
            if not record.history.rows(*LESSONS):
                raise ValueError(
                    "An audit checks the model, which has nothing to learn from yet. "
                    f"{self._task.verb.capitalize()} some items first."
                )
            rows = Offer(record, self._task, self._asker).audit_sample(size)
            if not rows:
                raise ValueError(f"No un{self._task.done} item is left to audit.")
            record.add(Event("draw", row, annotator=self.name) for row in rows)
            record.claims.release(self._asker.holder)
            drawn = counted(len(rows), "random item")
            return Receipt(f"Drew {drawn} for the audit. Its result is shown at the end.")

        self.require_owner()
        if not isinstance(size, Integral) or size < 1:
            raise ValueError("An audit needs a whole number of items, and at least one.")
        return self._save(start)

    def end_audit(self) -> Receipt:
        """Release the items not yet audited. They come in random order, so the rest is random."""

        def end() -> bool:
            draws = self._record.history.awaiting_audit()
            self._record.add(
                Event("undo", d.row, annotator=self.name, replaces=d.id) for d in draws
            )
            return bool(draws)

        self.require_owner()
        has_ended = self._save(end)
        return self._announced(Receipt("The audit has ended.", repeated=not has_ended), has_ended)

    def disagreements(self, offset: int = 0, limit: int = 50) -> tuple[list[Disagreement], int]:
        """Some of the unsettled items on which people disagree, widest first, and their number."""
        self.require_owner()
        with self._record.reading():
            rows = self._task.disputed(self._record)
            shown = rows[max(0, offset) :][: max(0, limit)]
            events = [self._record.history.at(row, *OPINIONS) for row in shown]
        lists = map(self._listed, events)
        return [Disagreement(a[0].row, a[0].number, a[0].summary, a) for a in lists], len(rows)

    def settle(self, row: int, reply: Reply) -> Receipt:
        """Give an item its final answer. People's own answers stay, and so does their agreement."""

        def settle() -> Receipt:
            record, history = self._record, self._record.history
            answers, earlier = history.at(row, *LESSONS, "audit"), history.at(row, "settle")
            if not answers:
                raise ValueError(f"Item {row + 1} has no answer to settle.")
            # As in an audit, only a single answer will do.
            question = question_of(record, self._task, answers[0])._replace(audit=True)
            event = self._task.event(question._replace(reference=None), reply, 0.0)
            event = event._replace(kind="settle", replaces=earlier[-1].id if earlier else None)
            is_repeated = bool(earlier) and earlier[-1].says_the_same(event)
            if not is_repeated:
                self._add(event)
            return Receipt(acknowledged(record, self._task, event), repeated=is_repeated)

        self.require_owner()
        return self._save(settle)

    def _visible(self, events: list[Event]) -> list[Event]:
        if self.guest:
            return [event for event in events if event.annotator == self.name]
        # A second opinion is worth little once the first has been seen.
        claim = self._record.claims.of(self._asker.holder)
        asked = claim and claim.question.row
        return [e for e in events if e.row != asked or e.annotator in self._asker.names]

    def _holding(self, events: list[Event], text: str) -> list[Event]:
        cells = summaries(self._record, [event.row for event in events])
        with self._record.reading():
            notes = list(map(self._record.history.note, events))
        return [
            event
            for event, *texts in zip(events, cells, notes, strict=True)
            if text in folded(" ".join([*texts, event.annotator]))
        ]

    def _listed(
        self, events: Sequence[Event], reasons: dict[int, str] | None = None
    ) -> list[Answer]:
        record = self._record
        with record.reading():
            items, column = record.items, record.settings.image_column
            events = [event for event in events if event.row not in record.history.removed]
            return [
                Answer(
                    id=event.id,
                    row=event.row,
                    number=event.row + 1,
                    summary=summary[:_SUMMARY_LENGTH],
                    text=self._task.describe(event),
                    by=event.annotator,
                    note=record.history.note(event),
                    time=event.time,
                    has_picture=column is not None
                    and bool(items.table.cells[column].iat[items.position(event.row)].strip()),
                    reason=(reasons or {}).get(event.id),
                    tags=event.tags,
                )
                for event, summary in zip(
                    events, summaries(record, [event.row for event in events]), strict=True
                )
            ]
