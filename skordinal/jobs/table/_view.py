"""What a person sees of an item."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ...tables import folded, listed, quoted, result_columns
from .._progress import counted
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
_OUTLINE_CELLS, _OUTLINE_LENGTH = 4, 80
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


class View:
    """The shown columns and the pictures of a job's items. ``Job.view`` is one."""

    def __init__(self, record: Record) -> None:
        self._record = record
        #: For one table and choice of columns: its fields, and the rows that have been searched.
        self._known: tuple[Any, list[Field], dict[int, str]] = None, [], {}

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

    def outline(self, row: int) -> tuple[dict[str, str], bool]:
        """The start of a row's first shown cells by their titles, and whether it has a picture."""
        (items, _), fields, _ = self._current()
        cells, column = items.table.shown(items.position(row)), self._record.settings.image_column
        filled = ((field.title, cells[field.name]) for field in fields if cells[field.name].strip())
        first = {title: cell[:_OUTLINE_LENGTH] for title, cell in islice(filled, _OUTLINE_CELLS)}
        return first, column is not None and bool(cells[column].strip())

    def searchable(self, rows: list[int]) -> list[str]:
        """Each row's shown cells, as typed and as displayed, folded and between line breaks."""
        (items, _), fields, known = self._current()
        new = [row for row in dict.fromkeys(rows) if row not in known and items.has(row)]
        table, names = items.table.take(items.positions[new]), [field.name for field in fields]
        formatted = [table.formatted[name] for name in names if name in table.formatted]
        for row, line, cells in zip(new, table.lines, table.cells[names].to_numpy(), strict=True):
            texts = [*cells, *(column[line] for column in formatted if line in column)]
            known[row] = "\n".join(["", *map(folded, texts), ""])
        return [known.get(row, "\n") for row in rows]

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

    def _current(self) -> tuple[tuple[Items, list[str]], list[Field], dict[int, str]]:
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
