"""Asking and answering: the rules that the terminal and the page share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..active import OUTCOMES
from ._history import LESSONS, REPLIES, Event, Kind
from ._job import Job
from ._model import JobModel

MAX_NAME_LENGTH = 60


class StaleTurn(ValueError):
    """A reply to a question that has been dealt with since it was shown."""

    def __init__(self) -> None:
        super().__init__(
            "Not saved: the job had moved on, in another tab or window. This is where it stands."
        )


@dataclass(frozen=True)
class Turn:
    """A question put to an annotator, whose last event until then has the id ``after``.

    ``row`` is None when there is nothing to ask. A correction ``replaces`` an event.
    """

    annotator: str
    after: int
    row: int | None = None
    reference: int | None = None
    audit: bool = False
    replaces: int | None = None


class Session:
    """A job at work. Every change is in the job file by the time its method returns.

    A reply counts only for the turn that it was given to, and recording it ends that turn.
    So nothing is counted twice, from however many tabs or processes it is sent.
    """

    def __init__(self, job: Job) -> None:
        self.job, self.model = job, JobModel(job)
        self._turns: dict[str, Turn] = {}

    def catch_up(self) -> None:
        """Learn what has been recorded since the last call, here or by another process."""
        self.job.refresh()
        if self.model.catch_up():
            self.model.save()

    def turn(self, annotator: str = "") -> Turn:
        """The question for this annotator, which stays the same until it is dealt with."""
        self.catch_up()
        turn = self._turns.pop(annotator, None)
        if turn is None or turn.row is None or not self._is_open(turn):
            turn = self._choose(Turn(annotator, self._last_id(annotator)))
        self._turns[annotator] = turn
        return turn

    def correction(self, event_id: int, annotator: str = "") -> Turn:
        """The question of a past answer, put again."""
        self.job.refresh()
        event = self.job.history.events.get(event_id)
        if event is None or event.kind not in ("import", *REPLIES):
            raise StaleTurn
        turn = replace(self._again(event, annotator), replaces=event_id)
        if not self._is_open(turn):
            raise StaleTurn
        return turn

    def grade(self, turn: Turn, low: int, high: int | None = None) -> Event:
        """Record a rank, or a range of ranks."""
        high = low if high is None else high
        if not 0 <= low <= high < len(self.job.settings.grades):
            raise ValueError("That is not one of this job's grades.")
        if turn.audit and low != high:
            raise ValueError("An audit needs a single grade. Give the likeliest.")
        row = _row(turn)
        kind: Kind = "audit" if turn.audit else "grade"
        return self._reply(turn, Event(kind, row, low, high, price=float(self.job.prices[row])))

    def compare(self, turn: Turn, outcome: str) -> Event:
        """Record how the item compares with the turn's reference."""
        if turn.reference is None or outcome not in OUTCOMES:
            raise ValueError("This question is not answered by a comparison.")
        row = _row(turn)
        price = float(self.job.prices[row]) * self.job.settings.comparison_price
        event = Event("comparison", row, reference=turn.reference, outcome=outcome, price=price)
        return self._reply(turn, event)

    def skip(self, turn: Turn) -> Event:
        """Record that this annotator is not to be asked about the item again."""
        return self._reply(turn, Event("skip", _row(turn)))

    def last_reply(self, annotator: str) -> Event | None:
        """The answer that an undo would withdraw."""
        replies = reversed(self.job.history.standing(*REPLIES))
        return next((event for event in replies if event.annotator == annotator), None)

    def undo(self, turn: Turn) -> Event:
        """Withdraw the annotator's last answer, which is returned. Its item is asked again."""
        event = self.last_reply(turn.annotator)
        if event is None:
            raise ValueError("There is nothing to undo.")
        withdrawal = Event("undo", event.row, replaces=event.id)
        self._record(turn, lambda: self.job.history.stands(event.id), [withdrawal])
        return event

    def start_audit(self, turn: Turn, size: int) -> int:
        """Set aside up to ``size`` random rows, which are asked next. Returns their number."""
        self.catch_up()
        history = self.job.history
        if size < 1:
            raise ValueError("An audit needs at least one item.")
        if history.awaiting_audit():
            raise ValueError("An audit is under way. Finish it first.")
        rows = self.model.draw(size, history.rows("draw", "skip", *LESSONS))
        if not rows:
            raise ValueError("No ungraded item is left to audit.")
        seen = self.model.last_id
        self._record(turn, lambda: history.last_id == seen, [Event("draw", row) for row in rows])
        return len(rows)

    def end_audit(self, turn: Turn) -> None:
        """Release the rows not yet audited. They come in random order, so the rest is random."""
        history = self.job.history
        draws = history.awaiting_audit()
        releases = [Event("undo", draw.row, replaces=draw.id) for draw in draws]
        self._record(turn, lambda: history.awaiting_audit() == draws, releases)

    def _reply(self, turn: Turn, event: Event) -> Event:
        self._record(turn, lambda: self._is_open(turn), [event._replace(replaces=turn.replaces)])
        return event

    def _record(self, turn: Turn, still_holds: Callable[[], bool], events: list[Event]) -> None:
        def decide() -> list[Event]:
            if turn.after != self._last_id(turn.annotator) or not still_holds():
                raise StaleTurn
            return [event._replace(annotator=turn.annotator) for event in events]

        self.job.record(decide)

    def _last_id(self, annotator: str) -> int:
        latest = self.job.history.latest(annotator)
        return 0 if latest is None else latest.id

    def _is_open(self, turn: Turn) -> bool:
        """Whether the question still makes sense, after what anyone has done since."""
        history = self.job.history
        if turn.after != self._last_id(turn.annotator):
            return False
        if turn.reference is not None and turn.reference not in history.graded():
            return False
        if turn.audit != (turn.row in history.rows("draw")):
            return False
        if turn.replaces is not None:
            return history.stands(turn.replaces)
        return not turn.audit or any(draw.row == turn.row for draw in history.awaiting_audit())

    def _again(self, event: Event, annotator: str) -> Turn:
        history = self.job.history
        reference = event.reference if event.reference in history.graded() else None
        audit = event.row in history.rows("draw")
        return Turn(annotator, self._last_id(annotator), event.row, reference, audit)

    def _choose(self, blank: Turn) -> Turn:
        history, annotator = self.job.history, blank.annotator
        latest = history.latest(annotator)
        if latest is not None and latest.kind == "undo" and latest.replaces is not None:
            undone = history.events[latest.replaces]
            again = self._again(undone, annotator)
            if undone.kind in REPLIES and undone.replaces is None and self._is_open(again):
                return again

        # Another annotator's open question is taken only if nothing else is left.
        held = {turn.row for turn in self._turns.values() if turn.row is not None}
        if draws := history.awaiting_audit():
            return replace(blank, row=min(draws, key=lambda d: d.row in held).row, audit=True)
        skips = history.standing("skip")
        barred = history.rows("draw") | {e.row for e in skips if e.annotator == annotator}
        for rows in [barred | held, barred] if held else [barred]:
            if question := self.model.ask(annotator, rows):
                return replace(blank, row=question[0], reference=question[1])
        return blank


def annotator_name(typed: str) -> str:
    name = " ".join(typed.split())
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise ValueError(f"An annotator's name is at most {MAX_NAME_LENGTH} printable characters.")
    return name


def _row(turn: Turn) -> int:
    if turn.row is None:
        raise ValueError("There is no item to answer for.")
    return turn.row
