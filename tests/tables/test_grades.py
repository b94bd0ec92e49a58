import numpy as np
import pandas as pd
import pytest

from skordinal.tables import Table, numeric_grades, parse_grades, read_ranks


def table_of(*cells):
    return Table(pd.DataFrame({"Grade": cells}), np.arange(len(cells)) + 2, "a.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("grades", "cells", "ranks"),
    [
        ("low, medium,high", [" High ", "HIGH", "", " ", "low\xa0"], [2, 2, -1, -1, 0]),
        ("None,NA,nan", ["none", "NA", "NaN", ""], [0, 1, 2, -1]),
        ("-1,0,2", ["2.0", "−1", "-0", "02", "2,0", "+2"], [2, 0, 1, 2, 2, 2]),
        ("1;1,5;2", ["1.5", "1,50"], [1, 1]),
        ('bad,"good, mostly"', ["Good,  mostly"], [1]),
        ("--,-,+,++", ["'--", "-", "'+", "++"], [0, 1, 2, 3]),
        ("bas,élevé", ["e\u0301leve\u0301"], [1]),
    ],
)
def test_spellings_of_a_grade(grades, cells, ranks):
    assert read_ranks(table_of(*cells), "grade", parse_grades(grades)).tolist() == ranks


@pytest.mark.parametrize("cell", ["hgih", "None"])
def test_an_unknown_grade_is_reported_with_its_row(cell):
    with pytest.raises(ValueError, match=f"'{cell}' in row 4.*low, high"):
        read_ranks(table_of("low", "", cell), "grade", ["low", "high"])


def test_a_thousand_is_not_the_grade_one():
    with pytest.raises(ValueError, match="unknown grade '1,000'"):
        read_ranks(table_of("1,000"), "grade", ["1", "10", "1000"])
    assert read_ranks(table_of("1,000", "0,125"), "grade", ["0.125", "1", "1,000"]).tolist() == [
        2,
        0,
    ]


def test_na_is_a_gap_only_with_a_warning():
    with pytest.warns(UserWarning, match="'NA' in row 3"):
        assert read_ranks(table_of("low", "NA"), "grade", ["low", "high"]).tolist() == [0, -1]


@pytest.mark.parametrize("text", ["", "low", "low,,high", "low,LOW", "2,2.0"])
def test_bad_lists_of_grades(text):
    with pytest.raises(ValueError, match="order="):
        parse_grades(text)


def test_only_numbers_have_an_order_of_their_own():
    assert numeric_grades(table_of("10", "", "-1", "2", "2.0"), "grade") == ["-1", "2", "10"]
    with pytest.raises(ValueError, match=r"'low', 'high'.*order="):
        numeric_grades(table_of("low", "high"), "grade")
    with pytest.raises(ValueError, match="right `target="):
        numeric_grades(table_of(*map(str, range(200))), "grade")


def test_a_missing_column_lists_the_others():
    with pytest.raises(ValueError, match=r"no column 'mark' in a\.csv.*'Grade'"):
        read_ranks(table_of("low"), "mark", ["low", "high"])


@pytest.mark.parametrize("cell", ["03-Jan", "Jan-03", "2026-01-03", "1/3/2026", "01. Mrz", "46025"])
def test_grades_that_a_spreadsheet_turned_into_dates_are_named_as_such(cell):
    with pytest.raises(ValueError, match="turned grades such as 1/3 into dates"):
        read_ranks(Table.from_frame({"g": [cell]}), "g", ["1/3", "2/3", "3/3"])


def test_a_percentage_is_the_grade_that_a_workbook_holds_as_a_fraction():
    table = Table.from_frame({"g": ["0.5", "50 %", "1"]})
    assert read_ranks(table, "g", ["0%", "50%", "100%"]).tolist() == [1, 1, 2]
