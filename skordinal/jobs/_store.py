"""The job file: one SQLite database with the table, the settings and every event."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ._history import Event

APPLICATION_ID = int.from_bytes(b"SKOR")
FORMAT_VERSION = 1
# SQLite holds at most 10⁹ bytes in a value, so features are stored in blocks.
_BLOCK_BYTES = 2**24
_LOCK_WAIT_SECONDS = 15

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE settings (name TEXT PRIMARY KEY NOT NULL, value TEXT NOT NULL)",
    "CREATE TABLE items (row INTEGER PRIMARY KEY, cells TEXT NOT NULL)",
    "CREATE TABLE features (first_row INTEGER PRIMARY KEY, npy BLOB NOT NULL)",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
        kind TEXT NOT NULL CHECK (
            kind IN ('import', 'grade', 'comparison', 'skip', 'draw', 'audit', 'undo')
        ),
        row INTEGER NOT NULL REFERENCES items,
        low INTEGER CHECK (low >= 0),
        high INTEGER CHECK (high >= low),
        reference INTEGER REFERENCES items,
        outcome TEXT CHECK (outcome IN ('lower', 'same', 'higher')),
        annotator TEXT NOT NULL,
        price REAL NOT NULL,
        replaces INTEGER REFERENCES events
    )""",
    *(
        f"""CREATE TRIGGER no_{change} BEFORE {change.upper()} ON events
        BEGIN SELECT RAISE(ABORT, 'the history is only ever added to'); END"""
        for change in ("update", "delete")
    ),
    "CREATE TABLE checkpoint (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL)",
)
# The file itself supplies an event's last two fields, id and time.
_GIVEN = Event._fields[:-2]


class Store:
    """A connection to a job file. Threads may share it, but only one at a time.

    The file keeps SQLite's rollback journal, not a write-ahead log: a committed answer is then
    in the job file itself, and a copy of that one file is the whole job.
    """

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if not create and not path.exists():
            raise FileNotFoundError(
                f"There is no job {path}. Start one with: "
                f"skordinal label TABLE --grades low,medium,high --job {path}"
            )
        with self._translated():
            # Even a reader opens for writing, as it may have to roll back after a crash.
            # SQLite itself falls back to reading where the file is write-protected.
            self._connection = sqlite3.connect(
                f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}",
                uri=True,
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            # Deleting the journal is the commit, and only EXTRA syncs that deletion to disk.
            # fullfsync makes macOS do what fsync does elsewhere.
            for pragma in ("synchronous = EXTRA", "fullfsync = ON", "foreign_keys = ON"):
                self._run(f"PRAGMA {pragma}")
            self._check_format()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def is_empty(self) -> bool:
        """Whether the file holds nothing, as it does after a start that was cut short."""
        return not self._run("SELECT 1 FROM sqlite_master LIMIT 1")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out, and commit all of the block's changes or none."""
        self._run("BEGIN IMMEDIATE")
        try:
            yield
            self._run("COMMIT")
        finally:
            # A full disk may or may not have ended the transaction, and a busy COMMIT has not.
            if self._connection.in_transaction:
                self._run("ROLLBACK")

    def start(
        self,
        settings: dict[str, Any],
        rows: Iterable[Sequence[str]],
        features: np.ndarray | None,
        events: Iterable[Event],
    ) -> None:
        """Fill an empty file."""
        with self.writing():
            if not self.is_empty():
                raise FileExistsError(f"{self.path} holds a job already. Choose another name.")
            for statement in _SCHEMA:
                self._run(statement)
            self.save_settings(settings)
            cells = (json.dumps(row, ensure_ascii=False) for row in rows)
            self._run_many("INSERT INTO items VALUES (?, ?)", enumerate(cells))
            if features is not None:
                self._run_many("INSERT INTO features VALUES (?, ?)", _npy_blocks(features))
            self.append(events)

    def settings(self) -> dict[str, Any]:
        found = self._run("SELECT name, value FROM settings")
        return {name: json.loads(value) for name, value in found}

    def save_settings(self, settings: dict[str, Any]) -> None:
        values = [(name, json.dumps(value)) for name, value in settings.items()]
        self._run_many("INSERT OR REPLACE INTO settings VALUES (?, ?)", values)

    def rows(self) -> list[list[str]]:
        return [json.loads(cells) for (cells,) in self._run("SELECT cells FROM items ORDER BY row")]

    def features(self) -> np.ndarray | None:
        found = self._run("SELECT npy FROM features ORDER BY first_row")
        blocks = [np.load(io.BytesIO(npy), allow_pickle=False) for (npy,) in found]
        return np.concatenate(blocks) if blocks else None

    def events(self, after: int = 0) -> list[Event]:
        query = f"SELECT {', '.join(Event._fields)} FROM events WHERE id > ? ORDER BY id"
        return [Event(*values) for values in self._run(query, after)]

    def append(self, events: Iterable[Event]) -> None:
        self._run_many(
            f"INSERT INTO events ({', '.join(_GIVEN)}) VALUES ({', '.join('?' * len(_GIVEN))})",
            (event[: len(_GIVEN)] for event in events),
        )

    def checkpoint(self) -> dict[str, Any] | None:
        found = self._run("SELECT state FROM checkpoint")
        return json.loads(found[0][0]) if found else None

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        self._run("INSERT OR REPLACE INTO checkpoint VALUES (1, ?)", json.dumps(state))

    def _check_format(self) -> None:
        if self.is_empty():
            return
        if self._run("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise self._not_a_job()
        [(version,)] = self._run("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{self.path} has job format {version}, and this skordinal reads formats up to "
                f"{FORMAT_VERSION}. Upgrade skordinal to open it."
            )

    def _not_a_job(self) -> ValueError:
        return ValueError(
            f"{self.path} is not a skordinal job. A job is the file that `skordinal label` "
            "creates under the name given after --job."
        )

    def _run(self, statement: str, *values: object) -> list[Any]:
        # Fetching everything ends the statement, which releases its lock on the file.
        with self._translated():
            return self._connection.execute(statement, values).fetchall()

    def _run_many(self, statement: str, values: Iterable[Sequence[object]]) -> None:
        with self._translated():
            self._connection.executemany(statement, values)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        """Turn SQLite's troubles with the file into errors that name cause and cure."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            # The low byte of an extended result code is the primary code.
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_NOTADB:
                    raise self._not_a_job() from None
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
                    cure = "The file is damaged; go back to a copy."
                case sqlite3.SQLITE_BUSY:
                    cure = "Close the other program that is using it, and try again."
                case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                    cure = "Earlier answers are safe. Make room on the disk, and try again."
                case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
                    cure = "Check that its folder exists, and that you may write to both."
                case _:
                    raise
            raise OSError(f"Cannot use the job file {self.path}: {error}. {cure}") from None


def _npy_blocks(features: np.ndarray) -> Iterator[tuple[int, bytes]]:
    step = max(1, _BLOCK_BYTES // features[0].nbytes)
    for first in range(0, len(features), step):
        buffer = io.BytesIO()
        np.save(buffer, features[first : first + step], allow_pickle=False)
        yield first, buffer.getvalue()
