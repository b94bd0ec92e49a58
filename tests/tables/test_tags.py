import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skordinal.tables import (
    Table,
    TagColumns,
    folded,
    read_table,
    read_tags,
    sorted_tags,
    tag_cell,
    write_table,
)


def tags_of(*cells, **options):
    return read_tags(Table.from_frame(pd.DataFrame({"Tags": cells})), **options)


@pytest.fixture
def typed(tmp_path):
    def typed(text):
        (tmp_path / "t.csv").write_text(text)
        return read_table(tmp_path / "t.csv")

    return typed


@pytest.mark.parametrize(
    "cell",
    [
        "sport; café",
        "sport|café|Sport|",
        "sport,café",
        "sport\ncafé",
        json.dumps(["sport", "café"]),
        json.dumps({"choices": ["sport", "café"]}),
        json.dumps({"id": 7, "topics": ["sport", "café"]}),
        json.dumps({"sport": 1, "law": 0, "café": True}),
        json.dumps([{"name": "sport", "color": "red"}, {"name": "café", "color": "red"}]),
        json.dumps([{"value": {"choices": ["sport", "café"]}, "type": "choices"}]),
        str({"choices": ["sport", "café"]}),
        str(["sport", "café"]),
        str(("sport", "café")),
        str(np.array(["sport", "café"])),
        'c("sport", "café")',
        "[sport, café]",
        "(sport, café)",
        "[sport; café]",
        "{sport,café}",
        "<sport><café>",
    ],
)
def test_ways_of_writing_two_tags(cell):
    [tags] = tags_of(cell)
    assert list(map(folded, tags)) == ["sport", "café"]


def test_a_blank_is_not_an_empty_list():
    assert tags_of("", "N/A", "[]", "a") == [None, None, [], ["a"]]


@pytest.mark.parametrize("sign", ["#", "/", "、", " "])
def test_a_rare_separator_shows_by_the_tags_that_stand_alone(sign):
    assert tags_of("sport", f"sport{sign}law", "law")[1] == ["sport", "law"]


def test_signs_within_names_are_left_alone_or_doubted():
    assert tags_of("C#", "C", "AC/DC", "[WIP]") == [["C#"], ["C"], ["AC/DC"], ["[WIP]"]]
    assert tags_of("#a #b", "#a", "#b")[0] == ["#a", "#b"]
    for cells in (["fine art", "modern art", "folk music"], ["area/ui", "area/api", "kind/bug"]):
        assert tags_of(*cells) == [[cell] for cell in cells]
    assert tags_of("a b", "b c a", "c b", "[]") == [["a", "b"], ["b", "c", "a"], ["c", "b"], []]
    for cells in (["a#b", "b#c", "c#d"], ["very high", "high"]):
        with pytest.raises(ValueError, match=r"row 2 .* one tag or several"):
            tags_of(*cells)
    assert tags_of("a#b", "fine art", tag_separator="#") == [["a", "b"], ["fine art"]]


@pytest.mark.parametrize("separator", [None, ","])
@pytest.mark.parametrize("brackets", ["[]", "()", "{}"])
def test_a_list_of_one_needs_no_quotes(brackets, separator):
    for rows in ([["a"], ["a", "b"], ["b"], []], [["a"], ["fine art"]]):
        cells = [", ".join(row).join(brackets) for row in rows]
        assert tags_of(*cells, tag_separator=separator) == rows


def test_a_blank_among_ones_and_zeros_says_nothing_but_among_ticks_says_no(typed):
    table = typed("text,a,late,tick\none,1,,\ntwo,0,1,x\nthree,,,\nfour,1,0,\n")
    assert TagColumns.find(table).settled(table).unknown(table) == [["late"], [], [], []]


def test_a_full_stop_is_dropped_from_a_tag_that_also_comes_without():
    assert tags_of("law; sport.", "Sport", "U.S.") == [["law", "Sport"], ["Sport"], ["U.S."]]


def test_a_known_tag_is_not_divided_at_its_space():
    table = Table.from_frame(pd.DataFrame({"tags": ["fine art", "folk music"]}))
    layout = TagColumns.find(table).settled(table, known=["Fine art"])
    assert layout.read(table) == [["fine art"], ["folk music"]]


@pytest.mark.parametrize("heading", ["Labels,Labels", "Label 1,Label 2", "labels,labels.1"])
def test_repeated_columns(typed, heading):
    table = typed(f"Summary,{heading}\nlogin fails,back end,urgent\nwrong total,,ui\nnew,,\n")
    assert read_tags(table) == [["back end", "urgent"], ["ui"], None]


@pytest.mark.parametrize(
    ("asked", "start"),
    [(None, "is_"), ("is_a,IS_B", "is_"), (["is_a", "is_b"], "is_"), ("is_*", "")],
)
def test_a_column_for_each_tag(typed, asked, start):
    table = typed("text,is_a,is_b\none,1,TRUE\ntwo,0,0\nthree,,\nfour,,x\n")
    assert read_tags(table, asked) == [[f"{start}a", f"{start}b"], [], None, [f"{start}b"]]


def test_parquet_lists_of_numbers(tmp_path):
    pd.DataFrame({"text": list("abcd"), "tags": [[0, 1], [1], [], None]}).to_parquet(
        tmp_path / "t.parquet"
    )
    assert read_tags(read_table(tmp_path / "t.parquet")) == [["0", "1"], ["1"], [], None]


@pytest.mark.parametrize("cell", ['["sport", "law"', '{"a": "b", "c": "d"}', "['a', b]"])
def test_an_unreadable_cell_is_reported_with_its_row(cell):
    for options in ({}, {"tag_separator": ";"}):
        with pytest.raises(ValueError, match="in row 3 of"):
            tags_of("fine", cell, **options)


def test_a_slip_among_marks_is_reported_with_its_row(typed):
    table = typed("text,a,b\n" + "t,1,0\nu,0,1\n" * 15 + "v,1,maybe\n")
    with pytest.raises(ValueError, match=r"'maybe' in row 32 .* 1 and 0"):
        read_tags(table, "a,b")


NAMES = st.text("ab1é ;|,/#[](){}'\"<>\\-=.\n\u2028", min_size=1, max_size=5).map(str.strip)
ROWS = st.lists(
    st.none() | st.lists(NAMES.filter(folded), max_size=3, unique_by=folded), min_size=1
)


@settings(max_examples=150, derandomize=True)
@given(ROWS, st.sampled_from([None, ",", " ", "/"]))
def test_written_tags_read_back(tmp_path_factory, rows, sign):
    cells = ["" if row is None else tag_cell(row, sign) for row in rows]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_table(path, pd.DataFrame({"text": "a post", "given_tags": cells}))
    read = read_tags(read_table(path, header_row=1), tag_separator=sign)
    assert read == [row and sorted_tags(row) for row in rows]
