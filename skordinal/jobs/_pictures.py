"""Where an item's picture is."""

from pathlib import Path

# No SVG: it is a document that may hold scripts.
PICTURE_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
}


def find_picture(folder: Path, cell: str) -> Path | None:
    """The picture that a cell names, if with all links followed it lies under ``folder``."""
    try:
        path = (folder / cell.strip().replace("\\", "/")).resolve()
        allowed = path.is_relative_to(folder) and path.suffix.lower() in PICTURE_TYPES
        return path if allowed and path.is_file() else None
    except (OSError, ValueError, RuntimeError):  # Too long, a NUL, or links in a loop.
        return None
