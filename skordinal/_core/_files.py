"""Replace a file whole or not at all, and keep it as private as what it was made from."""

import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DRAFT = ".skordinal-draft-"
_TOKEN_BYTES = 8
# No write takes this long, so a draft that has rested for it belongs to a killed process.
_DAY = 86_400


def check_writable(path: Path) -> None:
    """Refuse, before any work is done, a path at which no file can be written."""
    if path.is_dir():
        raise ValueError(f"Cannot write {path}: it is a folder. Name a file.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise PermissionError(f"Cannot write {path}: it or its folder is read-only.")


def keep_private(path: str | os.PathLike[str], source: str | os.PathLike[str] | None) -> None:
    """Create ``path`` if it is missing, and close it to everyone who may not use ``source``.

    A ``source`` that is None or missing restricts nothing. On Windows a file has the
    permissions of its folder.

    Examples
    --------
    >>> folder = getfixture("tmp_path")
    >>> (folder / "items.csv").touch(0o600)
    >>> keep_private(folder / "items.db", folder / "items.csv")
    >>> (folder / "items.db").stat().st_mode == (folder / "items.csv").stat().st_mode
    True
    """
    path = Path(path)
    known = Path(source).stat() if source is not None and Path(source).exists() else None
    allowed = 0o777 if known is None else known.st_mode | stat.S_IRWXU
    with suppress(FileExistsError):
        path.touch(0o666 & allowed, exist_ok=False)
    own = path.stat()
    if known and own.st_gid != known.st_gid and (allowed >> 3 ^ allowed) & stat.S_IRWXO:
        try:
            os.chown(path, -1, known.st_gid)
        except OSError:  # What the source grants to its group must not go to another.
            allowed &= stat.S_IRWXU
    if own.st_mode & ~allowed & 0o777:
        with suppress(PermissionError):  # Someone else's file, or a disk that has no modes.
            path.chmod(stat.S_IMODE(own.st_mode & allowed))


@contextmanager
def atomic_path(
    path: str | os.PathLike[str], *, private_as: str | os.PathLike[str] | None = None
) -> Iterator[Path]:
    """Yield an empty file to write to, which replaces ``path`` only if the block succeeds.

    Parameters
    ----------
    path : path
        If it exists, its permissions are kept.
    private_as : path, optional
        The file that the content comes from. Whoever may not read it may not read ``path``.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "notes.txt"
    >>> with atomic_path(path) as draft:
    ...     _ = draft.write_text("whole")
    >>> path.read_text()
    'whole'
    """
    target = Path(path).resolve()
    draft = target.with_name(_DRAFT + secrets.token_hex(_TOKEN_BYTES) + target.suffix)
    try:
        _remove_abandoned(target.parent)
        keep_private(draft, target if target.exists() else private_as)
        if target.exists():
            with suppress(PermissionError):
                shutil.copymode(target, draft)
            keep_private(draft, target)
            keep_private(draft, private_as)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(
            error.errno, f"Could not write {path}, which is unchanged: {error.strerror or error}"
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _remove_abandoned(folder: Path) -> None:
    for draft in folder.glob(f"{_DRAFT}{'[0-9a-f]' * 2 * _TOKEN_BYTES}*"):
        with suppress(OSError):
            if draft.lstat().st_mtime < time.time() - _DAY:
                draft.unlink()
