"""Saving what is left of a damaged job into a new file."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._core import atomic_path, counted
from ..._released.jobs import later_settings, stored_layouts
from ...tables import Table, listed, restored_table, stored_layout
from .._settings import Settings
from ._blobs import load_rows
from ._file import Store, uri
from ._history import ANSWERS, Event, History
from ._items import save_layout
from ._record import as_event, as_stored, fill, is_sound, save_settings

#: Past the last row that a scan reaches, this many more are tried one by one.
_PROBES = 2000
_UNREADABLE = (sqlite3.DatabaseError, ValueError, TypeError, LookupError, AttributeError, OSError)


@dataclass(frozen=True)
class SalvageReport:
    """What was saved and what was lost; ``str`` puts it into words.

    Attributes
    ----------
    answers : int
        The answers that stand in the new job.
    events, lost_events : int
        The lines of the history that were read, and those that were not.
    lost_items : int
        Items whose cells were lost. They count as removed.
    lost : list of str
        Anything else that was lost.
    """

    answers: int
    events: int
    lost_events: int
    lost_items: int
    lost: list[str]

    def __str__(self) -> str:
        lines = [
            f"Saved {counted(self.answers, 'answer')}. Of the history's "
            f"{counted(self.events + self.lost_events, 'event')}, {self.lost_events:,} lost."
        ]
        if self.lost_events:
            lines.append("A lost event was an answer, or withdrew one that now stands again.")
        if self.lost_items:
            lines.append(
                f"The cells of {counted(self.lost_items, 'item')} are lost. To bring them back, "
                "salvage again and give the job's table."
            )
        return "\n".join(lines + [f"Also lost: {listed(self.lost)}."] * bool(self.lost))


def salvage(
    path: Path, out: Path, table: Table | None, order: Sequence[str] | None
) -> SalvageReport:
    if not path.exists():
        raise FileNotFoundError(f"There is no job {path}.")
    if out.exists():
        raise FileExistsError(f"{out} exists. Name a new file for what is saved.")
    with closing(sqlite3.connect(f"{uri(path.resolve())}?mode=rw", uri=True)) as connection:
        wreck = _Wreck(connection, path)
        settings = wreck.settings(order)
        whole, rows = wreck.items(table)
        events, n_read, n_lost = wreck.events(len(whole), settings)
        extras = {name: wreck.rows(name) for name in ("invitations", "curve", "updates", "changes")}
    present = rows[whole.cells.iloc[rows].notna().all(axis=1).to_numpy()]
    if not len(present):
        raise ValueError(f"No item of {path} can be read. Give the job's table as well.")
    kept = np.isin(rows, present)
    embeddings = wreck.embeddings(len(rows))
    folder = path.resolve().parent / str(wreck.stored.get("folder", "."))
    with (
        atomic_path(out, private_as=path) as draft,
        closing(Store(draft, create=True)) as store,
        store.writing(),
    ):
        filled = Table(whole.cells.fillna(""), whole.lines, whole.name)
        fill(store, filled, settings, folder, None if embeddings is None else embeddings[kept], [])
        save_settings(store, wreck.other_settings(settings, events))
        save_layout(store, wreck.table.take(np.flatnonzero(kept)), present)
        _insert(store, "events", [as_stored(event)._asdict() for event in events])
        for name, found in extras.items():
            if name == "updates":
                found = [
                    each | {"after_event": wreck.renumbered(each["after_event"])} for each in found
                ]
            for each in found:
                with suppress(sqlite3.IntegrityError):
                    _insert(store, name, [each])
    history = History(events, np.setdiff1d(np.arange(len(whole)), present).tolist())
    n_answers = len(history.standing(*ANSWERS))
    return SalvageReport(n_answers, n_read, n_lost, len(rows) - len(present), wreck.lost)


class _Wreck:
    """Reads a file of any format a row at a time, and trusts none of it."""

    table: Table

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        self.lost: list[str] = []
        self.stored: dict[str, Any] = {}
        self._numbers: dict[int, int] = {}
        connection.row_factory = sqlite3.Row
        try:
            # This lets SQLite read a file that is shorter than its header says.
            connection.execute("PRAGMA writable_schema = ON")
            connection.execute("SELECT * FROM events LIMIT 0")
        except sqlite3.DatabaseError:
            raise ValueError(
                f"Nothing can be saved from {path}: it is no job, or its first page is lost. "
                "Go back to a copy."
            ) from None
        for row in self.rows("settings"):
            with suppress(*_UNREADABLE):
                self.stored[row["name"]] = json.loads(row["value"])

    def rows(self, table: str, expected: int = 0) -> list[dict[str, Any]]:
        """A scan stops at the first broken page, so what lies beyond is asked for by number."""
        found: dict[int, dict[str, Any]] = {}
        is_whole = self._read(f"{table} ORDER BY rowid", found)
        if not is_whole:
            self._read(f"{table} ORDER BY rowid DESC", found)
        # A broken row may bear any number.
        last = max(
            [expected, *(number for number in found if number < 100 * (len(found) + _PROBES))]
        )
        for number in range(last + (1 if is_whole or expected else _PROBES)):
            if number not in found:
                self._read(f"{table} WHERE rowid = {number}", found)
        return [found[number] for number in sorted(found)]

    def settings(self, order: Sequence[str] | None) -> Settings:
        stored: dict[str, Any] = self.stored | ({} if order is None else {"grades": list(order)})
        if "grades" not in stored:
            raise ValueError(f"{self._path} has lost its grades. List them again with `order=`.")
        if not stored.keys() >= {"target", "ignore", "seed", "budget"}:
            self.lost.append("some settings")
        return Settings.among(stored)

    def items(self, source: Table | None) -> tuple[Table, np.ndarray]:
        """The cells of every row, missing where they are lost, and the table's rows."""
        try:
            [stored] = self.rows("layout") or stored_layouts(self.stored)
            layout = json.loads(stored["layout"])
            rows = np.array(json.loads(stored["rows"] or "null") or range(len(layout["lines"])))
        except _UNREADABLE:
            if source is None or self.rows("updates"):
                raise ValueError(
                    f"{self._path} has lost its columns' names. Unless it has been updated, give "
                    "the table that it was started with as well."
                ) from None
            layout, rows = stored_layout(source), np.arange(len(source))
        cells = {}
        for item in self.rows("items", int(rows.max())):
            with suppress(*_UNREADABLE):
                if len(row := json.loads(item["cells"])) == len(layout["columns"]):
                    cells[int(item["row"])] = row
        if source is not None:
            given = dict(zip(rows.tolist(), source.rows(), strict=False))
            if len(source) != len(rows) or any(
                given.get(r, row) != row for r, row in cells.items()
            ):
                raise ValueError(f"{source.name} is not the job's table. Give that, or none.")
            cells = given | cells
        frame = pd.DataFrame(list(cells.values()), list(cells), layout["columns"], dtype=object)
        frame = frame.reindex(range(max([int(rows.max()), *cells]) + 1))
        in_order = frame.iloc[rows].fillna("").to_numpy().tolist()
        self.table = restored_table(layout, in_order, self._path.parent)
        return Table(frame, np.arange(len(frame)), layout["name"]), rows

    def events(self, n_rows: int, settings: Settings) -> tuple[list[Event], int, int]:
        """The events, numbered anew, with how many were read and how many lost."""
        last, read = self.stored.get("n_events", 0), []
        with suppress(*_UNREADABLE):  # If that setting is lost, this shows a lost end.
            last = max(last, json.loads(self.rows("checkpoint")[0]["state"])["event"])
        for row in self.rows("events", self.stored.get("n_events", 0)):
            with suppress(*_UNREADABLE):
                event = as_event((Event._field_defaults | row)[name] for name in Event._fields)
                if is_sound(event, n_rows, settings) and event.id > 0:
                    read.append(event)
        last = max([last, *(event.id for event in read)])
        # On a page, an event ends where the one before it begins. So damage that took that one
        # may have changed this one's last values, unless its request, which is last, is whole.
        numbers = {0, *(event.id for event in read)}
        read = [event for event in read if event.id - 1 in numbers or event.request]
        history = History()
        for event in read:
            replaces, about = (self._numbers.get(key or 0) for key in (event.replaces, event.about))
            if replaces is not None and not history.stands(replaces):
                replaces = None
            if event.kind == "audit" and not history.at(event.row, "draw"):
                history.extend([Event("draw", event.row, id=history.last_id + 1, time=event.time)])
            if {"undo": replaces, "confirm": about}.get(event.kind, True):
                self._numbers[event.id] = number = history.last_id + 1
                history.extend([event._replace(id=number, replaces=replaces, about=about)])
        return list(history.events.values()), len(read), last - len(read)

    def renumbered(self, event_id: Any) -> int:
        earlier = (new for old, new in self._numbers.items() if old <= (event_id or 0))
        return max(earlier, default=0)

    def other_settings(self, settings: Settings, events: list[Event]) -> dict[str, Any]:
        """The server's, and those that name events by their numbers."""
        if "renamed" not in self.stored and "server" not in self.stored:
            return later_settings(self.stored, (e.tags or () for e in events if e.kind == "import"))
        return {
            "server": self.stored.get("server", {}),
            "tags_added": {tag: self.renumbered(at) for tag, at in settings.tags_added.items()},
            "renamed": [[self.renumbered(at), *names] for at, *names in settings.renamed],
        }

    def embeddings(self, n_rows: int) -> np.ndarray | None:
        try:
            with closing(Store(self._path)) as store:
                return load_rows(store, "features", n_rows)
        except _UNREADABLE:
            self.lost.append("any embeddings")
            return None

    def _read(self, source: str, found: dict[int, dict[str, Any]]) -> bool:
        """Add rows to ``found``, and return whether they could be read to their end."""
        try:
            for row in self._connection.execute(f"SELECT rowid, * FROM {source}"):
                found[row[0]] = dict(list(zip(row.keys(), row, strict=True))[1:])
        except sqlite3.DatabaseError as error:
            return "no such table" in str(error)  # Earlier formats have fewer.
        return True


def _insert(store: Store, table: str, rows: list[dict[str, Any]]) -> None:
    for row in rows:
        marks = ", ".join("?" * len(row))
        store.run(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())
