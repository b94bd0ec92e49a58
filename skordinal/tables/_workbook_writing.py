"""Write a new .xlsx file."""

import datetime
import errno
import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from lxml import etree
from openpyxl.cell import WriteOnlyCell

from ._spelling import guarded

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767
_NUMBER = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,14})(?:\.([0-9]{1,30}))?(e[+-][0-9]{2,3})?")
_ISO_DATE = re.compile(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?")
# XML cannot hold these; the format spells them _xHHHH_, and so escapes that spelling too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write a workbook in which numbers and dates are such, and all else is text."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Items")
    sheet.freeze_panes = "A2"
    try:
        with closing(sheet):
            for line, row in enumerate(rows, 1):
                check_fits(line, len(row))
                sheet.append([_new_cell(sheet, text, line) if text else None for text in row])
    except (etree.LxmlError, StopIteration) as error:  # How openpyxl reports a full disk.
        raise OSError(
            errno.ENOSPC, f"no room in {gettempdir()} ({error.__context__ or error})"
        ) from None
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:  # Workbook.save leaves it open on failure.
        openpyxl.writer.excel.ExcelWriter(book, archive).write_data()


def check_fits(line: int, width: int) -> None:
    if line > _MAX_ROWS or width > _MAX_COLUMNS:
        raise ValueError(
            f"Excel holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns. "
            "Write a .csv file instead."
        )


def number_format(text: str) -> str | None:
    """The format in which a number shows as this text. Longer digits are a code, and stay text."""
    if not (number := _NUMBER.fullmatch(text)):
        return None
    places = len(number[2] or "")
    if format(float(text), f".{places}{'e' if number[3] else 'f'}") != text:
        return None
    return "0" + f".{'0' * places}" * bool(places) + "E+00" * bool(number[3])


def escaped(text: str, line: int) -> str:
    escaped = _UNWRITABLE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", text)
    if len(escaped) > _MAX_CELL_LENGTH:
        raise ValueError(
            f"Row {line} has a cell longer than the {_MAX_CELL_LENGTH:,} characters that Excel "
            "holds. Write a .csv file instead."
        )
    return escaped


def _new_cell(sheet: Any, text: str, line: int) -> Any:
    if (code := number_format(text)) == "0":
        return int(text)
    if _ISO_DATE.fullmatch(text) and not text.endswith(" 00:00:00"):
        with suppress(ValueError):
            moment = datetime.datetime.fromisoformat(text)
            return moment if " " in text else moment.date()
    cell = WriteOnlyCell(sheet, escaped(text, line))
    cell.data_type = "n" if code else "s"  # A number goes as text, since openpyxl would round it.
    if code and text != f"{float(text):.15g}":
        cell.number_format = code
    elif guarded(text) != text:
        cell.quotePrefix = True  # It stays text even after someone edits the cell.
    return cell
