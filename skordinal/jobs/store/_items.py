"""A job's own copy of its table."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...features import NumberFormat
from ...tables import Table, folded, listed, quoted, restored_table, stored_layout
from ._file import DamagedJob, Store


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
    #: For each row, the last update that added it or changed its cells; 0 if none has.
    edits: np.ndarray
    #: The number of updates so far.
    revision: int

    def has(self, row: int) -> bool:
        return 0 <= row < len(self.positions) and self.positions[row] >= 0

    def position(self, row: int) -> int:
        if not self.has(row):
            raise ValueError(f"This job has no item {row + 1}.")
        return int(self.positions[row])


def load_items(
    store: Store, folder: Path, price_column: str | None, table: Table | None = None
) -> Items:
    """Read the items as they now are. A ``table`` that has just been stored need not be."""
    [(revision, n_rows)] = store.run("SELECT (SELECT count(*) FROM updates), count(*) FROM items")
    [(layout, order)] = store.run("SELECT layout, rows FROM layout")
    rows = np.arange(n_rows) if order is None else np.array(json.loads(order))
    if table is None:
        table = restored_table(json.loads(layout), load_cells(store, rows.tolist()), folder)
    if len(table.lines) != len(rows):
        raise DamagedJob(store.path, "some items are missing")
    positions, joined = np.full((2, n_rows), -1)
    positions[rows] = np.arange(len(rows))
    edits = np.zeros(n_rows, int)
    for row, change, update, event in store.run(
        "SELECT row, change, id, after_event FROM changes JOIN updates ON in_update = id "
        "WHERE change != 'removed' ORDER BY id"
    ):
        edits[row] = update
        if change == "added":
            joined[row] = event
    prices = read_prices(table, price_column)
    return Items(table, rows, positions, prices, joined[rows], edits, revision)


def load_cells(store: Store, rows: list[int]) -> list[list[str]]:
    stored = store.run("SELECT cells FROM items ORDER BY row") if rows else []
    return json.loads(f"[{','.join(stored[row][0] for row in rows)}]")


def save_cells(store: Store, rows: Iterable[int], cells: Iterable[list[str]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    values = zip(rows, map(encode, cells), strict=True)
    store.run_many("INSERT OR REPLACE INTO items VALUES (?, ?)", values)


def save_layout(store: Store, table: Table, rows: np.ndarray | None = None) -> None:
    order = None if rows is None else json.dumps(rows.tolist())
    layout = json.dumps(stored_layout(table))
    store.run("INSERT OR REPLACE INTO layout VALUES (1, ?, ?)", layout, order)


def read_prices(table: Table, column: str | None) -> np.ndarray:
    """The numbers in a price column. With no such column, every grade has the price 1."""
    if column is None:
        return np.ones(len(table))
    cells = [folded(cell) for cell in table.cells[column]]
    prices = NumberFormat.of(cells).read(cells)
    if not (prices > 0).all():
        row = int(np.argmin(prices > 0))
        raise ValueError(
            f"{table.name}, column {quoted(column)}: {quoted(table.cells[column].iat[row])} in "
            f"row {table.lines[row]} is not a price. Every row needs a number above 0."
        )
    return prices


def read_ids(table: Table, column: str) -> list[str]:
    ids, where = table.cells[column].str.strip(), f"{table.name}, column {quoted(column)}"
    cure = "Every row needs an id of its own."
    if (blank := (ids == "").to_numpy()).any():
        raise ValueError(f"{where}: no id in row {listed(map(str, table.lines[blank]))}. {cure}")
    if (repeated := ids.duplicated(keep=False).to_numpy()).any():
        lines = ids[repeated].set_axis(table.lines[repeated])
        groups = lines.groupby(lines.to_numpy(), sort=False)
        places = (f"{quoted(name)} in rows {listed(map(str, at.index), 4)}" for name, at in groups)
        raise ValueError(f"{where}: repeated ids: {listed(places, 5)}. {cure}")
    return ids.tolist()
