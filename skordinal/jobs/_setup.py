"""Starting a job, and changing its settings."""

import secrets
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..tables import Table, check_target, folded, quoted
from ._blobs import load_embeddings, save_embeddings
from ._history import Event
from ._planner import Planner
from ._prices import read_prices
from ._record import Record, append_events, relative, save_cells, save_layout, save_settings
from ._settings import Settings, changed, checked
from ._store import Store
from ._task import Task
from ._update import read_ids
from .grades._task import GradeTask
from .tags._task import TagTask

#: By the setting ``task``.
_TASKS: dict[str, Any] = {"grades": GradeTask, "tags": TagTask}


def task_of(settings: Settings) -> Task:
    if settings.task not in _TASKS:
        raise ValueError(f"This job's answers are {settings.task}. Upgrade skordinal to open it.")
    return _TASKS[settings.task](settings)


def first_settings(table: Table, given: Mapping[str, Any]) -> tuple[Settings, list[Event]]:
    """The settings of a new job and the answers that its table holds, if it can start at all."""
    if not len(table):
        raise ValueError(f"{table.name} has no rows.")
    settings = Settings(**checked(given, table, Settings()))
    task = task_of(settings)
    read_prices(table, settings.price_column)
    if settings.id_column is not None:
        read_ids(table, settings.id_column)
    if settings.target is None:
        _warn_of_grade_columns(table, settings)
        return settings, []
    check_target(settings.target)
    return settings, task.imported(table, settings.target)


def _warn_of_grade_columns(table: Table, settings: Settings) -> None:
    grades = {"", *map(folded, settings.grades)}
    hints = [*settings.rises_with, *settings.falls_with]
    for name in table.cells.columns.difference([*settings.unlearnt, *hints]):
        spellings = set(map(folded, table.cells[name].unique()[: 10 * len(grades)]))
        if {""} < spellings <= grades:
            warnings.warn(
                f"The column {quoted(name)} holds only grades and blanks, and is taken for a "
                "feature. To import its grades, start another job with that as `target=`.",
                stacklevel=4,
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
        store.take_steps()
        own = {"id": secrets.token_hex(8), "written_by": __version__}
        save_settings(store, asdict(settings) | own | {"folder": relative(folder, store.path)})
        save_layout(store, table)
        save_cells(store, range(len(table)), table.rows())
        if embeddings is not None:
            save_embeddings(store, embeddings)
        append_events(store, events)


def configure(record: Record, planner: Planner, given: Mapping[str, Any]) -> None:
    with record.reading():
        table, old = record.items.table, record.settings
    changes = checked(given, table, old)
    if changes.get("judge_url"):
        record.places["judge_url"] = changes["judge_url"]
    changes = {name: value for name, value in changes.items() if value != getattr(old, name)}
    new = changed(old, changes)
    if changes.get("id_column"):
        read_ids(table, changes["id_column"])
    task_of(new)
    if new.for_features != old.for_features:
        planner.try_out(new)
    if changes:
        record.write(lambda: record.save_settings(changes))


def check_source(record: Record, table: Table, embeddings: np.ndarray | None) -> None:
    """Refuse a table other than the job's own, and note where that now lies."""
    mine, theirs = record.items.table.cells, table.cells
    if list(mine) != list(theirs):
        change = "has other columns"
    elif len(mine) != len(theirs):
        change = f"has {len(theirs):,} rows, not {len(mine):,}"
    elif (differs := (mine != theirs).any(axis=1).to_numpy()).any():
        change = f"differs in row {table.lines[differs.argmax()]}"
    elif embeddings is not None and not _has(record, embeddings):
        change = "comes with other `embeddings=`"
    else:
        return _move_folder(record, table)
    raise ValueError(
        f"{table.name} is not the table of {record.path}: it {change}. To take in the changes "
        "and keep the answers, use `Job.update`. To go on with the job's own copy, leave the "
        "table out. To start afresh, name another job."
    )


def _move_folder(record: Record, table: Table) -> None:
    if table.source is not None and table.source.parent.resolve() != record.folder:
        moved = {"folder": relative(table.source.parent, record.path)}
        record.write(lambda: record.save_settings(moved))


def _has(record: Record, embeddings: np.ndarray) -> bool:
    stored = load_embeddings(record.store, len(record.items.table))
    return stored is not None and np.array_equal(stored, embeddings)
