"""Any table of text comes back cell for cell, whichever library wrote it."""

import csv
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.tables import (
    Table,
    read_table,
    restored_table,
    stored_layout,
    unguarded,
    write_table,
)

SCRAPS = [
    *"ab ,;|\t\"'\n7é=-@+(`😀",
    "```",
    "_x0041_",
    "NA",
    "1.50",
    "1e-05",
    "Total",
    "kg",
    "2024-01-31",
]
CELL = st.lists(st.sampled_from(SCRAPS), max_size=4).map("".join)
ROWS = st.lists(st.tuples(CELL, CELL), min_size=1, max_size=8).map(
    lambda rows: [[f"row {at}", *row] for at, row in enumerate(rows)]
)
NAMES = ["id", "x", "y"]


def by_csv(separator):
    def write(path, frame):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([NAMES, *frame.to_numpy()])

    return write


def by_openpyxl(path, frame):
    book = openpyxl.Workbook()
    for row in [NAMES, *frame.to_numpy()]:
        # openpyxl leaves this escape to its caller.
        book.active.append([cell.replace("_x0041_", "_x005F_x0041_") for cell in row])
        for cell in book.active[book.active.max_row]:
            cell.data_type = "s"
    book.save(path)


WRITERS = {
    "comma.csv": by_csv(","),
    "semicolon.csv": by_csv(";"),
    "tab.tsv": by_csv("\t"),
    "pandas.csv": lambda path, frame: frame.to_csv(path, index=False),
    "pandas.jsonl": lambda path, frame: frame.to_json(path, orient="records", lines=True),
    "arrow.csv": lambda path, frame: pa.csv.write_csv(pa.table(frame), path),
    "arrow.parquet": lambda path, frame: pa.parquet.write_table(pa.table(frame), path),
    "openpyxl.xlsx": by_openpyxl,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WRITERS)
@given(rows=ROWS)
def test_what_a_library_wrote_is_read_cell_for_cell(tmp_path_factory, name, rows):
    path = tmp_path_factory.getbasetemp() / name
    WRITERS[name](path, pd.DataFrame(rows, columns=NAMES))
    table = read_table(path)
    if name.endswith("sv"):
        rows = [list(map(unguarded, row)) for row in rows]
    assert (list(table.cells), table.rows()) == (NAMES, rows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
@given(rows=ROWS, number=st.floats(allow_nan=False, allow_infinity=False))
def test_writing_and_reading_again_changes_nothing(tmp_path_factory, suffix, rows, number):
    path, rows = tmp_path_factory.getbasetemp() / f"own{suffix}", [*rows, ["n", repr(number), ""]]
    write_table(path, pd.DataFrame(rows, columns=NAMES))
    table = read_table(path)
    assert table.rows() == rows
    write_table(path, table.cells, like=table)
    assert read_table(path).rows() == table.rows()


def test_a_table_is_rebuilt_from_json(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Stock"], ["id", "share", "share"], [None, "%", "%"], *[["a", 0.15, 1]] * 3):
        book.active.append(row)
    book.active["B5"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", header_row=[2, 3])
    layout, rows = json.loads(json.dumps([stored_layout(table), table.rows()]))
    rebuilt = restored_table(layout, rows, tmp_path)
    assert rebuilt.cells.equals(table.cells)
    assert (stored_layout(rebuilt), rebuilt.source) == (stored_layout(table), table.source)

    moved = rebuilt.take([2, 0, 1])
    assert [moved.shown(row)["share: %"] for row in range(3)] == ["0.15", "0.15", "15%"]


def test_a_frame_keeps_every_row_and_its_grades_order():
    grade = pd.Categorical(["high", None], ["low", "medium", "high"], ordered=True)
    frame = pd.DataFrame({0: pd.to_timedelta(["36h 30min", None]), "grade": grade}, index=[7, 3])
    table = Table.from_frame(frame)
    assert table.rows() == [["36:30:00", "high"], ["", ""]]
    assert table.orders == {"grade": ["low", "medium", "high"]}
