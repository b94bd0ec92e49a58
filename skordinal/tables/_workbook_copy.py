"""Copy a workbook part by part. Loading and saving it would drop charts and saved values."""

import re
import shutil
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from openpyxl.utils import get_column_letter, range_boundaries

from ._limits import NotEditableError
from ._overwriting import read_again
from ._sheet_details import cells_of, elements, parsed, related, sheet_part
from ._table import Table
from ._workbook_writing import check_fits, escaped, number_format

#: By line and by column, counted from 0, the new text of a cell.
Edits = dict[int, dict[int, str]]


def copy_workbook(path: Path, rows: Sequence[Sequence[str]], like: Table) -> None:
    """Write a copy of a table's workbook that holds these rows, the first of them the names."""
    if path.suffix.lower() != (suffix := Path(like.name).suffix.lower()):
        raise NotEditableError(f"the rest of an {suffix} file is not converted")
    if not like.header_lines:
        raise NotEditableError(f"{like.name} has no header row for the new columns' names")
    original, header_line = read_again(like), like.header_lines[0]
    old = dict(zip(original.lines.tolist(), original.rows(), strict=True)) | dict(original.asides)
    if len(old) != len(rows) - 1:
        raise NotEditableError(f"{like.name} has other rows")
    names = list(dict.fromkeys([*original.cells, *rows[0]]))
    # A dropped column keeps its heading, which one of Excel's own tables may refer to.
    dropped = [names.index(name) for name in like.cells if name not in rows[0]]
    places = list(map(names.index, rows[0]))
    edits = {header_line: {at: name for at, name in enumerate(names) if name not in original.cells}}
    for line, row in zip(sorted(old), rows[1:], strict=True):
        before = old[line] + [""] * len(edits[header_line])
        after = dict.fromkeys(dropped, "") | dict(zip(places, row, strict=True))
        edits[line] = {at: text for at, text in after.items() if text != before[at]}
    try:
        with ZipFile(str(like.source)) as source, ZipFile(path, "w", ZIP_DEFLATED) as copy:
            _copy_parts(source, copy, str(original.sheet), edits, names)
    except (NotEditableError, OSError, MemoryError):
        raise
    except Exception as error:  # Damage to a part that reading did not need.
        raise NotEditableError(f"{like.name} cannot be copied ({error})") from None


def _copy_parts(old: ZipFile, new: ZipFile, title: str, edits: Edits, names: list[str]) -> None:
    book, sheet = sheet_part(old, title)
    root, header_line = parsed(old, book), min(edits)
    for setting in root.iter("{*}calcPr"):  # Formulas may count the new grades.
        setting.set("fullCalcOnLoad", "1")
    place = str([one.get("name") for one in root.iter("{*}sheet")].index(title))
    for name in root.iterfind(".//{*}definedName[@name='_xlnm._FilterDatabase']"):
        if name.get("localSheetId") == place:
            name.text = _widened(name.text or "", len(names))
    roots = {book: root} | _widened_table(old, sheet, edits[header_line], header_line, names)
    for part in old.infolist():
        is_large = part.file_size > 2**29
        with old.open(part) as file, new.open(part.filename, "w", force_zip64=is_large) as copy:
            if part.filename == sheet:
                _edit_sheet(file, copy, edits, len(names), Path(str(new.filename)).parent)
            elif part.filename in roots:
                copy.write(etree.tostring(roots[part.filename], encoding="UTF-8", standalone=True))
            else:
                shutil.copyfileobj(file, copy)


def _widened(area: str, width: int) -> str:
    """Move the right edge of a range, such as A1:C9 or Sheet!$A:$C, out to this many columns."""
    last = get_column_letter(width)
    return re.sub(
        r"(:\$?)([A-Z]+)", lambda m: m[1] + max(m[2], last, key=lambda s: (len(s), s)), area
    )


def _widen(root: Any, width: int) -> None:
    """Have a table and its filter cover every column, since sorting moves only what they cover."""
    for area in root.iter("{*}table", "{*}autoFilter", "{*}sortState", "{*}dimension"):
        area.set("ref", _widened(area.get("ref", ""), width))


def _widened_table(
    archive: ZipFile, sheet: str, headings: dict[int, str], header_line: int, names: list[str]
) -> dict[str, Any]:
    """Return the part of Excel's table of the items, with the new columns; add their headings."""
    parts = [part for part in related(archive, sheet).values() if "/tables/" in part]
    tables = {part: parsed(archive, part) for part in parts}
    edges = {part: range_boundaries(table.get("ref")) for part, table in tables.items()}
    # Tables must not overlap, so only the last can grow.
    beside = [part for part in tables if edges[part][3] > header_line]
    if not headings or not (part := max(beside, key=lambda one: edges[one][2], default=None)):
        return {}
    table, (_, top, right, _) = tables[part], edges[part]
    if top != header_line or table.get("tableType", "worksheet") != "worksheet":
        message = f"The new columns lie outside the Excel table {table.get('displayName')}."
        warnings.warn(f"{message} Resize it before you sort.", stacklevel=2)
        return {}
    columns = table.find("{*}tableColumns")
    last = max(int(column.get("id")) for column in columns)
    for number, at in enumerate(range(right, len(names)), last + 1):
        headings[at], name = names[at], escaped(names[at], top).replace("\n", "_x000a_")
        etree.SubElement(columns, columns[0].tag, id=str(number), name=name)
    columns.set("count", str(len(columns)))
    _widen(table, len(names))
    return {part: table}


def _edit_sheet(file: IO[bytes], copy: IO[bytes], edits: Edits, width: int, folder: Path) -> None:
    header_line = min(edits)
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
        _widen(rows.root, width)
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
        check_fits(line, column + 1)
        cell = cells.setdefault(column, row.makeelement(f"{space}c"))
        if cell.find(f"{space}f") is not None:
            raise NotEditableError(f"the formula in {cell.get('r')} would be replaced")
        style = cell.get("s") or (styles[-1] if styles else None)
        cell.clear()
        if style:
            cell.set("s", style)
        if number_format(text) and not is_header:
            etree.SubElement(cell, f"{space}v").text = text
        elif text:
            cell.set("t", "inlineStr")
            words = etree.SubElement(etree.SubElement(cell, f"{space}is"), f"{space}t")
            words.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            words.text = escaped(text, line)
    for column, cell in cells.items():
        cell.set("r", f"{get_column_letter(column + 1)}{line}")
    row.attrib.pop("spans", None)
    row[:] = [cells[column] for column in sorted(cells)] + row.findall(f"{space}extLst")
