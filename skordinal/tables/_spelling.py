"""What a cell says, whatever its letter case, spacing or guard against formulas."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# What programs write for "no value". "None" is not here: it is a common grade and category.
GAPS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "?", "-", "--", "–", "—", "."}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_FORMULA = re.compile(r"[\t\r]|[\s\0]*[=+\-@＝＋－＠]")
# Where a spreadsheet would begin a formula: at the start of a cell, but for a number or a dash;
# and, in one that splits at another sign than ours, after that sign. There, lists and smileys
# are common, so a sign counts only before a name, a sum or a call.
_SITE = (
    r"(?:\A(?='*+(?! *(?:-|[+-][.,]?\d[\d.,\xa0\u202f]*(?:[eE][+-]?\d+)?%?) *\Z)"
    r"(?:[\t\r]|[\s\0']*[=+\-@＝＋－＠]))"
    r"""|(?<=[,;\t\r\n])(?='*"*(?:[=＝]|[+\-@＋－＠]"""
    r"""(?!(?:[\d.]*(?:[eE][+-]?\d+)?[%\])}"]*|[ -][^(|,;\t\r\n]*)(?:[,;\t\r\n]|\Z)))))"""
)
_GUARD, _UNGUARD = re.compile(_SITE), re.compile(f"{_SITE}'")
_AFTER_SIGN = re.compile(r"""[,;\t\r\n]['"]*[=+\-@＝＋－＠]""")
_LOOSE_MINUS = re.compile(r"-(?<!\w-)(?!(?<=\|-)[0-9][0-9.]*\|)")


def guarded(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, and before any that has one."""
    if (cell[:1].isalnum() or not cell) and not _AFTER_SIGN.search(cell):
        return cell
    return _GUARD.sub("'", cell)


def guarded_cells(cells: Iterable[str]) -> list[str]:
    """Guard each cell. Most columns need nothing, which one search through them all can tell."""
    cells = list(cells)
    text = "|".join(["", *cells, ""])
    is_plain = not any(sign in text for sign in "=+@＝＋－＠\t\r")
    if is_plain and text.count("|") == len(cells) + 1 and not _LOOSE_MINUS.search(text):
        return cells
    return list(map(guarded, cells))


def unguarded(cell: str) -> str:
    """Undo :func:`guarded`."""
    if cell[:1] != "'" and not _AFTER_SIGN.search(cell):
        return cell
    return _UNGUARD.sub("", cell)


def folded(cell: str) -> str:
    """Return the form in which two spellings of the same thing are equal."""
    if cell.startswith("'") and _FORMULA.match(cell, 1):
        cell = cell[1:]
    return " ".join(unicodedata.normalize("NFKC", cell).replace("\0", "").casefold().split())


def column_names(headings: list[str]) -> list[str]:
    """Give every column a name of its own."""
    names = [text.strip() or f"column {at}" for at, text in enumerate(headings, 1)]
    taken, copies = set(names), Counter[str]()
    for at, name in enumerate(names):
        copies[name] += 1
        if copies[name] > 1:
            while f"{name} ({copies[name]})" in taken:
                copies[name] += 1
            names[at] = f"{name} ({copies[name]})"
    return names


def quoted(cell: str) -> str:
    """Quote a cell for a message, cut to a readable length."""
    return repr(cell if len(cell) <= 40 else cell[:39] + "…")


def listed(items: Iterable[str], most: int = 20) -> str:
    """Join the first few items for a message."""
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
