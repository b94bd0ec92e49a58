"""Grading in a terminal, one key an answer."""

import shutil
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ...active import OUTCOMES
from ...jobs import (
    REPLIES,
    Event,
    Session,
    Turn,
    attributed,
    counted,
    doubtful_answers,
    grade_keys,
    measure,
    objection,
    question,
    receipt,
    remark,
)
from ...tables import folded

AUDIT_SIZE = 30
_OUTCOME_KEYS = dict(zip("<=>", OUTCOMES, strict=True))
_LONGEST_CELL = 2000
_WIDEST_NAME = 24


class _Quit(Exception):
    pass


class _Cancel(Exception):
    pass


class Terminal:
    """Puts a session's questions through ``say``, a line a call, and reads ``replies``.

    A reply is a key or, from a pipe, a line, which may also spell a grade.
    """

    def __init__(
        self, session: Session, annotator: str, replies: Iterator[str], say: Callable[[str], None]
    ) -> None:
        self._session, self._job, self._annotator = session, session.job, annotator
        self._replies, self._say = replies, say
        self._grades = self._job.settings.grades
        self._keys = grade_keys(self._grades)

    def run(self) -> None:
        """Ask until the person quits or the input ends."""
        with suppress(_Quit):
            while True:
                turn = self._session.turn(self._annotator)
                self._show_progress()
                try:
                    self._say(self._ask(turn))
                except _Cancel:
                    self._say("Cancelled.")
                except (ValueError, OSError) as error:
                    self._say(str(error))

    def _ask(self, turn: Turn) -> str:
        """Put a question and record the reply. Returns the acknowledgement."""
        session, job = self._session, self._job
        self._show_turn(turn)
        commands = self._commands(turn)
        if turn.reference is not None:
            self._say("[<] lower  [=] the same  [>] higher  (arrow keys work too), or grade it:")
        if turn.row is not None:
            self._say(_menu(dict(zip(self._keys, self._grades, strict=True))))
        self._say(_menu(commands))

        allowed = [*commands, *(self._keys if turn.row is not None else ())]
        key = self._read([*allowed, *(_OUTCOME_KEYS if turn.reference is not None else ())])
        match key:
            case "u":
                return receipt(job, session.undo(turn), "Undone")
            case "c":
                return self._ask(session.correction(self._pick_answer().id, self._annotator))
            case "a" if turn.audit:
                session.end_audit(turn)
                return "The audit has ended."
            case "a":
                size = session.start_audit(turn, AUDIT_SIZE)
                return f"Drew {counted(size, 'random item')} for the audit."
            case "s":
                event = session.skip(turn)
            case "r":
                event = session.grade(turn, *sorted(map(self._read_rank, ["Lowest", "Highest"])))
            case _ if key in _OUTCOME_KEYS:
                event = session.compare(turn, _OUTCOME_KEYS[key])
            case _:
                event = session.grade(turn, self._keys.index(key))
        return receipt(job, event)

    def _commands(self, turn: Turn) -> dict[str, str]:
        has_item, is_new = turn.row is not None, turn.replaces is None
        offered = [
            ("r", "range", has_item and not turn.audit),
            ("s", "skip", has_item),
            ("u", "undo", is_new),
            ("c", "correct", is_new),
            ("a", "end audit" if turn.audit else "audit", is_new),
            ("escape", "cancel", not is_new),
            ("q", "quit", True),
        ]
        return {key: name for key, name, applies in offered if applies}

    def _read(self, keys: Sequence[str]) -> str:
        named = {folded(grade): key for key, grade in zip(self._keys, self._grades, strict=True)}
        for reply in map(folded, self._replies):
            # A single sign is always a key: with grades A, B and C, "c" still means "correct".
            key = named.get(reply, reply) if len(reply) > 1 else reply
            if key == "q":
                break
            if key == "escape" and key in keys:
                raise _Cancel
            if key in keys:
                return key
            if key:
                self._say(f"'{reply}' is not an answer here. Press one of: {' '.join(keys)}")
        raise _Quit

    def _read_rank(self, end: str) -> int:
        self._say(f"{end} grade it could be? ([escape] cancel)")
        return self._keys.index(self._read([*self._keys, "escape"]))

    def _pick_answer(self) -> Event:
        slips = doubtful_answers(self._session.model, 4)
        latest = self._job.history.standing(*REPLIES)[:-10:-1]
        answers = dict(zip("123456789", dict.fromkeys([*slips, *latest]), strict=False))
        if not answers:
            raise ValueError("There is no answer to correct.")
        self._say("Correct which answer? ([escape] cancel)")
        for key, event in answers.items():
            doubt = f"; {slips[event]}" if event in slips else ""
            self._say(f"[{key}] {attributed(self._job, event)}{doubt}")
        return answers[self._read([*answers, "escape"])]

    def _show_progress(self) -> None:
        if warning := objection(self._job, self._annotator):
            self._say(warning)
        self._say("")
        progress = measure(self._session.model)
        standing = " ".join(filter(None, [progress.counts, progress.estimate]))
        for line in filter(None, [standing, progress.audit, progress.advice]):
            self._say(line)

    def _show_turn(self, turn: Turn) -> None:
        note = remark(self._job, turn)
        self._say(f"== {question(self._job, turn)}" + (f" ({note})" if note else ""))
        if turn.row is not None:
            self._show_item(turn.row)
        if turn.reference is not None:
            grade = self._grades[self._job.history.graded()[turn.reference]]
            self._say(f"-- Item {turn.reference + 1}, graded {grade}")
            self._show_item(turn.reference)

    def _show_item(self, row: int) -> None:
        job = self._job
        names = [*job.shown_columns(), *filter(None, [job.settings.image_column])]
        indent = min(max(map(len, names), default=0), _WIDEST_NAME) + 4
        width = max(shutil.get_terminal_size().columns - 1, indent + 20)
        cells = job.table.cells.iloc[row]
        for name in names:
            cell = cells[name].strip() or "-"
            if len(cell) > _LONGEST_CELL:
                cell = f"{cell[:_LONGEST_CELL]}... ({len(cell):,} characters; --web shows all)"
            label = f"  {name}  ".ljust(indent)
            # Every line is indented, so that no cell can pass for a line of the program's.
            for line in textwrap.wrap(
                cell, width, initial_indent=label, subsequent_indent=" " * indent
            ):
                self._say(line)


def _menu(entries: dict[str, str]) -> str:
    return "  ".join(f"[{key}] {name}" for key, name in entries.items())
