"""Rows of a CSV or TSV file."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer

from ._layout import HEAD_ROWS, Row, filled_rows
from ._limits import MAX_CELL_LENGTH

# In order of preference: a comma is the likeliest of these to be part of a cell.
_SEPARATORS = "\t;,|"
_MAX_LINE_LENGTH = 10 * MAX_CELL_LENGTH
_HOW_TO_DECODE = "Name its encoding with --encoding (cp1252, say), or save it as CSV UTF-8."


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
    if len(sample) == sample_bytes:
        sample = sample.rpartition(b"\n")[0]  # Half a character would not decode.
    match = charset_normalizer.from_bytes(
        sample, cp_exclusion=["ascii"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise ValueError(f"{path.name} does not look like text. {_HOW_TO_DECODE}")
    return match.encoding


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
    """Choose the dialect under which most rows have the same number of cells."""
    dialects: list[dict[str, Any]] = [
        {"delimiter": separator, "skipinitialspace": _is_spaced(head, separator)}
        for separator in separators
    ]
    best = max(dialects, key=lambda dialect: _agreement(head, dialect))
    return best if _agreement(head, best) or len(dialects) == 1 else {"delimiter": ","}


def _is_spaced(head: list[str], separator: str) -> bool:
    """Whether spaces belong to the separator, as they must if one stands before a quoted cell."""
    text = "".join(head)
    return f'{separator} "' in text and text.count(separator) == text.count(f"{separator} ")


def _agreement(head: list[str], dialect: dict[str, Any]) -> int:
    widths = Counter[int]()
    with suppress(csv.Error):  # Reported with its line when the file is read.
        for row in filled_rows(Row(0, cells) for cells in csv.reader(head, **dialect)):
            widths[len(row.cells)] += 1
    unsplit = widths.pop(1, 0)
    return max(widths.values()) if widths and widths.total() >= unsplit / 2 else 0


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
