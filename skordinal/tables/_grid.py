"""What each format's reader hands over: rows of text, before any is taken for the header."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

HEAD_ROWS = 200


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> dict[int, str]:
        return {at: cell for at, cell in enumerate(self.cells) if cell.strip()}

    def at_width(self, width: int) -> list[str]:
        return self.cells[:width] + [""] * (width - len(self.cells))


@dataclass
class Grid:
    #: The first rows that hold anything.
    head: list[Row]
    #: From the header's last line and its width to the rows below, in frames indexed by line.
    body: Callable[[int, int], Iterator[pd.DataFrame]]
    reading: str
    #: Whether the format itself names the columns. Their names are then all of ``head``.
    is_named: bool = False
    #: Fields of the table. Those that are about columns give them by position.
    about: dict[str, Any] = field(default_factory=dict)


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Drop the rows that hold nothing."""
    return (row for row in rows if any(map(str.strip, row.cells)))


def frame_of(rows: list[Row], width: int) -> pd.DataFrame:
    """Put rows in a frame, indexed by line."""
    cells = [row.cells if len(row.cells) == width else row.at_width(width) for row in rows]
    return pd.DataFrame(cells, pd.Index([row.line for row in rows], int), range(width), dtype=str)
