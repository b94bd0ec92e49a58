"""One cell of tags, as a person types it or a program exports it."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from typing import Any

from ._spelling import GAPS, folded

SEPARATORS = (";", "|", ",")
_OPENINGS = ("[", "{", "(", "c(")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
#: How a cell that a program wrote begins.
_EXPORTED = re.compile(r"""(?:c?\(|[\[{])\s*['"]|\[\s*[\[{]""")
#: Python's lists, tuples and sets, NumPy's arrays and R's vectors, of strings.
_STRINGS = re.compile(rf"(?:c?\(|[\[{{])(?:\s*(?:{_QUOTED})(?:\s*,)?)+\s*[\])}}]", re.DOTALL)
#: The same without quotes, and PostgreSQL's arrays.
_BARE = re.compile(r"\[([^\[\],]*,[^\[\]]*)\]|\(([^(),]*,[^()]*)\)|\{([^{}:]*)\}")
_WRAPPED = re.compile(r"\[([^\[\]]+)\]|\(([^()]+)\)")
_NUMBERS = re.compile(r"\[[\s0-9]*\]")
#: Stack Exchange's.
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
_EMPTY = ("[]", "()", "{}", "set()", "character(0)")
#: Where annotation tools and issue trackers keep tags in an object.
_KEYS = ("choices", "taxonomy", "labels", "tags", "accept", "cats", "name", "label", "tag", "value")


def sorted_tags(tags: Iterable[str]) -> list[str]:
    """Return a set of tags in the order in which it is always written: alphabetical."""
    return sorted(tags, key=folded)


def tag_cell(tags: Iterable[str], separator: str | None = None) -> str:
    """Return the cell that reads back as this set of tags.

    Examples
    --------
    >>> tag_cell(["sport", "law"]), tag_cell([]), tag_cell(["fine art"])
    ('law;sport', '[]', 'fine art')
    """
    tags, sign = sorted_tags(tags), separator or ";"
    cell = sign.join(tags)
    is_divided = any(other in tag for tag in tags for other in (sign, *SEPARATORS))
    is_plain = "".join(tags).isprintable() and not cell.startswith((*_OPENINGS, "<", "'"))
    if is_divided or not is_plain or folded(cell) in GAPS:
        return json.dumps(tags, ensure_ascii=False)
    return cell


def unwrapped(cell: str) -> str:
    """The cell without any brackets around the whole of it, as in a list of one: ``[a]``."""
    found = _WRAPPED.fullmatch(cell.strip())
    return cell if found is None else found[1] or found[2]


def listed_tags(cell: str) -> list[str] | None:
    """The tags of a cell that is written as a list, or None if it is plain text.

    Raises ValueError for what begins as a list, but cannot be read as one.
    """
    cell = cell.strip()
    if cell in _EMPTY:
        return []
    if _ANGLED.fullmatch(cell):
        return re.findall("<([^<>]+)>", cell)
    if not cell.startswith(_OPENINGS):
        return None
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        pass
    else:
        return _of_value(value)
    if _STRINGS.fullmatch(cell):  # One by one, since Python would join NumPy's 'a' 'b'.
        return [_literal(item) for item in re.findall(_QUOTED, cell.replace("\n", " "))]
    if _NUMBERS.fullmatch(cell):
        return cell[1:-1].split()
    if not _EXPORTED.match(cell) and (bare := _BARE.fullmatch(cell)):
        return [part.strip().strip('"') for part in "".join(bare.groups("")).split(",")]
    return _of_value(_literal(cell)) if _EXPORTED.match(cell) else None


def _literal(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes, which stay as typed
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise ValueError("it begins as a list, but is cut short or not well formed") from None


def _of_value(value: Any, depth: int = 0) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str | int | float):
        return [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]
    if isinstance(value, list | tuple | set) and depth < 10:
        return [tag for part in value for tag in _of_value(part, depth + 1)]
    if isinstance(value, dict) and depth < 10:
        if all(isinstance(mark, int | float) and mark in (0, 1) for mark in value.values()):
            return [str(tag) for tag, mark in value.items() if mark]
        parts = {folded(str(key)): part for key, part in value.items()}
        if keys := [key for key in _KEYS if key in parts]:
            return _of_value(parts[keys[0]], depth + 1)
        if len(lists := [part for part in value.values() if isinstance(part, list)]) == 1:
            return _of_value(lists[0], depth + 1)
    raise ValueError("it is not clear which part of it holds the tags")
