"""Starting a job, and changing its settings."""

import os
import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import features
from .._core import keep_private
from ..tables import (
    GAPS,
    Table,
    check_target,
    folded,
    load_embeddings,
    numeric_grades,
    quoted,
    read_table,
    result_columns,
)
from ._progress import amount
from ._settings import GIVEN, Settings, changed, checked
from .store._blobs import load_rows
from .store._file import Store
from .store._items import read_ids, read_prices
from .store._record import Record, fill, relative
from .table._matching import plain
from .tasks import task_of
from .tasks._planner import Planner
from .tasks._tags import by_use, with_tags

#: A column with more different cells than this is judged by the first of them.
_MOST_SPELLINGS = 1000
_SIGNS = re.compile("[;,|]")


def as_table(table: Any, has_column: str | None = None) -> Table:
    if isinstance(table, str | os.PathLike):
        return read_table(table, has_column=has_column)
    return table if isinstance(table, Table) else Table.from_frame(table)


def as_embeddings(given: Any, n_rows: int) -> np.ndarray | None:
    if given is None or isinstance(given, str | os.PathLike):
        return None if given is None else load_embeddings(given, n_rows)
    values = np.asarray(given)
    return features.as_embeddings(values[:, None] if values.ndim == 1 else values, n_rows)


def start(path: Path, table: Any, embeddings: Any, folder: Any, given: dict[str, Any]) -> None:
    """Write a new job's file, if the job can start at all."""
    table, target = as_table(table, given["target"]), given["target"]
    if not len(table):
        raise ValueError(f"{table.name} has no rows.")
    if given["order"] is None and given.get("tags") is None:
        if target is None:
            raise ValueError("List the grades, lowest first, as in `order=low,medium,high`.")
        given["order"] = numeric_grades(table, str(target))
    settings = Settings(**checked(given, table, Settings()))
    task, imported = task_of(settings), []
    read_prices(table, settings.price_column)
    if settings.id_column is not None:
        read_ids(table, settings.id_column)
    if settings.target is not None:
        check_target(settings.target)
        imported = task.imported(table, settings.target, settings)
    tags = with_tags(Settings(), [*settings.tags, *by_use(imported)], 0)
    embeddings = as_embeddings(embeddings, len(table))
    _refuse_unnamed_answers(table, settings)
    if os.access(path.parent, os.W_OK) and not (path.exists() and path.stat().st_size):
        keep_private(path, table.source)
    folder = Path(folder or (table.source.parent if table.source else ""))
    with closing(Store(path, create=True)) as store:
        fill(store, table, replace(settings, **tags), folder, embeddings, imported)


def _refuse_unnamed_answers(table: Table, settings: Settings) -> None:
    """Taken for a feature, a column of answers would sway the person and mislead the model."""
    if settings.target is not None:
        return
    named = {*settings.unlearnt, *settings.rises_with, *settings.falls_with, *settings.kinds}
    named |= {settings.id_column or "", *result_columns(table.cells)}
    answers = set(map(folded, settings.grades or settings.tags))
    suspects = {}
    for name in (name for name in table.cells if name not in named):
        cells = set(map(folded, table.cells[name].unique()[:_MOST_SPELLINGS]))
        found = cells - GAPS
        if settings.tags:
            found = {part.strip(" []'\"") for cell in found for part in _SIGNS.split(cell)} - {""}
        if found and (found <= answers or name == GIVEN[settings.task]):
            suspects[name] = found, bool(cells & GAPS)
    for name, (found, has_blanks) in suspects.items():
        # A full column of small numbers is more often a count, or one of a survey's questions.
        is_numbers = not any(character.isalpha() for cell in found for character in cell)
        if has_blanks or not is_numbers or (found == answers and len(suspects) == 1):
            raise ValueError(
                f"The column {quoted(name)} holds only this job's {settings.task}. To import them, "
                f"give `target={name}`; to leave it out, `ignore={name}`; to learn from it as from "
                "any other, give its kind in `kinds=`."
            )


def configure(record: Record, planner: Planner, given: Mapping[str, Any]) -> None:
    with record.reading():
        table, old, spent = record.items.table, record.settings, record.spent
    changes = checked(given, table, old)
    if changes.get("judge_url"):
        record.places["judge_url"] = changes["judge_url"]
    tags = changes.pop("tags", [])
    changes = {name: value for name, value in changes.items() if value != getattr(old, name)}
    new = changed(old, changes)
    if changes.get("id_column"):
        read_ids(table, changes["id_column"])
    if 0 < changes.get("budget", 0) < round(spent, 9):
        raise ValueError(
            f"{amount(spent)} has been spent, which is more than `budget={amount(new.budget)}`. "
            "Give at least that, or 0 for none."
        )
    task_of(new)
    if new.for_features != old.for_features or new.goal != old.goal:
        planner.try_out(new)
    if changes or with_tags(old, tags, 0):
        record.write(
            lambda: record.save_settings(
                changes | with_tags(record.settings, tags, record.history.last_id)
            )
        )


def check_source(record: Record, table: Table, embeddings: np.ndarray | None) -> None:
    """Refuse a table other than the job's own, and note where that now lies."""
    mine, theirs = record.items.table.cells, table.cells
    if list(mine) != list(theirs):
        change = "has other columns"
    elif len(mine) != len(theirs):
        change = f"has {len(theirs):,} rows, not {len(mine):,}"
    elif (differs := _differing(mine, theirs)).any():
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


def _differing(mine: Any, theirs: Any) -> np.ndarray:
    differs = (mine != theirs).any(axis=1).to_numpy(copy=True)
    differs[differs] = (plain(mine[differs]) != plain(theirs[differs])).any(axis=1)
    return differs


def _move_folder(record: Record, table: Table) -> None:
    if table.source is not None and table.source.parent.resolve() != record.folder:
        moved = {"folder": relative(table.source.parent, record.path)}
        record.write(lambda: record.save_settings(moved))


def _has(record: Record, embeddings: np.ndarray) -> bool:
    stored = load_rows(record.store, "features", len(record.items.table))
    return stored is not None and np.array_equal(stored, embeddings)
