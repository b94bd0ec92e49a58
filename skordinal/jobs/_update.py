"""Taking in a longer, re-sorted or corrected table. Every answer stays with its item."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..tables import Table, listed, quoted, result_columns
from ._blobs import embedding_width, save_embeddings
from ._drift import unlike_columns
from ._figures import counted
from ._history import LESSONS, Event
from ._prices import read_prices
from ._record import Record, relative, save_cells, save_layout
from ._task import Task


@dataclass(frozen=True)
class UpdateReport:
    """What an update changes. Items are named by their ids; ``str`` puts it all into words.

    Attributes
    ----------
    added, changed, removed : list of str
    answered_and_changed : dict of str to list of str
        The answered items whose cells changed, with those columns. Their answers stay.
    removed_with_answers : int
        Such answers stay in the history, and count again if their item returns.
    imported : int
        The new or changed grades in the job's target column.
    new_columns : list of str
        They are kept, but not learnt from.
    unlike : list of str
        The columns in which the added items differ markedly from the others.
    uncovers_audit : bool
        Whether the job has an audit, which will not cover the added items.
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
        if self.answered_and_changed:
            lines.append("Answered items whose cells changed (their answers stay; check them):")
            for name, columns in self.answered_and_changed.items():
                lines.append(f"  {' '.join(name.split())}: {listed(columns)}")
        return "\n".join(lines)


def read_ids(table: Table, column: str) -> list[str]:
    ids, where = table.cells[column].str.strip(), f"{table.name}, column {quoted(column)}"
    cure = "Every row needs an id of its own."
    if (blank := (ids == "").to_numpy()).any():
        raise ValueError(f"{where}: no id in row {listed(map(str, table.lines[blank]))}. {cure}")
    if (repeated := ids.duplicated(keep=False).to_numpy()).any():
        lines = pd.Series(table.lines[repeated]).groupby(ids[repeated].to_numpy(), sort=False)
        places = (f"{quoted(name)} in rows {listed(map(str, at), 4)}" for name, at in lines)
        raise ValueError(f"{where}: repeated ids: {listed(places, 5)}. {cure}")
    return ids.tolist()


def _plain(cells: pd.Series) -> pd.Series:
    """Without what saving a table anew changes: padding, and the spelling of a number."""
    text = cells.astype(str).str.strip().str.replace("\r\n", "\n")
    is_number = text.str.fullmatch(r"-?[0-9]+([.,][0-9]+)?")
    number = text.str.replace(",", ".").str.replace(r"^(-?)0+([0-9])", r"\1\2", regex=True)
    number = number.str.replace(r"(\.[0-9]*?)0+$", r"\1", regex=True).str.removesuffix(".")
    return number.where(is_number, text)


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
        old, settings, history = record.items.table, record.settings, record.history
        self._id_column = id_column = self._checked(id_column or settings.id_column)
        ids, old_ids = read_ids(table, id_column), read_ids(old, id_column)
        self._rows = rows = self._rows_of(ids, old_ids)
        if (rows >= len(record.items.positions)).all():
            raise ValueError(
                f"No id in the column {quoted(id_column)} of {table.name} is one of the job's, "
                f"such as {quoted(old_ids[0])}. Name another with `id_column=`."
            )
        positions = np.append(record.items.positions, np.full(len(table), -1))[rows]
        self._is_new = is_new = positions < 0
        self._gone = np.setdiff1d(np.arange(len(old)), positions)

        results = result_columns(old.cells)
        shared = [name for name in old.cells if name in table.cells]
        kept = np.flatnonzero(~is_new)
        before = old.cells[shared].iloc[positions[kept]].reset_index(drop=True)
        after = table.cells[shared].iloc[kept].reset_index(drop=True)
        differs = before != after
        self._rewritten = kept[differs.any(axis=1).to_numpy()]
        for name in differs.columns[differs.any()]:
            at = differs[name].to_numpy(copy=True)
            differs.loc[at, name] = _plain(before[name][at]) != _plain(after[name][at])
        uncounted = [settings.target, *results, *old.index_columns, *settings.later_columns]
        differs = differs.drop(columns=uncounted, errors="ignore").set_axis(kept)
        self._changed = kept[differs.any(axis=1).to_numpy()]
        self._imports = self._new_answers(task)

        answered = history.rows(*LESSONS, "audit")
        learnt = [name for name in differs if name not in (*settings.unlearnt, id_column)]
        self._later = [name for name in table.cells if name not in old.cells]
        self.report = UpdateReport(
            added=[ids[at] for at in np.flatnonzero(is_new)],
            changed=[ids[at] for at in self._changed],
            removed=[old_ids[at] for at in self._gone],
            answered_and_changed={
                ids[at]: list(differs.columns[differs.loc[at]])
                for at in self._changed
                if rows[at] in answered
            },
            removed_with_answers=len(answered.intersection(record.items.rows[self._gone].tolist())),
            imported=len(self._imports),
            new_columns=[n for n in self._later if n not in result_columns(table.cells)],
            unlike=unlike_columns(table.cells[learnt], embeddings, is_new),
            uncovers_audit=bool(is_new.any() and history.standing("audit")),
        )

    def apply(self) -> UpdateReport:
        """Write it all, inside the record's ``write``."""
        record, store, table, rows = self._record, self._record.store, self._table, self._rows
        [(update,)] = store.run(
            "INSERT INTO updates (after_event, source) VALUES (?, ?) RETURNING id",
            *(record.history.last_id, table.name),
        )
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
            save_embeddings(store, self._embeddings)
        later = [name for name in record.settings.later_columns if name in table.cells]
        settings = {"id_column": self._id_column, "later_columns": later + self._later}
        if table.source is not None:
            settings["folder"] = relative(table.source.parent, record.path)
        record.save_settings(settings)
        record.load_items(table)
        record.add(self._imports)
        return self.report

    def _checked(self, id_column: str | None) -> str:
        record, table, settings = self._record, self._table, self._record.settings
        if id_column is None:
            raise ValueError("Name the column that identifies each item, with `id_column=`.")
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
        return table.column(old.column(id_column))

    def _removed_cells(self, rows: list[int]) -> pd.DataFrame:
        query = "SELECT cells FROM items WHERE row IN (SELECT value FROM json_each(?)) ORDER BY row"
        cells = [json.loads(text) for (text,) in self._record.store.run(query, json.dumps(rows))]
        return pd.DataFrame(cells, sorted(rows), list(self._record.items.table.cells), dtype=str)

    def _rows_of(self, ids: list[str], old_ids: list[str]) -> np.ndarray:
        """Each item keeps its number, even one that returns. New items take the next numbers."""
        items = self._record.items
        removed = self._removed_cells(list(self._record.history.removed))[self._id_column]
        row_of = dict(zip(removed.str.strip(), removed.index, strict=True))
        row_of |= zip(old_ids, items.rows.tolist(), strict=True)
        rows = np.array([row_of.get(name, -1) for name in ids])
        # A spreadsheet saves the id 007 as 7.
        unmatched = pd.Series(row_of)[lambda known: ~known.isin(rows)]
        spelt, sought = _plain(unmatched.index.to_series()), _plain(pd.Series(ids)[rows < 0])
        if spelt.is_unique and sought.is_unique:
            rows[rows < 0] = sought.map(unmatched.set_axis(spelt)).fillna(-1)
        rows[rows < 0] = len(items.positions) + np.arange((rows < 0).sum())
        return rows

    def _new_answers(self, task: Task) -> list[Event]:
        """What the target column says anew. People's answers that an export put there are not."""
        record, history, target = self._record, self._record.history, self._record.settings.target
        if target is None:
            return []
        was = {int(record.items.rows[e.row]): e for e in task.imported(record.items.table, target)}
        events = []
        for found in task.imported(self._table, target):
            event = found._replace(row=int(self._rows[found.row]))
            known = history.at(event.row, *LESSONS, "audit")
            if event.row in history.removed or history.at(event.row, "draw"):
                continue
            before = [was[event.row]._replace(row=event.row)] if event.row in was else []
            if not any(map(event.says_the_same, [*known, *before])):
                own = [each.id for each in known if each.kind == "import" and not each.annotator]
                events.append(event._replace(replaces=own[-1] if own else None))
        return events

    def _save_cells(self) -> None:
        record, table = self._record, self._table
        positions = np.union1d(self._rewritten, np.flatnonzero(self._is_new))
        if list(table.cells) != list(record.items.table.cells):
            positions = np.arange(len(table))
            absent = np.setdiff1d(np.arange(len(record.items.positions)), self._rows).tolist()
            cells = self._removed_cells(absent).reindex(columns=table.cells.columns, fill_value="")
            save_cells(record.store, absent, cells.to_numpy().tolist())
        save_cells(record.store, self._rows[positions].tolist(), table.take(positions).rows())
