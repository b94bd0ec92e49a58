"""Asking and answering: the rules that the terminal, the page and Python share."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from ._claims import Claim, Question
from ._history import ANSWERS, OPINIONS, Event
from ._offer import SLACK, Asker, Offer
from ._planner import Planner
from ._record import Record
from ._settings import checked_text
from ._task import Reply, Task
from ._turns import (
    NotAllowed,
    OverBudget,
    Receipt,
    StaleTurn,
    Turn,
    acknowledged,
    no_turn,
    open_turn,
    question_of,
    signature,
)

T = TypeVar("T")
#: So that no guest can hold up the table by opening tabs.
_MOST_GUEST_PLACES = 4


class AnsweringDesk:
    """One person at one place. Every change is in the job file by the time its method returns.

    Claims, the budget and the identity of a request are checked in the transaction that saves it.
    """

    def __init__(
        self, record: Record, task: Task, planner: Planner, asker: Asker, guest: bool, local: bool
    ) -> None:
        self.name, self.guest = asker.names[0], guest
        self._record, self._task, self._planner = record, task, planner
        self._asker, self._local = asker, local

    def turn(self) -> Turn:
        """The question for this place, which stays the same until it is dealt with."""
        with self._record.reading():
            offer = self._offer()
            claim = self._own_claim(offer)
            shown = claim and self._show(claim)
            needs_plan = claim is None and offer.duty() is None
        if claim and shown:
            if claim.needs_renewal or claim.annotator != self.name:
                # On a full disk the item stays, and its answer is what reports the trouble.
                with suppress(OSError):
                    return self._record.write(self._claim) or self.turn()
            return shown
        if needs_plan:
            self._planner.prepare(self._asker)
        while (turn := self._record.write(self._claim)) is None:
            self._planner.prepare(self._asker, thorough=True)
        return turn

    def correction(self, answer_id: int) -> Turn:
        """The question of a past answer, put again. The open turn stays as it is."""
        with self._record.reading():
            return self._correction(self._past_answer(answer_id))

    def answer(self, token: str, reply: Reply, note: str = "") -> Receipt:
        """Save a reply to the turn with this token. Sending it again changes nothing."""
        note = checked_text("A note", note)
        return self._announced(*self._save(lambda: self._answer(token, reply, note)))

    def confirm(self, answer_id: int, note: str | None = None) -> Receipt:
        """Say that a doubted answer is right. The model learns nothing from that."""

        def confirm() -> Receipt:
            history, shown = self._record.history, self._past_answer(answer_id)
            text = history.note(shown) if note is None else checked_text("A note", note)
            event = Event("confirm", shown.row, about=shown.id, note=text)
            is_repeated = bool(history.confirmations(shown)) and text == history.note(shown)
            if not is_repeated:
                self._add(event)
            return Receipt(acknowledged(self._record, self._task, event), repeated=is_repeated)

        return self._save(confirm)

    @property
    def can_undo(self) -> bool:
        return self._record.glance().history.can_undo(*self._asker.names)

    def undo(self, request: str | None = None) -> Receipt:
        """Withdraw this person's last answer. The same ``request`` again withdraws no other."""
        key = None if request is None else f"undo {self.name} {checked_text('A request', request)}"
        receipt = self._save(lambda: self._undo(key))
        return receipt if receipt.turn else replace(receipt, turn=self.turn())

    def release(self) -> None:
        """Give up the open question, so that someone else may have it at once."""
        self._record.write(lambda: self._record.claims.release(self._asker.holder))

    def _offer(self) -> Offer:
        return Offer(self._record, self._task, self._asker)

    def _own_claim(self, offer: Offer) -> Claim | None:
        claim = self._record.claims.of(self._asker.holder)
        if claim is None or not self._is_unanswered(offer, claim.question):
            return None
        # A lapsed claim has had no money kept for it.
        money = offer.unspent if claim.is_live else offer.money
        return claim if offer.price(claim.question) <= max(money, 0) + SLACK else None

    def _is_unanswered(self, offer: Offer, question: Question) -> bool:
        is_audited = question.audit and self._record.history.at(question.row, "audit", "skip")
        return offer.is_open(question) and not is_audited

    def _claim(self) -> Turn | None:
        """Renew this place's claim or make a new one. None if the model must be asked first."""
        offer = self._offer()
        if claim := self._own_claim(offer):
            return self._hold(claim.question, claim.token)
        self._record.claims.release(self._asker.holder)
        plans = self._planner.plans(self._asker)
        if question := offer.duty() or next(filter(None, map(offer.first_of, plans)), None):
            return self._hold(question)
        if self._planner.patience is not None and (question := offer.stand_in()):
            return self._hold(question)
        is_final = self._planner.has_planned(self._asker, offer)
        return no_turn(self._record, self._task, self.name, offer.end()) if is_final else None

    def _hold(self, question: Question, token: str | None = None) -> Turn:
        claims, holder = self._record.claims, self._asker.holder
        if self.guest:
            others = [c for c in claims.elsewhere(holder) if c.annotator == self.name]
            for claim in sorted(others, key=lambda c: -c.expires)[_MOST_GUEST_PLACES - 1 :]:
                claims.release(claim.holder)
        return self._show(claims.take(holder, self.name, question, self._local, token))

    def _show(self, claim: Claim) -> Turn:
        return open_turn(self._record, self._task, self.name, claim.token, claim.question)

    def _is_own(self, event: Event) -> bool:
        """The grades that came with the table are the owner's."""
        is_tables = event.kind == "import" and not event.annotator and not self.guest
        return is_tables or event.annotator in self._asker.names

    def _past_answer(self, answer_id: int) -> Event:
        history = self._record.history
        if not history.stands(answer_id) or history.events[answer_id].kind not in ANSWERS:
            raise StaleTurn("that answer has since been changed or withdrawn")
        if self.guest and not self._is_own(history.events[answer_id]):
            raise NotAllowed("You can correct only your own answers.")
        return history.events[answer_id]

    def _correction(self, event: Event) -> Turn:
        record, task, history = self._record, self._task, self._record.history
        token = f"{record.id}-{event.id}-{history.last_id_of(event.row)}"
        turn = open_turn(record, task, self.name, token, question_of(record, task, event), event)
        others = [] if self.guest else history.at(event.row, *ANSWERS, "settle")
        remark = f"Correcting: {task.describe(event)}"
        if not self._is_own(event):
            remark = f"Your answer is kept beside: {task.describe(event)}{signature(event)}"
        return replace(
            turn,
            replaces=event.id,
            remark=remark,
            others=tuple(task.describe(e) + signature(e) for e in others if e.id != event.id),
            note=history.note(event) if self._is_own(event) else "",
        )

    def _answer(self, token: str, reply: Reply, note: str) -> tuple[Receipt, bool]:
        """Also returns whether the answer has ended an audit."""
        record, history = self._record, self._record.history
        if token in history.requests:
            return self._repeated(history.requests[token], reply), False
        claim, shown = record.claims.named(token), None
        if claim is None:
            shown = self._corrected(token)
            question = question_of(record, self._task, shown)
        elif self.guest and claim.annotator != self.name:
            raise NotAllowed("That question was put to someone else.")
        elif self._is_unanswered(self._offer(), claim.question):
            question = claim.question
        else:
            raise StaleTurn

        event = self._event(question, reply)._replace(note=note, request=token)
        if shown is not None and event.says_the_same(shown):
            note = note or ("" if self._is_own(shown) else history.note(shown))
            event = Event("confirm", shown.row, about=shown.id, note=note, request=token)
        elif shown is not None and self._is_own(shown):
            event = event._replace(replaces=shown.id)
        else:
            # Nobody has two grades for an item, and nobody's replaces another's.
            earlier = history.at(event.row, *OPINIONS)
            own = [each.id for each in earlier if each.annotator == self.name]
            replaces = own[-1] if own and event.kind in ("grade", "audit") else None
            event = event._replace(replaces=replaces, about=shown and shown.id)
        saved = self._add(event)
        if claim is not None:
            record.claims.release(claim.holder)
        warning = None
        if saved in self._task.contradictions(record, [saved.row]):
            item = f"item {saved.row + 1}"
            warning = f"That contradicts the scale or an earlier answer for {item}. It is kept."
        ends_audit = claim is not None and question.audit and not history.awaiting_audit()
        return Receipt(acknowledged(record, self._task, saved), warning), ends_audit

    def _event(self, question: Question, reply: Reply) -> Event:
        if reply.skip:
            return Event("skip", question.row, chance=question.chance)
        share = 1 if reply.outcome is None else self._record.settings.comparison_price
        event = self._task.event(question, reply, share * self._record.items.price(question.row))
        return event._replace(chance=question.chance)

    def _corrected(self, token: str) -> Event:
        """The answer that a token is for, unless something has happened to its item since."""
        parts = re.fullmatch(rf"{self._record.id}-([0-9]{{1,12}})(-[0-9]+)?", token)
        if parts is None:
            raise StaleTurn
        if parts[2] is None:
            raise ValueError("There is no item to answer for.")
        event = self._past_answer(int(parts[1]))
        if self._correction(event).token != token:
            raise StaleTurn("the item has been answered since it was shown")
        return event

    def _repeated(self, saved: Event, reply: Reply) -> Receipt:
        record, history = self._record, self._record.history
        is_mine = saved.annotator == self.name or not (self.guest or saved.annotator)
        if not is_mine or not history.stands(saved.id):
            raise StaleTurn
        said = history.events[saved.about or 0] if saved.kind == "confirm" else saved
        question = Question(said.row, said.reference, said.kind == "audit")
        with suppress(ValueError):
            if self._event(question, reply).says_the_same(said):
                return Receipt(acknowledged(record, self._task, saved), repeated=True)
        raise StaleTurn(
            f"item {said.row + 1} is already saved as {self._task.describe(said)}; undo changes it"
        )

    def _undo(self, request: str | None) -> Receipt:
        record, history = self._record, self._record.history
        if request in history.requests:
            undone = history.events[history.requests[request].replaces or 0]
            return Receipt(acknowledged(record, self._task, undone, "Undone"), repeated=True)
        event = history.last_undoable(*self._asker.names)
        if event is None:
            raise ValueError("There is nothing to undo.")
        self._add(Event("undo", event.row, replaces=event.id, request=request))
        record.claims.release(self._asker.holder)
        # What is left of a correction, a confirmation or a settlement is the answer before it.
        left = [e for e in history.at(event.row, *ANSWERS) if self._is_own(e) or not self.guest]
        before = [
            e for e in left if e.id in (event.replaces, event.about) or event.kind == "settle"
        ]
        if before:
            turn = self._correction(before[0])
        else:
            turn = self._hold(question_of(record, self._task, event))
        return Receipt(acknowledged(record, self._task, event, "Undone"), turn=turn)

    def _add(self, event: Event) -> Event:
        """Add to the history, if the budget allows."""
        history, budget = self._record.history, self._record.settings.budget
        extra, left = history.extra_charge(event), max(0, budget - history.spent())
        if budget and extra > left + SLACK:
            raise OverBudget(
                f"Not saved: that costs {extra:g}, and {left:g} of the budget of {budget:g} is "
                "left. Give a cheaper answer, or have the budget raised."
            )
        self._record.add([event._replace(annotator=self.name)])
        return history.events[history.last_id]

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
        audit = self._planner.measurement(thorough=True)[0].figures.audit
        result = audit or f"No item of it was {self._task.done}."
        return replace(receipt, announcement=f"The audit is complete. {result}")
