"""What a front end is told about a question and its outcome, the same in all of them."""

from dataclasses import dataclass, replace
from typing import Any

from ._claims import Question
from ._history import ANSWERS, LESSONS, Event
from ._record import Record
from ._task import Task

_ENDS = {
    "done": "No item is left to {}.",
    "budget": "No item is left within the budget.",
    "waiting": "The items that are left are open in another tab or with someone else.",
}


class StaleTurn(ValueError):
    """A reply to a question that has been dealt with since it was shown."""

    def __init__(self, cause: str = "the job had moved on, in another tab or window") -> None:
        super().__init__(f"Not saved: {cause}. This is where it stands.")


class OverBudget(ValueError):
    """An answer, or an undo, that would take the total price past the budget."""


class NotAllowed(PermissionError):
    """Something that a guest may not do."""


@dataclass(frozen=True)
class Turn:
    """A question put to an annotator.

    Attributes
    ----------
    token : str
        Names the question. However often a reply to it is sent, it counts once.
    annotator : str
    question : str
        The question in words, or why there is none.
    row : int or None
        The item's number less 1. None if there is nothing to ask; ``end`` is then "done",
        "budget" or "waiting".
    reference, reference_grade, outcomes
        In a comparison: the other item's row, its grade, and the outcomes that are possible.
    audit : bool
        Whether the answer is for the audit.
    replaces, others, note
        In a correction: the id of the answer shown, the item's other answers, and the note.
    remark : str or None
        What is special about this turn.
    choices : dict or None
        What to choose among, where that depends on the item.
    """

    token: str
    annotator: str
    question: str
    row: int | None = None
    reference: int | None = None
    reference_grade: str | None = None
    outcomes: tuple[str, ...] = ()
    audit: bool = False
    replaces: int | None = None
    remark: str | None = None
    others: tuple[str, ...] = ()
    note: str = ""
    end: str | None = None
    choices: dict[str, Any] | None = None


@dataclass(frozen=True)
class Receipt:
    """Proof that something is in the job file.

    Attributes
    ----------
    text : str
        What was saved, as a sentence.
    warning : str or None
        That the answer contradicts the scale or an earlier one.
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


def no_turn(record: Record, task: Task, annotator: str, end: str) -> Turn:
    token = f"{record.id}-{record.history.last_id}"
    return Turn(token, annotator, _ENDS[end].format(task.verb), end=end)


def open_turn(
    record: Record,
    task: Task,
    annotator: str,
    token: str,
    question: Question,
    shown: Event | None = None,
) -> Turn:
    history, row, remark = record.history, question.row, None
    if question.audit:
        remark = f"Audit: {len(history.awaiting_audit())} to go"
    elif any(event.annotator != annotator for event in history.at(row, *LESSONS)):
        remark = "Second opinion"
    standard = None if question.reference is None else task.standard(record, question.reference)
    if standard is None:
        plain = Turn(token, annotator, f"Item {row + 1}", row, audit=question.audit, remark=remark)
        return replace(plain, choices=task.choices(record, question, shown))
    return Turn(
        token,
        annotator,
        f"How does item {row + 1} compare with item {standard.row + 1}?",
        row,
        standard.row,
        task.describe(standard),
        task.outcomes(standard),
        remark=remark,
    )


def question_of(record: Record, task: Task, event: Event) -> Question:
    """The question of a past answer, put again."""
    is_comparable = event.reference is not None and task.standard(record, event.reference)
    is_audit = bool(record.history.at(event.row, "draw"))
    return Question(event.row, event.reference if is_comparable else None, is_audit, event.chance)


def acknowledged(record: Record, task: Task, event: Event, verb: str = "Saved") -> str:
    if event.kind == "confirm" and event.about is not None:
        said = f"{task.describe(record.history.events[event.about])}, confirmed"
    else:
        said = task.describe(event) + (", settled" if event.kind == "settle" else "")
    return f"{verb}: item {event.row + 1}, {said}."


def signature(event: Event) -> str:
    if event.kind == "settle":
        return " (settled)"
    return (
        f" (by {event.annotator})" if event.annotator else " (imported)" * (event.kind == "import")
    )


def logged(task: Task, event: Event) -> str:
    """An event as a line of the history."""
    line = f"#{event.id} {event.time[:19]}Z {event.kind} item {event.row + 1}"
    if event.kind in (*ANSWERS, "settle"):
        line += f": {task.describe(event)}{signature(event)}"
    if event.replaces is not None:
        line += f", withdraws #{event.replaces}"
    if event.about is not None:
        line += f", having seen #{event.about}"
    return line + (f"; note: {event.note}" if event.note else "")
