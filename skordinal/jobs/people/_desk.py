"""Asking and answering: the rules that the terminal, the page and Python share."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import TypeVar

from ..._core import counted
from .._progress import amount
from .._settings import checked_text
from ..store._history import ANSWERS, OPINIONS, Event
from ..tasks._grades import comparison, contradictions
from ._claims import Openings, hold
from ._questions import reply_of
from ._review import Review
from ._turns import NotAllowed, OverBudget, Receipt, Reply, StaleTurn, Ticket, Turn

T = TypeVar("T")
_UNDOABLE = ("grade", "comparison", "skip", "audit", "confirm", "settle")
_ENDS = {
    "done": "No item is left to {}.",
    "budget": "No item is left within the budget.",
    "waiting": "The items that are left are open in another tab or with someone else.",
}


class Desk(Review):
    """The actions of one person at one tab, terminal or program. ``Job.desk`` makes one.

    Every change is in the job file by the time its method returns. The budget, and whether a
    question still holds, are checked in the transaction that saves its answer.
    """

    def turn(self) -> Turn:
        """This desk's open question, which stays the same until it is answered or skipped."""
        with self._record.reading():
            openings = self._openings()
            claim = openings.kept()
            shown = claim and self._questions.new(claim.question)
            needs_plan = claim is None and openings.offer.duty() is None
        if claim and shown:
            if claim.needs_renewal or claim.annotator != self.name:
                # On a full disk the item stays, and its answer is what reports the trouble.
                with suppress(OSError):
                    return self._record.write(self._claim) or self.turn()
            return shown
        if needs_plan:
            self._planner.prepare(self._seat)
        while (turn := self._record.write(self._claim)) is None:
            self._planner.prepare(self._seat, thorough=True)
        return turn

    def correction(self, answer_id: int) -> Turn:
        """Ask a past answer's question again, so that it can be corrected. The open turn stays.

        An owner who opens someone else's answer, or any answer to a settled item, is asked to
        settle the item instead.
        """
        with self._record.reading():
            return self._questions.past(answer_id)

    def settlement(self, row: int) -> Turn:
        """Ask for an item's final answer. People's own answers and their agreement are kept."""
        self.require_owner()
        with self._record.reading():
            return self._questions.settlement(row)

    def check(self, token: str) -> None:
        """Raise the error, if any, with which an answer to this turn would be refused."""
        with self._record.reading():
            self._questions.check(self._questions.read(token))

    def answer(self, token: str, reply: Reply, note: str | None = None) -> Receipt:
        """Save a reply to a turn of any mode. Sending it again changes nothing.

        If ``note`` is None, the turn keeps the note that it has.
        """
        note = None if note is None else checked_text("A note", note)
        return self._announced(*self._save(lambda: self._answer(token, reply, note)))

    def undoable(self, row: int | None = None) -> str | None:
        """What ``undo`` would withdraw, in words."""
        with self._record.reading():
            event = self._last_action(row)
            return event and ("the audit" if event.kind == "draw" else self._worded(event))

    def undo(self, request: str | None = None, row: int | None = None) -> Receipt:
        """Withdraw this person's last action or, with ``row``, their last action on that item.

        A call that repeats an earlier ``request`` withdraws nothing more.
        """
        key = None if request is None else f"undo {self.name} {checked_text('A request', request)}"
        receipt = self._save(lambda: self._undo(key, row))
        return receipt if receipt.turn else replace(receipt, turn=self.turn())

    def release(self) -> None:
        """Offer the open question to others. This person keeps it until someone takes it."""

        def lapse() -> None:
            if claim := self._record.claims.get(self._seat.place):
                self._record.claims.put(claim._replace(expires=0))

        self._record.write(lapse)

    def start_audit(self, size: int) -> Receipt:
        """Set aside up to ``size`` random items, which are asked next."""

        def start() -> Receipt:
            record, task = self._record, self._task
            if len(record.replay.log.awaiting_audit()):
                raise ValueError("An audit is under way. Finish it first.")
            if not record.history.standing(*ANSWERS):
                raise ValueError(
                    "An audit checks the model, which has nothing to learn from yet. "
                    f"{task.verb.capitalize()} some items first."
                )
            if not (draws := self._openings().audit_sample(size)):
                raise ValueError(f"No un{task.done} item is left to audit.")
            record.add(Event("draw", row, annotator=self.name, chance=p) for row, p in draws)
            record.claims.drop(self._seat.place)
            drawn = counted(len(draws), "random item")
            return Receipt(f"Drew {drawn} for the audit. Its result is shown at the end.")

        self.require_owner()
        if not isinstance(size, Integral) or size < 1:
            raise ValueError("An audit needs a whole number of items, and at least one.")
        self._planner.build()
        return self._save(start)

    def end_audit(self) -> Receipt:
        """End the audit, and release the items that it has not reached.

        Its items are asked in random order, so those that were answered are still a random sample.
        """
        self.require_owner()
        has_ended = self._save(self._withdraw_draws)
        return self._announced(Receipt("The audit has ended.", repeated=not has_ended), has_ended)

    def _openings(self) -> Openings:
        return self._planner.openings(self._seat)

    def _claim(self) -> Turn | None:
        """Renew this place's claim or make a new one. None if the model must be asked first."""
        record, planner, openings = self._record, self._planner, self._openings()
        is_final = planner.has_planned(self._seat, openings)
        claim, plans = openings.kept(), planner.plans(self._seat)
        question = claim.question if claim else openings.next(plans, planner.is_hurried or is_final)
        if question:
            return self._questions.new(hold(record, self._seat, question).question)
        record.claims.drop(self._seat.place)
        # Only comparisons and second opinions can be left when no item is.
        is_plain = not (record.settings.comparison_price or record.settings.second_opinions)
        if not (is_final or (planner.is_hurried and is_plain)):
            return None
        end = openings.end()
        text = _ENDS[end].format(self._task.verb)
        return Turn("", self.name, text, end=end, skipped=len(self._skips()))

    def _answer(self, token: str, reply: Reply, note: str | None) -> tuple[Receipt, bool]:
        """Also returns whether the answer has ended an audit."""
        record, ticket, request = self._record, self._questions.read(token), token.partition(".")[0]
        if saved := record.history.requests.get(request):
            return self._repeated(saved, ticket, reply), False
        self._questions.check(ticket)
        note = self._questions.note(ticket) if note is None else note
        was_auditing = len(record.replay.log.awaiting_audit())
        saved = self._add(self._event(ticket, reply)._replace(note=note, request=request))
        if ticket.mode in ("answering", "auditing"):
            claims = record.claims
            own = [c for c in claims.values() if c.annotator == self.name]
            claims.drop(*(c.place for c in own if c.question.row == ticket.row))
            claims.answered_at[self._seat.place] = time.time()
        ends_audit = bool(was_auditing) and not len(record.replay.log.awaiting_audit())
        return Receipt(f"Saved: {self._worded(saved)}.", self._warning(saved)), ends_audit

    def _event(self, ticket: Ticket, reply: Reply) -> Event:
        """What a reply says. Only a correction replaces anything, and only what was shown."""
        record, row = self._record, ticket.row
        shown = record.history.events.get(ticket.shown or 0)
        is_settling, is_audit = ticket.mode == "settling", row in record.replay.drawn
        if reply.keep:
            if shown is None:
                raise ValueError("No past answer is shown, so there is none to keep.")
            if not is_settling:
                return Event("confirm", row, about=shown.id)
            reply = reply_of(shown)
        price = float(record.items.prices[record.items.position(row)])
        if reply.skip:
            if is_settling or (shown and shown.kind != "skip"):
                raise ValueError("A past answer cannot be skipped, so it stays. Undo withdraws it.")
            event = Event("skip", row)
        elif reply.outcome is not None and not (is_audit or is_settling):
            event = comparison(row, ticket.reference, reply.outcome)
            event = event._replace(price=price * record.settings.comparison_price)
        else:
            event = self._task.said(record, row, reply)
            if (is_audit or is_settling) and not event.is_whole:
                raise ValueError("That needs a single grade. Give the likeliest.")
            kind = "settle" if is_settling else "audit" if is_audit else "grade"
            # What was asked for an audit stays free, even if that has been ended meanwhile.
            is_free = is_settling or (ticket.mode == "auditing" and not is_audit)
            event = event._replace(kind=kind, price=0.0 if is_free else price)
        replaced = record.history.events.get(ticket.settled) if is_settling else shown
        if replaced is not None and event.says_the_same(replaced):
            return Event("confirm", row, about=replaced.id)
        chance = None if ticket.mode == "auditing" else ticket.chance
        return event._replace(replaces=replaced and replaced.id, chance=chance)

    def _warning(self, saved: Event) -> str | None:
        history, item = self._record.history, f"item {saved.row + 1}"
        if saved.kind in OPINIONS or saved.kind == "comparison":
            for settled in history.at(saved.row, "settle"):
                if not settled.says_the_same(saved):
                    said = self._task.describe(settled)
                    return f"The owner has settled {item} as {said}, and that stands."
        if saved.kind == "comparison" and saved in contradictions(self._record):
            return f"That contradicts the scale or an earlier answer for {item}. It is kept."
        return None

    def _repeated(self, saved: Event, ticket: Ticket, reply: Reply) -> Receipt:
        history = self._record.history
        if not self._record.items.has(saved.row):
            self._questions.check(ticket)
        if not history.stands(saved.id):
            raise StaleTurn(f"your answer to item {saved.row + 1} has since been changed or undone")
        with suppress(ValueError):
            event = self._event(ticket, reply)
            if event.says_the_same(saved) and event.about == saved.about:
                return Receipt(f"Saved: {self._worded(saved)}.", repeated=True)
        said = self._task.describe(history.events.get(saved.about or 0, saved))
        raise StaleTurn(f"item {saved.row + 1} is already saved as {said}; undo changes it")

    def _last_action(self, row: int | None) -> Event | None:
        history, replay = self._record.history, self._record.replay
        awaiting = (
            set(replay.items.rows[replay.log.awaiting_audit()].tolist()) if row is None else ()
        )
        for event in reversed(history.events.values() if row is None else history.of(row)):
            is_action = event.kind in _UNDOABLE or (event.kind == "draw" and event.row in awaiting)
            if is_action and self._questions.is_own(event) and history.stands(event.id):
                return event
        return None

    def _undo(self, request: str | None, row: int | None) -> Receipt:
        record, history, questions = self._record, self._record.history, self._questions
        saved = history.requests.get(request or "")
        event = history.events[saved.replaces or 0] if saved else self._last_action(row)
        if event is None:
            about = "" if row is None else f" for item {row + 1}"
            raise ValueError(f"There is nothing to undo{about}.")
        text = (
            "The audit is cancelled." if event.kind == "draw" else f"Undone: {self._worded(event)}."
        )
        if saved:
            return Receipt(text, repeated=True)
        if event.kind == "draw":
            self._withdraw_draws(request)
            return Receipt(text)
        self._add(Event("undo", event.row, replaces=event.id, request=request))
        # What is left of a correction or a confirmation is the answer before it.
        before = history.events.get(event.replaces or event.about or 0)
        if before and history.stands(before.id) and (questions.is_own(before) or not self.guest):
            turn = questions.past(before.id)
        elif event.kind == "settle" and history.at(event.row, *ANSWERS):
            turn = replace(questions.settlement(event.row), given=reply_of(event))
        elif event.kind in ("settle", "confirm"):
            return Receipt(text)
        else:
            question = hold(record, self._seat, questions.again(event)).question
            turn = replace(questions.new(question), given=reply_of(event))
        return Receipt(text, turn=replace(turn, note=event.note or turn.note))

    def _withdraw_draws(self, request: str | None = None) -> bool:
        record = self._record
        rows = record.items.rows[record.replay.log.awaiting_audit()].tolist()
        record.add(
            Event("undo", row, annotator=self.name, replaces=draw.id, request=request)
            for row in rows
            for draw in record.history.at(row, "draw")
        )
        return bool(rows)

    def _add(self, event: Event) -> Event:
        """Add to the history, if the budget allows."""
        record, history = self._record, self._record.history
        extra, budget = history.extra_charge(event), record.settings.budget
        if extra > 0 and not self._openings().affords(extra):
            left = amount(max(0, budget - record.spent))
            raise OverBudget(
                f"Not saved: that costs {amount(extra)}, and {left} of the budget of "
                f"{amount(budget)} is left. Give a cheaper answer, or have the budget raised."
            )
        record.add([event._replace(annotator=self.name)])
        return history.events[history.last_id]

    def _worded(self, event: Event) -> str:
        said = self._record.history.events[event.about or 0] if event.kind == "confirm" else event
        suffix = {"confirm": ", confirmed", "settle": ", settled"}.get(event.kind, "")
        return f"item {event.row + 1}, {self._task.describe(said)}{suffix}"

    def _save(self, change: Callable[[], T]) -> T:
        try:
            return self._record.write(change)
        except NotAllowed:
            raise
        except OSError as error:
            raise OSError(f"Not saved. {error}") from None

    def _announced(self, receipt: Receipt, ends_audit: bool) -> Receipt:
        if not ends_audit:
            return receipt
        (figures, _), is_behind = self._planner.measurement()
        if is_behind:
            result = "Its result follows with the figures."
        else:
            result = (
                figures.audit.text if figures.audit else f"No item of it was {self._task.done}."
            )
        return replace(receipt, announcement=f"The audit is complete. {result}")
