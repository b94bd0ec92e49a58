"""Rows of a CSV or TSV file."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from ._grid import HEAD_ROWS, Grid, Row, frames_of
from ._limits import MAX_CELL_LENGTH, text_lines
from ._spelling import unguarded

# In order of preference: a comma is the likeliest of these to be part of a cell.
_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
_SIGNS = {word: sign for sign, word in _SEPARATORS.items()} | {"\\t": "\t", "space": " "}
_SAMPLE = 2**21
# Around a table that was copied from Markdown.
_FENCE = re.compile(r"`{3,}(csv|tsv)?\s*")


def delimited_grid(file: TextIO, separator: str | None, header_line: int) -> Grid:
    """Find the dialect from ``header_line`` on, and read the first rows."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    sample, size, lines = [], 0, text_lines(file)
    while size < _SAMPLE and (line := next(lines, "")):
        sample.append(line)
        size += len(line)
    first, encoding = sample[0] if sample else "", codecs.lookup(file.encoding).name
    sample[:1] = [first.removeprefix("\ufeff")]
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', sample[0], re.IGNORECASE):
        separator, sample[0] = separator or declared[1], "\n"
    if separator is not None:
        separator = _SIGNS.get(separator.lower(), separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise ValueError(f"`separator=` must be one sign, such as ; or tab, not {separator!r}.")
    if _FENCE.fullmatch(sample[0]) and _FENCE.fullmatch(sample[-1]):
        sample[0] = sample[-1] = "\n"
    dialect = _find_dialect(sample[header_line - 1 :], separator)
    rows = _rows(chain(sample, lines), dialect, name := Path(file.name).name)
    head = [Row(*row) for row in islice(rows, HEAD_ROWS + header_line)]

    def body(after: int, width: int) -> Iterator[pd.DataFrame]:
        return frames_of(chain((row for row in head if row.line > after), rows), width, name)

    sign = dialect["delimiter"]
    reading = f"{file.encoding}, separated by {_SEPARATORS.get(sign, repr(sign))}"
    about = {"separator": sign, "encoding": encoding, "for_excel": first[:1] == "\ufeff"}
    return Grid(head, body, reading, about=about)


def _find_dialect(lines: list[str], separator: str | None) -> dict[str, Any]:
    """Choose the dialect that leaves the fewest lines outside rows of one width."""
    text, misfits = "".join(lines), {}
    dialects: dict[str, dict[str, Any]] = {
        # Spaces belong to the separator if one stands before a quoted cell, and after every other.
        sign: {
            "delimiter": sign,
            "skipinitialspace": f'{sign} "' in text and text.count(sign) == text.count(f"{sign} "),
        }
        for sign in separator or _SEPARATORS
    }
    for sign, dialect in dialects.items():
        widths, reader, start = Counter[int](), csv.reader(lines, **dialect), 0
        with suppress(csv.Error):  # Reported with its line when the file is read.
            for cells in islice(reader, HEAD_ROWS):
                may_be_cut = len(text) > _SAMPLE // 2 and reader.line_num == len(lines)
                if any(map(str.strip, cells)) and not (may_be_cut and widths):
                    widths[len(cells)] += reader.line_num - start
                start = reader.line_num
        unsplit = widths.pop(1, 0)
        if widths and 2 * widths.total() >= unsplit:
            misfits[sign] = 1 - max(widths.values()) / (widths.total() + unsplit)
    best = dialects[min(misfits, key=misfits.__getitem__, default=separator or ",")]
    try:
        list(csv.reader(lines, strict=True, **best) if best["delimiter"] == "\t" else ())
    except csv.Error as error:
        # Databases write tabs and never quote, so that a cell may start with a quotation mark.
        if "expected after" in str(error):
            return best | {"quoting": csv.QUOTE_NONE}
    return best


def _rows(lines: Iterable[str], dialect: dict[str, Any], name: str) -> Iterator[tuple[int, Any]]:
    """Yield each row that holds anything, with the line on which it starts."""
    reader, line = csv.reader(lines, strict=True, **dialect), 1
    try:
        for cells in reader:
            if (text := "".join(cells)) and not text.isspace():
                yield line, [unguarded(cell) for cell in cells] if "'" in text else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {line}: {error}. A cell that starts with a quotation mark must end "
            f'with one, with any inside it doubled (""), and hold at most {MAX_CELL_LENGTH:,} '
            "characters."
        ) from None
