"""Rows of a workbook's sheet: .xlsx, .xlsm, .xls or .ods."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl.utils import get_column_letter
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .._core import counted
from ._grid import HEAD_ROWS, Grid, Row, frames_of
from ._layout import first_full, n_named
from ._limits import check_size, naming_damage
from ._number_formats import formatted
from ._sheet_details import Details, ods_details, xlsx_details
from ._spelling import folded, listed, quoted
from ._values import text_of

_PADDING = re.compile(r"(0+)(?:\.(0+))?(E\+00)?")


def workbook_grid(path: Path, title: str | None, expected: Sequence[str], header_line: int) -> Grid:
    """Read the named sheet, or else the first with the most expected columns, and with rows."""
    with path.open("rb") as file, naming_damage(path.name, "an Excel workbook"):
        if zipfile.is_zipfile(file):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
            check_size(path.name, n_bytes=unpacked)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    sheets = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
    titles = listed(quoted(sheet.name) for sheet in sheets)
    if title is None:
        likely = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    elif not (likely := [one.name for one in sheets if folded(one.name) == folded(title)]):
        raise ValueError(f"{path.name} has no sheet {quoted(title)}. Its sheets are {titles}.")
    found: dict[tuple[bool, int], list[tuple[str, list[Row], Details]]] = {}
    for name in likely:
        with naming_damage(path.name, "an Excel workbook"):
            rows, details = _sheet(path, book, name)
        if head := rows[:HEAD_ROWS]:
            n_found = max(n_named(row, expected) for row in head[: first_full(head) + 2])
            found.setdefault((len(rows) > 1, n_found), []).append((name, rows, details))
            if n_found == len(expected) > 0 and len(rows) > 1:
                break
    if not found:
        raise ValueError(f"{path.name} is empty.")
    (name, rows, details), *rivals = found[max(found)]
    if rivals:
        message = f"{path.name} has the sheets {titles}. Reading {quoted(name)}; "
        warnings.warn(message + "`sheet=` chooses another.", stacklevel=2)
    if details.uncomputed:
        places = (f"{get_column_letter(left + 1)}{top + 1}" for top, left in details.uncomputed)
        warnings.warn(
            f"{path.name}: the formulas in {listed(places, 3)} were saved without their values, "
            "and read as blank. To use them, open the workbook in a spreadsheet and save it.",
            stacklevel=2,
        )

    def body(after: int, width: int) -> Iterator[pd.DataFrame]:
        if not (items := [row for row in rows if row.line > after]):
            return
        frame = pd.concat(frames_of(items, width, path.name))
        for (top, left), (bottom, _) in details.merged:
            if top + 1 in frame.index and left < width and bottom > top:
                frame.loc[top + 1 : bottom + 1, left] = frame.loc[top + 1, left]
        yield frame

    shown: dict[int, dict[int, str]] = {}
    for (top, left), text in details.shown.items():
        shown.setdefault(left, {})[top + 1] = text
    reading = f"sheet {quoted(name)}" + f" of {len(sheets)}" * (len(sheets) > 1)
    if hidden := sorted({row.line for row in rows}.intersection(details.hidden)):
        reading += f", with its {counted(len(hidden), 'hidden row')}"
    about = {"sheet": name, "for_excel": True, "formatted": shown, "hidden": hidden}
    return Grid(rows[: HEAD_ROWS + header_line], body, reading, about=about)


def _sheet(path: Path, book: CalamineWorkbook, title: str) -> tuple[list[Row], Details]:
    details, is_ods = Details(), False
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            is_ods = "content.xml" in archive.namelist()
            details = (ods_details if is_ods else xlsx_details)(archive, title, path.name)
    sheet = book.get_sheet_by_name(title, load_merged_cells=not is_ods)
    if not is_ods:  # Calamine does not read the merged cells of those.
        details.merged += sheet.merged_cell_ranges or []
    values = sheet.to_python(skip_empty_area=False)
    rows = [Row(line, list(map(_text, row))) for line, row in enumerate(values, 1)]
    for (top, left), text in details.errors.items():
        rows[top].cells[left] = text
    for (top, left), code in details.formats.items():
        if top < len(values) and left < len(values[top]):
            value = values[top][left]
            rows[top].cells[left] = _padded(value, code) or rows[top].cells[left]
            details.shown[top, left] = formatted(value, code) or ""
    details.shown = {
        (top, left): text
        for (top, left), text in details.shown.items()
        if text and text != rows[top].cells[left]
    }
    return [row for row in rows if any(map(str.strip, row.cells))], details


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) <= 2**53 else f"{value:.15g}"
    return str(value).upper() if isinstance(value, bool) else text_of(value)


def _padded(value: Any, code: str) -> str | None:
    """Digits that the format adds (007, 1.50) are part of the cell, but it never rounds one."""
    if type(value) not in (int, float) or not (padding := _PADDING.fullmatch(code)):
        return None
    places = len(padding[2] or "")
    text = f"{value:.{places}e}" if padding[3] else f"{value:0{len(code)}.{places}f}"
    return text if float(text) == value else None
