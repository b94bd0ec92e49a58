"""What a job file holds, kept in memory and in step with the file, which is the authority."""

import json
import math
import os
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from ... import __version__
from ...tables import Table, folded
from .._settings import Settings
from ..people._claims import Claims
from ._blobs import save_rows
from ._file import DamagedJob, Store
from ._history import KINDS, Event, History
from ._items import Items, load_items, save_cells, save_layout
from ._replay import Replay
from ._schema import FORMAT

T = TypeVar("T")
# The file itself supplies an event's last two fields, id and time.
_GIVEN = Event._fields[:-2]


class Record:
    """An open job file. Read its attributes inside ``reading``; change them through ``write``."""

    id: str
    signing_key: str
    settings: Settings
    #: Where the table lies, and so its pictures.
    folder: Path
    #: All that the table of settings holds, which is more than what was chosen.
    stored: dict[str, Any]
    items: Items

    def __init__(self, path: Path, upgrade: bool = True) -> None:
        self.path, self.store = path, Store(path)
        #: Whether what was dear to compute may be kept in the file.
        self.keeps_work = upgrade
        self.history, self.claims = History(), Claims(self.store)
        #: For this process only: where pretrained models now are, and where a judge may be asked.
        self.places: dict[str, str] = {}
        self._data_version: Any = None
        self._replay: Replay | None = None
        self._waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        try:
            if self.store.is_empty():
                raise ValueError(f"{path} is empty. Start the job again, naming its table.")
            self.store.check()
            if self.store.version < FORMAT:
                self.store.migrate(upgrade)
            self._refresh()
        except BaseException:
            self.store.close()
            raise

    @property
    def replay(self) -> Replay:
        replay = self._replay
        if replay is None or replay.history is not self.history or replay.items is not self.items:
            self._replay = replay = Replay(self.history, self.items)
        replay.catch_up(self.settings)
        return replay

    @property
    def spent(self) -> float:
        return self.replay.log.spent + self.replay.sunk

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

    def keep_work(self, change: Callable[[], None]) -> None:
        """Write something on which no answer depends, if the file can and may take it."""
        if self.keeps_work:
            with suppress(OSError):
                self.write(change)

    def add(self, events: Iterable[Event]) -> None:
        """Add to the history, inside ``write``."""
        append_events(self.store, events)
        self.history.extend(self._events(self.history.last_id))

    def save_settings(self, changes: dict[str, Any]) -> None:
        """Change settings for good, inside ``write``."""
        save_settings(self.store, changes)
        self._load_settings()

    def load_items(self, table: Table | None = None) -> None:
        self.items = load_items(self.store, self.folder, self.settings.price_column, table)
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
                if self.stored["n_events"] != self.history.last_id:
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
            self.store.version != FORMAT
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
        renamed = getattr(self, "settings", Settings()).renamed
        self.stored, self.settings = stored, Settings.among(stored)
        self.id, self.signing_key = stored["id"], stored["signing_key"]
        self.folder = (self.path.resolve().parent / stored["folder"]).resolve()
        if renamed != self.settings.renamed and hasattr(self, "items"):
            self.history = History(self._events(0, self.history.last_id), self.history.removed)

    def _events(self, after: int, last: float = math.inf) -> list[Event]:
        query = (
            f"SELECT {', '.join(Event._fields)} FROM events WHERE id > ? AND id <= ? ORDER BY id"
        )
        events = list(map(as_event, self.store.run(query, after, last)))
        n_rows = len(self.items.positions)
        for expected, event in enumerate(events, after + 1):
            if event.id != expected or not is_sound(event, n_rows, self.settings):
                raise DamagedJob(self.path, f"event {expected} cannot be read")
        for until, old, new in self.settings.renamed:
            events = [_renamed(e, old, new) if e.tags and e.id <= until else e for e in events]
        return events


def _renamed(event: Event, old: str, new: str) -> Event:
    tags = (new if folded(tag) == folded(old) else tag for tag in event.tags or ())
    return event._replace(tags=tuple(dict.fromkeys(tags)))


def as_event(values: Iterable[Any]) -> Event:
    event: Any = Event._make(values)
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


def fill(
    store: Store,
    table: Table,
    settings: Settings,
    folder: Path,
    embeddings: np.ndarray | None,
    events: Iterable[Event],
) -> None:
    """Make an empty file a job, in one transaction."""
    with store.writing():
        if not store.is_empty():
            raise FileExistsError(f"{store.path} holds a job already. Choose another name.")
        store.create_tables()
        own = {
            "id": secrets.token_hex(8),
            "signing_key": secrets.token_hex(32),
            "written_by": __version__,
            "folder": relative(folder, store.path),
            "n_events": 0,
        }
        save_settings(store, asdict(settings) | own)
        save_layout(store, table)
        save_cells(store, range(len(table)), table.rows())
        if embeddings is not None:
            save_rows(store, "features", embeddings)
        append_events(store, events)


def append_events(store: Store, events: Iterable[Event]) -> None:
    store.run_many(
        f"INSERT INTO events ({', '.join(_GIVEN)}) VALUES ({', '.join('?' * len(_GIVEN))})",
        (as_stored(event)[: len(_GIVEN)] for event in events),
    )


def save_settings(store: Store, settings: dict[str, Any]) -> None:
    values = [(name, json.dumps(value)) for name, value in settings.items()]
    store.run_many("INSERT OR REPLACE INTO settings VALUES (?, ?)", values)


def relative(folder: Path, job_path: Path) -> str:
    """Stored relative to the job, so that a job, its table and its pictures can move together."""
    folder, start = folder.resolve(), job_path.resolve().parent
    same_drive = folder.drive == start.drive
    return Path(os.path.relpath(folder, start) if same_drive else folder).as_posix()
