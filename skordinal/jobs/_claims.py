"""Who has which item on screen. The claims are in the job file, so every process heeds them."""

import os
import secrets
import time
from typing import NamedTuple

import psutil

from ._store import Store

#: How long an item is kept for someone whose page or terminal shows no sign of life.
CLAIM_SECONDS = 600


class Question(NamedTuple):
    """What to ask about a row. ``chance`` is that of its random draw; 0 if it was chosen."""

    row: int
    reference: int | None = None
    audit: bool = False
    chance: float | None = None


class Claim(NamedTuple):
    """A question that is open at one place, its ``holder``: a tab, a terminal or a notebook.

    A claim that has lapsed can still be answered, until someone else is given its row.
    """

    holder: str
    token: str
    annotator: str
    question: Question
    expires: float
    #: The process whose end also ends the claim. A tab's claim outlives its server.
    process: int | None

    @property
    def is_live(self) -> bool:
        is_running = self.process is None or psutil.pid_exists(self.process)
        return is_running and self.expires > time.time()

    @property
    def needs_renewal(self) -> bool:
        return self.expires < time.time() + CLAIM_SECONDS * 0.8


class Claims:
    """A place holds one row at most, and a row is held at one place at most."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_holder: dict[str, Claim] = {}

    def load(self) -> None:
        self._by_holder = {
            holder: Claim(holder, token, name, Question(row, reference, bool(audit), chance), *rest)
            for holder, token, name, row, reference, audit, chance, *rest in self._store.run(
                "SELECT * FROM claims"
            )
        }

    def all(self) -> list[Claim]:
        return list(self._by_holder.values())

    def of(self, holder: str) -> Claim | None:
        return self._by_holder.get(holder)

    def named(self, token: str) -> Claim | None:
        return next((claim for claim in self._by_holder.values() if claim.token == token), None)

    def elsewhere(self, holder: str | None) -> list[Claim]:
        """The live claims of other places."""
        return [c for c in self._by_holder.values() if c.holder != holder and c.is_live]

    def take(
        self, holder: str, annotator: str, question: Question, local: bool, token: str | None = None
    ) -> Claim:
        """Claim a row, in place of any other claim of this holder or on this row."""
        token, process = token or secrets.token_urlsafe(12), os.getpid() if local else None
        claim = Claim(holder, token, annotator, question, time.time() + CLAIM_SECONDS, process)
        self._store.run(
            "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *claim[:3],
            *question,
            *claim[4:],
        )
        others = {h: c for h, c in self._by_holder.items() if c.question.row != question.row}
        self._by_holder = others | {holder: claim}
        return claim

    def release(self, holder: str) -> None:
        if holder in self._by_holder:
            self._store.run("DELETE FROM claims WHERE holder = ?", holder)
            del self._by_holder[holder]
