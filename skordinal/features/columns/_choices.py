"""Cells that hold several choices: a list, or the answers to a multi-select question."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from ...tables import GAPS
from ._column import key_of

SEPARATORS = ";|,"
# With its space, since (1,234) is a negative number.
_LIST = re.compile(r"\[[^\[\]]*\]|\([^()]*(, [^()]*|,)\)|\{[^:]*\}")
# A part of a list as Python or NumPy prints it.
_PART = re.compile(r"""(?:np\.\w+\()?(?:"([^"]*)"|'([^']*)'|([^\s,()]+))""")
_CODES = re.compile(r"[1-9]?[0-9]([,;|] ?[1-9]?[0-9])*")
#: So many different decimals would hardly all have a fraction above their whole part.
_MANY_PAIRS = 10


def choices_in(cell: str, separator: str) -> set[str]:
    """Return the keys of a cell's choices."""
    cell, parts = cell.strip(), None
    if _LIST.fullmatch(cell):
        with suppress(ValueError, RecursionError):
            parts = [str(part) for part in json.loads(cell)]
        if parts is None:
            parts = ["".join(groups) for groups in _PART.findall(cell[1:-1])]
    return set(map(key_of, cell.split(separator) if parts is None else parts)) - GAPS


def are_lists(cells: Sequence[str]) -> bool:
    """Whether every cell is written as a list."""
    return all(map(_LIST.fullmatch, cells))


def separator_of(cells: Sequence[str]) -> str:
    """The sign that parts the choices in most of these cells."""
    return max(SEPARATORS, key=lambda sign: sum(sign in cell for cell in cells))


def are_combinations(cells: Sequence[str], most: int) -> bool:
    """Whether the cells combine a few choices, and so are fewer to learn about as choices."""
    separator = separator_of(cells)
    combinations = {frozenset(choices_in(cell, separator)) for cell in set(cells)}
    n_choices = len(frozenset().union(*combinations))
    return n_choices <= most and n_choices < len(combinations) and max(map(len, combinations)) > 1


def are_coded_choices(cells: Sequence[str]) -> bool | None:
    """Whether cells such as 1, 2 and 1,2 are numbered choices. None if they may be numbers too."""
    distinct = set(cells)
    if not all(map(_CODES.fullmatch, distinct)):
        return False
    if any(cell.count(",") > 1 or set(cell) & set(" ;|") for cell in distinct):
        return True
    parts = [[int(part) for part in cell.split(",")] for cell in distinct]
    pairs = [part for part in parts if len(part) == 2]
    seconds = {second for _, second in pairs}
    # Forms list choices in their order, and a choice that comes second also comes alone or first.
    is_plausible = (
        all(first < second for first, second in pairs)
        and seconds - {5}
        and 2 * len(seconds & {part[0] for part in parts}) >= len(seconds)
    )
    return (len(pairs) >= _MANY_PAIRS or None) if is_plausible else False
