"""Pictures made small, for lists, notebooks and reports."""

import base64
import io
from pathlib import Path

from PIL import Image, ImageOps

THUMBNAIL_PIXELS = 128


def shrunk(path: Path | None, size: int) -> bytes | None:
    """The picture as a JPEG of at most ``size`` pixels a side, or None if it cannot be read."""
    if path is None:
        return None
    try:
        with Image.open(path) as source:
            source.thumbnail((size, size))
            picture = ImageOps.exif_transpose(source)
            if picture.mode.startswith("I"):  # 16 bits of grey, which would be clipped to white.
                picture = picture.convert("I").point(lambda value: value / 256)
            picture = picture.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    content = io.BytesIO()
    paper = Image.new("RGBA", picture.size, "white")
    Image.alpha_composite(paper, picture).convert("RGB").save(content, "JPEG", quality=85)
    return content.getvalue()


def inline(path: Path | None, size: int) -> str | None:
    """The same as an address that holds the picture."""
    content = shrunk(path, size)
    return (
        None if content is None else f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"
    )
