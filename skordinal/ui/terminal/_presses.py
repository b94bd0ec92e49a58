"""Key presses from a real terminal, read with prompt-toolkit."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.keys import Keys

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


@contextmanager
def presses() -> Iterator[Iterator[str]]:
    """Yield the presses, with "" for a pause. The terminal is left as it was found."""
    terminal = create_input()
    with terminal.raw_mode(), asyncio.Runner() as runner:
        yield _presses(terminal, runner)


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
