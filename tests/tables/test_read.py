import csv
import datetime
import io
import tracemalloc
import warnings
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.tables import _limits, iter_table, read_table

HEADER = ["id", "name", "price", "grade"]
ROWS = [
    ["007", "Café crème", "1.50", "NA"],
    ["008", "Smith, Jo", "-3", " High "],
    ["009", 'a "b"; c', "12", ""],
    ["010", "None", "7e3", "low"],
]


def text_of(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


CLEAN = text_of([HEADER, *ROWS])


@pytest.fixture
def saved(tmp_path):
    def save(content, name="items.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def assert_clean(table):
    assert list(table.cells.columns) == HEADER
    assert table.cells.to_numpy().tolist() == ROWS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(text_of([HEADER, *ROWS], delimiter=separator) for separator in ";\t|"),
        *(text_of([HEADER, *ROWS], lineterminator=end) for end in ("\r\n", "\r")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16")),
        text_of([HEADER, *ROWS], quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
        text_of([[*row, ""] for row in [HEADER, *ROWS]]),
        text_of([HEADER, ROWS[0], [], ["  "], *ROWS[1:], [""] * 4]),
        text_of([HEADER, *ROWS[:2], ROWS[2][:3], ROWS[3]]),
        text_of([[f"{name} " for name in HEADER], *ROWS]),
        "sep=;\n" + text_of([HEADER, *ROWS], delimiter=";"),
        f"```csv\n{CLEAN}```\n",
    ],
    ids=lambda _: "",
)
def test_a_file_saved_another_way_gives_the_same_cells(saved, content):
    assert_clean(read_table(saved(content)))


@pytest.mark.parametrize("has_column", [None, "GRADE"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Stock, May\n\n" + CLEAN, "header is on line 3"),
        ("Exported by,Jo,,\nRows,4,,\n,,,\n" + CLEAN, "header is on line 4"),
        ("Item,,Result,\n" + CLEAN, "header is on line 2"),
        (CLEAN + "Total,,7010.5,\n", "line 6 .* totals"),
        (CLEAN.replace("\n", "\n,,EUR,\n", 1), "line 2 .* units"),
        (CLEAN.encode("cp1252"), "read as Windows-1252"),
    ],
    ids=lambda _: "",
)
def test_what_is_set_aside_or_guessed_is_said(saved, content, message, has_column):
    with pytest.warns(UserWarning, match=message):
        assert_clean(read_table(saved(content), has_column=has_column))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("content", "columns", "first"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], ["1,5", "2,5"]),
        ("text,tags\nx,a;b\ny,c;d\n", ["text", "tags"], ["x", "a;b"]),
        (",a\n0,x\n1,y\n", ["column 1", "a"], ["0", "x"]),
        ("a,a,a (2)\n1,2,3\n", ["a", "a (3)", "a (2)"], ["1", "2", "3"]),
        ("x,x,x,y\n1,2,3,4\n5,6,7,8\n", ["x", "x (2)", "x (3)", "y"], list("1234")),
        ('a, b\n1, "x, y"\n', ["a", "b"], ["1", "x, y"]),
        ("0,1,2\n0.5,1,2\n", ["0", "1", "2"], ["0.5", "1", "2"]),
        ("note\none; two\nthree\nfour\n", ["note"], ["one; two"]),
        ('a\tb\n"Hi" she said\t1\n', ["a", "b"], ['"Hi" she said', "1"]),
        ("a,b\n👩‍💻 ✅,1\n", ["a", "b"], ["👩‍💻 ✅", "1"]),
        ("a,b\n\x1b[31mred\0,+ZeVnLIqe-\n", ["a", "b"], ["\x1b[31mred\0", "+ZeVnLIqe-"]),
        ("a,b\nbox,unknown\nc,1\nd,2\ne,3\n", ["a", "b"], ["box", "unknown"]),
    ],
    ids=lambda _: "",
)
def test_awkward_tables(saved, content, columns, first):
    cells = read_table(saved(content)).cells
    assert (list(cells.columns), cells.iloc[0].tolist()) == (columns, first)


def test_an_item_called_total_stays_an_item(saved):
    table = read_table(saved("firm,sales\nShell,10\nBP,7\nTotal,9\n"))
    assert table.cells["firm"].tolist() == ["Shell", "BP", "Total"]


def test_lines_count_blank_lines_and_breaks_inside_cells(saved):
    assert read_table(saved('a,b\n"x\ny",1\n\nz,2\n')).lines.tolist() == [2, 5]


def test_encoding_overrides_detection(saved):
    path = saved("town,n\nŁódź,1\n".encode("iso8859-2"))
    assert read_table(path, encoding="iso8859-2").cells["town"][0] == "Łódź"
    with pytest.raises(ValueError, match=r"not utf-8 text.*--encoding"):
        read_table(path, encoding="utf-8")
    with pytest.raises(ValueError, match="not an encoding"):
        read_table(path, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("a,b\n", "a.csv", "no rows"),
        ("a,b\n1,2\n1,2,3\n4,5\n", "a.csv", "line 3: 3 cells under 2 headings"),
        ('a,b\n1,2\n"x,3\n4,5\n', "a.csv", "line 3: .* quotation mark"),
        ("0.5,1\n2,3\n", "a.csv", "no header"),
        (CLEAN, "a.xlsx", "not an Excel workbook"),
        (CLEAN, "a.parquet", "not a Parquet file"),
        (CLEAN, "a.xls", "Save a.xls as .xlsx"),
    ],
    ids=lambda _: "",
)
def test_refusals_name_the_cause(saved, content, name, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(content, name))


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits_are_enforced(tmp_path, monkeypatch, limit, name):
    frame, path = pd.DataFrame(ROWS, columns=HEADER), tmp_path / name
    {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}[path.suffix](path)
    monkeypatch.setattr(_limits, limit, 3)
    with pytest.raises(ValueError, match="past the limit of 3 "):
        read_table(path)


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 100_000)
    monkeypatch.setattr(_limits, "MAX_BYTES", 10_000)
    with pytest.raises(ValueError, match="unpacked"):
        read_table(tmp_path / "a.xlsx")


def test_excel_cells_read_as_they_show(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("Stock")
    sheet.append(["id", "price", "when", "ok", "grade"])
    sheet.append([7, 0.1 + 0.2, datetime.date(2024, 1, 31), True, 2, "a remark"])
    sheet.append([])
    sheet.append(["008", 1.256, datetime.datetime(2024, 2, 1, 9, 30), False])
    sheet["A2"].number_format, sheet["B4"].number_format = "000", "0.00"
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", has_column="grade")
    assert table.cells.to_numpy().tolist() == [
        ["007", "0.3", "2024-01-31", "TRUE", "2", "a remark"],
        ["008", "1.256", "2024-02-01 09:30:00", "FALSE", "", ""],
    ]
    assert table.lines.tolist() == [2, 4]
    assert read_table(tmp_path / "a.xlsx", sheet="stock").cells.equals(table.cells)
    with pytest.warns(UserWarning, match="--sheet"):
        read_table(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="'Sheet', 'Stock'"):
        read_table(tmp_path / "a.xlsx", sheet="Sales")


def test_parquet_keeps_long_integers_and_gaps(tmp_path):
    frame = pd.DataFrame({"n": pd.array([2**60 + 1, None]), "x": [None, 1.5], "s": ["007", "NA"]})
    frame.to_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").cells.to_numpy().tolist() == [
        [str(2**60 + 1), "", "007"],
        ["", "1.5", "NA"],
    ]


@pytest.mark.parametrize("chunk_rows", [1, 2, 3, 4, 9])
def test_chunks_add_up_to_the_table(saved, chunk_rows):
    chunks = list(iter_table(saved(CLEAN), chunk_rows=chunk_rows))
    assert pd.concat(chunk.cells for chunk in chunks).to_numpy().tolist() == ROWS
    assert max(map(len, chunks)) == min(chunk_rows, 4)


def test_chunks_take_constant_memory(saved, monkeypatch):
    monkeypatch.setattr("skordinal.tables._read._STREAM_SAMPLE_BYTES", 1001)

    def peak(n_rows):
        path = saved("text,tags\n" + "éééé,a;b\n" * n_rows)
        tracemalloc.start()
        assert sum(map(len, iter_table(path, chunk_rows=500))) == n_rows
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(2_000) > peak(20_000) / 1.5


cell = st.text('ab ,;|\t"\n\r7é', max_size=6)


@given(rows=st.lists(st.tuples(cell, cell), min_size=1), separator=st.sampled_from(",;\t"))
def test_any_cells_come_back_as_typed(tmp_path_factory, rows, separator):
    rows = [[f"row {at}", *row] for at, row in enumerate(rows)]
    path = tmp_path_factory.mktemp("fuzz") / "a.csv"
    text = text_of([["id", "x", "y"], *rows], delimiter=separator, lineterminator="\r\n")
    path.write_bytes(text.encode())
    assert read_table(path).cells.to_numpy().tolist() == rows


@given(content=st.binary(max_size=60) | st.text('a1,;"\n\t .', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content):
    path = tmp_path_factory.mktemp("fuzz") / "a.csv"
    path.write_bytes(content)
    try:
        with warnings.catch_warnings(action="ignore"):
            table = read_table(path)
    except ValueError as error:
        assert "a.csv" in str(error)
    else:
        assert len(table) == len(table.lines) > 0
        assert table.cells.columns.is_unique
