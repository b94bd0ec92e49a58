"""What the terminal prints about a job."""

import shutil
import textwrap
from collections.abc import Callable, Iterable, Mapping

from ...jobs import Progress, Session, Turn

_LONGEST_CELL = 2000
_WIDEST_NAME = 24
_DRIVERS = 5
_ANSWERS_PER_OVERVIEW = 20


class Screen:
    """Prints through ``say``, a line a call."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self._told: tuple[object, ...] = ()
        self._overviews: int | None = None

    def clear(self) -> None:
        """Part one question from the next."""
        self.say("")

    def guide(self, session: Session) -> None:
        settings = session.settings
        for line in settings.instructions.splitlines():
            self.say(f"  {line}")
        self.cells({grade: text for grade, text in settings.descriptions.items() if text})

    def progress(self, session: Session) -> None:
        """Where the job stands. What is long comes when it changes, and now and then."""
        progress = session.progress()
        overviews = progress.graded // _ANSWERS_PER_OVERVIEW
        if self._overviews is not None and overviews > self._overviews:
            self.overview(session)
        elif self._told == (progress.headline, progress.audit):
            self._lines([progress.counts, progress.estimate, progress.headline])
        else:
            self._standing(progress)
        self._overviews = max(overviews, self._overviews or 0)

    def overview(self, session: Session) -> None:
        progress = session.progress()
        self._standing(progress)
        self._lines(progress.shares_text)
        if drivers := session.insights().drivers[:_DRIVERS]:
            self.say("What drives the grade:")
            self._lines(f"  {driver.text} ({driver.importance:.0%})" for driver in drivers)

    def turn(self, session: Session, turn: Turn) -> None:
        self.say(f"== {turn.question}" + (f" ({turn.remark})" if turn.remark else ""))
        if turn.row is not None:
            self.item(session, turn.row)
        if turn.reference is not None:
            self.say(f"-- Item {turn.reference + 1}, graded {turn.reference_grade}")
            self.item(session, turn.reference)
        self._lines(f"Also answered: {other}" for other in turn.others)

    def item(self, session: Session, row: int) -> None:
        item = session.item(row)
        cells = {session.title(name): cell for name, cell in item.cells.items()}
        if column := session.settings.image_column:
            cells[column] = item.picture_problem or item.picture or ""
        self.row(cells)

    def row(self, cells: Mapping[str, str]) -> None:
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
            self._lines(
                textwrap.wrap(cell, width, initial_indent=label, subsequent_indent=" " * indent)
            )

    def menu(self, entries: Mapping[str, str]) -> None:
        self.say("  ".join(f"[{key}] {name}" for key, name in entries.items()))

    def _standing(self, progress: Progress) -> None:
        self._told = progress.headline, progress.audit
        self._lines([progress.counts, progress.estimate, progress.audit, progress.advice])

    def _lines(self, lines: Iterable[str | None]) -> None:
        for line in filter(None, lines):
            self.say(line)
