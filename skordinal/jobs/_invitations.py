"""Who may answer on a shared server. The job file holds only a hash of each secret."""

import hashlib
import secrets
from dataclasses import dataclass

from ..tables import folded, listed, quoted
from ._record import Record


@dataclass(frozen=True)
class Invitation:
    """Its link answers as ``name``. An ``owner``'s link can also download and change settings."""

    name: str
    owner: bool


def invite(record: Record, name: str, owner: bool) -> str:
    """Return a new secret. Earlier ones for the name stay valid."""

    def add() -> str:
        spelt = record.history.spelling(name)
        if not spelt and not owner:
            raise ValueError("A guest needs a name, under which their answers are kept.")
        known = {folded(each.name): each.name for each in invitations(record)}
        record.store.run(
            "INSERT INTO invitations (digest, name, owner) VALUES (?, ?, ?)",
            *(_digest(secret), known.get(folded(spelt), spelt), owner),
        )
        return secret

    secret = secrets.token_urlsafe(32)
    return record.write(add)


def admit(record: Record, secret: str) -> Invitation | None:
    query = "SELECT name, owner FROM invitations WHERE digest = ? AND revoked IS NULL"
    found = record.store.run(query, _digest(secret))
    return Invitation(found[0][0], bool(found[0][1])) if found else None


def invitations(record: Record) -> list[Invitation]:
    query = "SELECT DISTINCT name, owner FROM invitations WHERE revoked IS NULL ORDER BY name"
    return [Invitation(name, bool(owner)) for name, owner in record.store.run(query)]


def revoke(record: Record, name: str) -> None:
    """End every link of one person, and free the items that they hold. Their answers stay."""

    def end() -> None:
        names = {folded(each.name): each.name for each in invitations(record)}
        if folded(name) not in names:
            invited = listed(map(quoted, names.values())) or "nobody"
            raise ValueError(f"{quoted(name)} has no invitation. Invited: {invited}.")
        record.store.run(
            "UPDATE invitations SET revoked = strftime('%Y-%m-%dT%H:%M:%fZ', 'now') "
            "WHERE name = ? AND revoked IS NULL",
            names[folded(name)],
        )
        for claim in record.claims.all():
            if folded(claim.annotator) == folded(name):
                record.claims.release(claim.holder)

    record.write(end)


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so they need neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
