"""Rows of a JSON Lines file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from ._grid import Grid, Row, frames_of
from ._limits import check_size, text_lines
from ._values import text_of


def json_lines_grid(file: TextIO) -> Grid:
    """Every key is a column. Finding them takes a pass of its own."""
    keys: dict[str, Any] = {}
    for _, record in _records(file):
        keys |= record
        check_size(Path(file.name).name, n_columns=len(keys))

    def body(_: int, width: int) -> Iterator[pd.DataFrame]:
        rows = ((at, [text_of(row.get(key)) for key in keys]) for at, row in _records(file))
        return frames_of(rows, width, file.name)

    return Grid([Row(0, list(keys))] if keys else [], body, "JSON Lines", is_named=True)


def _records(file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    file.seek(0)
    for at, line in enumerate(text_lines(file), 1):
        try:
            record = json.loads(line.removeprefix("\ufeff")) if line.strip() else None
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict):
            yield at, record
        elif line.strip():
            raise ValueError(
                f"{Path(file.name).name}, line {at} is not a JSON object. "
                'Each line must be one item, as in {"text": "...", "grade": "low"}.'
            )
