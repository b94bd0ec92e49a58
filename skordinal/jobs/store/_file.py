"""A connection to a job file, which is one SQLite database."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import count
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from ..._core import atomic_path
from ._schema import APPLICATION_ID, FORMAT, TABLES

_LOCK_WAIT_SECONDS = 15


class DamagedJob(OSError):
    """A job file that cannot be trusted. ``Job.salvage`` saves what is left of it."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"The job file {path} is damaged ({cause}). "
            "Go back to a copy, or save what is left of it with `Job.salvage`."
        )


class Store:
    """Threads may share a store. Each statement and each transaction holds its ``lock``.

    The file keeps SQLite's rollback journal, not a write-ahead log: a committed answer is then
    in the job file itself, and a copy of that one file is the whole job.
    """

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path, self.lock = path, threading.RLock()
        #: Where the file was copied to before this store migrated it.
        self.backup: Path | None = None
        if not create and not path.exists():
            raise FileNotFoundError(f"There is no job {path}. Start one with `Job.create`.")
        with self._translated():
            # Even a reader opens for writing, as it may have to roll back after a crash.
            # SQLite itself falls back to reading where the file is write-protected.
            self._connection = _connect(f"{uri(path.resolve())}?mode={'rwc' if create else 'rw'}")
        self._file = path.resolve()
        self._opened: os.stat_result | None = self._file.stat()
        try:
            # Deleting the journal is the commit, and only EXTRA syncs that deletion to disk.
            # fullfsync makes macOS do what fsync does elsewhere.
            for pragma in ("synchronous = EXTRA", "fullfsync = ON", "foreign_keys = ON"):
                self.run(f"PRAGMA {pragma}")
            self._check_format()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    def is_empty(self) -> bool:
        """Whether the file holds nothing, as it does after a start that was cut short."""
        return not self.run("SELECT 1 FROM sqlite_master LIMIT 1")

    def is_in_place(self) -> bool:
        """Whether the path still leads to the file that is open."""
        try:
            return self._opened is None or os.path.samestat(self._opened, self._file.stat())
        except FileNotFoundError:
            return False

    def check(self) -> None:
        """Read the whole file, and refuse it if its structure is broken."""
        [(finding,)] = self.run("PRAGMA quick_check(1)")
        if finding != "ok":
            raise DamagedJob(self.path, finding.splitlines()[-1])

    @property
    def version(self) -> int:
        return self.run("PRAGMA user_version")[0][0]

    @property
    def n_changes(self) -> int:
        return self._connection.total_changes

    def create_tables(self) -> None:
        """Inside the caller's transaction."""
        for statement in TABLES:
            self.run(statement)
        self.run(f"PRAGMA application_id = {APPLICATION_ID}")
        self.run(f"PRAGMA user_version = {FORMAT}")

    def migrate(self, in_place: bool) -> None:
        """Bring an older file to the current format, whole or not at all, after a backup.

        Unless ``in_place``, or if the file is read-only, a private copy is migrated instead,
        which can be read but not written.
        """
        from ..._released.jobs import migrate

        if not (in_place and all(os.access(p, os.W_OK) for p in (self._file, self._file.parent))):
            copy = _connect("")
            with self._translated(), closing(self._connection):
                self._connection.backup(copy)
            self._connection, self._opened = copy, None
        # Tables that refer to each other are replaced one by one.
        self.run("PRAGMA foreign_keys = OFF")
        with self.writing():
            # Another process may have been quicker. The lock keeps answers from missing the backup.
            if self.version < FORMAT:
                if self._opened is not None:
                    self._back_up()
                migrate(self.run, self.version, self.create_tables)
        self.run("PRAGMA query_only = ON" if self._opened is None else "PRAGMA foreign_keys = ON")

    def writing(self) -> AbstractContextManager[None]:
        """Keep other writers out, and commit all of the block's changes or none."""
        return self._transaction("IMMEDIATE")

    def reading(self) -> AbstractContextManager[None]:
        """Let the block's statements all see the file in one state."""
        return self._transaction("DEFERRED")

    def run(self, statement: str, *values: object) -> list[Any]:
        # Fetching everything ends the statement, which releases its lock on the file.
        with self.lock, self._translated():
            return self._connection.execute(statement, values).fetchall()

    def run_many(self, statement: str, values: Iterable[Sequence[object]]) -> None:
        with self.lock, self._translated():
            self._connection.executemany(statement, values)

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        with self.lock, self._translated():
            if self._connection.in_transaction:
                yield
                return
            self.run(f"BEGIN {kind}")
            try:
                yield
                self.run("COMMIT")
            finally:
                # A full disk may or may not have ended the transaction, and a busy COMMIT has not.
                if self._connection.in_transaction:
                    self.run("ROLLBACK")

    def _back_up(self) -> None:
        stem = f"{self.path.name}.format-{self.version}"
        names = (f"{stem}{f'-{number}' if number > 1 else ''}.bak" for number in count(1))
        backup = next(path for path in map(self.path.with_name, names) if not path.exists())
        # Through SQLite, since closing the file any other way would drop this process's locks.
        with (
            atomic_path(backup, private_as=self._file) as draft,
            closing(_connect(uri(self._file))) as source,
            closing(_connect(uri(draft))) as target,
        ):
            source.backup(target)
        self.backup = backup

    def _check_format(self) -> None:
        if self.is_empty():
            return
        if self.run("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise self._not_a_job()
        if self.version > FORMAT:
            raise ValueError(
                f"{self.path} has job format {self.version}, and this skordinal reads formats up "
                f"to {FORMAT}. Upgrade skordinal to open it."
            )

    def _not_a_job(self) -> ValueError:
        return ValueError(
            f"{self.path} is not a skordinal job. A job is the file that `Job.create` makes."
        )

    @contextmanager
    def _translated(self) -> Iterator[None]:
        """Turn SQLite's troubles with the file into errors that name cause and cure."""
        try:
            yield
        except sqlite3.ProgrammingError as error:
            if "closed database" not in str(error):
                raise
            raise ValueError(f"The job {self.path} is closed. Open it again.") from None
        except sqlite3.DatabaseError as error:
            # The low byte of an extended result code is the primary code. Text that is not UTF-8
            # comes with none.
            match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF:
                case sqlite3.SQLITE_NOTADB:
                    raise self._not_a_job() from None
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
                    raise DamagedJob(self.path, ascii(str(error))[1:-1][:80]) from None
                case sqlite3.SQLITE_BUSY:
                    cure = "Close the other program that is using it, and try again."
                case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                    cure = "Earlier answers are safe. Make room on the disk, and try again."
                case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
                    cure = "Check that its folder exists, and that you may write to both."
                case _:
                    raise
            raise OSError(f"Cannot use the job file {self.path}: {error}. {cure}") from None


def uri(path: PurePath) -> str:
    r"""An absolute path as SQLite wants it: with no host, even for a network share.

    >>> from pathlib import PureWindowsPath
    >>> uri(PureWindowsPath(r"\\server\share\job.db")), uri(PureWindowsPath(r"C:\my job.db"))
    ('file:////server/share/job.db', 'file:///C:/my%20job.db')
    """
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), safe="/:")


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(
        address, uri=True, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
