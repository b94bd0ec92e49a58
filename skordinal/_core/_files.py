"""Replace a file whole or not at all."""

import os
import re
import shutil
import socket
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".skordinal-"
_DAY = 86_400


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which replaces ``path`` only if the block succeeds.

    Drafts that a killed process left in the same folder are removed.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "notes.txt"
    >>> with atomic_path(path) as draft:
    ...     _ = draft.write_text("whole")
    >>> path.read_text()
    'whole'
    """
    target = Path(path).resolve()
    machine = f"{_PREFIX}{zlib.crc32(socket.gethostname().encode()):08x}-"
    try:
        for old in target.parent.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if _is_abandoned(old, machine):
                    shutil.rmtree(old)
        # A folder, so that the file gets the usual permissions and keeps its suffix.
        with tempfile.TemporaryDirectory(
            dir=target.parent, prefix=f"{machine}{os.getpid()}-"
        ) as folder:
            draft = Path(folder, target.name)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise OSError(
            error.errno, f"Could not write {path}, which is unchanged: {error.strerror or error}"
        ) from None


def _is_abandoned(folder: Path, machine: str) -> bool:
    """Whether a draft's process has ended. Of another machine's, only its age can tell."""
    import psutil

    process = folder.name.removeprefix(machine).partition("-")[0]
    if process.isdecimal():
        return not psutil.pid_exists(int(process))
    is_draft = re.fullmatch(
        r"([0-9a-f]{8}-[0-9]+-)?[a-z0-9_]{8}", folder.name.removeprefix(_PREFIX)
    )
    changed = max(each.stat().st_mtime for each in (folder, *folder.iterdir()))
    return bool(is_draft) and changed < time.time() - _DAY
