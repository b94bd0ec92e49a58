"""Find a benchmark file on disk or download it, checking its hash either way."""

import functools
import hashlib
import os
import tomllib
from importlib import resources
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .._core import require

_TIMEOUT_SECONDS = 30


class Source(NamedTuple):
    url: str
    sha256: str
    credit: str


@functools.cache
def sources() -> dict[str, Source]:
    """Every benchmark file, by its path in a data folder, such as ``ordinal/Toy.csv``."""
    registry = tomllib.loads((resources.files(__package__) / "sources.toml").read_text("utf-8"))
    return {
        path: Source(
            f"{registry['mirrors'][entry['mirror']]}/{entry['folder']}/{PurePosixPath(path).name}",
            sha256,
            entry["credit"],
        )
        for entry in registry["sets"]
        for path, sha256 in entry["sha256"].items()
    }


def credit(relative_path: str) -> str:
    """Who made the data in a benchmark file."""
    return sources()[relative_path].credit


def fetch_file(relative_path: str) -> Path:
    """Return a verified copy of a benchmark file.

    The folder named by ``SKORDINAL_DATA`` is tried first and never written to. Downloads go to
    the user's cache folder.
    """
    source = sources()[relative_path]
    folder = os.environ.get("SKORDINAL_DATA")
    if folder and (local := Path(folder).expanduser() / relative_path).is_file():
        if hashlib.sha256(local.read_bytes()).hexdigest() != source.sha256:
            raise ValueError(
                f"{local} is not the published file (its SHA-256 differs). "
                f"Replace it with {source.url}, or unset SKORDINAL_DATA to download a copy."
            )
        return local

    pooch = require("pooch", "data")
    cached = Path(pooch.os_cache("skordinal")) / relative_path
    by_hand = f"save the file as DIR/{relative_path} and set SKORDINAL_DATA=DIR"
    try:
        pooch.retrieve(
            source.url,
            known_hash=source.sha256,
            fname=cached.name,
            path=cached.parent,
            downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS),
        )
    except OSError as error:  # includes every error of requests
        raise OSError(
            f"Could not download {source.url} to {cached.parent} ({type(error).__name__}). "
            f"Check the connection and that folder; to work offline, {by_hand}."
        ) from error
    except ValueError as error:
        raise OSError(
            f"The download of {source.url} is not the published file (its SHA-256 differs) "
            f"and was discarded. Try again, or {by_hand}."
        ) from error
    return cached
