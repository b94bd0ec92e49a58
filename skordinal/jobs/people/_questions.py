"""Putting a question to a person, and telling whether it still holds. All under the lock."""

from dataclasses import replace

from ...active import Question
from ...tables import folded
from ..store._history import ANSWERS, REPLIES, Event
from ..store._record import Record
from ..tasks import Task
from ..tasks._grades import outcomes, standard
from ._claims import Seat
from ._turns import Mode, NotAllowed, Reply, StaleTurn, Ticket, Turn


class Questions:
    """The turns of the person at one seat."""

    def __init__(self, record: Record, task: Task, seat: Seat) -> None:
        self._record, self._task, self._seat, self._name = record, task, seat, seat.names[0]

    def is_own(self, event: Event) -> bool:
        """The grades that came with the table are an owner's."""
        if self._seat.guest:
            return event.annotator == self._name and event.kind not in ("settle", "draw")
        return event.annotator in self._seat.names or (
            event.kind == "import" and not event.annotator
        )

    def new(self, question: Question) -> Turn:
        mode: Mode = "auditing" if question.audit else "answering"
        return self.turn(self._ticket(mode, question.row, self._usable(question), question.chance))

    def again(self, event: Event) -> Question:
        """The question to which ``event`` was the reply."""
        audit = event.row in self._record.replay.drawn
        return Question(event.row, self._usable(event), chance=event.chance, audit=audit)

    def past(self, answer_id: int) -> Turn:
        """A person corrects their own answer. An owner overrules another's by settling."""
        history = self._record.history
        event = history.events.get(answer_id)
        if event is not None and not self._record.items.has(event.row):
            raise _removed(event.row)
        if event is None or event.kind not in REPLIES or not history.stands(answer_id):
            raise StaleTurn("that answer has since been changed or withdrawn")
        if self._seat.guest and not self.is_own(event):
            raise NotAllowed("You can correct only your own answers.")
        if not self._seat.guest and (settled := history.at(event.row, "settle")):
            return self.settlement(event.row, settled[-1].id)
        question = self.again(event)
        if self.is_own(event):
            ticket = self._ticket(
                "correcting", event.row, question.reference, event.chance, event.id
            )
            return self.turn(ticket)
        if event.kind != "skip":
            return self.settlement(event.row, event.id)
        own = list(filter(self.is_own, history.at(event.row, *REPLIES)))
        return self.past(own[-1].id) if own else self.new(replace(question, chance=None))

    def settlement(self, row: int, shown: int | None = None) -> Turn:
        history = self._record.history
        self._record.items.position(row)  # Refuses a row that the job does not have.
        if not history.at(row, *ANSWERS):
            raise ValueError(f"Item {row + 1} has no answer to settle.")
        shown = next((event.id for event in history.at(row, "settle")), shown)
        return self.turn(self._ticket("settling", row, shown=shown))

    def read(self, token: str) -> Ticket:
        ticket = Ticket.of(token, self._record.signing_key)
        if folded(ticket.annotator) != folded(self._name):
            whom = ticket.annotator or "someone with no name"
            raise StaleTurn(f"that question was put to {whom}", "person")
        if ticket.mode == "settling" and self._seat.guest:
            raise NotAllowed("Only the job's owner can settle an item.")
        return ticket

    def check(self, ticket: Ticket) -> None:
        """Refuse a reply to a question that would be put differently now."""
        item = f"item {ticket.row + 1}"
        for row in (ticket.row, ticket.reference):
            if row is not None and not self._record.items.has(row):
                raise _removed(row)
        now = self._ticket(*ticket[1:6])
        if now.replied != ticket.replied:
            raise StaleTurn(f"you have answered {item} since, in another tab or window")
        if now.settled != ticket.settled:
            raise StaleTurn(f"the settlement of {item} has changed since it was shown")
        if ticket.shown is not None and not self._record.history.stands(ticket.shown):
            raise StaleTurn("that answer has since been changed or withdrawn")
        if now.edit != ticket.edit:
            cells = f"the cells of {item}" + ", or of the other," * (ticket.reference is not None)
            raise StaleTurn(f"{cells} have changed since they were shown", "changed")
        if now.standard != ticket.standard:
            raise StaleTurn(f"the grade that {item} was compared with has changed", "reference")

    def note(self, ticket: Ticket) -> str:
        """The note of the answer that is shown or, failing that, of one that was undone."""
        history = self._record.history
        if ticket.shown is None:
            kinds = ("settle",) if ticket.mode == "settling" else REPLIES
            own = [e for e in history.of(ticket.row) if e.kind in kinds and self.is_own(e)]
            return own[-1].note if own and not history.stands(own[-1].id) else ""
        shown = history.events[ticket.shown]
        is_theirs = ticket.mode == "settling" and shown.kind != "settle"
        return "" if is_theirs else history.last_seen(shown).note

    def turn(self, ticket: Ticket) -> Turn:
        record, row, history = self._record, ticket.row, self._record.history
        shown, is_audit = history.events.get(ticket.shown or 0), row in record.replay.drawn
        is_past = ticket.mode in ("correcting", "settling")
        others = history.at(row, *ANSWERS) if is_past and not self._seat.guest else []
        turn = Turn(
            ticket.token(record.signing_key),
            self._name,
            f"Item {row + 1}",
            row,
            ticket.mode,
            audit=is_audit,
            can_range=bool(record.settings.grades) and not is_audit and ticket.mode != "settling",
            can_skip=not is_past,
            replaces=ticket.shown,
            given=shown and reply_of(shown),
            others=tuple(
                self._signed(each)
                for each in others
                if each != shown or (ticket.mode == "settling" and each.kind != "settle")
            ),
            note=self.note(ticket),
            remark=self._remark(ticket, shown),
        )
        if ticket.reference is None or ticket.standard is None:
            return turn
        return replace(
            turn,
            question=f"How does item {row + 1} compare with item {ticket.reference + 1}?",
            reference=ticket.reference,
            reference_grade=record.settings.grades[ticket.standard],
            outcomes=outcomes(ticket.standard, len(record.settings.grades)),
        )

    def _usable(self, asked: Question | Event) -> int | None:
        """The reference, unless it has no grade to compare with."""
        is_usable = (
            asked.reference is not None and standard(self._record, asked.reference) is not None
        )
        return asked.reference if is_usable else None

    def _ticket(
        self,
        mode: Mode,
        row: int,
        reference: int | None = None,
        chance: float | None = None,
        shown: int | None = None,
    ) -> Ticket:
        record, events = self._record, self._record.history.of(row)
        own = [e.id for e in events if e.annotator == self._name and e.kind not in ("draw", "undo")]
        settled = record.history.at(row, "settle") if mode == "settling" else []
        return Ticket(
            *(self._name, mode, row, reference, chance, shown),
            edit=int(record.items.edits[[row, row if reference is None else reference]].max()),
            standard=None if reference is None else standard(record, reference),
            replied=max(own, default=0),
            settled=settled[-1].id if settled else 0,
        )

    def _remark(self, ticket: Ticket, shown: Event | None) -> str | None:
        if ticket.mode == "auditing":
            return f"Audit: {len(self._record.replay.log.awaiting_audit()):,} to go"
        if ticket.mode == "answering":
            answers = self._record.history.at(ticket.row, *ANSWERS)
            is_second = any(each.annotator not in self._seat.names for each in answers)
            return "Second opinion" if is_second else None
        if shown is None or (ticket.mode == "settling" and shown.kind != "settle"):
            return "Settling: give the final answer"
        said = self._task.describe(shown)
        return f"Settled as: {said}" if shown.kind == "settle" else f"Correcting: {said}"

    def _signed(self, event: Event) -> str:
        note = self._record.history.last_seen(event).note
        return self._task.describe(event) + signature(event) + (f": “{note}”" if note else "")


def reply_of(event: Event) -> Reply:
    return Reply(event.low, event.high, event.outcome, event.tags, skip=event.kind == "skip")


def signature(event: Event) -> str:
    if event.kind == "settle":
        return " (settled)"
    if event.annotator:
        return f" (by {event.annotator})"
    return " (imported)" if event.kind == "import" else ""


def logged(task: Task, event: Event) -> str:
    """An event as a line of the history."""
    line = f"#{event.id} {event.time[:19]}Z {event.kind} item {event.row + 1}"
    if event.kind in REPLIES:
        line += f": {task.describe(event)}{signature(event)}"
    if event.replaces is not None:
        line += f", withdraws #{event.replaces}"
    if event.about is not None:
        line += f", having seen #{event.about}"
    return line + (f"; note: {event.note}" if event.note else "")


def _removed(row: int) -> StaleTurn:
    return StaleTurn(f"item {row + 1} is no longer in the table", "removed")
