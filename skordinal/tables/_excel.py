"""Excel workbooks: cells to text and back."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from ._layout import HEAD_ROWS, Row, filled_rows, row_naming
from ._limits import check_size
from ._spelling import folded, guarded, listed, quoted

_MAX_ROWS = 1_048_576
_MAX_CELL_LENGTH = 32_767
_PLAIN_NUMBER = re.compile(r"(?!-0$)-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")
_ISO_DATE = re.compile(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?")
# XML cannot hold these; the format spells them _xHHHH_, and so escapes that spelling too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@contextmanager
def open_sheet(path: Path, sheet: str | None, has_column: str | None) -> Iterator[Iterator[Row]]:
    """Yield the rows of the named sheet, or of the first that holds the table."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path.name, n_bytes=sum(part.file_size for part in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings():
            # They are about styles and drop-down lists, which are not read.
            warnings.filterwarnings("ignore", module="openpyxl")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                yield _rows(_choose_sheet(book.worksheets, sheet, has_column, path.name))
    except (zipfile.BadZipFile, KeyError, ParseError) as error:
        raise ValueError(
            f"{path.name} is damaged, locked with a password or not an Excel workbook ({error}). "
            "Save it again as .xlsx or CSV."
        ) from None


def _choose_sheet(sheets: list[Any], title: str | None, has_column: str | None, name: str) -> Any:
    titles = listed(quoted(sheet.title) for sheet in sheets)
    if title is not None:
        for sheet in sheets:
            if folded(sheet.title) == folded(title):
                return sheet
        raise ValueError(f"{name} has no sheet {quoted(title)}. Its sheets are {titles}.")
    heads = {
        sheet: head
        for sheet in sheets
        if sheet.sheet_state == "visible"
        and (head := list(islice(filled_rows(_rows(sheet)), HEAD_ROWS)))
    }
    if not heads:
        raise ValueError(f"{name} is empty.")
    likely = [sheet for sheet in heads if row_naming(heads[sheet], has_column) is not None]
    likely = likely or [sheet for sheet in heads if len(heads[sheet]) > 1] or list(heads)
    if len(likely) > 1:
        warnings.warn(
            f"{name} has the sheets {titles}. Reading {quoted(likely[0].title)}; "
            "--sheet chooses another.",
            stacklevel=2,
        )
    return likely[0]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table.
    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield Row(line, [_text(cell) for cell in cells])


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # Zeros that the format adds (007, 1.50) are kept, but it never rounds a value.
        if padding := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format or ""):
            padded = f"{value:0{len(padding[0])}.{len(padding[2] or '')}f}"
            if float(padded) == value:
                return padded
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    return str(value).removesuffix(" 00:00:00")


def write_sheet(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write a workbook in which numbers and dates are such, and all else is text."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Items")
    sheet.freeze_panes = "A2"
    with closing(sheet):
        for line, row in enumerate(rows, 1):
            if line > _MAX_ROWS:
                raise ValueError(
                    f"Excel holds at most {_MAX_ROWS:,} rows. Write a .csv file instead."
                )
            sheet.append([_cell(sheet, text, line) for text in row])
    book.save(path)


def _cell(sheet: Any, text: str, line: int) -> Any:
    if not text:
        return None
    # Excel keeps 15 digits: a longer number is an identifier, and stays text.
    if (number := _PLAIN_NUMBER.fullmatch(text)) and sum(
        map(str.isdigit, text.lstrip("-0."))
    ) <= 15:
        if number[1] is None:
            return int(text)
        cell = WriteOnlyCell(sheet, float(text))
        cell.number_format = "0." + "0" * len(number[1])
        return cell
    if _ISO_DATE.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.datetime.fromisoformat(text)
            return moment if " " in text else moment.date()
    escaped = _UNWRITABLE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", text)
    if len(escaped) > _MAX_CELL_LENGTH:
        raise ValueError(
            f"Row {line} has a cell longer than the {_MAX_CELL_LENGTH:,} characters that Excel "
            "holds. Write a .csv file instead."
        )
    cell = WriteOnlyCell(sheet, escaped)
    cell.data_type = "s"
    if guarded(text) != text:
        cell.quotePrefix = True  # It stays text even after someone edits the cell.
    return cell
