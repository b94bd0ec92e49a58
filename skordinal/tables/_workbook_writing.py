"""Write a new .xlsx file, or a copy of one in which only some cells of one sheet differ."""

import datetime
import errno
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from lxml import etree
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter, range_boundaries

from ._limits import NotEditableError
from ._sheet_details import cells_of, elements, parsed, sheet_part
from ._spelling import guarded

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767
_NUMBER = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,14})(?:\.([0-9]{1,30}))?(e[+-][0-9]{2,3})?")
_ISO_DATE = re.compile(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?")
# XML cannot hold these; the format spells them _xHHHH_, and so escapes that spelling too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

#: By line and by column, counted from 0, the new text of a cell.
Edits = Mapping[int, Mapping[int, str]]


def write_workbook(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write a workbook in which numbers and dates are such, and all else is text."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Items")
    sheet.freeze_panes = "A2"
    try:
        with closing(sheet):
            for line, row in enumerate(rows, 1):
                _check_fits(line, len(row))
                sheet.append([_new_cell(sheet, text, line) if text else None for text in row])
    except (etree.LxmlError, StopIteration) as error:  # How openpyxl reports a full disk.
        raise OSError(
            errno.ENOSPC, f"no room in {gettempdir()} ({error.__context__ or error})"
        ) from None
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:  # Workbook.save leaves it open on failure.
        openpyxl.writer.excel.ExcelWriter(book, archive).write_data()


def _check_fits(line: int, width: int) -> None:
    if line > _MAX_ROWS or width > _MAX_COLUMNS:
        raise ValueError(
            f"Excel holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns. "
            "Write a .csv file instead."
        )


def _number_format(text: str) -> str | None:
    """The format in which a number shows as this text. Longer digits are a code, and stay text."""
    if not (number := _NUMBER.fullmatch(text)):
        return None
    places = len(number[2] or "")
    if format(float(text), f".{places}{'e' if number[3] else 'f'}") != text:
        return None
    return "0" + f".{'0' * places}" * bool(places) + "E+00" * bool(number[3])


def _escaped(text: str, line: int) -> str:
    escaped = _UNWRITABLE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", text)
    if len(escaped) > _MAX_CELL_LENGTH:
        raise ValueError(
            f"Row {line} has a cell longer than the {_MAX_CELL_LENGTH:,} characters that Excel "
            "holds. Write a .csv file instead."
        )
    return escaped


def _new_cell(sheet: Any, text: str, line: int) -> Any:
    if (code := _number_format(text)) == "0":
        return int(text)
    if _ISO_DATE.fullmatch(text) and not text.endswith(" 00:00:00"):
        with suppress(ValueError):
            moment = datetime.datetime.fromisoformat(text)
            return moment if " " in text else moment.date()
    cell = WriteOnlyCell(sheet, _escaped(text, line))
    cell.data_type = "n" if code else "s"  # A number goes as text, since openpyxl would round it.
    if code and text != f"{float(text):.15g}":
        cell.number_format = code
    elif guarded(text) != text:
        cell.quotePrefix = True  # It stays text even after someone edits the cell.
    return cell


def copy_workbook(source: Path, path: Path, title: str, edits: Edits, header_line: int) -> None:
    """Copy a workbook part by part. Loading and saving it would drop charts and saved values."""
    with ZipFile(source) as old, ZipFile(path, "w", ZIP_DEFLATED) as new:
        book, sheet = sheet_part(old, title)
        for part in old.infolist():
            is_large = part.file_size > 2**29
            with old.open(part) as file, new.open(part.filename, "w", force_zip64=is_large) as copy:
                if part.filename == sheet:
                    _edit_sheet(file, copy, edits, header_line, path.parent)
                elif part.filename == book:
                    root = parsed(old, book)
                    for setting in root.iter("{*}calcPr"):  # Formulas may count the new grades.
                        setting.set("fullCalcOnLoad", "1")
                    copy.write(etree.tostring(root, encoding="UTF-8", standalone=True))
                else:
                    shutil.copyfileobj(file, copy)


def _edit_sheet(
    file: IO[bytes], copy: IO[bytes], edits: Edits, header_line: int, folder: Path
) -> None:
    line, rows = 0, elements(file, "{*}row")
    with TemporaryFile(dir=folder) as written:
        for _, row in rows:
            line = int(row.get("r", line + 1))
            if edits.get(line):
                _edit_row(row, line, edits[line], line == header_line)
            written.write(etree.tostring(row, encoding="UTF-8", with_tail=False))
            row.clear()
        for area in rows.root.iter("{*}mergeCell"):
            left, top, right, bottom = range_boundaries(area.get("ref", "A1"))
            lines, first = range(top, min(bottom, line) + 1), left - 1 + (top == bottom)
            if any(first <= at < right for each in lines for at in edits.get(each, ())):
                raise NotEditableError(f"the merged cells {area.get('ref')} would change")
        for size in rows.root.findall("{*}dimension"):  # Some readers stop where it says.
            left, top, right, bottom = range_boundaries(size.get("ref"))
            right = max([right, *(at + 1 for cells in edits.values() for at in cells)])
            size.set("ref", f"A1:{get_column_letter(right)}{bottom}")
        data = rows.root.find("{*}sheetData")
        data[:] = [etree.Comment("rows")]
        whole = etree.tostring(rows.root, encoding="UTF-8", standalone=True)
        before, _, after = whole.partition(b"<!--rows-->")
        copy.write(before)
        written.seek(0)
        shutil.copyfileobj(written, copy)
        copy.write(after)


def _edit_row(row: Any, line: int, edits: Mapping[int, str], is_header: bool) -> None:
    cells, space = dict(cells_of(row)), row.tag.removesuffix("row")
    styles = [cell.get("s") for cell in cells.values() if len(cell)] if is_header else []
    for column, text in edits.items():
        _check_fits(line, column + 1)
        cell = cells.setdefault(column, row.makeelement(f"{space}c"))
        if cell.find(f"{space}f") is not None:
            raise NotEditableError(f"the formula in {cell.get('r')} would be replaced")
        style = cell.get("s") or (styles[-1] if styles else None)
        cell.clear()
        if style:
            cell.set("s", style)
        if _number_format(text):
            etree.SubElement(cell, f"{space}v").text = text
        elif text:
            cell.set("t", "inlineStr")
            words = etree.SubElement(etree.SubElement(cell, f"{space}is"), f"{space}t")
            words.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            words.text = _escaped(text, line)
    for column, cell in cells.items():
        cell.set("r", f"{get_column_letter(column + 1)}{line}")
    row.attrib.pop("spans", None)
    row[:] = [cells[column] for column in sorted(cells)] + row.findall(f"{space}extLst")
