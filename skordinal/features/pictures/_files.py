"""Find, identify and read the files that a column of paths names."""

import hashlib
import os
import stat
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from ...tables import listed, quoted
from ..pretrained._cache import cache_key
from ..pretrained._model import progress

_SUFFIXES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
# Pillow reads more, some of them by starting other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF")
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


def find_picture_column(cells: pd.DataFrame) -> str:
    """The one column whose cells are mostly paths of pictures."""
    found = []
    for name, column in cells.items():
        sample = [text for cell in column.dropna()[:10_000] if (text := str(cell).strip())]
        if 2 * sum(text.lower().endswith(_SUFFIXES) for text in sample) > len(sample):
            found.append(str(name))
    if len(found) != 1:
        seen = f"{listed(map(quoted, found))} all hold" if found else "No column seems to hold"
        raise ValueError(f"{seen} paths of pictures. Name the one to use with `picture_column=`.")
    return found[0]


def picture_path(folder: str | os.PathLike[str] | None, cell: str) -> Path:
    return Path(folder or "", cell.strip().replace("\\", "/"))


def is_there(folder: str | os.PathLike[str] | None, cell: str) -> bool:
    # Unlike Path.is_file, this takes a name that is too long for one that is not there.
    return os.path.isfile(picture_path(folder, cell))  # noqa: PTH113


def picture_digests(
    folder: str | os.PathLike[str] | None, cells: Iterable[str], cache: Any
) -> dict[str, str]:
    """A digest of each cell's file, or "" if there is none. An unchanged file is read once."""
    digests, new = dict.fromkeys(cells, ""), {}
    with progress(len(digests), "Finding pictures", "files") as bar:
        for cell in digests:
            bar.update()
            with suppress(OSError, ValueError):  # A ValueError is a NUL in the name.
                path = picture_path(folder, cell).absolute()
                status = path.stat()
                if not stat.S_ISREG(status.st_mode):
                    continue
                stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                key = cache_key("file", str(path), stamp)
                if cache is None or (digest := cache.get(key)) is None:
                    with path.open("rb") as file:
                        digest = new[key] = hashlib.file_digest(file, "sha256").digest()
                digests[cell] = digest.hex()
    if cache is not None and new:
        cache.update(new)
    return digests


def open_picture(path: str | os.PathLike[str], size: int, *, stretch: bool = False) -> Any:
    """Return the picture as a viewer shows it, in RGB, or None if it cannot be read whole.

    It is upright and on white. ``size`` is the longest side that will be needed, which lets a large
    JPEG be decoded sooner; the picture may be larger. Greys of 16 bits run from 0 to 65,535 and
    those of floats from 0 to 1, unless ``stretch`` asks for the picture's own range.
    """
    try:
        with warnings.catch_warnings(action="ignore"), _opened(path) as file:
            file.draft("RGB", (2 * size, 2 * size))
            picture = ImageOps.exif_transpose(file)
            if picture.mode.startswith(("I", "F")):  # Pillow would clip these to white.
                levels = np.nan_to_num(np.asarray(picture, np.float32))
                black, span = 0.0, 1.0 if picture.mode == "F" else 65_535
                if stretch:
                    black, span = float(levels.min()), float(np.ptp(levels)) or 1.0
                greys = (255 * ((levels - black) / span)).round().clip(0, 255)
                picture = Image.fromarray(greys.astype(np.uint8))
            if picture.has_transparency_data:
                white = Image.new("RGBA", picture.size, "white")
                picture = Image.alpha_composite(white, picture.convert("RGBA"))
            return picture.convert("RGB")
    except _UNREADABLE:
        return None


def is_deep(path: Path) -> bool:
    """Whether a picture has greys of more than 8 bits. Only its header is read."""
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"), _opened(path) as file:
        return file.mode.startswith(("I", "F"))
    return False


def _opened(path: str | os.PathLike[str]) -> Any:
    Image.init()
    return Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN])
