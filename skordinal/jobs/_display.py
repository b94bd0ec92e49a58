"""What a person sees of an item."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..tables import listed, quoted, result_columns
from ._figures import counted
from ._record import Record
from ._settings import GIVEN_COLUMN, GIVEN_TAGS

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


@dataclass(frozen=True)
class Item:
    """The shown cells of an item, and the cell that names its picture."""

    row: int
    number: int
    cells: dict[str, str]
    picture: str | None = None
    picture_problem: str | None = None


def showable_columns(record: Record) -> list[str]:
    """All but the pictures' paths, people's grades and a model's guesses."""
    names, settings = list(record.items.table.cells), record.settings
    hidden = {settings.target, settings.image_column, *result_columns(names)}
    hidden |= {GIVEN_COLUMN, GIVEN_TAGS} & {*settings.later_columns}
    # Tags may go on in further columns with the same heading.
    hidden |= {name for name, typed in record.items.table.headings.items() if typed in hidden}
    return [name for name in names if name in settings.show or name not in hidden]


def shown_columns(record: Record) -> list[str]:
    return record.settings.show or showable_columns(record)


def item(record: Record, row: int) -> Item:
    items, column = record.items, record.settings.image_column
    cells = items.table.shown(items.position(row))
    shown = {name: cells[name] for name in shown_columns(record)}
    if column is None:
        return Item(row, row + 1, shown)
    cell, problem = cells[column].strip(), None
    if not isinstance(found := _find_picture(record.folder, cell), Path):
        problem = f"The picture {quoted(cell)} is {found}." if cell else "No picture is named."
    return Item(row, row + 1, shown, cell or None, problem)


def summaries(record: Record, rows: list[int]) -> list[str]:
    """Each row's shown cells on one line."""
    items, columns = record.items, shown_columns(record)
    known = items.summaries.get(key := tuple(columns))
    if known is None:
        items.summaries.clear()
        known = items.summaries[key] = {}
    if new := [row for row in rows if row not in known]:
        cells = items.table.cells.iloc[items.positions[new]][columns].to_numpy().tolist()
        known.update(zip(new, (" · ".join(filter(None, row)) for row in cells), strict=True))
    return [known[row] for row in rows]


def picture(record: Record, row: int) -> Path | None:
    items, column = record.items, record.settings.image_column
    if column is None or not 0 <= row < len(items.positions) or items.positions[row] < 0:
        return None
    found = _find_picture(record.folder, items.table.cells[column].iat[items.position(row)])
    return found if isinstance(found, Path) else None


def picture_problems(record: Record) -> list[str]:
    """A line for each reason why pictures cannot be shown, with the first of their items."""
    items, column = record.items, record.settings.image_column
    if column is None:
        return []
    cells = items.table.cells[column]
    found = {cell: _find_picture(record.folder, cell) for cell in cells.unique()}
    places: dict[str, list[str]] = {}
    for row, cell in zip(items.rows.tolist(), cells, strict=True):
        if isinstance(problem := found[cell], str):
            name = "" if problem == _BLANK else f" ({quoted(cell.strip())})"
            places.setdefault(problem, []).append(f"item {row + 1}{name}")
    return [
        f"{counted(len(where), 'picture')} {problem}: {listed(where, 5)}."
        for problem, where in places.items()
    ]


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
