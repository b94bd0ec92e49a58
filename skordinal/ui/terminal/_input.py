"""What the person types: single keys at a terminal, whole lines from a pipe."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.keys import Keys

_NAMED = {
    Keys.ControlC: "q",
    Keys.ControlD: "q",
    Keys.Left: "<",
    Keys.Right: ">",
    Keys.Escape: "escape",
}
# Escape also starts an arrow key's code, so only a pause shows that it was pressed alone.
_ESCAPE_SECONDS = 0.3


@contextmanager
def typed() -> Iterator[Iterator[str]]:
    """Yield the keys or lines as they come. The terminal is left as it was found."""
    if not sys.stdin.isatty():
        yield (line.strip() for line in sys.stdin if line.strip())
        return
    terminal = create_input()
    with terminal.raw_mode(), asyncio.Runner() as runner:
        yield _keys(terminal, runner)


def _keys(terminal: Input, runner: asyncio.Runner) -> Iterator[str]:
    while not terminal.closed:
        is_ready = runner.run(_wait(terminal))
        for press in terminal.read_keys() if is_ready else terminal.flush_keys():
            if not isinstance(press.key, Keys):
                yield press.key
            elif press.key in _NAMED:
                yield _NAMED[press.key]


async def _wait(terminal: Input) -> bool:
    ready = asyncio.Event()
    with terminal.attach(ready.set):
        try:
            return await asyncio.wait_for(ready.wait(), _ESCAPE_SECONDS)
        except TimeoutError:
            return False
