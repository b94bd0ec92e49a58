"""What each format's reader hands over: rows of text, before any is taken for the header."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

HEAD_ROWS = 200
# Few enough that their text is still in the processor's cache when it is packed into columns.
_BLOCK_ROWS = 2048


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
    #: Fields of the table. "formatted" gives its columns by position, as they have no names yet.
    about: dict[str, Any] = field(default_factory=dict)


def frames_of(
    rows: Iterable[tuple[int, list[str]]], width: int, name: str
) -> Iterator[pd.DataFrame]:
    """Put rows, each with its line, in frames indexed by line."""
    rows = iter(rows)
    while True:
        lines, flat = [], []
        for line, cells in islice(rows, _BLOCK_ROWS):
            if len(cells) != width and any(map(str.strip, cells[width:])):
                raise ValueError(
                    f"{name}, line {line}: {max(Row(line, cells).filled) + 1} cells under {width} "
                    "headings. Put quotation marks around a cell that holds the separator, or add "
                    "the heading; or give `header_row=` or `separator=`."
                )
            lines.append(line)
            flat += cells if len(cells) == width else Row(line, cells).at_width(width)
        if not lines:
            return
        block = np.fromiter(flat, object, len(flat)).reshape(-1, width)
        yield pd.DataFrame(block, lines, dtype=str)
