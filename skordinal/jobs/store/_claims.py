"""Who has which question on screen. The claims are in the job file, so every process heeds them.

A claim only keeps two people from the same work. No answer needs one in order to be saved.
"""

import time
from typing import NamedTuple

import psutil

from ...active import Question
from ._file import Store

#: How long an item is kept for someone whose page or terminal shows no sign of life.
CLAIM_SECONDS = 600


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
