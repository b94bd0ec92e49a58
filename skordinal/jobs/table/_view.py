"""What a person sees of an item."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..._core import counted
from ...tables import folded, listed, quoted, result_columns
from .._settings import GIVEN
from ..store._items import Items
from ..store._record import Record

# No SVG: it is a document that may hold scripts.
PICTURE_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
}
_BLANK = "not named"
_FIRST_CELLS, _FIRST_LENGTH = 4, 80
_SAMPLED_ROWS = 200


@dataclass(frozen=True)
class Field:
    """A column that is shown, with the usual length of its cells."""

    name: str
    title: str
    width: int


@dataclass(frozen=True)
class Card:
    """An item's shown cells, as the table displays them, and the cell that names its picture."""

    row: int
    number: int
    cells: dict[str, str]
    picture: str | None = None
    picture_problem: str | None = None


class Line(NamedTuple):
    #: The start of the first shown cells, by their titles.
    cells: dict[str, str]
    #: All shown cells, as typed and as displayed, folded and between line breaks.
    searchable: str
    has_picture: bool


class View:
    """The shown columns and the pictures of a job's items. ``Job.view`` is one."""

    def __init__(self, record: Record) -> None:
        self._record = record
        #: For one table and choice of columns: its fields, and the rows that have been listed.
        self._known: tuple[Any, list[Field], dict[int, Line]] = None, [], {}

    @property
    def fields(self) -> list[Field]:
        """Those chosen or else all but the pictures' paths, people's grades and a model's."""
        return self._current()[1]

    def card(self, row: int) -> Card:
        (items, _), fields, _ = self._current()
        cells, column = items.table.shown(items.position(row)), self._record.settings.image_column
        shown = {field.name: cells[field.name] for field in fields}
        if column is None:
            return Card(row, row + 1, shown)
        cell, problem = cells[column].strip(), None
        if not isinstance(found := _find_picture(self._record.folder, cell), Path):
            problem = f"The picture {quoted(cell)} is {found}." if cell else "No picture is named."
        return Card(row, row + 1, shown, cell or None, problem)

    def lines(self, rows: list[int]) -> list[Line]:
        """What lists need of some rows. A row that has been removed has a blank line."""
        (items, _), fields, known = self._current()
        if new := [row for row in dict.fromkeys(rows) if row not in known and items.has(row)]:
            table, column = (
                items.table.take(items.positions[new]),
                self._record.settings.image_column,
            )
            typed = table.cells[[field.name for field in fields]].to_numpy().tolist()
            pictures = table.cells[column].tolist() if column else [""] * len(new)
            formats = [table.formatted.get(field.name, {}) for field in fields]
            for row, line, cells, picture in zip(new, table.lines, typed, pictures, strict=True):
                shown = [each.get(line, cell) for each, cell in zip(formats, cells, strict=True)]
                filled = ((f.title, s) for f, s in zip(fields, shown, strict=True) if s.strip())
                known[row] = Line(
                    {title: cell[:_FIRST_LENGTH] for title, cell in islice(filled, _FIRST_CELLS)},
                    "\n".join(["", *map(folded, {*cells, *shown}), ""]),
                    bool(picture.strip()),
                )
        return [known.get(row, Line({}, "\n", False)) for row in rows]

    def picture(self, row: int) -> Path | None:
        items, column = self._record.glance().items, self._record.settings.image_column
        if column is None or not items.has(row):
            return None
        found = _find_picture(
            self._record.folder, items.table.cells[column].iat[items.position(row)]
        )
        return found if isinstance(found, Path) else None

    def picture_problems(self) -> list[str]:
        """A line for each reason why pictures cannot be shown, with the first of their items."""
        items, column = self._record.glance().items, self._record.settings.image_column
        if column is None:
            return []
        cells = items.table.cells[column]
        found = {cell: _find_picture(self._record.folder, cell) for cell in cells.unique()}
        places: dict[str, list[str]] = {}
        for row, cell in zip(items.rows.tolist(), cells, strict=True):
            if isinstance(problem := found[cell], str):
                name = "" if problem == _BLANK else f" ({quoted(cell.strip())})"
                places.setdefault(problem, []).append(f"item {row + 1}{name}")
        return [
            f"{counted(len(where), 'picture')} {problem}: {listed(where, 5)}."
            for problem, where in places.items()
        ]

    def _current(self) -> tuple[tuple[Items, list[str]], list[Field], dict[int, Line]]:
        items, settings, known = self._record.glance().items, self._record.settings, self._known
        if known[0] != (items, settings.show):
            table = items.table
            hidden = {settings.target, settings.image_column, *result_columns(table.cells)}
            hidden |= {
                name for name in settings.later_columns if name.rstrip("_") in GIVEN.values()
            }
            # Tags may go on in further columns with the same heading.
            hidden |= {name for name, typed in table.headings.items() if typed in hidden}
            sample = table.cells.iloc[:: max(1, len(table) // _SAMPLED_ROWS)]
            fields = [
                Field(name, table.title(name), max(map(len, sample[name])))
                for name in settings.show or [name for name in sample if name not in hidden]
            ]
            self._known = known = (items, settings.show), fields, {}
        return known


def _find_picture(folder: Path, cell: str) -> Path | str:
    """The picture that a cell names, or what is wrong. With links followed, it is in ``folder``."""
    from PIL import Image

    if not cell.strip():
        return _BLANK
    try:
        path = (folder / cell.strip().replace("\\", "/")).resolve()
        if not path.is_relative_to(folder):
            return "outside the table's folder"
        if path.suffix.lower() not in PICTURE_TYPES:
            return "not of a type that a browser shows"
        if not path.is_file():
            return "missing"
        with suppress(Image.DecompressionBombError):
            # Not every Pillow reads AVIF, as browsers do.
            if path.suffix.lower() != ".avif":
                Image.open(path).close()
        return path
    except (OSError, ValueError, RuntimeError):  # Too long, a NUL, or links in a loop.
        return "unreadable"
