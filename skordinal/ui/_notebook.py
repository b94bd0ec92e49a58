"""A notebook cell's output as the screen."""

import sys
from collections.abc import Mapping
from pathlib import Path

from ._figures import templates
from ._pictures import inline
from .terminal._screen import Screen

_PICTURE_PIXELS = 900


def is_in_kernel() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Cell(Screen):
    """Holds one question at a time."""

    def __init__(self) -> None:
        self._kept: list[str] = []

    def say(self, line: str) -> None:
        self._kept.append(line)
        super().say(line)

    def menu(self, entries: Mapping[str, str]) -> None:
        super().menu(entries)
        self._kept.clear()

    def clear(self) -> None:
        """What was said since the last question, such as its receipt, stays on show."""
        from IPython.display import clear_output

        clear_output(wait=True)
        for line in self._kept:
            super().say(line)

    def card(self, cells: Mapping[str, str], picture: Path | None = None) -> None:
        from IPython.display import display

        page = templates().get_template("item.html")
        plain = "\n".join(f"{name}: {cell}" for name, cell in cells.items())
        html = page.render(cells=cells, picture=inline(picture, _PICTURE_PIXELS))
        display({"text/html": html, "text/plain": plain}, raw=True)
