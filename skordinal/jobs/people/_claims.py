"""Who has which question on screen, and which question a place gets next.

The claims are in the job file, so every process heeds them. A claim only keeps two people from the
same work: no answer needs one in order to be saved. What is open is for ``Offer`` to say.
"""

import os
import time
from dataclasses import replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import psutil

from ...active import Offer, Question
from .._settings import checked_text
from ..store._file import Store
from ..store._history import REPLIES

if TYPE_CHECKING:
    from ..store._record import Record

#: How long an item is kept for someone whose page or terminal shows no sign of life.
CLAIM_SECONDS = 600
# These keep the random numbers of one purpose apart from another's.
_OVERLAP, _AUDIT, _STAND_IN = 1, 2, 3
#: A question's price is kept for a place this long after its last answer, so that people at work
#: are not refused as the budget ends, and an idle tab holds nobody up.
_FUNDED_SECONDS = 120
#: So that no guest can hold up the table by opening tabs.
_MOST_GUEST_PLACES = 4
_LONGEST_PLACE = 100


class Claim(NamedTuple):
    """A question that is open at one place: a tab, a terminal or a program."""

    place: str
    annotator: str
    #: It names items by their rows.
    question: Question
    expires: float
    #: Until when the question's price is kept back from others.
    funded: float
    #: The process whose end also ends the claim. A tab's claim outlives its server.
    process: int | None

    @property
    def is_live(self) -> bool:
        is_running = self.process is None or psutil.pid_exists(self.process)
        return is_running and self.expires > time.time()

    @property
    def needs_renewal(self) -> bool:
        return not self.is_live or self.expires < time.time() + CLAIM_SECONDS * 0.8


class Claims(dict[str, Claim]):
    """The claims by their places. They are changed inside the record's ``write``."""

    def __init__(self, store: Store) -> None:
        self._store = store
        #: When each place that this process serves last answered.
        self.answered_at: dict[str, float] = {}

    def load(self) -> None:
        stored = self._store.run("SELECT * FROM claims")
        self.clear()
        for place, name, row, reference, audit, chance, *rest in stored:
            question = Question(row, reference, chance=chance, audit=bool(audit))
            self[place] = Claim(place, name, question, *rest)

    def put(self, claim: Claim) -> None:
        question = claim.question
        self._store.run(
            "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(*claim[:2], question.row, question.reference, question.audit, question.chance),
            *claim[3:],
        )
        self[claim.place] = claim

    def drop(self, *places: str) -> None:
        for place in self.keys() & places:
            self._store.run("DELETE FROM claims WHERE place = ?", place)
            del self[place]


class Seat(NamedTuple):
    """A place, and the names that its person has answered under, the present one first."""

    place: str
    names: tuple[str, ...]
    guest: bool = False
    #: Whether the place ends with this process.
    local: bool = False

    @classmethod
    def at(cls, tab: str | None, names: tuple[str, ...], guest: bool, process: str) -> "Seat":
        """In a tab or, with None, in this process. No guest can name another person's tab."""
        if tab is None:
            return cls(process + names[0], names, guest, local=True)
        whose = f"guest/{len(names[0])}/{names[0]}/" if guest else "owner/"
        return cls(whose + checked_text("A place", tab)[:_LONGEST_PLACE], names, guest)


class Plan(NamedTuple):
    """Questions by position, best first, and the state of the job for which they were chosen."""

    questions: list[Question]
    state: Any
    last_id: int
    revision: int


class Openings:
    """What is open at a seat or, with None, to anybody. It is made under the record's lock."""

    def __init__(
        self, record: "Record", seat: Seat | None, copies: np.ndarray | None = None
    ) -> None:
        self._record, self._seat, self._copies = record, seat, copies
        self.items, self.settings, self.log = record.items, record.settings, record.replay.log
        self.last_id, self.names = record.history.last_id, seat.names if seat else ()
        live = [
            claim
            for claim in record.claims.values()
            if (seat is None or claim.place != seat.place) and claim.is_live
        ]
        asked = [(self._placed(claim.question), claim.funded > time.time()) for claim in live]
        #: The positions that are on other screens, and those questions whose price is kept.
        self.held = sorted({question.row for question, _ in asked if question})
        self.pending = [question for question, is_funded in asked if question and is_funded]
        self.budget = self.settings.budget - record.replay.sunk if self.settings.budget else None
        self.offer = self._offer(self.names, pending=self.pending, exclude=self.held)

    @property
    def state(self) -> Any:
        """While this is the same, so are the questions that can be asked."""
        return self.last_id, self.items, self.settings, self.held, self.offer.money

    def kept(self) -> Claim | None:
        """The seat's own claim or else one that its person has left, if it is still of use."""
        assert self._seat is not None
        claims = self._record.claims
        own = claims.get(self._seat.place)
        left = [c for c in claims.values() if c.annotator == self.names[0] and not c.is_live]
        for claim in filter(None, [own, *left]):
            # An item that is on screen stays there, whoever else has come to hold it.
            offer = self._offer(self.names) if claim.is_live else self.offer
            if (question := self._placed(claim.question)) and offer.allows(question):
                return claim
        return None

    def next(self, plans: list[Plan], at_random: bool) -> Question | None:
        """A question of the audit or for a second person, else the model's, else a random one."""
        question = self.offer.duty() or next(filter(None, map(self.first_of, plans)), None)
        if question is None and at_random:
            rng = self._rng(_STAND_IN, self.last_id, len(self.held))
            question = next(iter(self.offer.at_random(1, rng)), None)
        return question and _moved(question, self.items.rows)

    def first_of(self, plan: Plan) -> Question | None:
        """The best of a plan's questions that nothing has overtaken."""
        for question in plan.questions if plan.revision == self.items.revision else ():
            events = self._record.history.of(self.items.rows[question.row])
            if (not events or events[-1].id <= plan.last_id) and self.offer.allows(question):
                return question
        return None

    def barred(self) -> list[int]:
        """The positions that a model must not choose, though the log does not say so."""
        others = self.names[1:]
        replies = self._record.history.standing(*REPLIES) if others else ()
        return self.held + [self.items.position(e.row) for e in replies if e.annotator in others]

    def end(self) -> str:
        """Why there is no question."""
        alone = self._offer(self.names)
        is_left = self.held and (alone.duty() or alone.at_random(1, self._rng(_STAND_IN)))
        return "waiting" if is_left else "budget" if len(alone.fresh()) else "done"

    def affords(self, price: float) -> bool:
        """An answer that has been given comes before the questions that are still open."""
        return self._offer(self.names).affords(price)

    def is_finished(self) -> bool:
        return self._offer(()).is_finished()

    def audit_sample(self, size: int) -> list[tuple[int, float | None]]:
        """Rows and their chances. Cancelling an audit and starting another draws the same rows."""
        draws = self.offer.audit_sample(size, self._rng(_AUDIT, len(self.log)).permutation)
        return [(int(self.items.rows[draw.row]), draw.chance) for draw in draws]

    def _offer(self, names: tuple[str, ...], **elsewhere: Any) -> Offer:
        items, settings, overlap = self.items, self.settings, None
        if settings.overlap:
            # Later rows leave the numbers of earlier ones alone, so this survives an update.
            overlap = (
                self._rng(_OVERLAP).random(len(items.positions))[items.rows] < settings.overlap
            )
        share = settings.comparison_price
        return Offer(
            self.log,
            items.prices,
            comparison_prices=share * items.prices if share else None,
            budget=self.budget,
            names=tuple(name or None for name in names),
            overlap=overlap,
            copies=self._copies,
            **elsewhere,
        )

    def _placed(self, question: Question) -> Question | None:
        rows = [row for row in (question.row, question.reference) if row is not None]
        return _moved(question, self.items.positions) if all(map(self.items.has, rows)) else None

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *purpose])


def hold(record: "Record", seat: Seat, question: Question) -> Claim:
    """Put a question at a seat, in place of its last one and of lapsed claims on the row."""
    claims, name, now = record.claims, seat.names[0], time.time()
    claims.drop(
        *(c.place for c in claims.values() if c.question.row == question.row and not c.is_live)
    )
    if seat.guest:
        tabs = [c for c in claims.values() if c.annotator == name and c.place != seat.place]
        claims.drop(
            *(c.place for c in sorted(tabs, key=attrgetter("expires"))[: 1 - _MOST_GUEST_PLACES])
        )
    funded = claims.answered_at.get(seat.place, 0) + _FUNDED_SECONDS
    process = os.getpid() if seat.local else None
    claims.put(claim := Claim(seat.place, name, question, now + CLAIM_SECONDS, funded, process))
    return claim


def _moved(question: Question, to: np.ndarray) -> Question:
    reference = None if question.reference is None else int(to[question.reference])
    return replace(question, row=int(to[question.row]), reference=reference)
