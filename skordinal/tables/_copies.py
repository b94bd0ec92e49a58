"""Find what must change in a copy of a table's file for it to hold the results."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from ._limits import MAX_ROWS, NotEditableError
from ._read import iter_table
from ._table import Table


def check_unchanged(like: Table, n_rows: int | None = None) -> Table:
    """Read the first rows of the table's file again, and return them with every column."""
    try:
        with warnings.catch_warnings(action="ignore"):
            size, lines = n_rows or len(like), like.header_lines
            chunks = iter_table(
                str(like.source), chunk_rows=size, sheet=like.sheet, header_row=lines
            )
            original = next(chunks)
    except (ValueError, OSError):
        raise NotEditableError(f"{like.name} can no longer be read") from None
    cells = original.cells.head(len(like)).reindex(columns=like.cells.columns)
    if not cells.astype(object).equals(like.cells.astype(object)):
        raise NotEditableError(f"the table in {like.name} has changed")
    return original


def write_into_copy(path: Path, rows: Sequence[Sequence[str]], like: Table) -> None:
    """Write a copy of a workbook that holds these rows, of which the first names the columns."""
    from ._workbook_writing import copy_workbook

    if path.suffix.lower() != (suffix := Path(like.name).suffix.lower()):
        raise NotEditableError(f"the rest of an {suffix} file is not converted")
    if like.header_lines == []:
        raise NotEditableError(f"{like.name} has no header row for the new columns' names")
    original = check_unchanged(like, MAX_ROWS)
    header_line, *_ = original.header_lines or ()
    old = dict(zip(original.lines.tolist(), original.rows(), strict=True)) | dict(original.asides)
    if len(old) != len(rows) - 1:
        raise NotEditableError(f"{like.name} has other rows")

    names = list(original.cells)
    dropped = [names.index(name) for name in like.cells if name not in rows[0]]
    added = {name: at for at, name in enumerate((n for n in rows[0] if n not in names), len(names))}
    places = [added[name] if name in added else names.index(name) for name in rows[0]]
    # A dropped column keeps its heading, which one of Excel's own tables may refer to.
    edits = {header_line: {at: name for name, at in added.items()}}
    for line, row in zip(sorted(old), rows[1:], strict=True):
        before = old[line] + [""] * len(added)
        after = dict.fromkeys(dropped, "") | dict(zip(places, row, strict=True))
        edits[line] = {at: text for at, text in after.items() if text != before[at]}
    try:
        copy_workbook(Path(str(like.source)), path, str(original.sheet), edits, header_line)
    except (NotEditableError, OSError, MemoryError):
        raise
    except Exception as error:  # Damage to a part that reading did not need.
        raise NotEditableError(f"{like.name} cannot be copied ({error})") from None
