import csv
import datetime
import errno
import os
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skordinal.tables import (
    check_output,
    guarded,
    read_table,
    unguarded,
    write_table,
)
from skordinal.tables._spelling import guarded_cells

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=A1", " =A1", "-1e3+cmd|x", "＝A1"]
PLAIN = ["-2.5", "-1,5", "+3", "-1e-3", "-5%", "007", "1.50", "-", "a=b", "'quoted", "NA", "1" * 19]


def written(path, cells):
    write_table(path, pd.DataFrame({"id": range(len(cells)), "cell": cells}))
    return read_table(path)


def test_formulas_are_guarded_in_the_file_and_read_back_as_they_were(tmp_path):
    path = tmp_path / "a.csv"
    assert written(path, FORMULAS + PLAIN).cells["cell"].tolist() == FORMULAS + PLAIN
    found = pd.read_csv(path, dtype=str, na_filter=False)["cell"].tolist()
    assert [cell[0] for cell in found[: len(FORMULAS)]] == ["'"] * len(FORMULAS)
    assert found[len(FORMULAS) :] == PLAIN
    write_table(path, pd.DataFrame({"=x": [1]}))
    assert (path.read_text()[:3], list(read_table(path).cells)) == ("'=x", ["=x"])


@pytest.mark.parametrize("sign", ",;\t")
def test_no_formula_begins_where_a_spreadsheet_splits_at_another_sign(tmp_path, sign):
    cells = [
        f"a{at}{one}{at}b" for at in ",;\t\n" for one in ("=1+1", "@SUM(A1)", "-2+3", "+ f(1)")
    ]
    assert written(tmp_path / "a.csv", cells).cells["cell"].tolist() == cells
    with (tmp_path / "a.csv").open(newline="") as file:
        split = [cell for row in csv.reader(file, delimiter=sign) for cell in row]
    assert not [cell for cell in split if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("cell", ["fine ;-)", "to do:\n- milk\n- eggs", "[1,-2.5]", "a, -b; =c"])
def test_lists_and_smileys_need_no_guard(cell):
    assert guarded(cell) == cell


@settings(max_examples=1000)
@given(st.text("=+-@' \t\n1a.;,|\"(", max_size=7))
def test_the_guard_is_undone_exactly(cell):
    assert unguarded(guarded(cell)) == cell
    assert guarded_cells(["-1", cell]) == ["-1", guarded(cell)]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_typed_formats_keep_every_cell(tmp_path, name):
    cells = [*FORMULAS, *PLAIN, "\x1b[0m\0\r\n", "_x0041_", "#N/A", "2024-01-31", "2024-02-31", ""]
    assert written(tmp_path / name, cells).cells["cell"].tolist() == cells


def test_a_workbook_holds_numbers_and_dates_but_no_formula(tmp_path):
    written(tmp_path / "a.xlsx", ["-2.5", "2024-01-31", "007", *FORMULAS])
    number, date, *texts = openpyxl.load_workbook(tmp_path / "a.xlsx").active["B"][1:]
    assert (number.value, date.value) == (-2.5, datetime.datetime(2024, 1, 31))
    assert {cell.data_type for cell in texts} == {"s"}


def test_a_copy_keeps_separator_mark_and_headings(tmp_path):
    content = "\ufeff;a ;a\r\n0;1,5;é\r\n".encode()
    (tmp_path / "a.csv").write_bytes(content)
    table = read_table(tmp_path / "a.csv")
    write_table(tmp_path / "b.csv", table.cells, like=table)
    assert (tmp_path / "b.csv").read_bytes() == content


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch, name):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / name).write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="unchanged: No space"):
        written(tmp_path / name, ["new"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_excel_never_cuts_a_long_cell(tmp_path):
    with pytest.raises(ValueError, match=r"Row 3 .* \.csv"):
        written(tmp_path / "a.xlsx", ["short", "x" * 40_000])
    assert not list(tmp_path.iterdir())


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "a.csv").touch(mode=0o600)
    written(tmp_path / "a.csv", ["x"])
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


def test_bad_destinations_are_refused(tmp_path):
    source = tmp_path / "a.csv"
    source.touch()
    (tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(ValueError, match="also an input"):
        check_output(tmp_path / "link.csv", [None, source])
    check_output(source, [source], overwrite=True)
    with pytest.raises(ValueError, match=r"\.xlsx"):
        check_output(tmp_path / "a.doc")
    with pytest.raises(FileNotFoundError, match="no folder"):
        check_output(tmp_path / "absent" / "a.csv")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_chunks_are_written_as_one_table(tmp_path, name):
    write_table(tmp_path / name, (pd.DataFrame({"n": [at, -at]}) for at in (1, 2)))
    assert read_table(tmp_path / name).cells["n"].tolist() == ["1", "-1", "2", "-2"]


@pytest.mark.parametrize("mark", ".,")
def test_added_numbers_take_the_tables_decimal_mark(tmp_path, mark):
    (tmp_path / "a.csv").write_text(f"id;price\nx;1{mark}5\n")
    table = read_table(tmp_path / "a.csv")
    write_table(tmp_path / "b.csv", table.cells.assign(confidence=0.873), like=table)
    assert (tmp_path / "b.csv").read_text().split()[1] == f"x;1{mark}5;0{mark}873"


@pytest.mark.filterwarnings("ignore:.*title rows")
def test_a_file_that_is_replaced_keeps_its_title(tmp_path):
    (tmp_path / "a.csv").write_text("Stock\n\nid,n\na,1\n")
    table = read_table(tmp_path / "a.csv")
    for name, first in (("b.csv", "id,n"), ("a.csv", "Stock")):
        write_table(tmp_path / name, table.cells, like=table)
        assert (tmp_path / name).read_text().split()[0] == first
    assert read_table(tmp_path / "a.csv", header_row=3).rows() == table.rows()


@pytest.mark.filterwarnings("ignore:.*is read as")
@pytest.mark.parametrize(
    "cells",
    [
        *(text.encode("cp1252") for text in ("£5", "Muñoz", "crème", "Größe")),
        "Łódź".encode("iso8859-2"),
        "Größe".encode("mac-roman"),
        "田中さんの評価は高い".encode("cp932"),
        "café Zoë".encode() + b" caf\xe9",
        b"caf\xe9 \x81\x8d",
    ],
)
def test_no_byte_of_a_cell_changes_whatever_encoding_was_guessed(tmp_path, cells):
    (path := tmp_path / "a.csv").write_bytes(b"id,name\r\n1," + cells + b"\r\n")
    table = read_table(path)
    write_table(path, table.cells.assign(more="x"), like=table)
    assert path.read_bytes() == b"id,name,more\r\n1," + cells + b",x\r\n"


def test_a_stray_byte_spoils_no_other_letter(tmp_path):
    (tmp_path / "a.csv").write_bytes("id,name\n1,Zoë\n2,caf".encode() + b"\xe9\n")
    table = read_table(tmp_path / "a.csv")
    write_table(tmp_path / "a.xlsx", table.cells, like=table)
    assert read_table(tmp_path / "a.xlsx").rows()[0] == ["1", "Zoë"]


def test_a_letter_that_the_tables_encoding_lacks_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"id,name\n1,Mu\xf1oz\n")
    table = read_table(tmp_path / "a.csv", encoding="cp1252")
    with pytest.raises(ValueError, match=r"cp1252 text, which has no '★'.*\.xlsx"):
        write_table(tmp_path / "b.csv", table.cells.assign(grade="★"), like=table)
    assert not (tmp_path / "b.csv").exists()


def test_an_output_is_as_private_as_its_table_and_its_job(tmp_path):
    written(tmp_path / "a.csv", ["x"])
    (tmp_path / "job.db").touch(0o600)
    write_table(tmp_path / "b.csv", pd.DataFrame({"x": [1]}), private_as=tmp_path / "job.db")
    (tmp_path / "a.csv").chmod(0o600)
    table = read_table(tmp_path / "a.csv")
    write_table(tmp_path / "c.xlsx", table.cells, like=table)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


FULL_DISK = """
import gc, resource, signal
from skordinal.tables import read_table, write_table
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
table = read_table("a.xlsx")
for room in (100, 4500):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, 4500))
    for name, like in [("a.xlsx", table), ("b.xlsx", None), ("b.csv", None), ("b.parquet", None)]:
        for n_rows in (2000, 2)[: 1 + (name == "b.xlsx")]:
            try:
                write_table(name, table.cells.head(n_rows).assign(more="x"), like=like)
            except OSError as error:
                print(error)
            gc.collect()
"""


def test_a_disk_that_fills_gives_one_error_and_leaves_nothing(tmp_path):
    pytest.importorskip("resource")
    written(tmp_path / "a.xlsx", list(map(str, range(2000))))
    command = [sys.executable, "-B", "-c", FULL_DISK]  # The limit would cut bytecode files short.
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.stdout.count("which is unchanged"), done.stderr) == (10, "")
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]
