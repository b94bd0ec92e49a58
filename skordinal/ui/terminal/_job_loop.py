"""Asking for a job: its notes, corrections, audits and tags."""

import time
from collections.abc import Mapping
from contextlib import suppress

from ...jobs import Answer, Job, Receipt, Reply, Turn
from .._keys import note_key
from .._text import attributed, overview, standing
from .._unsaved import Unsaved
from ._input import Lines
from ._loop import Again, Loop
from ._screen import Screen
from ._tags import TagPrompt

_AUDIT_SIZE = 30
_ANSWERS_PER_OVERVIEW = 20
_SECONDS_BETWEEN_LOOKS = 5
#: A terminal that has had no reply for this long stops holding on to its item.
_AWAY_AFTER_SECONDS = 300


class JobLoop(Loop):
    def __init__(self, job: Job, annotator: str, replies: Lines, screen: Screen) -> None:
        super().__init__(job.settings.grades, replies, screen)
        self._job, self._desk, self._unsaved = job, job.desk(annotator), Unsaved()
        self._note_key = note_key(job.settings.grades)
        #: The notes and tags that are not saved yet, by item and by the answer being corrected.
        self._notes: dict[tuple[int | None, int | None], str] = {}
        self._chosen: dict[tuple[int | None, int | None], list[str]] = {}
        self._told: tuple[object, ...] = ()
        self._overviews = job.status().graded // _ANSWERS_PER_OVERVIEW
        self._asked = self._looked = time.monotonic()
        self._is_waiting = False

    def run(self) -> None:
        self._guide()
        super().run()
        with suppress(OSError):
            self._desk.release()
        self._unsaved.check()

    def _turn(self) -> Turn:
        return self._desk.turn()

    def _show(self, turn: Turn) -> None:
        self._asked, self._is_waiting = time.monotonic(), turn.row is None
        screen = self._screen
        self._show_progress()
        screen.say(f"== {turn.question}" + (f" ({turn.remark})" if turn.remark else ""))
        if turn.row is not None:
            screen.item(self._job, turn.row)
        if turn.reference is not None:
            screen.say(f"-- Item {turn.reference + 1}, graded {turn.reference_grade}")
            screen.item(self._job, turn.reference)
        screen.lines(f"Also answered: {other}" for other in turn.others)

    def _show_progress(self) -> None:
        """What is long comes when it changes, and now and then."""
        progress = self._job.status()
        overviews, told = progress.graded // _ANSWERS_PER_OVERVIEW, self._told
        self._told = progress.headline, progress.audit
        if overviews > self._overviews:
            self._overviews = overviews
            self._screen.lines([progress.counts, *overview(self._job, progress)])
        elif told == self._told and progress.figures.goal:
            self._screen.lines([progress.counts, progress.advice])
        elif told == self._told:
            self._screen.lines([progress.counts, progress.estimate, progress.headline])
        else:
            self._screen.lines([progress.counts, *standing(progress)])

    def _save(self, turn: Turn, reply: Reply) -> Receipt:
        note = self._notes.get((turn.row, turn.replaces), turn.note)
        try:
            receipt = self._desk.answer(turn.token, reply, note)
        except OSError:
            self._unsaved[turn.row] = f"item {(turn.row or 0) + 1}: {self._in_words(reply)}"
            raise
        self._unsaved.pop(turn.row, None)
        self._chosen.pop((turn.row, turn.replaces), None)
        return receipt

    def _in_words(self, reply: Reply) -> str:
        if reply.tags is not None:
            return "; ".join(reply.tags) or "no tags"
        ends = dict.fromkeys(
            self._job.settings.grades[r] for r in (reply.low, reply.high) if r is not None
        )
        return " to ".join(ends) or reply.outcome or ("skipped" if reply.skip else "confirmed")

    def _commands(self, turn: Turn) -> dict[str, str]:
        is_new = turn.mode in ("answering", "auditing")
        offered = [
            (self._note_key, "note", turn.row is not None),
            (
                "c",
                "correct" if is_new else "confirm",
                is_new or (turn.given and not turn.given.skip),
            ),
            ("b", f"back to {turn.skipped} skipped", turn.skipped),
            ("a", "end audit" if turn.audit else "audit", is_new),
            ("?", "overview" if is_new else "reasons", True),
            ("escape", "cancel", not is_new),
        ]
        return super()._commands(turn) | {key: name for key, name, applies in offered if applies}

    def _choose(self, turn: Turn, commands: Mapping[str, str]) -> Reply | str:
        if self._grades or turn.row is None:
            return super()._choose(turn, commands)
        given = list(turn.given.tags or ()) if turn.given else []
        chosen = self._chosen.setdefault((turn.row, turn.replaces), given)
        prompt = TagPrompt(self._replies, self._screen, self._job.tags, chosen, self._idle)
        key = prompt.ask(commands)
        if key == "c" and commands[key] == "confirm":
            key = chosen
        return Reply(tags=key) if isinstance(key, list) else key

    def _command(self, turn: Turn, key: str) -> Receipt | None:
        desk, is_new = self._desk, turn.mode in ("answering", "auditing")
        match key:
            case "u":
                return desk.undo(row=None if is_new else turn.row)
            case "c" if is_new:
                return self._reopen([*desk.doubts(4), *desk.search(limit=9).items])
            case "c":
                return self._save(turn, Reply(keep=True))
            case "b":
                return self._reopen(desk.skipped())
            case "a":
                return desk.end_audit() if turn.audit else desk.start_audit(_AUDIT_SIZE)
            case "escape":
                raise Again("Cancelled.")
            case "?" if is_new:
                progress = self._job.status()
                self._screen.lines([progress.counts, *overview(self._job, progress)])
                self._guide()
            case "?":
                self._screen.lines(f"  {line}" for line in self._reasons(turn.row or 0))
            case _:
                self._screen.say("A note, saved with your answer (Enter ends it):")
                self._notes[turn.row, turn.replaces] = self._replies.text()
        return None

    def _reasons(self, row: int) -> list[str]:
        try:
            return self._desk.explain(row)
        except ValueError as error:
            return [str(error)]

    def _guide(self) -> None:
        settings = self._job.settings
        self._screen.lines(f"  {line}" for line in settings.instructions.splitlines())
        self._screen.cells({name: text for name, text in settings.descriptions.items() if text})

    def _idle(self) -> None:
        """Keep the person's item theirs, or notice that one has come free."""
        is_due = time.monotonic() > self._looked + _SECONDS_BETWEEN_LOOKS
        if is_due and (self._is_waiting or self._looked < self._asked + _AWAY_AFTER_SECONDS):
            self._looked = time.monotonic()
            if self._desk.turn().row is not None and self._is_waiting:
                raise Again

    def _reopen(self, offered: list[Answer]) -> Receipt:
        listed: dict[int, Answer] = {}
        for answer in offered:
            listed.setdefault(answer.id, answer)
        answers = dict(zip("123456789", listed.values(), strict=False))
        if not answers:
            raise ValueError("There is no answer to correct.")
        self._screen.say("Correct which answer? ([escape] cancel)")
        self._screen.lines(f"[{key}] {attributed(answer)}" for key, answer in answers.items())
        chosen = answers[self._read([*answers, "escape"], {})]
        return Receipt("", turn=self._desk.correction(chosen.id))
