"""Who may answer on a server. The job file holds only a hash of each secret."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any

from ...tables import folded, listed, quoted
from ..store._record import Record
from ._turns import NotAllowed


@dataclass(frozen=True)
class Invitation:
    """Its link answers as ``name``. An ``owner``'s link can also download and change settings."""

    name: str
    owner: bool


class People:
    """A job's invitations, and what its server remembers. ``Job.people`` is one."""

    def __init__(self, record: Record) -> None:
        self._record, self._run = record, record.store.run

    @property
    def is_team(self) -> bool:
        """Whether the job has ever been served to a team, or had a guest. That is never undone."""
        has_guests = self._run("SELECT 1 FROM invitations WHERE NOT owner LIMIT 1")
        return bool(has_guests or self.remembered.get("team"))

    @property
    def remembered(self) -> dict[str, Any]:
        with self._record.reading():
            return dict(self._record.stored.get("server", {}))

    def remember(self, **values: Any) -> None:
        """Keep what JSON can hold, such as the server's address. ``team=True`` sets ``is_team``."""

        def merged() -> dict[str, Any]:
            old = self.remembered
            return old | values | ({"team": True} if old.get("team") else {})

        if merged() != self.remembered:
            self._record.write(lambda: self._record.save_settings({"server": merged()}))

    def invite(self, name: str, owner: bool = False) -> str:
        """Return a new secret. Earlier ones for the name stay valid."""

        def add() -> None:
            spelt = self._record.history.spelling(name)
            if not spelt and not owner:
                raise ValueError("A guest needs a name, under which their answers are kept.")
            self._run(
                "INSERT INTO invitations (digest, name, owner) VALUES (?, ?, ?)",
                *(secret_digest(secret), self._names().get(folded(spelt), spelt), owner),
            )

        secret = secrets.token_urlsafe(32)
        self._record.write(add)
        return secret

    def admit(self, secret: str) -> Invitation:
        """Whose secret this is. One that is unknown or revoked raises ``NotAllowed``."""
        query = "SELECT name, owner, revoked FROM invitations WHERE digest = ?"
        for name, owner, revoked in self._run(query, secret_digest(secret)):
            if revoked:
                raise NotAllowed("The job's owner has revoked your link.", "revoked")
            return Invitation(name, bool(owner))
        raise NotAllowed("Your link is missing or wrong. Ask the job's owner for one.", "unknown")

    def invitations(self) -> list[Invitation]:
        query = "SELECT DISTINCT name, owner FROM invitations WHERE revoked IS NULL ORDER BY name"
        return [Invitation(name, bool(owner)) for name, owner in self._run(query)]

    def revoke(self, name: str) -> None:
        """End every link of one person, and free the items that they hold. Their answers stay."""

        def end() -> None:
            names, claims = self._names(), self._record.claims
            if folded(name) not in names:
                invited = listed(map(quoted, names.values())) or "nobody"
                raise ValueError(f"{quoted(name)} has no invitation. Invited: {invited}.")
            self._run(
                "UPDATE invitations SET revoked = strftime('%Y-%m-%dT%H:%M:%fZ', 'now') "
                "WHERE name = ? AND revoked IS NULL",
                names[folded(name)],
            )
            claims.drop(*(c.place for c in claims.values() if folded(c.annotator) == folded(name)))

        self._record.write(end)

    def _names(self) -> dict[str, str]:
        return {folded(each.name): each.name for each in self.invitations()}


def secret_digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so they need neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
