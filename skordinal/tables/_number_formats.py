"""A value as a workbook's number format shows it (ECMA-376, part 1, 18.8.31)."""

import datetime
import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import pairwise

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|[#0?][#0?,]*(?:\.[#0?]*)?|am/pm|y+|m+|d+|h+|s+|.', re.IGNORECASE
)
_DATE_PARTS = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d"} | {
    "ddd": "%a", "dddd": "%A", "hh": "%H", "minute": "%M", "ss": "%S", "am/pm": "%p",
}  # fmt: skip


def formatted(value: object, code: str) -> str | None:
    """Return the text shown for a number or a date, or None for a format not followed here."""
    sections = code.split(";")
    if isinstance(value, datetime.date):
        tokens = _TOKEN.findall(sections[0])
        return None if any(token[0] == "0" for token in tokens) else _date(value, tokens)
    if not isinstance(value, int | float) or isinstance(value, bool) or not math.isfinite(value):
        return None
    section = min(0 if value > 0 else 1 if value else 2 * (len(sections) > 2), len(sections) - 1)
    tokens = _TOKEN.findall(sections[section])
    places = [token for token in tokens if token[0] in "#0?"] or [""]
    # Conditions, fractions, exponents, scaling by thousands and "General" are left as values.
    if len(places) > 1 or any(re.match(r"\[[<>=]|[a-zA-Z@/]|[#0?].*,$", one) for one in tokens):
        return None
    whole, _, fraction = places[0].partition(".")
    step, exactly = Decimal(10) ** -len(fraction), Context(3 * len(code) + 320, ROUND_HALF_UP)
    number = Decimal(f"{abs(value):.15g}") * 100 ** tokens.count("%")
    digits = format(number.quantize(step, context=exactly), ",f" if "," in whole else "f")
    left, _, right = digits.partition(".")
    right = right.rstrip("0").ljust(fraction.count("0"), "0")
    digits = left.lstrip("0").zfill(whole.count("0")) + f".{right}" * bool(right)
    text = "".join(digits if token == places[0] else _literal(token) for token in tokens)
    return "-" * (value < 0 and not section) + text.strip()


def _date(value: datetime.date, tokens: list[str]) -> str:
    keys = [token.lower() for token in tokens]
    parts = [at for at, key in enumerate(keys) if key[0] in "ymdhs"]
    for before, at in pairwise(parts):
        if keys[before][0] == "h" and keys[at][0] == "m":
            keys[at] = "minute"
        elif keys[before] in ("m", "mm") and keys[at][0] == "s":
            keys[before] = "minute"
    patterns = _DATE_PARTS | ({"hh": "%I"} if "am/pm" in keys else {})

    def text(key: str, token: str) -> str:
        if key in patterns:
            return value.strftime(patterns[key])
        return (
            str(int(value.strftime(patterns[2 * key]))) if 2 * key in patterns else _literal(token)
        )

    return "".join(map(text, keys, tokens)).strip()


def _literal(token: str) -> str:
    if token[0] == "[":  # A colour, or a currency and its locale: [$€-407].
        return token[2:-1].split("-")[0] if token[1:2] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": ""}.get(token[0], token)
