"""What the person types: single keys at a terminal, whole lines from a pipe or a notebook."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping

from ...tables import folded

#: Nobody reads an item and answers it in less. A doubled or held key comes sooner.
_GLANCE_SECONDS = 0.25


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
        return self._next().strip()

    def new_item(self) -> None:
        """Hear that the last reply was saved, and that another item is now on show."""

    def _next(self) -> str:
        if (line := next(self._lines, None)) is None:
            raise EOFError
        return line


class Keyboard(Lines):
    """Replies that need no Enter. Its "lines" are key presses, and "" for a pause."""

    def __init__(self, presses: Iterable[str]) -> None:
        super().__init__(presses)
        self._last, self._doubled_until = "", 0.0

    def choice(
        self, keys: Collection[str], spelt: Mapping[str, str], idle: Callable[[], None]
    ) -> str:
        typed = ""
        while not typed or any(key.startswith(typed) and key != typed for key in keys):
            press = self.press().lower()
            if typed and press in ("enter", "s"):
                if press == "s":
                    print("The skip was not used: it came before the next item.", flush=True)
                break
            if typed and press in ("escape", "backspace", "u"):
                typed = ""
            elif not press:
                idle()
            elif press.isalpha() and press not in ("enter", "backspace"):
                return spelt.get(press, press)
            elif len(press) == 1 and not press.isspace():
                typed += press
                if typed in keys and sum(key.startswith(typed) for key in keys) > 1:
                    print(f"{typed} is not saved yet: press Enter, or type on.", flush=True)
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

    def new_item(self) -> None:
        self._doubled_until = time.monotonic() + _GLANCE_SECONDS

    def press(self) -> str:
        while (press := self._next()) == self._last and time.monotonic() < self._doubled_until:
            print("That key came again before you had seen this item, and was not used.")
            self.new_item()
        if press:
            self._last, self._doubled_until = press, 0.0
        return press
