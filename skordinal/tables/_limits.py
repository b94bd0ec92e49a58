"""The largest table that is read whole, and the errors for what cannot be done."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

MAX_BYTES = 2**30
MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 50_000_000
MAX_CELL_LENGTH = 1_000_000
_MAX_LINE_LENGTH = 10 * MAX_CELL_LENGTH


class TooLargeError(ValueError):
    """A table is past a limit."""


class NotEditableError(ValueError):
    """Says why a file cannot be copied with edits, and without loss."""


def check_size(name: str, *, n_bytes: int = 0, n_rows: int = 0, n_columns: int = 0) -> None:
    """Refuse a table that is past a limit."""
    for size, limit, unit in (
        (n_bytes, MAX_BYTES, "bytes (unpacked)"),
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise TooLargeError(
                f"{name} is past the limit of {limit:,} {unit}. "
                "Split it, or drop the columns that do not bear on the grade."
            )


@contextmanager
def naming_damage(name: str, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises into one message."""
    try:
        yield
    except (TooLargeError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in calamine is no Exception.
        raise ValueError(
            f"{name} is damaged, locked with a password or not {kind} "
            f"({str(error).strip()[:200]}). Save it again, or as CSV."
        ) from None


def text_lines(file: TextIO, name: str = "") -> Iterator[str]:
    """Yield the lines that are left, refusing one that no table has."""
    while line := file.readline(_MAX_LINE_LENGTH):
        if len(line) == _MAX_LINE_LENGTH:
            raise ValueError(
                f"{name or Path(file.name).name} has a line past the limit of {_MAX_LINE_LENGTH:,} "
                "characters. Is it a table?"
            )
        yield line
