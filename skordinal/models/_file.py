"""The model file: a zip archive of one JSON document and NumPy arrays. It holds no code."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from .._core import atomic_path, require_memory, with_arrays, without_arrays

FORMAT = "skordinal model"
VERSION = 2
MAX_BYTES = 2**31
MAX_DOCUMENT_BYTES = 2**27
_DOCUMENT = "model.json"
#: What reading an archive, or building a model from wrong values, can raise.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ArithmeticError),
    *(ValueError, LookupError, TypeError, AttributeError),
)

FilePath = str | os.PathLike[str]


class ModelFileError(ValueError):
    """A file that cannot be read as a model, with the cause and the cure in one line."""


def write_model(
    path: FilePath, kind: str, state: dict[str, Any], *, private_as: FilePath | None = None
) -> None:
    """Store nested plain values and arrays. An earlier file is replaced whole or not at all."""
    header = {"format": FORMAT, "version": VERSION, "kind": kind, "written_by": __version__}
    document, arrays = without_arrays(header | {"state": state})
    _check_size(path, len(document), sum(array.nbytes for array in arrays))
    with atomic_path(path, private_as=private_as) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_member(_DOCUMENT), document)
        for at, array in enumerate(arrays):
            with archive.open(_member(f"{at}.npy"), "w") as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def model_kind(path: FilePath) -> str:
    """Return "grader" or "tagger", without reading the arrays."""
    with _opened(path) as (_, document):
        return document["kind"]


@contextmanager
def read_model(path: FilePath, kind: str) -> Iterator[dict[str, Any]]:
    """Yield the state of a model of this kind. A failure to build on it counts as damage."""
    with _opened(path) as (archive, document):
        if document["kind"] != kind:
            raise ModelFileError(f"{path} holds a {document['kind']!r} model, not a {kind}.")

        arrays = {at: _array(archive, at) for at in range(len(archive.namelist()) - 1)}
        yield with_arrays(document["state"], arrays)


@contextmanager
def _opened(path: FilePath) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    foreign = ModelFileError(f"{path} is not a skordinal model file.")
    damaged = f"{path} is damaged or cut short. Copy it again, or save the model again."
    with Path(path).open("rb") as file:
        start = file.read(16)
        if start == b"SQLite format 3\0":
            raise ModelFileError(f"{foreign} If it is a labelling job, export its model first.")
        if not b"PK\3\4".startswith(start[:4]):
            raise foreign
        try:
            archive = zipfile.ZipFile(file)
            if _DOCUMENT not in archive.namelist():
                raise foreign
            n_bytes = sum(member.file_size for member in archive.infolist())
            _check_size(path, archive.getinfo(_DOCUMENT).file_size, n_bytes)
            require_memory(n_bytes, f"The model in {path}", "Use a machine with more.")
            with archive.open(_DOCUMENT) as member:
                document = json.loads(member.read(MAX_DOCUMENT_BYTES))
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise foreign
            if document["version"] > VERSION:
                raise ModelFileError(
                    f"{path} is a model file of version {document['version']}, and this skordinal "
                    f"reads up to version {VERSION}. Upgrade skordinal."
                )
            yield archive, document
        except ModelFileError:
            raise
        except (*_DAMAGE, OSError) as error:
            raise ModelFileError(damaged) from error


def _check_size(path: FilePath, n_document_bytes: int, n_bytes: int) -> None:
    if n_document_bytes > MAX_DOCUMENT_BYTES or n_bytes > MAX_BYTES:
        raise ModelFileError(
            f"{path} is past the limit of a model file: {MAX_BYTES >> 30} GiB unpacked, of which "
            f"{MAX_DOCUMENT_BYTES >> 20} MiB may be names and settings."
        )


def _member(name: str) -> zipfile.ZipInfo:
    """With no date, so that the same model always gives the same bytes."""
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _array(archive: zipfile.ZipFile, at: int) -> np.ndarray:
    with archive.open(f"{at}.npy") as file:
        try:
            array = np.lib.format.read_array(file, allow_pickle=False)
        except MemoryError:
            raise ValueError("An array's shape is not that of its contents.") from None
        # The checksum is compared only at a member's end.
        if file.read(1):
            raise ValueError("An array is followed by more bytes.")
        return array
