"""Warnings about cells that are read as blank, which add up over the chunks of a file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..._core import counted
from ...tables import GAPS, folded, quoted
from ._column import Column

_EXAMPLES = 3


class UnreadCells(UserWarning):
    """Its arguments are the column, the reason, some of the cells, and the number of rows."""

    def __str__(self) -> str:
        column, reason, examples, n_rows = self.args
        cells = ", ".join(map(quoted, examples[:_EXAMPLES]))
        others = " and others" * (len(examples) > _EXAMPLES)
        verb = "is" if len(examples) == 1 else "are each"
        return (
            f"Column {quoted(column)}: {cells}{others} {verb} {reason}; "
            f"read as blank in {counted(n_rows, 'row')}."
        )


def report_unread(column: Column, unread: np.ndarray, reason: str) -> None:
    """Warn about the values marked ``unread``, except those that are meant as gaps."""
    positions = np.flatnonzero(unread & (column.frequencies > 0))
    cells = {
        at: cell
        for at, cell in zip(positions, column.spell(positions), strict=True)
        if folded(cell) not in GAPS
    }
    if cells:
        examples = sorted(cells.values())[: _EXAMPLES + 1]
        n_rows = int(column.frequencies[list(cells)].sum())
        warnings.warn(UnreadCells(column.name, reason, examples, n_rows), stacklevel=2)


@contextmanager
def warnings_once() -> Iterator[None]:
    """Hold warnings back until the block ends, then give each once, with its rows added up."""
    held: dict[Any, Warning] = {}

    def hold(message: Any, *_: Any, **__: Any) -> None:
        key = message.args[:2] if isinstance(message, UnreadCells) else str(message)
        if key in held and isinstance(message, UnreadCells):
            examples = sorted({*held[key].args[2], *message.args[2]})[: _EXAMPLES + 1]
            message = UnreadCells(*key, examples, held[key].args[3] + message.args[3])
        held[key] = message

    with warnings.catch_warnings(action="always", category=UnreadCells):
        warnings.showwarning = hold
        yield
    for warning in held.values():
        warnings.warn(warning, stacklevel=3)
