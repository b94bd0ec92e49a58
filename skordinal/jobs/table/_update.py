"""Taking in a longer, re-sorted or corrected table. Every answer stays with its item."""

import json
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..._core import counted, keep_private
from ...features import dates_as_in, unlike_columns
from ...tables import Table, listed, quoted, result_columns
from ..store._blobs import embedding_width, save_rows
from ..store._history import ANSWERS, Event
from ..store._items import load_cells, read_ids, read_prices, save_cells, save_layout
from ..store._record import Record, relative
from ..tasks import Task
from ..tasks._features import check_readable
from ..tasks._tags import add_imported, verdicts
from ._matching import by_cells, by_ids, plain


@dataclass(frozen=True)
class UpdateReport:
    """What an update changes. ``str`` puts it all into words.

    Items are named by their ids or, in a job that has none, by their numbers.

    Attributes
    ----------
    added, changed, removed : list of str
    answered_and_changed : dict of str to list of str
        The answered items whose cells changed, with those columns. Their answers stay.
    removed_with_answers : int
        How many removed items have answers. These stay in the history, and count again if the item
        returns.
    imported : int
        The new or changed grades in the job's target column, or in that of an export.
    new_columns : list of str
        They are kept, but not learnt from.
    unlike : list of str
        The columns in which the added items differ markedly from the others.
    uncovers_audit : bool
        Whether the job has an audit, which will not cover the added items.
    voids_promise : bool
        Whether the job has a goal, which must be proved again for the new table.
    """

    added: list[str]
    changed: list[str]
    removed: list[str]
    answered_and_changed: dict[str, list[str]]
    removed_with_answers: int
    imported: int
    new_columns: list[str]
    unlike: list[str]
    uncovers_audit: bool
    voids_promise: bool

    def __str__(self) -> str:
        sizes = counted(len(self.added), "item"), len(self.changed), len(self.removed)
        lines = ["{} added, {:,} changed and {:,} removed.".format(*sizes)]
        if self.removed_with_answers:
            kept = counted(self.removed_with_answers, "removed item")
            lines.append(f"The history keeps the answers to {kept}.")
        if self.imported:
            lines.append(f"{counted(self.imported, 'answer')} taken from the table.")
        if self.new_columns:
            lines.append(f"New columns, kept but not learnt from: {listed(self.new_columns)}.")
        if self.unlike:
            lines.append(
                f"The added items are unlike the others in {listed(self.unlike)}. The estimated "
                "error may not hold for them until some have been answered."
            )
        if self.uncovers_audit:
            lines.append("The audit does not cover the added items; a new audit would.")
        if self.voids_promise:
            lines.append(
                "What the goal promised of the earlier table is void. The answers still count, and "
                "the status says what is left to do."
            )
        if self.answered_and_changed:
            lines.append("Answered items whose cells changed (their answers stay; check them):")
            for name, columns in self.answered_and_changed.items():
                lines.append(f"  {' '.join(name.split())}: {listed(columns)}")
        return "\n".join(lines)


def item_names(table: Table, rows: np.ndarray, id_column: str | None) -> list[str]:
    return (
        [str(row + 1) for row in rows.tolist()] if id_column is None else read_ids(table, id_column)
    )


class Update:
    """The differences between a job's table and a new one, found under the record's lock."""

    def __init__(
        self,
        record: Record,
        task: Task,
        table: Table,
        id_column: str | None,
        embeddings: np.ndarray | None,
    ) -> None:
        self._record, self._table, self._embeddings = record, table, embeddings
        items, settings, history = record.items, record.settings, record.history
        old, id_column = items.table, id_column or settings.id_column
        self._check()
        self._id_column = id_column = id_column and table.column(old.column(id_column))
        answered = {event.row for event in history.standing(*ANSWERS)}
        uncounted = {settings.target, *result_columns(old.cells), *old.index_columns}
        compared = [n for n in old.cells if n not in {*uncounted, *settings.later_columns}]
        cells = dates_as_in(old.cells[compared], table.cells)
        self._said = self._answers_in(table, task)
        self._known = self._known_answers(task) if self._said else {}
        self._rows = rows = self._rows_of(cells, answered)
        positions = np.append(items.positions, np.full(len(table), -1))[rows]
        self._is_new = is_new = positions < 0
        self._gone = np.setdiff1d(np.arange(len(old)), positions)

        kept, shared = np.flatnonzero(~is_new), [name for name in old.cells if name in table.cells]
        before, after = old.cells.iloc[positions[kept]], table.cells.iloc[kept]
        is_rewritten = (before[shared].to_numpy() != after[shared].to_numpy()).any(axis=1)
        self._rewritten = kept[is_rewritten]
        differs = plain(before[compared][is_rewritten]) != plain(cells.iloc[self._rewritten])
        differs = differs.set_axis(self._rewritten).drop(columns=id_column or [], errors="ignore")
        self._changed = self._rewritten[differs.any(axis=1).to_numpy()]
        self._later = [name for name in table.cells if name not in old.cells]
        if settings.grades:
            check_readable(table, replace(settings, ignore=settings.ignore + self._later))
        self._imports = self._new_answers()

        ids, old_ids = item_names(table, rows, id_column), item_names(old, items.rows, id_column)
        learnt = [name for name in differs if name not in settings.unlearnt]
        ours = {*result_columns(table.cells), settings.answer_column(old)}
        self.report = UpdateReport(
            added=[ids[at] for at in np.flatnonzero(is_new)],
            changed=[ids[at] for at in self._changed],
            removed=[old_ids[at] for at in self._gone],
            answered_and_changed={
                ids[at]: list(differs.columns[differs.loc[at]])
                for at in self._changed
                if rows[at] in answered
            },
            removed_with_answers=len(answered.intersection(items.rows[self._gone].tolist())),
            imported=len(self._imports),
            new_columns=[name for name in self._later if name not in ours],
            unlike=unlike_columns(table.cells[learnt], is_new, embeddings),
            uncovers_audit=bool(is_new.any() and record.replay.drawn),
            voids_promise=bool(
                settings.goal and (is_new.any() or len(self._changed) or len(self._gone))
            ),
        )

    def apply(self) -> UpdateReport:
        """Write it all, inside the record's ``write``."""
        record, store, table, rows = self._record, self._record.store, self._table, self._rows
        store.run(
            "INSERT INTO updates (after_event, source) VALUES (?, ?)",
            *(record.history.last_id, table.name),
        )
        [(update,)] = store.run("SELECT max(id) FROM updates")
        old = record.items
        earlier = old.table.cells.iloc[old.positions[rows[self._changed]]].to_dict("records")
        changes: list[tuple[int, str, str | None]] = [
            (row, "changed", json.dumps(cells, ensure_ascii=False))
            for row, cells in zip(rows[self._changed].tolist(), earlier, strict=True)
        ]
        changes += [(row, "added", None) for row in rows[self._is_new].tolist()]
        changes += [(row, "removed", None) for row in old.rows[self._gone].tolist()]
        self._save_cells()
        store.run_many(f"INSERT INTO changes VALUES ({update}, ?, ?, ?)", changes)
        save_layout(store, table, rows)
        if self._embeddings is not None:
            save_rows(store, "features", self._embeddings)
        later = [name for name in record.settings.later_columns if name in table.cells]
        settings = {"id_column": self._id_column, "later_columns": later + self._later}
        if table.source is not None:
            keep_private(record.path, table.source)
            settings["folder"] = relative(table.source.parent, record.path)
        record.save_settings(settings)
        record.load_items(table)
        add_imported(record, self._imports)
        return self.report

    def _check(self) -> None:
        record, table, settings = self._record, self._table, self._record.settings
        old = record.items.table
        optional = {*result_columns(old.cells), *old.index_columns, *settings.later_columns}
        optional -= {*settings.show, *settings.rises_with, *settings.falls_with, *settings.kinds}
        if missing := [name for name in old.cells if name not in {*table.cells, *optional}]:
            raise ValueError(
                f"{table.name} lacks the job's column {listed(map(quoted, missing))}. "
                "Put it back under that name, if need be with blank cells."
            )
        read_prices(table, settings.price_column)
        width = embedding_width(record.store)
        if width != (0 if self._embeddings is None else self._embeddings.shape[1]):
            raise ValueError(
                f"The job has embeddings of {width} values an item. Give those of every row of "
                f"{table.name} with `embeddings=`."
                if width
                else "The job was started with no embeddings. Leave out `embeddings=`."
            )

    def _stored_cells(self, rows: list[int]) -> pd.DataFrame:
        cells = load_cells(self._record.store, rows)
        return pd.DataFrame(cells, rows, list(self._record.items.table.cells), dtype=str)

    def _rows_of(self, new: pd.DataFrame, answered: set[int]) -> np.ndarray:
        """Each item keeps its number, even one that returns. New items take the next numbers."""
        items, table, column = self._record.items, self._table, self._id_column
        removed = self._stored_cells(sorted(self._record.history.removed))
        rows = np.concatenate([removed.index, items.rows]).astype(int)
        if column is not None:
            ids = read_ids(items.table, column)
            found = by_ids([*removed[column].str.strip(), *ids], read_ids(table, column))
            cause = (
                f"No id in the column {quoted(column)} of {table.name} is one of the job's, "
                f"such as {quoted(ids[0])}. Name another with `id_column=`."
            )
        else:
            cells = pd.concat([removed, items.table.cells])[new.columns]
            # Of several copies, one that is in the job stays, and first one that has an answer.
            worth = np.isin(rows, list(answered)).astype(int) + (items.positions[rows] >= 0)
            known = {at: self._known[row] for at, row in enumerate(rows) if row in self._known}
            said = {event.row: event.content for event in self._said}
            found = by_cells(cells, new, worth, known, said)
            cause = (
                f"No row of {table.name} has the cells of one of the job's items. If a column "
                "names each item, give that with `id_column=`."
            )
        if (found < 0).all():
            raise ValueError(cause)
        return np.where(found < 0, len(items.positions) + np.cumsum(found < 0) - 1, rows[found])

    def _answers_in(self, table: Table, task: Task) -> list[Event]:
        """What its column of answers says, with positions in ``table`` for rows."""
        settings = self._record.settings
        column = settings.answer_column(self._record.items.table)
        return task.imported(table, column, settings) if column in table.cells else []

    def _known_answers(self, task: Task) -> dict[int, set[Hashable]]:
        """For each item, what the job's table or one of its exports may say of it."""
        record, history, items = self._record, self._record.history, self._record.items
        known = defaultdict[int, set[Hashable]](set)
        # An export may be older than a correction or an undo.
        for event in history.events.values():
            if event.kind in ANSWERS and (event.kind != "import" or history.stands(event.id)):
                known[event.row].add(event.content)
        for event in self._answers_in(items.table, task):
            known[int(items.rows[event.row])].add(event.content)
        for at, verdict in () if record.settings.grades else verdicts(record).items():
            known[int(items.rows[at])].add(Event("import", at, tags=verdict.tags).content)
        return dict(known)

    def _new_answers(self) -> list[Event]:
        """What the column of answers says anew. What an export put there is not new."""
        record, history, events = self._record, self._record.history, []
        for found in self._said:
            row = int(self._rows[found.row])
            if row in history.removed or row in record.replay.drawn:
                continue
            if found.content not in self._known.get(row, ()):
                own = [each.id for each in history.at(row, "import") if not each.annotator]
                events.append(found._replace(row=row, replaces=own[-1] if own else None))
        return events

    def _save_cells(self) -> None:
        record, table = self._record, self._table
        positions = np.union1d(self._rewritten, np.flatnonzero(self._is_new))
        if list(table.cells) != list(record.items.table.cells):
            positions = np.arange(len(table))
            absent = np.setdiff1d(np.arange(len(record.items.positions)), self._rows).tolist()
            cells = self._stored_cells(absent).reindex(columns=table.cells.columns, fill_value="")
            save_cells(record.store, absent, cells.to_numpy().tolist())
        save_cells(record.store, self._rows[positions].tolist(), table.take(positions).rows())
