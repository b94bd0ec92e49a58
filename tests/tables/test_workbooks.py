import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table as ExcelTable

from skordinal.tables import (
    _limits,
    copy_warning,
    iter_table,
    read_table,
    with_results,
    write_table,
)

SHEET, STYLES = "xl/worksheets/sheet1.xml", "xl/styles.xml"


def saved(path, rows, formats=(), merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, code in dict(formats).items():
        book.active[place].number_format = code
    for area in merged:
        book.active.merge_cells(area)
    book.save(path)
    return path


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def altered(path, *changes):
    before = parts_of(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in before.items():
            for old, new in changes:
                content = content.replace(old.encode(), new.encode())
            archive.writestr(name, content)
    assert parts_of(path) != before
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def test_cells_and_sheets(path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("Stock")
    sheet.append(["id", "price", "when", "ok", "grade"])
    sheet.append([7, 0.1 + 0.2, datetime.date(2024, 1, 31), True, 2, "a remark"])
    sheet.append([])
    sheet.append(["008", 1.256, datetime.datetime(2024, 2, 1, 9, 30), False, "#N/A"])
    sheet.append([10**15, datetime.timedelta(hours=36.5), datetime.time(9, 30)])
    sheet["A2"].number_format, sheet["B4"].number_format = "000", "0.00"
    book.save(path)
    table = read_table(path, has_column="grade")
    assert table.rows() == [
        ["007", "0.3", "2024-01-31", "TRUE", "2", "a remark"],
        ["008", "1.256", "2024-02-01 09:30:00", "FALSE", "#N/A", ""],
        [str(10**15), "36:30:00", "09:30:00", "", "", ""],
    ]
    assert table.lines.tolist() == [2, 4, 5]
    assert table.reading == "sheet 'Stock' of 2, header on line 1"
    assert read_table(path, sheet="stock").cells.equals(table.cells)
    with pytest.warns(UserWarning, match="sheet="):
        read_table(path)
    with pytest.raises(ValueError, match="'Sheet', 'Stock'"):
        read_table(path, sheet="Sales")


MOMENT = datetime.datetime(2024, 3, 5, 14, 7, 9)
SHOWN = [
    (0.15, "0%", "15%"),
    (0.12345, "0.00%", "12.35%"),
    (3703.5, '"$"#,##0.00', "$3,703.50"),
    (-3703.5, "$#,##0.00", "-$3,703.50"),
    (-1200, "#,##0_);[Red](#,##0)", "(1,200)"),
    (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
    (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$-"),
    (2.5, '0.0# "kg"', "2.5 kg"),
    (2.5, "0", "3"),
    (MOMENT, "d mmm yyyy", "5 Mar 2024"),
    (MOMENT, "dd/mm/yy h:mm AM/PM", "05/03/24 2:07 PM"),
]


@pytest.mark.parametrize(("value", "code", "text"), [*SHOWN, (0.5, "# ?/?", "0.5")])
def test_a_cell_is_shown_as_it_is_formatted_and_read_as_its_value(path, value, code, text):
    table = read_table(saved(path, [["x"], [value]], {"A2": code}))
    assert (table.shown(0), table.rows()) == ({"x": text}, [[str(value)]])


MERGED = [["id", "size", "grade"]] + [[n, n, {0: "low", 4: "high"}.get(n)] for n in range(9)]


def test_a_merged_cell_stands_in_each_of_its_rows(path):
    table = read_table(saved(path, MERGED, merged=["C2:C5", "C6:C9"]))
    assert table.cells["grade"].tolist() == ["low"] * 4 + ["high"] * 4 + [""]


def test_escapes_are_undone_once(path):
    saved(path, [["x"], ["IMG_x005F_x1024_a.png"], ["_xD83D__xDE00_"], ["a_x000D_b"]])
    table = read_table(path)
    assert table.cells["x"].tolist() == ["IMG_x1024_a.png", "😀", "a\rb"]


STRICT = [
    ("schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml"),
    (
        "schemas.openxmlformats.org/officeDocument/2006/rel",
        "purl.oclc.org/ooxml/officeDocument/rel",
    ),
]


@pytest.mark.parametrize(
    "changes",
    [
        [("<fill><patternFill/></fill>", "<fill/>"), ("<fill><patternFill /></fill>", "<fill/>")],
        [('r="B2"', 'r="B2" s="99"')],
        [('ref="A1:B3"', 'ref="A1"')],
        [(f' r="{place}"', "") for place in ("1", "2", "3", "A1", "A2", "B2", "A3", "B3")],
        [("</c></row>", '</c><c r="XFD2" s="0"/></row>')],
        STRICT,
    ],
)
@pytest.mark.filterwarnings("error")
def test_other_programs_workbooks_are_read_and_copied(path, changes):
    table = read_table(altered(saved(path, [["id", "n"], ["a", 1], ["b", 2]]), *changes))
    assert table.rows() == [["a", "1"], ["b", "2"]]
    write_table(path, table.cells.assign(more="x"), like=table)
    assert read_table(path).rows() == [["a", "1", "x"], ["b", "2", "x"]]


def test_a_date_after_9999_is_read(path):
    saved(
        path,
        [["id", "until"], ["a", 2_958_466], ["b", 10**12]],
        dict.fromkeys(["B2", "B3"], "d-mmm"),
    )
    assert read_table(path).rows() == [["a", "2958466"], ["b", str(10**12)]]


def test_a_broken_stream_is_named(path):
    content = saved(path, MERGED).read_bytes()
    start = content.index(SHEET.encode()) + 60
    path.write_bytes(content[:start] + bytes(30) + content[start + 30 :])
    with pytest.raises(ValueError, match=r"a\.xlsx is damaged"):
        read_table(path)


def test_a_workbook_is_measured_unpacked_and_by_its_farthest_cell(path, monkeypatch):
    altered(saved(path, [["x"], [1]]), ('r="2"', 'r="1000000"'), ('r="A2"', 'r="ZZ1000000"'))
    with pytest.raises(ValueError, match=r"limit of .* cells"):
        read_table(path)
    altered(saved(path, [["x"], [1]]), ("<sheetData>", "<sheetData>" + " " * 200_000))
    monkeypatch.setattr(_limits, "MAX_BYTES", 100_000)
    with pytest.raises(ValueError, match="unpacked"):
        read_table(path)


@pytest.fixture
def orders(path):
    """A title, formats, a formula in every row, and a second sheet that counts grades."""
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Orders"], [], ["price", "total", "grade", "label_next"]):
        sheet.append(row)
    for line, grade in enumerate(["low", None, "high"], 4):
        sheet.append([line + 0.5, f"=A{line}*2", grade, 1])
        sheet[f"A{line}"].number_format = "$0.00"
    summary, chart = book.create_sheet("Summary"), BarChart()
    summary["A1"] = '=COUNTIF(Sheet!C4:C6,"low")'
    chart.add_data(Reference(sheet, 1, 4, 1, 6))
    summary.add_chart(chart)
    book.save(path)
    return path


def graded_in_place(path):
    table = read_table(path, has_column="grade")
    results = {"predicted_grade": ["low", "=1+1", "high"], "confidence": [1, 0.25, 1]}
    frame = with_results(table, results, cells={"grade": ["low", "low", "high"]})
    write_table(path, frame, like=table)


def test_a_copy_differs_only_in_the_cells_that_changed(orders):
    before = parts_of(orders)
    with (
        pytest.warns(UserWarning, match="title rows"),
        pytest.warns(UserWarning, match="B4, B5, B6"),
    ):
        graded_in_place(orders)
    after = parts_of(orders)
    assert {name for name in before if after[name] != before[name]} <= {SHEET, "xl/workbook.xml"}
    sheet = openpyxl.load_workbook(orders).active
    assert list(sheet.values)[2:5] == [
        ("price", "total", "grade", "label_next", "predicted_grade", "confidence"),
        (4.5, "=A4*2", "low", None, "low", 1),
        (5.5, "=A5*2", "low", None, "=1+1", 0.25),
    ]
    assert (sheet["A1"].value, sheet["A4"].number_format) == ("Orders", "$0.00")
    assert sheet["E5"].data_type == "s"


@pytest.mark.filterwarnings("error")
def test_chunks_go_into_one_copy(path, tmp_path):
    chunks = list(iter_table(saved(path, MERGED, merged=["C2:C5"]), chunk_rows=4))
    frames = (with_results(chunk, {"label_next": chunk.lines}) for chunk in chunks)
    write_table(tmp_path / "b.xlsx", frames, like=chunks[0])
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    assert [cell.value for cell in sheet["D"]] == ["label_next", *range(2, 11)]
    assert str(sheet.merged_cells) == "C2:C5"


@pytest.mark.parametrize(
    ("line", "later", "reason"),
    [
        (2, None, "merged cells C2:C5"),
        (4, None, "merged cells C2:C5"),
        (10, None, "formula in C10"),
        (7, MERGED[:-1], "has changed"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*without their values")
def test_where_something_would_be_lost_the_file_is_left_alone(path, tmp_path, line, later, reason):
    table = read_table(saved(path, [*MERGED[:-1], [8, 8, "=C6"]], merged=["C2:C5"]))
    frame = table.cells.copy()
    frame.loc[line - 2, "grade"] = "medium"
    before = (saved(path, later) if later else path).read_bytes()
    with pytest.raises(ValueError, match=f"not written, since .*{reason}"):
        write_table(path, frame, like=table)
    assert path.read_bytes() == before
    with pytest.warns(UserWarning, match=f"holds only the table, since .*{reason}"):
        write_table(tmp_path / "b.xlsx", frame, like=table)
    assert read_table(tmp_path / "b.xlsx").cells.equals(frame)


def test_a_table_outlives_its_workbook(path, tmp_path):
    table = read_table(saved(path, MERGED))
    assert copy_warning(table) is None
    path.unlink()
    assert "lack the other sheets, formats and formulas, since a.xlsx has moved" in copy_warning(
        table
    )
    with pytest.warns(UserWarning, match="can no longer be read"):
        write_table(tmp_path / "b.xlsx", table.cells, like=table)
    assert read_table(tmp_path / "b.xlsx").rows() == table.rows()


def test_hidden_rows_are_items_and_are_mentioned(path):
    book = openpyxl.load_workbook(saved(path, MERGED))
    book.active.row_dimensions.group(3, 5, hidden=True)
    book.save(path)
    table = read_table(path)
    assert (len(table), table.hidden) == (9, [3, 4, 5])
    assert "3 hidden rows" in table.reading


@pytest.mark.parametrize("area", ["A1:C10", "A:C"])
def test_a_filter_covers_the_new_columns(path, area):
    book = openpyxl.load_workbook(saved(path, MERGED))
    book.active.auto_filter.ref = area
    book.save(path)
    table = read_table(path)
    write_table(path, table.cells.assign(a="x", b="y"), like=table)
    assert openpyxl.load_workbook(path).active.auto_filter.ref == area.replace("C", "E")
    assert b":$E" in parts_of(path)["xl/workbook.xml"]


@pytest.mark.filterwarnings("error")
def test_excels_table_covers_the_new_columns_and_any_between(path):
    book = openpyxl.load_workbook(saved(path, MERGED))
    book.active.add_table(ExcelTable(displayName="Items", ref="A1:C10"))
    book.active["D3"] = "a remark"
    book.save(path)
    table = read_table(path)
    write_table(path, table.cells.assign(a="x"), like=table)
    sheet = openpyxl.load_workbook(path).active
    items = sheet.tables["Items"]
    assert items.ref == items.autoFilter.ref == "A1:E10"
    assert items.column_names == [cell.value for cell in sheet[1]] == [*table.cells, "a"]
    assert [column.id for column in items.tableColumns] == [1, 2, 3, 4, 5]


def test_more_columns_than_excel_holds_are_refused(path):
    with pytest.raises(ValueError, match="16,384 columns"):
        write_table(path, pd.DataFrame([range(16_385)]))


@pytest.mark.filterwarnings("ignore:.*title rows", "ignore:.*without their values")
def test_libreoffice_computes_with_what_we_write(orders, tmp_path, convert):
    numbers, fresh = [0.1257302210933933, 1e-05, -2.5, 12], tmp_path / "fresh.xlsx"
    write_table(fresh, pd.DataFrame({"x": [*map(repr, numbers), "end"]}))
    total = '<row r="7"><c r="A7"><f>SUM(A2:A6)</f></c></row></sheetData>'
    graded_in_place(orders)
    summed, resaved = convert("xlsx", altered(fresh, ("</sheetData>", total)), orders)
    assert float(read_table(summed).rows()[-1][0]) == pytest.approx(sum(numbers), 1e-12)
    assert openpyxl.load_workbook(resaved, data_only=True)["Summary"]["A1"].value == 2

    graded_in_place(resaved)  # Its formulas now have saved values, which must stay.
    row = read_table(resaved, has_column="grade").rows()[1]
    assert row == ["5.5", "11", "low", "", "=1+1", "0.25"]


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_what_libreoffice_saves_is_read(path, convert, suffix):
    rows = [[*row, value] for row, (value, *_) in zip(MERGED, [["x"], *SHOWN], strict=False)]
    formats = {f"D{line}": code for line, (_, code, _) in enumerate(SHOWN[:9], 2)}
    ours = read_table(saved(path, rows, formats, ["C2:C5", "C6:C9"]))
    theirs = read_table(*convert(suffix, path))
    assert theirs.rows() == ours.rows()
    if suffix != "xls":
        assert [theirs.shown(row)["x"].strip() for row in range(9)] == [one[2] for one in SHOWN[:9]]
