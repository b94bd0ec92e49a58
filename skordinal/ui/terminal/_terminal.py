"""Grading in a terminal, one key an answer."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ...active import OUTCOMES
from ...jobs import Answer, Receipt, Reply, Session, Turn
from .._keys import grade_keys, short_keys, spelt_keys
from ._input import Keyboard, Lines
from ._screen import Screen
from ._tags import TagPrompt

_AUDIT_SIZE = 30
_OUTCOME_KEYS = dict(zip(OUTCOMES, "<=>", strict=True))
_SECONDS_BETWEEN_LOOKS = 5
#: A terminal that has had no reply for this long stops holding on to its item.
_AWAY_AFTER_SECONDS = 300


class _Cancel(Exception):
    pass


class _ItemCame(Exception):
    pass


class Terminal:
    """Puts a session's questions through ``say``, a line a call, and reads ``replies``.

    A reply is a key or, from a pipe, a line, which may also spell a grade.
    """

    def __init__(
        self,
        session: Session,
        annotator: str,
        replies: Lines | Iterable[str],
        say: Callable[[str], None] | Screen,
    ) -> None:
        self._session, self._desk = session, session.desk(annotator)
        self._replies = replies if isinstance(replies, Lines) else Lines(replies)
        self._screen = say if isinstance(say, Screen) else Screen(say)
        self._say = self._screen.say
        self._grades = session.settings.grades
        self._keys = grade_keys(self._grades)
        self._spelt = (short_keys if isinstance(replies, Keyboard) else spelt_keys)(self._grades)
        self._unsaved: dict[int, str] = {}
        self._asked = self._looked = time.monotonic()
        self._is_waiting = False

    def run(self) -> list[str]:
        """Ask until the person quits or the input ends. Returns the answers that were not saved."""
        if isinstance(self._replies, Keyboard):
            self._session.hurry()
        self._screen.guide(self._session)
        with suppress(EOFError):
            undone = None
            while True:
                undone = self._next(undone)
        with suppress(OSError):
            self._desk.release()
        return list(self._unsaved.values())

    def _next(self, undone: Turn | None) -> Turn | None:
        """Deal with one question. Returns the next, if that is to be an item just undone."""
        turn = undone or self._desk.turn()
        self._screen.clear()
        self._screen.progress(self._session)
        try:
            receipt = self._ask(turn)
        except _ItemCame:
            return None
        except _Cancel:
            receipt = Receipt("Cancelled.")
        except (ValueError, OSError) as error:
            receipt = Receipt(str(error))
        for line in filter(None, [receipt.text, receipt.warning, receipt.announcement]):
            self._say(line)
        return receipt.turn

    def _ask(self, turn: Turn) -> Receipt:
        desk, note = self._desk, turn.note
        self._asked, self._is_waiting = time.monotonic(), turn.row is None
        self._screen.turn(self._session, turn)
        outcomes = {_OUTCOME_KEYS[outcome]: outcome for outcome in turn.outcomes}
        grades = {} if turn.row is None else dict(zip(self._keys, self._grades, strict=True))
        menus = [outcomes, grades, self._commands(turn)]
        choose: Callable[[], Any] = partial(self._choose, *menus)
        if turn.choices is not None:
            choose = partial(
                TagPrompt(self._replies, self._screen, turn, self._look).ask, menus[-1]
            )
        while (key := choose()) in ("n", "?") and key not in grades:
            if key == "n":
                self._say("A note, saved with your answer (Enter ends it):")
                note = self._replies.text()
            else:
                self._explain(turn)
        match key:
            case list():
                return self._answer(turn, Reply(tags=key), "; ".join(key) or "no tags", note)
            case "q":
                raise EOFError
            case "escape":
                raise _Cancel
            case "u":
                return desk.undo()
            case "c" if turn.replaces is not None:
                return desk.confirm(turn.replaces, note)
            case "c":
                return self._ask(desk.correction(self._pick_answer().id))
            case "a":
                return desk.end_audit() if turn.audit else desk.start_audit(_AUDIT_SIZE)
            case "s":
                return self._answer(turn, Reply(skip=True), "skipped", note)
            case _ if key in outcomes:
                return self._answer(turn, Reply(outcome=outcomes[key]), outcomes[key], note)
        keys = map(self._read_end, ["Lowest", "Highest"]) if key == "r" else [key]
        ranks = sorted(set(map(self._keys.index, keys)))
        said = " to ".join(self._grades[rank] for rank in ranks)
        return self._answer(turn, Reply(ranks[0], ranks[-1]), said, note)

    def _answer(self, turn: Turn, reply: Reply, said: str, note: str) -> Receipt:
        row = turn.row or 0
        try:
            receipt = self._desk.answer(turn.token, reply, note)
        except OSError:
            self._unsaved[row] = f"item {row + 1}: {said}"
            raise
        self._unsaved.pop(row, None)
        return receipt

    def _commands(self, turn: Turn) -> dict[str, str]:
        has_item, is_new = turn.row is not None, turn.replaces is None
        offered = [
            ("r", "range", has_item and not turn.audit and turn.choices is None),
            ("s", "skip", has_item),
            ("n", "note", has_item),
            ("u", "undo", True),
            ("c", "correct" if is_new else "confirm", True),
            ("a", "end audit" if turn.audit else "audit", is_new),
            ("?", "overview" if is_new else "reasons", True),
            ("escape", "cancel", not is_new),
            ("q", "quit", True),
        ]
        return {key: name for key, name, applies in offered if applies}

    def _explain(self, turn: Turn) -> None:
        if turn.replaces is None or turn.row is None:
            self._screen.overview(self._session)
            self._screen.guide(self._session)
            return
        try:
            reasons = self._desk.explain(turn.row)
        except ValueError as error:
            reasons = [str(error)]
        for line in reasons:
            self._say(f"  {line}")

    def _choose(self, *menus: Mapping[str, str]) -> str:
        for menu in filter(None, menus):
            self._screen.menu(menu)
        return self._read([key for menu in menus for key in menu], self._spelt)

    def _read(self, keys: Collection[str], spelt: Mapping[str, str]) -> str:
        while (key := self._replies.choice(keys, spelt, self._look)) != "q":
            if key == "escape" and key in keys:
                raise _Cancel
            if key in keys:
                return key
            self._say(f"'{key}' is not an answer here. Press one of: {' '.join(keys)}")
        raise EOFError

    def _look(self) -> None:
        """While the person thinks: keep their item theirs, or notice that one has come free."""
        is_due = time.monotonic() > self._looked + _SECONDS_BETWEEN_LOOKS
        if is_due and (self._is_waiting or self._looked < self._asked + _AWAY_AFTER_SECONDS):
            self._looked = time.monotonic()
            if self._desk.turn().row is not None and self._is_waiting:
                raise _ItemCame

    def _read_end(self, end: str) -> str:
        self._say(f"{end} grade it could be? ([escape] cancel)")
        return self._read([*self._keys, "escape"], self._spelt)

    def _pick_answer(self) -> Answer:
        listed = {answer.id: answer for answer in self._desk.doubts(4)}
        for answer in self._desk.past(limit=9).answers:
            listed.setdefault(answer.id, answer)
        answers = dict(zip("123456789", listed.values(), strict=False))
        if not answers:
            raise ValueError("There is no answer to correct.")
        self._say("Correct which answer? ([escape] cancel)")
        for key, answer in answers.items():
            by, doubt = answer.by and f" (by {answer.by})", answer.reason and f"; {answer.reason}"
            self._say(f"[{key}] item {answer.number}: {answer.text}{by}{doubt or ''}")
        return answers[self._read([*answers, "escape"], {})]
