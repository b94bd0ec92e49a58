"""Bytes to text and back, such that a wrong guess at the encoding damages no byte."""

import codecs
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

_BLOCK = 2**20
_CURE = "Name its encoding with `encoding=` (cp1252, say), or save it as CSV UTF-8."
# A few accents fit most code pages about equally, and this one is by far the commonest.
_PRIOR_ODDS = {"Windows-1252": 3}
# A byte that is no character is held as a private one: Arrow and SQLite refuse a surrogate.
_PRIVATE = 0x10FE00
_STRAY = re.compile(f"[{chr(_PRIVATE + 128)}-{chr(_PRIVATE + 255)}]")


def _hold_stray(error: UnicodeError) -> tuple[str, int]:
    if isinstance(error, UnicodeDecodeError) and error.object[error.start] > 127:
        return chr(_PRIVATE + error.object[error.start]), error.start + 1
    raise error


codecs.register_error("skordinal", _hold_stray)


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """Open a text file in the encoding that is given, or else detected."""
    errors, encoding = "strict" if encoding else "skordinal", encoding or _detected(path)
    try:
        file = path.open(encoding=encoding, errors=errors, newline="")
    except LookupError:
        raise ValueError(f"{encoding!r} is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    try:
        with file:
            yield file
    except UnicodeError:
        raise ValueError(f"{path.name} is not {encoding} text. {_CURE}") from None


def with_strays(text: str) -> str:
    """Prepare text for the error handler "surrogateescape", which puts the stray bytes back."""
    return text if text.isascii() else _STRAY.sub(lambda one: chr(0xDC00 + ord(one[0]) % 256), text)


def _detected(path: Path) -> str:
    with path.open("rb") as raw:
        # Plain ASCII tells nothing, and the first accent may be far down.
        blocks = iter(lambda: raw.read(_BLOCK) + raw.readline(_BLOCK), b"")
        sample = next((one for one in blocks if not one.isascii() or b"\0" in one), b"")
    text = sample.decode(errors="ignore")
    n_stray = len(sample) - len(text.encode())
    n_letters = len(text) - len(text.encode("ascii", "ignore"))
    if n_stray <= n_letters and b"\0" not in sample:
        return "utf-8"
    import chardet

    found = chardet.detect_all(
        sample, True, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(sample)
    )
    best = max(found, key=lambda one: one["confidence"] * _PRIOR_ODDS.get(str(one["encoding"]), 1))
    encoding = "utf-8" if best["encoding"] in (None, "ascii") else str(best["encoding"])
    if not encoding.lower().startswith("utf"):
        if sample.decode(encoding, "surrogateescape").encode(encoding, "surrogateescape") != sample:
            raise ValueError(f"The encoding of {path.name} is in doubt: {encoding}? {_CURE}")
        warnings.warn(
            f"{path.name} is read as {encoding}. If letters look wrong: {_CURE}", stacklevel=2
        )
    return encoding
