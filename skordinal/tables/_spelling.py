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
_HARMLESS = re.compile(r" *(-|[+-][.,]?\d[\d.,\xa0\u202f]*([eE][+-]?\d+)?%?) *")


def guarded(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Doing it twice adds nothing."""
    is_safe = cell[:1].isalnum() or _HARMLESS.fullmatch(cell) or not _FORMULA.match(cell)
    return cell if is_safe else f"'{cell}"


def folded(cell: str) -> str:
    """Return the form in which two spellings of the same thing are equal."""
    if cell.startswith("'") and _FORMULA.match(cell, 1):
        cell = cell[1:]
    return " ".join(unicodedata.normalize("NFKC", cell).replace("\0", "").casefold().split())


def words_of(name: str) -> str:
    """Spell a heading such as orderDate or ORDER_DATE as plain words."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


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
