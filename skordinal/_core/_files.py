"""Replace a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which replaces ``path`` only if the block succeeds.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "notes.txt"
    >>> with atomic_path(path) as draft:
    ...     _ = draft.write_text("whole")
    >>> path.read_text()
    'whole'
    """
    target = Path(path).resolve()
    try:
        # A folder, so that the file gets the usual permissions and keeps its suffix.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".skordinal-") as folder:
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
