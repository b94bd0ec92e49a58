"""Rows of a CSV or TSV file."""

import codecs
import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ._grid import HEAD_ROWS, Grid, Row, filled_rows, frame_of
from ._limits import MAX_CELL_LENGTH, check_size, text_lines

# In order of preference: a comma is the likeliest of these to be part of a cell.
_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
_SIGNS = {word: sign for sign, word in _SEPARATORS.items()} | {"\\t": "\t", "space": " "}
_BLOCK = 2**21
# Around a table that was copied from Markdown.
_FENCE, _OPENS_FENCE = re.compile(r"`{3,}(csv|tsv)?"), re.compile(r'(?:[^"\n]*\n){0,9}```')
_HOW_TO_DECODE = "Name its encoding with `encoding=` (cp1252, say), or save it as CSV UTF-8."


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """Open a text file in the encoding that is given, or else detected."""
    encoding = _detected(path) if encoding is None else encoding
    try:
        file = path.open(encoding=encoding, newline="")
    except LookupError:
        raise ValueError(f"{encoding!r} is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    try:
        with file:
            yield file
    except UnicodeError:
        raise ValueError(f"{path.name} is not {encoding} text. {_HOW_TO_DECODE}") from None


def _detected(path: Path) -> str:
    with path.open("rb") as raw:
        blocks = iter(lambda: raw.read(_BLOCK // 2), b"")
        first = next(blocks, b"")
        # Plain ASCII tells nothing, and the first accent may be far down.
        sample = next((one for one in chain([first], blocks) if not one.isascii()), first)
        sample += next(blocks, b"")
    if sample.isascii() and b"\0" not in sample and b"\x1b" not in sample:  # UTF-16, ISO 2022
        return "utf-8"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, max_bytes=_BLOCK)["encoding"]
    encoding = "utf-8" if found in (None, "ascii") else str(found)
    if not encoding.lower().startswith("utf"):
        message = f"{path.name} is read as {encoding}. If letters look wrong: {_HOW_TO_DECODE}"
        warnings.warn(message, stacklevel=2)
    return encoding


def delimited_grid(file: TextIO, separator: str | None, header_line: int) -> Grid:
    """Find the dialect from ``header_line`` on, and read the first rows."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    text = _block(file)
    marked = text.startswith("\ufeff") or codecs.lookup(file.encoding).name != "utf-8"
    text = text.removeprefix("\ufeff")
    if declared := re.match(r'"?sep=(.)"?[ \t]*(?=[\r\n])', text, re.IGNORECASE):
        separator, text = separator or declared[1], text[declared.end() :]
    if separator is not None:
        separator = _SIGNS.get(separator.lower(), separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise ValueError(f"`separator=` must be one sign, such as ; or tab, not {separator!r}.")
    sample = io.StringIO(text, newline="").readlines()
    dialect = _find_dialect(sample[header_line - 1 :], separator)
    parser = _Parser(file, dialect, is_fenced=bool(_OPENS_FENCE.match(text)))
    lines = chain(sample, text_lines(file))
    head = list(islice(parser.rows(lines), HEAD_ROWS + header_line))

    def body(after: int, width: int) -> Iterator[pd.DataFrame]:
        yield parser.frame([row for row in head if row.line > after], width)
        text = "".join(sample[parser.n_lines :]) or _block(file)
        while text:
            yield parser.read(text, width)
            text = _block(file)

    sign = dialect["delimiter"]
    reading = f"{file.encoding}, separated by {_SEPARATORS.get(sign, repr(sign))}"
    return Grid(head, body, reading, about={"separator": sign, "for_excel": marked})


def _block(file: TextIO) -> str:
    return file.read(_BLOCK) + next(text_lines(file), "")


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
                may_be_cut = len(text) > _BLOCK // 2 and reader.line_num == len(lines)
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


class _Parser:
    """Python's CSV parser, which is strict and counts lines, and Arrow's, which is quick."""

    def __init__(self, file: TextIO, dialect: dict[str, Any], is_fenced: bool) -> None:
        self.file, self.name, self.dialect = file, Path(file.name).name, dialect
        self.is_fenced, self.n_lines = is_fenced, 0

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        return filled_rows(self._records(lines))

    def _records(self, lines: Iterable[str]) -> Iterator[Row]:
        reader, start = csv.reader(lines, strict=True, **self.dialect), self.n_lines
        try:
            for cells in reader:
                row, self.n_lines = Row(self.n_lines + 1, cells), start + reader.line_num
                if not (self.is_fenced and len(cells) == 1 and _FENCE.fullmatch(cells[0])):
                    yield row
        except csv.Error as error:
            raise ValueError(
                f"{self.name}, line {self.n_lines + 1}: {error}. A cell that starts with a "
                'quotation mark must end with one, with any inside it doubled (""), and hold at '
                f"most {MAX_CELL_LENGTH:,} characters."
            ) from None

    def frame(self, rows: list[Row], width: int) -> pd.DataFrame:
        for row in rows:
            if len(row.cells) > width and (extent := max(row.filled) + 1) > width:
                raise ValueError(
                    f"{self.name}, line {row.line}: {extent} cells under {width} headings. Put "
                    "quotation marks around a cell that holds the separator, or add the heading; "
                    "or give `header_row=` or `separator=`."
                )
        check_size(self.name, n_rows=len(rows), n_columns=width)
        return frame_of(rows, width)

    def read(self, text: str, width: int) -> pd.DataFrame:
        """Parse whole lines, and as many more as the last row takes."""
        data = text.encode()
        if b'"' in data and np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"')) % 2:
            for line in islice(text_lines(self.file), HEAD_ROWS):
                text += line
                if line.count('"') % 2 or len(text) > 2 * _BLOCK:
                    break
            data = text.encode()
        if (frame := self._read_regular(data, width)) is not None:
            return frame
        lines, rows = io.StringIO(text, newline="").readlines(), []
        end = self.n_lines + len(lines)
        for row in self._records(chain(lines, text_lines(self.file))):
            rows.append(row)
            if self.n_lines >= end:
                break
        return self.frame(list(filled_rows(rows)), width)

    def _read_regular(self, data: bytes, width: int) -> pd.DataFrame | None:
        """Parse rows that follow RFC 4180 to the letter, on which the two parsers agree."""
        sign, names = self.dialect["delimiter"], list(map(str, range(width)))
        if self.dialect != {"delimiter": sign, "skipinitialspace": False} or not sign.isascii():
            return None
        if width < 2 or b"\0" in data or data.startswith(codecs.BOM_UTF8):
            return None
        ends = rf"\x{ord(sign):02x}\n"
        cell = rf'(?:"(?:[^"\r]|""|\r\n)*"|[^"\r{ends}]*)'
        grammar = rf"^(?:{cell}(?:[{ends}]|\r\n))*{cell}$"
        if b'"' in data and not pc.match_substring_regex(pa.scalar(data), grammar).as_py():
            return None
        try:
            table = pa.csv.read_csv(
                pa.py_buffer(data),
                pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                pa.csv.ParseOptions(
                    delimiter=sign, newlines_in_values=b'"' in data, ignore_empty_lines=False
                ),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        blank, starts = np.arange(len(table)), np.arange(len(table) + 1)
        for column in table.columns:
            if pc.max(pc.binary_length(column)).as_py() > MAX_CELL_LENGTH:
                return None
            if len(blank):
                blank = blank[pc.equal(pc.utf8_trim_whitespace(column.take(blank)), "").to_numpy()]
        if b'"' in data:  # A line break ends a row if it follows an even number of quotation marks.
            codes = np.frombuffer(data.removesuffix(b"\n"), np.uint8)
            if len(breaks := np.flatnonzero(codes == ord("\n"))) >= len(table):
                is_end = np.flatnonzero(codes == ord('"')).searchsorted(breaks) % 2 == 0
                starts[1:] = np.flatnonzero(np.append(is_end, True)) + 1
        frame = table.to_pandas(use_threads=False)
        frame.columns, frame.index = range(width), starts[:-1] + self.n_lines + 1
        self.n_lines += int(starts[-1])
        return frame.drop(frame.index[blank]) if len(blank) else frame
