"""Which features come from which of the user's columns."""

from typing import NamedTuple


class Block(NamedTuple):
    """The features ``start:stop``, made from one column.

    ``kind`` is "number", "category", "date", "gap", "text", "surface", "embedding" or "names". A
    ``direction`` of 1 or -1 marks a hint: one feature that the grade should rise or fall with.
    """

    column: str
    kind: str
    start: int
    stop: int
    direction: int = 0
