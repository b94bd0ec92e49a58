"""Pictures made small, for lists, notebooks and reports."""

import base64
import io
from pathlib import Path

from ..features import open_picture

THUMBNAIL_PIXELS = 128


def shrunk(path: Path | None, size: int) -> bytes | None:
    """The picture as a JPEG of at most ``size`` pixels a side, or None if it cannot be read."""
    if path is None or (picture := open_picture(path, size)) is None:
        return None
    picture.thumbnail((size, size))
    picture.save(content := io.BytesIO(), "JPEG", quality=85)
    return content.getvalue()


def inline(path: Path | None, size: int) -> str | None:
    """The same as an address that holds the picture."""
    content = shrunk(path, size)
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}" if content else None
