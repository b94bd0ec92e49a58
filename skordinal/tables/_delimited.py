"""Rows of a CSV or TSV file."""

import codecs
import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import chardet

from ._layout import HEAD_ROWS, Row
from ._limits import MAX_CELL_LENGTH

# In order of preference: a comma is the likeliest of these to be part of a cell.
_SEPARATORS = "\t;,|"
# Given every encoding, the detector finds UTF-7 in plain text, and Czech or Russian in French.
_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-32",
    "cp1252",
    "cp932",
    "cp949",
    "gb18030",
)
_MAX_LINE_LENGTH = 10 * MAX_CELL_LENGTH
_HOW_TO_DECODE = "Name its encoding with --encoding (cp1250, say), or save it as CSV UTF-8."


@contextmanager
def open_delimited(
    path: Path, encoding: str | None, sample_bytes: int
) -> Iterator[tuple[Iterator[Row], str, bool]]:
    """Yield the file's rows, its separator, and whether it was anything but plain UTF-8."""
    encoding = encoding or _detect_encoding(path, sample_bytes)
    try:
        file = path.open(encoding=encoding, newline="")
    except LookupError:
        raise ValueError(f"{encoding!r} is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    with file:
        lines = _lines(file, path.name)
        head = list(islice(lines, HEAD_ROWS)) or [""]
        marked = head[0].startswith("\ufeff") or codecs.lookup(encoding).name != "utf-8"
        head[0] = head[0].removeprefix("\ufeff")
        separators = _SEPARATORS
        if declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0], re.IGNORECASE):
            separators, head[0] = declared[1], "\n"
        dialect = _find_dialect(head, separators)
        yield _rows(chain(head, lines), dialect, path.name), dialect["delimiter"], marked


def _detect_encoding(path: Path, sample_bytes: int) -> str:
    with path.open("rb") as file:
        sample = file.read(sample_bytes)
    found = chardet.detect(sample, max_bytes=sample_bytes, include_encodings=_ENCODINGS)
    encoding = "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])
    if not encoding.lower().startswith("utf"):
        warnings.warn(
            f"{path.name} is read as {encoding}. If letters look wrong: {_HOW_TO_DECODE}",
            stacklevel=2,
        )
    return encoding


def _lines(file: TextIO, name: str) -> Iterator[str]:
    try:
        while line := file.readline(_MAX_LINE_LENGTH):
            if len(line) == _MAX_LINE_LENGTH:
                raise ValueError(
                    f"{name} has a line past the limit of {_MAX_LINE_LENGTH:,} characters. "
                    "Is it a table?"
                )
            # The fence around a table that was copied from Markdown.
            yield "\n" if line.startswith("```") and line.strip("`\r\n") in ("", "csv") else line
    except UnicodeError:
        raise ValueError(f"{name} is not {file.encoding} text. {_HOW_TO_DECODE}") from None


def _find_dialect(head: list[str], separators: str) -> dict[str, Any]:
    """Choose the dialect under which most lines are in rows of one width."""
    dialects: list[dict[str, Any]] = [
        {"delimiter": separator, "skipinitialspace": _is_spaced(head, separator)}
        for separator in separators
    ]
    best = max(dialects, key=lambda dialect: _agreement(head, dialect))
    if not _agreement(head, best) and len(dialects) > 1:
        return {"delimiter": ","}
    # Databases write tabs and never quote, so that a cell may start with a quotation mark.
    if best["delimiter"] == "\t" and _has_stray_quote(head):
        return best | {"quoting": csv.QUOTE_NONE}
    return best


def _is_spaced(head: list[str], separator: str) -> bool:
    """Whether spaces belong to the separator, as they must if one stands before a quoted cell."""
    text = "".join(head)
    return f'{separator} "' in text and text.count(separator) == text.count(f"{separator} ")


def _has_stray_quote(head: list[str]) -> bool:
    try:
        list(csv.reader(head, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)  # And not just the end of the sample.
    return False


def _agreement(head: list[str], dialect: dict[str, Any]) -> int:
    lines_by_width = Counter[int]()
    reader, start = csv.reader(head, **dialect), 0
    with suppress(csv.Error):  # Reported with its line when the file is read.
        for cells in reader:
            if any(map(str.strip, cells)):
                lines_by_width[len(cells)] += reader.line_num - start
            start = reader.line_num
    unsplit = lines_by_width.pop(1, 0)
    return max(lines_by_width.values(), default=0) if 2 * lines_by_width.total() >= unsplit else 0


def _rows(lines: Iterator[str], dialect: dict[str, Any], name: str) -> Iterator[Row]:
    reader = csv.reader(lines, strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {line}: {error}. A cell that starts with a quotation mark must end "
            f'with one, with any inside it doubled (""), and hold at most {MAX_CELL_LENGTH:,} '
            "characters."
        ) from None
