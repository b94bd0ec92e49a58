"""What a job file holds, kept in memory and in step with the file, which is the authority."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from ..tables import Table, restored_table, stored_layout
from ._claims import Claims
from ._history import KINDS, Event, History
from ._prices import read_prices
from ._settings import Settings
from ._store import DamagedJob, Store

T = TypeVar("T")
# The file itself supplies an event's last two fields, id and time.
_GIVEN = Event._fields[:-2]


@dataclass(frozen=True, eq=False)
class Items:
    """The job's table since its last update.

    An item's ``row`` is its number for good. Its position in the table changes with an update.
    """

    table: Table
    #: The row at each position.
    rows: np.ndarray
    #: The position of each row; -1 if it has been removed.
    positions: np.ndarray
    #: What a grade costs at each position.
    prices: np.ndarray
    #: For each position, the last event before an update added it; -1 for the first items.
    joined: np.ndarray
    #: The number of updates so far.
    revision: int
    #: For one choice of columns, the rows that have been put on one line.
    summaries: dict[tuple[str, ...], dict[int, str]] = field(default_factory=dict)

    @cached_property
    def usual_lengths(self) -> dict[str, int]:
        sample = self.table.cells.iloc[:: max(1, len(self.table) // 200)]
        return {name: max(map(len, sample[name])) for name in sample}

    def price(self, row: int) -> float:
        return float(self.prices[self.positions[row]])

    def position(self, row: int) -> int:
        if not 0 <= row < len(self.positions) or self.positions[row] < 0:
            raise ValueError(f"This job has no item {row + 1}.")
        return int(self.positions[row])


class Record:
    """An open job file. Read its attributes inside ``reading``; change them through ``write``."""

    id: str
    signing_key: str
    settings: Settings
    #: Where the table lies, and so its pictures.
    folder: Path
    #: The full names and revisions of the pretrained models that were found.
    pinned: dict[str, Any]
    items: Items

    def __init__(self, path: Path, upgrade: bool = True) -> None:
        self.path, self.store = path, Store(path)
        self.history, self.claims = History(), Claims(self.store)
        #: For this process only: where pretrained models now are, and where a judge may be asked.
        self.places: dict[str, str] = {}
        self._data_version: Any = None
        self._waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        try:
            if self.store.is_empty():
                raise ValueError(f"{path} is empty. Start the job again, naming its table.")
            self.store.check()
            self.store.migrate(upgrade)
            self._refresh()
        except BaseException:
            self.store.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Take in what other processes have done, and keep this one's other threads out."""
        with self.store.lock:
            self._refresh()
            yield

    def glance(self) -> Self:
        """For the settings and the items, which are replaced whole and need no lock to be read.

        A thread that holds the lock has just looked at the file, so this never waits for one.
        """
        if self.store.lock.acquire(blocking=False):
            try:
                self._refresh()
            finally:
                self.store.lock.release()
        return self

    def write(self, change: Callable[[], T]) -> T:
        """Run ``change`` where nobody else can write, and return once that is on the disk.

        A change refuses with a ValueError or a PermissionError, before it has written anything.
        Waiting for the disk is most of the work, so the changes of waiting threads share a commit.
        """
        outcome: Future[T] = Future()
        self._waiting.append((change, outcome))
        with self.store.lock:
            if not outcome.done():
                self._commit([self._waiting.popleft() for _ in range(len(self._waiting))])
        return outcome.result()

    def add(self, events: Iterable[Event]) -> None:
        """Add to the history, inside ``write``."""
        append_events(self.store, events)
        self.history.extend(self._events(self.history.last_id))

    def save_settings(self, changes: dict[str, Any]) -> None:
        """Change settings for good, inside ``write``."""
        save_settings(self.store, changes)
        self._load_settings()

    def load_items(self, table: Table | None = None) -> None:
        """Read the items as they now are. A ``table`` that has just been stored need not be."""
        self.items = self._stored_items(table)
        removed = np.flatnonzero(self.items.positions < 0).tolist()
        self.history = History(self.history.events.values(), removed)

    def _commit(self, batch: list[tuple[Callable[[], Any], Future[Any]]]) -> None:
        results: list[tuple[Callable[[Any], None], Any]] = []
        before = self.history.last_id
        try:
            with self.store.writing():
                self._refresh()
                before = self.history.last_id
                for change, outcome in batch:
                    n_changes = self.store.n_changes
                    try:
                        results.append((outcome.set_result, change()))
                    except (ValueError, PermissionError) as refusal:
                        if self.store.n_changes != n_changes:
                            raise
                        results.append((outcome.set_exception, refusal))
        except BaseException as error:
            results = [(outcome.set_exception, error) for _, outcome in batch]
            kept = (event for event in self.history.events.values() if event.id <= before)
            self.history, self._data_version = History(kept, self.history.removed), None
        for deliver, result in results:
            deliver(result)

    def _refresh(self) -> None:
        if not self.store.is_in_place():
            raise self._replaced()
        version = self.store.run("PRAGMA data_version")
        if version == self._data_version:
            return
        with self.store.reading():
            if self._is_another_file():
                raise self._replaced()
            try:
                self._load_settings()
                [(revision,)] = self.store.run("SELECT count(*) FROM updates")
                if not hasattr(self, "items") or revision != self.items.revision:
                    self.load_items()
                self.history.extend(self._events(self.history.last_id))
                self.claims.load()
                count = "SELECT value FROM settings WHERE name = 'n_events'"
                if self.store.run(count) != [(str(self.history.last_id),)]:
                    raise DamagedJob(self.path, "its history is not whole")
            except (ValueError, TypeError, LookupError, AttributeError):
                raise DamagedJob(self.path, "its contents do not fit together") from None
        self._data_version = version

    def _is_another_file(self) -> bool:
        """Whether the file has lost something that this process saw in it."""
        if not hasattr(self, "id"):
            return False
        run, last = self.store.run, self.history.events.get(self.history.last_id)
        return (
            not self.store.is_current
            or run("SELECT value FROM settings WHERE name = 'id'") != [(json.dumps(self.id),)]
            or bool(last and run("SELECT time FROM events WHERE id = ?", last.id) != [(last.time,)])
        )

    def _replaced(self) -> OSError:
        return OSError(
            f"The job file {self.path} was moved, or replaced by an older copy or another job, "
            "while it was in use. Put the newest copy there, and open it again."
        )

    def _load_settings(self) -> None:
        stored = {name: json.loads(text) for name, text in self.store.run("SELECT * FROM settings")}
        for name in ("grades", "id", "folder", "signing_key"):
            if name not in stored:
                raise DamagedJob(self.path, f"its setting '{name}' is missing")
        self.settings = Settings.among(stored)
        self.id, self.signing_key = stored["id"], stored["signing_key"]
        self.pinned = stored.get("pinned", {})
        self.folder = (self.path.resolve().parent / stored["folder"]).resolve()

    def _stored_items(self, table: Table | None) -> Items:
        sizes = "SELECT (SELECT count(*) FROM updates), count(*) FROM items"
        [(revision, n_rows)] = self.store.run(sizes)
        [(layout, order)] = self.store.run("SELECT layout, rows FROM layout")
        rows = np.arange(n_rows) if order is None else np.array(json.loads(order))
        if table is None:
            stored = self.store.run("SELECT cells FROM items ORDER BY row")
            cells = json.loads(f"[{','.join(stored[row][0] for row in rows.tolist())}]")
            table = restored_table(json.loads(layout), cells, self.folder)
        if len(table.lines) != len(rows):
            raise DamagedJob(self.path, "some items are missing")
        positions = np.full(n_rows, -1)
        positions[rows] = np.arange(len(rows))
        prices = read_prices(table, self.settings.price_column)
        joined = np.full(n_rows, -1)
        for row, event in self.store.run(
            "SELECT row, after_event FROM changes JOIN updates ON in_update = id "
            "WHERE change = 'added' ORDER BY id"
        ):
            joined[row] = event
        return Items(table, rows, positions, prices, joined[rows], revision)

    def _events(self, after: int) -> list[Event]:
        query = f"SELECT {', '.join(Event._fields)} FROM events WHERE id > ? ORDER BY id"
        events = list(map(as_event, self.store.run(query, after)))
        n_rows = len(self.items.positions)
        for expected, event in enumerate(events, after + 1):
            if event.id != expected or not is_sound(event, n_rows, self.settings):
                raise DamagedJob(self.path, f"event {expected} cannot be read")
        return events


def as_event(values: Iterable[Any]) -> Event:
    event: Any = Event(*values)
    return event if event.tags is None else event._replace(tags=tuple(json.loads(event.tags)))


def as_stored(event: Any) -> Event:
    return event if event.tags is None else event._replace(tags=json.dumps(event.tags))


def is_sound(event: Event, n_rows: int, settings: Settings) -> bool:
    """Whether an event can be one that was written: SQLite keeps no checksum of its rows."""
    return (
        event.kind in KINDS
        and event.row in range(n_rows)
        and (event.high is None or event.high in range(len(settings.grades)))
        and isinstance(event.price, float)
        and isinstance(event.annotator, str)
        and "\0" not in f"{event.time}{event.annotator}{event.request}"
    )


def append_events(store: Store, events: Iterable[Event]) -> None:
    store.run_many(
        f"INSERT INTO events ({', '.join(_GIVEN)}) VALUES ({', '.join('?' * len(_GIVEN))})",
        (as_stored(event)[: len(_GIVEN)] for event in events),
    )


def save_settings(store: Store, settings: dict[str, Any]) -> None:
    values = [(name, json.dumps(value)) for name, value in settings.items()]
    store.run_many("INSERT OR REPLACE INTO settings VALUES (?, ?)", values)


def save_layout(store: Store, table: Table, rows: np.ndarray | None = None) -> None:
    order = None if rows is None else json.dumps(rows.tolist())
    store.run(
        "INSERT OR REPLACE INTO layout VALUES (1, ?, ?)", json.dumps(stored_layout(table)), order
    )


def save_cells(store: Store, rows: Iterable[int], cells: Iterable[list[str]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    store.run_many(
        "INSERT INTO items VALUES (?, ?) ON CONFLICT (row) DO UPDATE SET cells = excluded.cells",
        zip(rows, map(encode, cells), strict=True),
    )


def relative(folder: Path, job_path: Path) -> str:
    """Stored relative to the job, so that a job, its table and its pictures can move together."""
    folder, start = folder.resolve(), job_path.resolve().parent
    same_drive = folder.drive == start.drive
    return Path(os.path.relpath(folder, start) if same_drive else folder).as_posix()
