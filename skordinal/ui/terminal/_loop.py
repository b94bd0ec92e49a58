"""The one loop that asks a person, in a terminal or a notebook, for a job or a learner."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from ...jobs import Receipt, Reply, Turn
from .._keys import grade_keys, short_keys, spelt_keys
from ._input import Keyboard, Lines
from ._screen import Screen

_OUTCOME_KEYS = {"lower": "<", "same": "=", "higher": ">"}


class Again(Exception):
    """Leave this question, say why if there is a message, and put the open one."""


class Loop(ABC):
    """Shows a question, reads a reply, saves it and says so, until the person quits."""

    def __init__(self, grades: Sequence[str], replies: Lines, screen: Screen) -> None:
        self._replies, self._screen = replies, screen
        self._grades = dict(zip(grade_keys(grades), grades, strict=True))
        self._spelt = (short_keys if isinstance(replies, Keyboard) else spelt_keys)(grades)

    def run(self) -> None:
        receipt = Receipt("")
        with suppress(EOFError):
            while True:
                turn = receipt.turn or self._turn()
                self._screen.clear()
                self._show(turn)
                if receipt.text and not receipt.turn:
                    self._replies.new_item()
                try:
                    receipt = self._ask(turn)
                except (Again, ValueError, OSError) as error:
                    receipt = Receipt(str(error))
                self._screen.lines([receipt.text, receipt.warning, receipt.announcement])

    @abstractmethod
    def _turn(self) -> Turn:
        """The open question."""

    @abstractmethod
    def _show(self, turn: Turn) -> None:
        """Print where things stand, and the item."""

    @abstractmethod
    def _save(self, turn: Turn, reply: Reply) -> Receipt: ...

    @abstractmethod
    def _command(self, turn: Turn, key: str) -> Receipt | None:
        """Undo, or do another of the commands. None leaves the same question open."""

    def _idle(self) -> None:  # noqa: B027
        """Called while the person thinks."""

    def _commands(self, turn: Turn) -> dict[str, str]:
        offered = [("r", "range", turn.can_range), ("s", "skip", turn.can_skip)]
        own = {key: name for key, name, applies in offered if applies and turn.row is not None}
        return own | {"u": "undo"}

    def _ask(self, turn: Turn) -> Receipt:
        while True:
            match self._choose(turn, self._commands(turn) | {"q": "quit"}):
                case Reply() as reply:
                    return self._save(turn, reply)
                case "q":
                    raise EOFError
                case "s":
                    return self._save(turn, Reply(skip=True))
                case "r":
                    low, high = sorted(map(self._end, ["Lowest", "Highest"]))
                    return self._save(turn, Reply(low, high))
                case key if receipt := self._command(turn, key):
                    return receipt

    def _choose(self, turn: Turn, commands: Mapping[str, str]) -> Reply | str:
        """An answer, or the key of one of the ``commands``."""
        outcomes = {_OUTCOME_KEYS[outcome]: outcome for outcome in turn.outcomes}
        grades = {} if turn.row is None else self._grades
        for menu in filter(None, [outcomes, grades, commands]):
            self._screen.menu(menu)
        key = self._read([*outcomes, *grades, *commands], self._spelt)
        if key in grades:
            rank = list(grades).index(key)
            return Reply(rank, rank)
        return Reply(outcome=outcomes[key]) if key in outcomes else key

    def _end(self, which: str) -> int:
        self._screen.say(f"{which} grade it could be? ([escape] cancel)")
        return list(self._grades).index(self._read([*self._grades, "escape"], self._spelt))

    def _read(self, keys: Collection[str], spelt: Mapping[str, str]) -> str:
        while (key := self._replies.choice(keys, spelt, self._idle)) != "q":
            if key == "escape" and key in keys:
                raise Again("Cancelled.")
            if key in keys:
                return key
            self._screen.say(f"'{key}' is not an answer here. Press one of: {' '.join(keys)}")
        raise EOFError
