import csv
import io
import tracemalloc
import warnings

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.tables import _limits, iter_table, read_table, with_results, write_table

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
        (CLEAN.replace("\n", "\n-,,-,\n", 1), "line 2 .* units"),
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
        (
            "a,b\n\x1b[31mred\0,+ZeVnLIqe-\n" + "c,d\n" * 30,
            ["a", "b"],
            ["\x1b[31mred\0", "+ZeVnLIqe-"],
        ),
        (
            "a,b,c,g\nx,unknown,unknown,pending\n" + "y,1,2,low\n" * 4,
            list("abcg"),
            ["x", "unknown", "unknown", "pending"],
        ),
        (
            "Summary,Labels,Labels\na b,c,d\ne f,g,h\n",
            ["Summary", "Labels", "Labels (2)"],
            ["a b", "c", "d"],
        ),
        ('a,b\n1,"x\n```\ncode\n```\n"\n', ["a", "b"], ["1", "x\n```\ncode\n```\n"]),
        (
            "id,a,b\n,refused,withheld\n" + "x,1,2\n" * 4,
            ["id", "a", "b"],
            ["", "refused", "withheld"],
        ),
        ("a,b\n(refused),yes/no\n1,2\n3,4\n5,6\n", ["a", "b"], ["(refused)", "yes/no"]),
        ("a,b,g\nm,m,low\n1,2,low\n3,4,high\n", ["a", "b", "g"], ["m", "m", "low"]),
        ("text,joy\na,joy\nb,\n", ["text", "joy"], ["a", "joy"]),
        (",0,1,g\n0,0.5,1,a\n1,2,3,b\n", ["column 1", "0", "1", "g"], ["0", "0.5", "1", "a"]),
        ("a,b\n```,1\n", ["a", "b"], ["```", "1"]),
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


@pytest.mark.parametrize("n_rows", [20, 700])
def test_a_row_of_totals_is_found_whatever_the_chunks(saved, n_rows):
    path = saved("firm;sales\n" + "a;1,5\n" * n_rows + f"Total;{1.5 * n_rows:.0f}\n")
    for size in (7, 1000):
        with pytest.warns(UserWarning, match="totals"):
            assert sum(map(len, iter_table(path, chunk_rows=size))) == n_rows


def test_lines_count_blank_lines_and_breaks_inside_cells(saved):
    assert read_table(saved('a,b\n"x\ny",1\n\nz,2\n')).lines.tolist() == [2, 5]


def test_encoding_overrides_detection(saved):
    path = saved("town,n\nŁódź,1\n".encode("iso8859-2"))
    assert read_table(path, encoding="iso8859-2").cells["town"][0] == "Łódź"
    with pytest.raises(ValueError, match=r"not utf-8 text.*encoding="):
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
        (CLEAN, "a.xls", "not an Excel workbook"),
        (CLEAN, "a.pdf", "Save a.pdf as .xlsx"),
        ("id,name\n1,a,x\n2,b,y\n", "a.csv", "line 2: 3 cells under 2 headings"),
        ("id,name\nc,a,x\nd,b,y\n", "a.csv", "line 2: 3 cells under 2 headings"),
        ("id,name,\nc,a,x\nd,b,y\n", "a.csv", "line 1 or 2.*header_row="),
        ('{"a": 1}\n[2]\n', "a.jsonl", "line 2 is not a JSON object"),
        ("[" * 100_000, "a.jsonl", "line 1 is not a JSON object"),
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


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "São Paulo, Málaga"),
        ("cp1252", "£5"),
        ("cp1252", "Muñoz"),
        ("cp1252", "5 °C, €4"),
        ("cp1250", "Příliš žluťoučký kůň"),
        ("cp1251", "Москва и Казань, высокая оценка"),
        ("cp932", "田中さんの評価は高い"),
    ],
)
def test_a_code_page_is_detected_and_named(saved, encoding, text):
    with pytest.warns(UserWarning, match="is read as .*encoding="):
        table = read_table(saved(text_of([["id", "town"], ["1", text]]).encode(encoding)))
    assert table.rows() == [["1", text]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rest", ["1,E,0.2\n2,G,0.3\n3,F,0.4\n", "a,E,x\nb,G,y\nc,F,z\n"])
def test_an_expected_name_among_the_items_moves_no_header(saved, rest):
    table = read_table(saved("id,colour,grade\n" + rest), has_column="g")
    assert len(table) == 3
    with pytest.raises(ValueError, match=r"no column 'g'.*nearest: 'grade'"):
        table.column("g")


def test_an_expected_name_finds_the_header_under_group_names(saved):
    with pytest.warns(UserWarning, match="header is on line 2"):
        assert_clean(read_table(saved("Item,Item,Result,Result\n" + CLEAN), has_column="grade"))


@pytest.mark.parametrize("title", ["Exported by,Jo\n", "Stock, May 2024,\n"])
@pytest.mark.filterwarnings("ignore:.*title rows", "ignore:.*units")
def test_a_title_nearly_as_wide_as_the_table_is_told_by_numbers_or_a_name_or_asked_about(
    saved, title
):
    names, top = ["room", "x", "owner"], f"{title}room,x,owner\n"
    assert list(read_table(saved(top + ",EUR,\na,1.5,b\nc,2.5,d\ne,3.5,f\n")).cells) == names
    path = saved(top + "a,red,b\nc,blue,d\ne,red,f\n")
    assert list(read_table(path, has_column="owner").cells) == names
    with pytest.raises(ValueError, match="header_row="):
        read_table(path)


def test_years_under_a_title_are_headings(saved):
    with pytest.warns(UserWarning, match="header is on line 2"):
        table = read_table(saved("Stock, May,\nroom,2016,2017\na,31.5,45\nb,26.6,30\n"))
    assert list(table.cells) == ["room", "2016", "2017"]


def test_a_missing_heading_does_not_make_the_first_item_a_header(saved):
    with pytest.raises(ValueError, match="line 2: 3 cells under 2 headings"):
        read_table(saved("id,colour\na,red,b\nc,blue,d\ne,red,f\ng,blue,h\ni,red,j\n"))


def test_a_title_above_pandas_row_numbers_is_no_header(saved):
    with pytest.warns(UserWarning, match="header is on line 2"):
        table = read_table(saved("By,Jo,,\n,x,y,grade\n0,1.5,2,low\n1,2.5,3,\n"))
    assert list(table.cells) == ["column 1", "x", "y", "grade"]


@pytest.mark.parametrize("title", ["", "Tickets\n"])
@pytest.mark.parametrize(
    "body", ["\tindented\n" * 60, "a\tb\tc\n" * 150, "a;b\n" * 60_000], ids=len
)
@pytest.mark.filterwarnings("ignore:.*title rows")
def test_a_table_in_a_quoted_cell_is_a_cell(saved, body, title):
    rows = [[str(at), body, "low"] for at in range(3)]
    assert read_table(saved(title + text_of([["id", "body", "g"], *rows]))).rows() == rows


@pytest.mark.filterwarnings("error")
def test_options_override_every_guess(saved):
    path = saved("a;b,c\n1;2,3\n4;5,6\n")
    assert read_table(path, separator=",").rows() == [["1;2", "3"], ["4;5", "6"]]
    assert read_table(path, separator="tab", header_row=2).rows() == [["4;5,6"]]
    table = read_table(path, no_header=True)
    assert (list(table.cells), len(table)) == (["column 1", "column 2"], 3)
    assert table.reading == "utf-8, separated by semicolon, no header"
    path = saved(CLEAN.replace("\n", "\n,,EUR,\n", 1))
    assert len(read_table(path, header_row=1)) == 5
    assert read_table(path, header_row=[1, 2]).title("price") == "price: EUR"
    for options in ({"header_row": 0}, {"header_row": 99}, {"separator": ";;"}):
        with pytest.raises(ValueError, match=f"`{next(iter(options))}="):
            read_table(path, **options)


@pytest.mark.parametrize("content", ["a,1,low\nb,2,high\nc,3,low\n", "a,low\nb,high\nc,low\n"])
def test_a_header_that_looks_like_an_item_is_asked_about(saved, content):
    with pytest.raises(ValueError, match="no_header=True"):
        read_table(saved(content))


QUALTRICS = [
    ["ResponseId", "Q1", "Q2"],
    ["Response ID", "Satisfaction", "Why,\nin 10 words?"],
    [f'{{"ImportId":"{name}"}}' for name in ("_recordId", "QID1", "QID2")],
]
SURVEY_MONKEY = [
    ["Respondent ID", "Region", "How often?", "", "", "Overall"],
    ["", "Response", "Tool A", "Tool B", "Tool C", "Response"],
]
TOOLS = [f"How often?: Tool {letter}" for letter in "ABC"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    ("header", "titles"),
    [
        (QUALTRICS, ["ResponseId: Response ID", "Q1: Satisfaction", "Q2: Why, in 10 words?"]),
        (QUALTRICS[:2], ["ResponseId: Response ID", "Q1: Satisfaction", "Q2: Why, in 10 words?"]),
        (SURVEY_MONKEY, ["Respondent ID", "Region", *TOOLS, "Overall"]),
    ],
)
def test_a_surveys_header_rows_are_shown_and_written_back(tmp_path, header, titles, name):
    items = [[f"R_{at}", *["often"] * (len(titles) - 1)] for at in range(30)]
    path, out = tmp_path / name, tmp_path / "out.csv"
    write_table(path, pd.DataFrame([*header[1:], *items], columns=header[0]))
    table = read_table(path)
    assert (table.rows(), list(map(table.title, table.cells))) == (items, titles)

    write_table(out, with_results(table, {"predicted_grade": ["low"] * 30}), like=table)
    with out.open(encoding="utf-8-sig", newline="") as file:
        assert [row[:-1] for row in csv.reader(file)] == header + items
    assert read_table(out).cells.iloc[:, :-1].equals(table.cells)


def test_two_rows_that_complete_each_other_are_one_header(saved):
    with pytest.warns(UserWarning, match="line 2 .* further headings"):
        table = read_table(saved("id,Size,,grade\n,width,height,\n1,2,3,low\n2,4,5,\n"))
    assert list(table.cells) == ["id", "Size: width", "Size: height", "grade"]


def test_json_lines_have_a_column_for_every_key(saved):
    content = '\ufeff{"id": "007", "n": 1.5, "tags": ["é", 2]}\n\n{"n": null, "ok": true}\n'
    table = read_table(saved(content, "a.jsonl"))
    assert table.cells.to_dict("list") == {
        "id": ["007", ""],
        "n": ["1.5", ""],
        "tags": ['["é", 2]', ""],
        "ok": ["", "True"],
    }
    assert table.lines.tolist() == [1, 3]


@pytest.mark.parametrize("chunk_rows", [1, 2, 3, 4, 9])
def test_chunks_add_up_to_the_table(saved, chunk_rows):
    chunks = list(iter_table(saved(CLEAN), chunk_rows=chunk_rows))
    assert pd.concat(chunk.cells for chunk in chunks).to_numpy().tolist() == ROWS
    assert max(map(len, chunks)) == min(chunk_rows, 4)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.filterwarnings("ignore:.*is read as")
def test_a_first_accent_far_down_decides_the_encoding(saved, monkeypatch, encoding):
    monkeypatch.setattr("skordinal.tables._encoding._BLOCK", 1000)
    path = saved(
        ("id,town\n" + "1,Leeds\n" * 999 + "2,São Paulo\n3,Málaga\n" * 99).encode(encoding)
    )
    assert next(iter_table(path)).rows()[-1] == ["3", "Málaga"]


def test_chunks_take_constant_memory(saved, monkeypatch):
    for name in ("_encoding._BLOCK", "_delimited._SAMPLE"):
        monkeypatch.setattr(f"skordinal.tables.{name}", 4000)

    def peak(n_rows):
        path = saved("text,tags\n" + "éééé,a;b\n" * n_rows)
        tracemalloc.start()
        assert sum(map(len, iter_table(path, chunk_rows=500))) == n_rows
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(6_000) > peak(60_000) / 1.5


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
