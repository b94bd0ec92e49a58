"""What a workbook's XML says of a sheet beyond its values, which is all that calamine gives."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any
from zipfile import ZipFile

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string

from ._limits import check_size

#: A row and a column, counted from 0.
Place = tuple[int, int]
# Formats 14 and 22 are the reader's own way to write a date, whatever that is.
_FORMATS = {at: code for at, code in BUILTIN_FORMATS.items() if at not in (0, 14, 22)}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@dataclass
class Details:
    formats: dict[Place, str] = field(default_factory=dict)
    shown: dict[Place, str] = field(default_factory=dict)
    errors: dict[Place, str] = field(default_factory=dict)
    #: Formulas that were saved without their result.
    uncomputed: list[Place] = field(default_factory=list)
    #: Lines, counted from 1.
    hidden: list[int] = field(default_factory=list)
    #: The first and last place of each merged range.
    merged: list[tuple[Place, Place]] = field(default_factory=list)


def parsed(archive: ZipFile, part: str) -> Any:
    """Return the root of a small part."""
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))


def related(archive: ZipFile, part: str) -> dict[str, str]:
    """Return the parts that one refers to, by the reference's id and by its kind."""
    folder, name = posixpath.split(part)
    if (links := posixpath.join(folder, "_rels", f"{name}.rels")) not in archive.namelist():
        return {}
    return {
        key: posixpath.normpath(posixpath.join("/", folder, link.get("Target"))).lstrip("/")
        for link in parsed(archive, links).iter("{*}Relationship")
        for key in (link.get("Id"), posixpath.basename(link.get("Type")))
    }


def sheet_part(archive: ZipFile, title: str) -> tuple[str, str]:
    """Return the names of the workbook's part and the sheet's."""
    book = related(archive, "")["officeDocument"]
    sheet = next(one for one in parsed(archive, book).iter("{*}sheet") if one.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    return book, related(archive, book)[link]


def elements(file: IO[bytes], tag: str) -> Any:
    """Parse a large part, element by element."""
    return etree.iterparse(file, tag=tag, resolve_entities=False, huge_tree=True)


def cells_of(row: Any) -> Iterator[tuple[int, Any]]:
    """Yield each cell of a row with its column. One with no address follows the last."""
    column = -1
    for cell in row.iterchildren("{*}c"):
        letters = cell.get("r", "").rstrip("0123456789")
        column = column_index_from_string(letters) - 1 if letters else column + 1
        yield column, cell


def xlsx_details(archive: ZipFile, title: str, name: str) -> Details:
    book, part = sheet_part(archive, title)
    details, codes, line, width = Details(), {}, 0, 0
    if (styles := related(archive, book).get("styles")) in archive.namelist():
        root = parsed(archive, styles)
        own = root.iterfind("{*}numFmts/{*}numFmt")
        known = _FORMATS | {int(one.get("numFmtId")): one.get("formatCode") for one in own}
        used = enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        codes = {str(at): known.get(int(style.get("numFmtId", 0))) for at, style in used}
    with archive.open(part) as file:
        for _, row in elements(file, "{*}row"):
            line = int(row.get("r", line + 1))
            for column, cell in cells_of(row):
                if not len(cell):
                    continue
                place, kind = (line - 1, column), cell.get("t")
                width = max(width, column + 1)
                if kind == "e":
                    details.errors[place] = cell.findtext("{*}v", "")
                elif cell[0].tag[-2:] == "}f" and kind != "str" and not cell.findtext("{*}v"):
                    details.uncomputed.append(place)
                elif kind in (None, "n", "d") and (code := codes.get(cell.get("s", "0"))):
                    details.formats[place] = code
            if any(map(len, row)):  # Calamine sets aside memory for the whole rectangle.
                check_size(name, n_rows=line, n_columns=width)
                details.hidden += [line] * (row.get("hidden") in ("1", "true"))
            row.clear()
    return details


def ods_details(archive: ZipFile, title: str, name: str) -> Details:
    details, top, width = Details(), 0, 0
    with archive.open("content.xml") as file:
        for _, row in elements(file, f"{_TABLE}table-row"):
            if next(row.iterancestors(f"{_TABLE}table")).get(f"{_TABLE}name") == title:
                left, bottom = 0, top + int(row.get(f"{_TABLE}number-rows-repeated", 1))
                for cell in row:
                    right = left + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    if kind := cell.get(f"{_OFFICE}value-type"):
                        check_size(name, n_rows=bottom, n_columns=(width := max(width, right)))
                    if kind not in (None, "string") and (text := cell.find("{*}p")) is not None:
                        places = ((r, c) for r in range(top, bottom) for c in range(left, right))
                        details.shown |= dict.fromkeys(places, "".join(text.itertext()))
                    if (down := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                        details.merged.append(((top, left), (top + down - 1, left)))
                    left = right
                if row.get(f"{_TABLE}visibility", "visible") != "visible" and any(map(len, row)):
                    details.hidden += range(top + 1, bottom + 1)
                top = bottom
            row.clear()
    return details
