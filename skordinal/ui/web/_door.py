"""Whom a link's secret lets in. Every server asks for one, wherever it listens."""

import secrets
from contextlib import suppress
from typing import NamedTuple

from ...jobs import Desk, Job, NotAllowed, annotator_name, secret_digest

#: So many earlier links of a person working alone stay good, so that open tabs outlast a restart.
_OWN_LINKS = 10


class Person(NamedTuple):
    name: str
    owner: bool
    invited: bool


class Door:
    """A team's door knows only invitations. Any other also knows the links of the person who
    started the server, who is the owner under whatever name they give."""

    def __init__(self, job: Job, annotator: str = "", *, shared: bool = False) -> None:
        self._job, self.for_team = job, shared or job.people.is_team
        remembered = job.people.remembered
        self._name = annotator or remembered.get("name", "")
        #: The name first typed on a page that had none. The unnamed answers are that person's.
        self._heir = remembered.get("heir", "")
        self._own: list[str] = [] if self.for_team else remembered.get("links", [])
        self._tickets: dict[str, str] = {}

    def owners_secret(self) -> str:
        if self.for_team:
            return self._job.invite(self._name, owner=True)
        secret = secrets.token_urlsafe(32)
        self._own = [*self._own, secret_digest(secret)][-_OWN_LINKS:]
        self.remember(links=self._own)
        return secret

    def ticket(self, secret: str) -> str:
        """A stand-in that works once, for a command line, which other accounts can read."""
        self._tickets[secret_digest(ticket := secrets.token_urlsafe(32))] = secret
        return ticket

    def redeem(self, ticket: str) -> str:
        """The secret that a ticket stands for. Anything else is returned as it is."""
        return self._tickets.pop(secret_digest(ticket), ticket)

    def admit(self, secret: str) -> Person:
        if secret_digest(secret) in self._own:
            return Person(self._name, owner=True, invited=False)
        invitation = self._job.people.admit(secret)
        return Person(invitation.name, invitation.owner, invited=True)

    def desk(self, person: Person, place: str) -> Desk:
        is_heir = person.owner and person.name == self._heir
        return self._job.desk(person.name, place, guest=not person.owner, was_unnamed=is_heir)

    def rename(self, person: Person, name: str) -> str:
        if person.invited:
            raise NotAllowed("Your name comes with your link.")
        name = annotator_name(name)
        self._name, self._heir = name, self._heir or ("" if self._name else name)
        self.remember(name=self._name, heir=self._heir)
        return name

    def remember(self, **facts: object) -> None:
        with suppress(OSError):  # A read-only job can still be looked at.
            self._job.people.remember(**facts)
