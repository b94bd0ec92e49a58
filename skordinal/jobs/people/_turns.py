"""What passes between a job and someone who answers, the same in every front end."""

import base64
import hmac
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Mode = Literal["answering", "auditing", "correcting", "settling"]


class StaleTurn(ValueError):
    """Raised when a reply is refused because its question is out of date.

    Attributes
    ----------
    reason : str
        "changed" or "removed" if that has happened to the item, "reference" if the grade that it
        is compared with has changed, "answered" if this has been dealt with elsewhere, "person" if
        the question was put to someone else, and "unknown" if this job did not put it.
    """

    def __init__(self, cause: str, reason: str = "answered") -> None:
        super().__init__(f"Not saved: {cause}.")
        self.reason = reason


class OverBudget(ValueError):
    """Raised when an answer or an undo would take the total price past the budget."""


class NotAllowed(PermissionError):
    """Something that a person may not do. Its ``reason`` is "guest", "revoked" or "unknown"."""

    def __init__(self, message: str, reason: str = "guest") -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Reply:
    """What a person says: ranks from ``low`` to ``high``, an ``outcome``, ``tags`` or ``skip``.

    ``keep`` confirms the past answer that is shown.
    """

    low: int | None = None
    high: int | None = None
    outcome: str | None = None
    tags: Sequence[str] | None = None
    skip: bool = False
    keep: bool = False


@dataclass(frozen=True)
class Turn:
    """A question put to an annotator.

    Attributes
    ----------
    token : str
        Identifies the question as it was shown. A reply counts once, however often it is sent.
    annotator : str
    question : str
        The question in words, or why there is none.
    row : int or None
        The item's position, counted from 0. It is None if there is nothing to ask; ``end`` is then
        "done", "budget" or "waiting", and ``skipped`` counts the items that the person can go back
        to.
    mode : {"answering", "auditing", "correcting", "settling"}
    reference, reference_grade, outcomes
        In a comparison: the other item's row, its grade, and the outcomes that are possible.
    audit : bool
        Whether the item belongs to the audit.
    can_range, can_skip : bool
        Whether the person may give a range, and whether they may skip.
    replaces, given, others
        ``replaces`` is the id of the past answer that is shown. ``given`` is what that answer, or
        one that was just undone, said. ``others`` are the item's other answers.
    note : str
        The person's note on the item so far.
    remark : str or None
        What is special about this turn.
    """

    token: str
    annotator: str
    question: str
    row: int | None = None
    mode: Mode = "answering"
    reference: int | None = None
    reference_grade: str | None = None
    outcomes: tuple[str, ...] = ()
    audit: bool = False
    can_range: bool = False
    can_skip: bool = False
    replaces: int | None = None
    given: Reply | None = None
    others: tuple[str, ...] = ()
    note: str = ""
    remark: str | None = None
    end: str | None = None
    skipped: int = 0


@dataclass(frozen=True)
class Receipt:
    """Confirms that an answer or another action has been saved in the job file.

    Attributes
    ----------
    text : str
        What was saved, as a sentence.
    warning : str or None
        Says that the answer contradicts an earlier one, or that a settlement overrules it.
    announcement : str or None
        The result of an audit that has just ended.
    turn : Turn or None
        After an undo, the question about its item.
    repeated : bool
        Whether it had been saved before, so that nothing has changed.
    """

    text: str
    warning: str | None = None
    announcement: str | None = None
    turn: Turn | None = None
    repeated: bool = False


class Ticket(NamedTuple):
    """What a turn's token holds: the question, and all that the reply to it rests on.

    So a reply is judged by what its person saw, and never by what others have done meanwhile.
    """

    annotator: str
    mode: Mode
    row: int
    reference: int | None = None
    chance: float | None = None
    #: The past answer that is shown.
    shown: int | None = None
    #: The last update that changed the cells on screen.
    edit: int = 0
    #: The reference's rank.
    standard: int | None = None
    #: The person's last reply about the row and, in settling, the settlement in force.
    replied: int = 0
    settled: int = 0

    def token(self, key: str) -> str:
        text = base64.urlsafe_b64encode(json.dumps(self).encode()).decode()
        return f"{_signature(text, key)}.{text}"

    @classmethod
    def of(cls, token: str, key: str) -> "Ticket":
        if not token:
            raise ValueError("There is no item to answer for.")
        signature, _, text = token.partition(".")
        if not (token.isascii() and hmac.compare_digest(signature, _signature(text, key))):
            raise StaleTurn("this job did not ask that question", "unknown")
        return cls(*json.loads(base64.urlsafe_b64decode(text)))


def _signature(text: str, key: str) -> str:
    return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()[:32]
