"""A turn and its outcome in words, the same in the terminal and in the page."""

from ._evidence import contradictions
from ._history import LESSONS, Event
from ._job import Job
from ._session import Turn


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def question(job: Job, turn: Turn) -> str:
    if turn.row is None:
        if job.settings.budget and len(job.history.rows(*LESSONS)) < len(job.table):
            return "No item is left within the budget."
        return "No item is left to grade."
    if turn.reference is not None:
        return f"How does item {turn.row + 1} compare with item {turn.reference + 1}?"
    return f"Item {turn.row + 1}"


def remark(job: Job, turn: Turn) -> str | None:
    """What is special about this turn, if anything."""
    history = job.history
    if turn.replaces is not None:
        return f"Correcting: {history.events[turn.replaces].describe(job.settings.grades)}"
    if turn.audit:
        return f"Audit: {len(history.awaiting_audit())} to go"
    if any(e.row == turn.row and e.annotator != turn.annotator for e in history.standing(*LESSONS)):
        return "Second opinion"
    return None


def receipt(job: Job, event: Event, verb: str = "Saved") -> str:
    return f"{verb}: item {event.row + 1}, {event.describe(job.settings.grades)}."


def objection(job: Job, annotator: str) -> str | None:
    """What is wrong with this annotator's last answer, if no grade can fit it."""
    event = job.history.latest(annotator)
    if event is None or event not in contradictions(job.history, len(job.settings.grades)):
        return None
    return f"That contradicts the scale or an earlier answer for item {event.row + 1}. It is kept."


def attributed(job: Job, event: Event) -> str:
    by = " (imported)" if event.kind == "import" else event.annotator and f" (by {event.annotator})"
    return f"item {event.row + 1}: {event.describe(job.settings.grades)}{by}"


def logged(job: Job, event: Event) -> str:
    """An event as a line of the history."""
    what = f"item {event.row + 1}" if event.kind in ("draw", "undo") else attributed(job, event)
    replaces = "" if event.replaces is None else f", withdraws #{event.replaces}"
    return f"#{event.id} {event.time[:19]}Z {event.kind} {what}{replaces}"
