import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.features import Featuriser
from skordinal.tables import RESULT_COLUMNS

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

VALUES = [1234.5, -3.25, 12, 0.5, 1234567, 80]
DAYS = pd.to_datetime(["2024-01-31", "2024-02-01", "2021-12-05", "2023-03-04"])
NOISE = np.random.default_rng(0).normal(size=60).round(3)


def features(cells, name="x"):
    return Featuriser().fit_transform(pd.DataFrame({name: cells}))


@pytest.mark.parametrize(
    "cells",
    [
        "1234.5|-3.25| 12 |.5|1.234567e6|+80",
        "1234,5|-3,25|12|0,5|1234567|80",
        "1,234.5|(3.25)|12|0.5|1,234,567|80",
        "1.234,5|3,25-|12|0,5|1.234.567|80",
        "1\xa0234,5|−3,25|１２|0,5|1 234 567|80",
        "$1,234.50|-$3.25|$12|$0.50|$12,34,567|$80",
        "1'234.5 kg|'-3.25 kg|12kg|0.5 KG|1234567 kg|80",
        "1234.5%|-3.25%|12%|0,5%|1234567%|80%",
    ],
)
def test_spellings_of_numbers(cells):
    np.testing.assert_allclose(features(cells.split("|")).ravel(), VALUES)


def test_brackets_alone_are_negative_numbers():
    assert features(["(1,234.5)", "(2,500)"]).ravel().tolist() == [-1234.5, -2500]


def test_times_of_day_are_hours():
    assert features(["9:30", "12:15 am", "1:00:00 PM"]).ravel().tolist() == [9.5, 0.25, 13]


def test_a_doubtful_mark_follows_the_other_columns_or_is_reported():
    cells = pd.DataFrame({"a": ["1.234", "987", "12.500"], "b": ["0,5", "1,25", "3"]})
    assert Featuriser().fit_transform(cells)[:, 0].tolist() == [1234, 987, 12500]
    with pytest.warns(UserWarning, match=r"'a': '1.234' is read as 1.234"):
        Featuriser().fit(cells[["a"]])


@pytest.mark.parametrize("odd", ["about 5", "500 g", "inf", "1e400"])
def test_an_unreadable_number_is_reported_and_spoils_nothing(odd):
    with pytest.warns(UserWarning, match=f"'x': '{odd}' is not a number.* 1 row"):
        X = features([odd, "n/a", "#DIV/0!", *(f"{value} kg" for value in NOISE)])
    np.testing.assert_array_equal(X[3:].ravel(), NOISE)
    assert abs(X[:3]).max() < 0.5


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%m/%d/%y", "%d-%m-%Y 00:00"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT02:00:00+02:00"),
        "%m/%d/%Y 12:00 AM",
    ],
)
def test_spellings_of_dates(spelling):
    expected = features(DAYS.strftime("%Y-%m-%d"))
    np.testing.assert_array_equal(expected[:, 0], (DAYS - pd.Timestamp(0)).days)
    np.testing.assert_array_equal(features(DAYS.strftime(spelling)), expected)


def test_a_spreadsheets_day_counts_are_dates_under_a_heading_that_says_so():
    serials = (DAYS - pd.Timestamp("1899-12-30")).days
    np.testing.assert_array_equal(features(serials, "orderDate"), features(DAYS.astype(str)))
    np.testing.assert_array_equal(features(serials, "salary").ravel(), serials)


def test_doubtful_dates_are_reported():
    with pytest.warns(UserWarning, match="day or the month comes first in '01/02/2024'"):
        features(["01/02/2024", "03/02/2024"])


def test_new_dates_are_read_as_the_first_table_had_them():
    featuriser = Featuriser()
    X = featuriser.fit_transform(pd.DataFrame({"x": DAYS.strftime("%d/%m/%Y")}))
    for cell in ("01/02/2024", "2024-02-01"):
        np.testing.assert_array_equal(featuriser.transform(pd.DataFrame({"x": [cell]})), X[1:2])


def test_categories_ignore_case_and_spacing():
    X = features(["Red.", " red", "NA", "BLUE", "blue ", "na"] * 3)
    assert (X[[0, 2, 3]] == X[[1, 5, 4]]).all()
    assert len(np.unique(X, axis=0)) == 3


def test_ticks_and_blanks_are_a_feature():
    assert features(["x", "", "x", "X"]).ravel().tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("id", [str(at * 37) for at in range(60)], "identifier"),
        ("customerId", [str(at // 2 * 37 + at % 3) for at in range(60)], "identifier"),
        ("item", [f"{at * 7:03}" for at in range(60)], "identifier"),
        ("item", [str(1000 + at * 7 % 60) for at in range(60)], "identifier"),
        ("item", [f"SKU-{at}" for at in range(60)], "identifier"),
        ("item", [f"Item {at}" for at in range(60)], "identifier"),
        ("photo", [f"my photos/{at}.JPG" for at in range(60)], "identifier"),
        ("PID", [str(526301100 + at**3 * 70) for at in range(60)], "identifier"),
        ("userid", [str(at * at) for at in range(60)], "identifier"),
        ("uric acid", [str(at * at) for at in range(60)], None),
        ("note", ["", "n/a"] * 30, "empty"),
        ("year", ["2024", "2024.0"] * 30, "constant"),
        *((name.upper(), NOISE, "name of a result") for name in RESULT_COLUMNS),
        ("price", [str(at * at) for at in range(60)], None),
        ("season", [str(1960 + at) for at in range(60)], None),
        ("paid", [str(at * at) for at in range(60)], None),
        ("store_id", ["1", "2", "30"] * 20, None),
    ],
)
def test_what_is_left_out(name, cells, reason):
    featuriser = Featuriser().fit(pd.DataFrame({name: cells, "size": NOISE}))
    assert featuriser.left_out_ == ({name: reason} if reason else {})
    assert (name in featuriser.kinds_) == (reason is None)


@pytest.mark.parametrize("code", ["-2147483648", "-999", "99999", "3.4028235e+38", "-1e9"])
def test_a_code_for_missing_is_named_and_treated_as_a_gap(code):
    with pytest.warns(UserWarning, match="'depth': .*missing.* 4 rows"):
        X = features([code] * 4 + list(map(str, NOISE)), "depth")
    np.testing.assert_array_equal(X, features([""] * 4 + list(map(str, NOISE)), "depth"))


@pytest.mark.parametrize(
    "values", [[5, 99, 499, 999], [0] * 9 + [1, 2, 3, 4, 10**7], [-1, 0, 1], [10, 15, 20, 99]]
)
def test_ordinary_extremes_are_kept(values):
    assert features(values).ravel().tolist() == values


def test_gaps_are_filled_from_related_columns():
    rng = np.random.default_rng(0)
    size = rng.normal(size=400)
    cells = pd.DataFrame({"a": size, "b": np.exp(size + 0.1 * rng.normal(size=400))}).astype(str)
    cells.loc[:29, "a"] = ""
    X = Featuriser().fit_transform(cells)
    np.testing.assert_array_equal(X[30:, 0], size[30:])
    assert np.abs(X[:30, 0] - size[:30]).mean() < 0.2


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    topics = [["leak", "pipe", "water", "drip", "tap"], ["bill", "fee", "refund", "card", "tax"]]
    return pd.DataFrame(
        {
            "note": [" ".join(rng.choice(topics[at % 2], 6)) for at in range(60)],
            "size": ["", *map(str, NOISE[1:])],
            "colour": rng.choice(["red", "green", "blue", ""], 60),
            "when": pd.date_range("2020-01-01", periods=60, freq="301h").astype(str),
            "grade": "low",
        }
    )


def test_features_depend_only_on_the_cells(mixed):
    featuriser = Featuriser(ignore=["GRADE"])
    X = featuriser.fit_transform(mixed)
    kinds = {"note": "text", "size": "number", "colour": "category", "when": "date"}
    assert featuriser.kinds_ == kinds
    other = mixed.iloc[:, ::-1].assign(grade="high").rename(columns=str.upper)
    np.testing.assert_array_equal(Featuriser(ignore=["grade"]).fit_transform(other), X)
    np.testing.assert_allclose(
        featuriser.transform(other[:3].drop(columns="GRADE")), X[:3], 0, 1e-5
    )


def test_texts_on_one_topic_lie_together(mixed):
    X = features(mixed["note"])
    assert np.abs(np.corrcoef(X.T, np.arange(60) % 2)[-1, :-1]).max() > 0.9


@pytest.mark.parametrize("cell", ["天気{}は晴れです", "{} ! ? ! ?", "é{}"])
def test_text_without_words(cell):
    X = features([cell.format(chr(0x2600 + at)) for at in range(40)])
    assert np.isfinite(X).all()


def test_new_rows(mixed):
    featuriser = Featuriser(ignore=["grade"]).fit(mixed)
    with pytest.warns(UserWarning, match="'colour': 'mauve' is not"):
        assert np.isfinite(featuriser.transform(mixed[:1].assign(colour="mauve", note=""))).all()
    with pytest.raises(ValueError, match="no column 'size' in the new table"):
        featuriser.transform(mixed.drop(columns="size"))
    with pytest.raises(ValueError, match="`embeddings=`"):
        featuriser.transform(mixed, embeddings=np.ones((60, 2)))


def test_embeddings_are_enough_but_nothing_is_not():
    cells, embeddings = pd.DataFrame({"id": ["a", "b", "c"]}), np.eye(3)
    np.testing.assert_array_equal(
        Featuriser().fit_transform(cells, embeddings=embeddings), embeddings
    )
    with pytest.raises(ValueError, match=r"No column is left.*'id' \(identifier\)"):
        Featuriser().fit(cells)


@given(
    st.lists(
        st.from_regex(r"[-($]?[0-9.,' :]{0,7}[)%e-]?[0-9]?|\d\d?/\d\d?/\d\d|[ab ]", fullmatch=True),
        min_size=2,
        max_size=12,
    )
)
def test_any_cells_give_finite_features(cells):
    frame = pd.DataFrame({"x": cells, "y": NOISE[: len(cells)]})
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        assert np.isfinite(Featuriser().fit_transform(frame)).all()


def test_categories_that_follow_another_column_become_one_ordered_feature():
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=400)
    names = np.array(["tiny", "medium", "big", "vast"])[level]
    cells = pd.DataFrame({"a": level + rng.normal(size=400), "b": names})
    X = Featuriser().fit_transform(cells)
    assert X.shape[1] == 2
    assert abs(np.corrcoef(X[:, 1], level)[0, 1]) > 0.98
    assert Featuriser().fit_transform(cells.assign(b=rng.permutation(names))).shape[1] == 5
