"""What the person types: single keys at a terminal, whole lines from a pipe or a notebook."""

import asyncio
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.keys import Keys

from ...tables import folded

_NAMED = {
    Keys.Left: "<",
    Keys.Right: ">",
    Keys.Escape: "escape",
    Keys.ControlM: "enter",
    Keys.ControlJ: "enter",
    Keys.ControlH: "backspace",
}
# Escape also starts an arrow key's code, so only a pause shows that it was pressed alone.
_PAUSE_SECONDS = 0.3
#: How long a 1 waits for the 0 of a 10.
_NEXT_DIGIT_SECONDS = 0.8


class Lines:
    """Replies that come a line at a time. Their end is an ``EOFError``."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)

    def choice(
        self, keys: Collection[str], spelt: Mapping[str, str], idle: Callable[[], None]
    ) -> str:
        """The next reply, or the key that it stands for in ``spelt``."""
        while not (line := folded(self.text())):
            idle()
        return spelt.get(line, line)

    def text(self) -> str:
        if (line := next(self._lines, None)) is None:
            raise EOFError
        return line.strip()


class Keyboard(Lines):
    """Replies that need no Enter. Its "lines" are key presses, and "" for a pause."""

    def choice(
        self, keys: Collection[str], spelt: Mapping[str, str], idle: Callable[[], None]
    ) -> str:
        typed, deadline = "", 0.0
        while not typed or any(key.startswith(typed) and key != typed for key in keys):
            press = self.press().lower()
            if typed and (press == "enter" or (not press and time.monotonic() > deadline)):
                break
            if typed and press in ("escape", "backspace", "u"):
                typed = ""
            elif not press:
                idle()
            elif press.isalpha() and press not in ("enter", "backspace"):
                return press
            elif len(press) == 1 and not press.isspace():
                typed, deadline = typed + press, time.monotonic() + _NEXT_DIGIT_SECONDS
        return spelt.get(typed, typed)

    def text(self) -> str:
        """A line, echoed as it is typed. Escape gives up on it."""
        line = ""
        while (press := self.press()) not in ("enter", "escape"):
            if press == "backspace" and line:
                line = line[:-1]
                print("\b \b", end="", flush=True)
            elif len(press) == 1 and press.isprintable():
                line += press
                print(press, end="", flush=True)
        print()
        return line.strip() if press == "enter" else ""

    def press(self) -> str:
        if (press := next(self._lines, None)) is None:
            raise EOFError
        return press


@contextmanager
def typed() -> Iterator[Lines]:
    """Yield the replies from standard input. The terminal is left as it was found."""
    if not sys.stdin.isatty():
        yield Lines(sys.stdin)
        return
    terminal = create_input()
    with terminal.raw_mode(), asyncio.Runner() as runner:
        yield Keyboard(_presses(terminal, runner))


def _presses(terminal: Input, runner: asyncio.Runner) -> Iterator[str]:
    while not terminal.closed:
        is_ready = runner.run(_wait(terminal))
        for press in terminal.read_keys() if is_ready else terminal.flush_keys():
            if press.key in (Keys.ControlC, Keys.ControlD):
                return
            if not isinstance(press.key, Keys):
                yield press.key
            elif press.key in _NAMED:
                yield _NAMED[press.key]
        if not is_ready:
            yield ""


async def _wait(terminal: Input) -> bool:
    ready = asyncio.Event()
    with terminal.attach(ready.set):
        try:
            return await asyncio.wait_for(ready.wait(), _PAUSE_SECONDS)
        except TimeoutError:
            return False
