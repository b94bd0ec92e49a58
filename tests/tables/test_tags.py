import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.tables import GAPS, Table, TagColumns, folded, read_table, read_tags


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
        "sport café",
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
        "{sport,café}",
        "<sport><café>",
    ],
)
def test_ways_of_writing_two_tags(cell):
    [tags] = tags_of(cell)
    assert list(map(folded, tags)) == ["sport", "café"]


def test_a_blank_is_not_an_empty_list():
    assert tags_of("", "N/A", "[]", "a") == [None, None, [], ["a"]]


@pytest.mark.parametrize("sign", ["#", "/", "、"])
def test_a_rare_separator_shows_by_the_tags_that_stand_alone(sign):
    assert tags_of("sport", f"sport{sign}law", "law")[1] == ["sport", "law"]


def test_signs_within_names_are_left_alone_or_doubted():
    assert tags_of("C#", "C", "AC/DC", "[WIP]") == [["C#"], ["C"], ["AC/DC"], ["[WIP]"]]
    assert tags_of("#a #b", "#a", "#b")[0] == ["#a", "#b"]
    with pytest.warns(UserWarning, match="tag_separator"):
        assert tags_of("a#b", "b#c", "c#d")[0] == ["a#b"]
    assert tags_of("a#b", "fine art", tag_separator="#") == [["a", "b"], ["fine art"]]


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


@given(
    st.lists(st.text("ab ;|,[]{}'\"<\\-", min_size=1, max_size=5), min_size=1, unique_by=folded),
    st.sampled_from([";", ",", " "]),
)
def test_written_tags_read_back(tags, sign):
    tags = [tag.strip() for tag in tags if folded(tag) not in GAPS] or ["a"]
    cell = TagColumns([], separator=sign).written(tags)
    assert list(map(folded, tags_of(cell, tag_separator=sign)[0])) == sorted(map(folded, tags))
