"""How a terminal prints an item and a menu."""

import shutil
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..._core import say
from ...jobs import Job

_LONGEST_CELL = 2000
_WIDEST_NAME = 24


class Screen:
    def say(self, line: str) -> None:
        say(line)

    def clear(self) -> None:
        """Part one question from the next."""
        self.say("")

    def item(self, job: Job, row: int) -> None:
        card = job.view.card(row)
        cells = {field.title: card.cells[field.name] for field in job.view.fields}
        if column := job.settings.image_column:
            cells[column] = card.picture_problem or card.picture or ""
        self.card(cells, job.view.picture(row))

    def card(self, cells: Mapping[str, str], picture: Path | None = None) -> None:
        self.cells(cells)

    def cells(self, cells: Mapping[str, str]) -> None:
        indent = min(max(map(len, cells), default=0), _WIDEST_NAME) + 4
        width = max(shutil.get_terminal_size().columns - 1, indent + 20)
        for name, text in cells.items():
            cell = text.strip() or "-"
            if len(cell) > _LONGEST_CELL:
                cell = f"{cell[:_LONGEST_CELL]}... ({len(cell):,} characters; the page shows all)"
            # Every line is indented, so that no cell can pass for a line of the program's.
            label = f"  {name}  ".ljust(indent)
            if len(label) > indent + _WIDEST_NAME:
                self.say(label.rstrip())
                label = " " * indent
            self.lines(
                textwrap.wrap(cell, width, initial_indent=label, subsequent_indent=" " * indent)
            )

    def menu(self, entries: Mapping[str, str]) -> None:
        self.say("  ".join(f"[{key}] {name}" for key, name in entries.items()))

    def lines(self, lines: Iterable[str | None]) -> None:
        for line in filter(None, lines):
            self.say(line)
