import unicodedata
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.features import Drift, Featurised, Featuriser, require_clear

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
        "123450%|-325%|1200%|50,0%|123456700%|8000%",
        "1.2345k|-3.25|12th|~0.5|1.234567M|80+",
        "$1.2345 thousand|-$3.25|12 USD|$0.50|$1.234567m|about $80",
        "1234.5 g|-3.25g|0.012 kg|500 mg|1234567 g|80",
        "1234.5 s|-3.25s|0.2 min|500ms|1234567 secs|80 s",
    ],
)
def test_spellings_of_numbers(cells):
    np.testing.assert_allclose(features(cells.split("|")).ravel(), VALUES)


def test_brackets_alone_are_negative_numbers():
    assert features(["(1,234.5)", "(2,500)"]).ravel().tolist() == [-1234.5, -2500]


def test_times_of_day_are_hours():
    assert features(["9:30", "12:15 am", "1:00:00 PM"]).ravel().tolist() == [9.5, 0.25, 13]


def test_short_lengths_beside_those_with_hours_are_minutes():
    assert features(["3:45", "59:30", "1:02:15"]).ravel() == pytest.approx([3.75, 59.5, 62.25])
    assert features(["9:30", "17:00", "12:15:00"]).ravel().tolist() == [9.5, 17, 12.25]


def test_thousands_and_millions():
    assert features(["84k", "1.2m", "30m"]).ravel().tolist() == [84_000, 1.2e6, 3e7]
    assert features(["84k", "910", "1.1K"]).ravel().tolist() == [84_000, 910, 1100]
    assert features(["1.2M", "950000", "80000"]).ravel().tolist() == [1.2e6, 950_000, 80_000]
    assert features(["1.2m", "2", "3.5 m"]).ravel().tolist() == [1.2, 2, 3.5]


def test_a_bound_lies_on_its_side_and_a_few_steps_stay_categories():
    cells = [">300", "<5", "< 0.01", ">=300", "under 1k", *map(str, range(10, 300, 7))]
    assert features(cells)[:5, 0].tolist() == [300.5, 4.5, 0.005, 300, 500]
    assert features(["1", "2", "3", "4+"] * 9).shape[1] == 4


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,200", "3,400"], [1200, 3400]),
        (["1,200", "950", "12", "34,000"], [1200, 950, 12, 34_000]),
        (["1.200", "3", "12.125"], [1.2, 3, 12.125]),
        (["1.200", "0", "12.125"], [1.2, 0, 12.125]),
    ],
)
def test_with_no_other_sign_a_comma_parts_thousands(cells, values):
    assert features(cells).ravel().tolist() == values


@pytest.mark.parametrize(
    ("cells", "with_comma"),
    [(["1.234", "987", "12.500"], [1234, 987, 12500]), (["1,250", "2", "3,125"], [1.25, 2, 3.125])],
)
def test_a_doubtful_mark_follows_the_other_columns_or_stops(cells, with_comma):
    frame = pd.DataFrame({"a": cells, "b": ["0,5", "1,25", "3"]})
    assert Featuriser().fit_transform(frame)[:, 0].tolist() == with_comma
    with pytest.raises(ValueError, match=f"'{cells[0]}', in the column 'a'.*decimal-comma"):
        Featuriser().fit(frame[["a"]])
    told = Featuriser(kinds={"a": "decimal-comma"})
    assert told.fit_transform(frame[["a"]])[:, 0].tolist() == with_comma


@pytest.mark.parametrize("odd", ["{} kg|{} km", "${}|€{}", "1.{}m|1{}", "1.{}M|9{}", "{}0m|{}k"])
def test_units_that_cannot_be_converted_stop(odd):
    usual, odd = odd.split("|")
    cells = [(usual if at % 3 else odd).format(at) for at in range(50, 90)]
    with pytest.raises(ValueError, match="is not in the unit of the other numbers"):
        features(cells)


def test_a_percentage_meets_its_fraction_and_its_bare_number():
    signed, fractions, bare = ["15%", "7.5%", "40%"], [0.15, 0.075, 0.4], [15, 7.5, 40]
    for first, second in [(signed, fractions), (fractions, signed), (signed, bare), (bare, signed)]:
        featuriser = Featuriser()
        X = featuriser.fit_transform(pd.DataFrame({"x": first}))
        np.testing.assert_allclose(featuriser.transform(pd.DataFrame({"x": second})), X)
    assert features([*signed, "20"]).ravel().tolist() == [*fractions, 0.2]


def test_a_stored_model_with_no_typical_size_reads_cells_as_it_learnt_them():
    frame = pd.DataFrame({"x": ["84k", "910", "12k"], "y": ["15%", "7.5%", "40%"]})
    stored = Featuriser().fit(frame)._stored()
    for field in stored["recipe"]["fields"]["fields"]:
        del field["encoder"]["typical"]
    assert Featuriser._restore(stored).transform(frame)[0].tolist() == [84, 15]


@pytest.mark.parametrize("odd", ["5 or 6", "500 km", "inf", "1e400"])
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


def test_doubtful_dates_follow_the_other_columns_or_stop():
    frame = pd.DataFrame({"a": ["01/02/2024", "03/02/2024"], "b": ["25/03/2024", "26/03/2024"]})
    february = features(["2024-02-01", "2024-02-03"])
    np.testing.assert_array_equal(Featuriser().fit_transform(frame)[:, :1], february)
    told = Featuriser(kinds={"a": "day-first"})
    np.testing.assert_array_equal(told.fit_transform(frame[["a"]]), february)
    for unclear in (frame[["a"]], frame.assign(c=["03/25/2024", "03/26/2024"])):
        with pytest.raises(ValueError, match=r"'01/02/2024', in the column 'a'.*day-first or"):
            Featuriser().fit(unclear)
    assert require_clear(frame, {}) == {"a": "day-first", "b": "day-first"}
    guessed = Featurised.of(Featuriser(), frame[["a"]], guess=True)
    assert guessed.featuriser.kinds == {"a": "month-first"}
    assert Featuriser().fit(frame.assign(a="01/02/2024", b=[1.5, 2])).left_out_ == {"a": "constant"}


def test_a_model_of_typed_dates_does_not_guess_the_order_of_written_ones():
    typed = pd.DataFrame({"a": DAYS[1:], "b": DAYS[:-1]})
    featuriser = Featuriser()
    X = featuriser.fit_transform(typed)
    for spelling in ("%d/%m/%Y", "%m/%d/%Y"):
        written = pd.DataFrame({name: typed[name].dt.strftime(spelling) for name in typed})
        np.testing.assert_array_equal(featuriser.transform(written), X)
        with pytest.raises(ValueError, match="Write the dates as 2024-01-31"):
            featuriser.transform(written[1:])
        assert Drift(featuriser).add(written[1:]).columns() == []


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
        ("PREDICTED_GRADE", NOISE, "name of a result"),
        ("rank", [str(1 + at * 7 % 60) for at in range(60)], None),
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
    "values",
    [
        [*range(0, 200, 9), 999, 999, 999],
        [*range(9, 99, 4), 999],
        [*range(20, 80, 3), 999, 999, 999],
        [5, 99, 499, 999],
        [0] * 9 + [1, 2, 3, 4, 10**7],
        [-1, 0, 1],
        [10, 15, 20, 99],
    ],
)
def test_ordinary_extremes_are_kept(values):
    assert features(values).ravel().tolist() == values


def test_a_recurring_999_far_out_is_a_code_unless_the_column_is_declared():
    frame = pd.DataFrame({"rooms": [999] * 3 + [1, 2, 3, 4, 5] * 4})
    with pytest.warns(UserWarning, match="'999' is a code"):
        assert Featuriser().fit_transform(frame).max() <= 5
    assert Featuriser(kinds={"rooms": "number"}).fit_transform(frame).max() == 999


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
        st.from_regex(
            r"[-($<]?[0-9.,' :]{0,7}[)%ekm+-]?[0-9]?|\d\d?/\d\d?/\d\d|[ab ]", fullmatch=True
        ),
        min_size=2,
        max_size=12,
    )
)
def test_any_cells_give_finite_features(cells):
    frame = pd.DataFrame({"x": cells, "y": NOISE[: len(cells)]})
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        assert np.isfinite(Featurised.of(Featuriser(), frame, guess=True).features).all()


def test_categories_that_follow_another_column_become_one_ordered_feature():
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=400)
    names = np.array(["tiny", "medium", "big", "vast"])[level]
    cells = pd.DataFrame({"a": level + rng.normal(size=400), "b": names})
    X = Featuriser().fit_transform(cells)
    assert X.shape[1] == 2
    assert abs(np.corrcoef(X[:, 1], level)[0, 1]) > 0.98
    assert Featuriser().fit_transform(cells.assign(b=rng.permutation(names))).shape[1] == 5


def test_decomposed_accents_and_line_ends_change_nothing(mixed):
    notes = [f"Café {note} déjà\névité" for note in mixed["note"]]
    others = [unicodedata.normalize("NFD", note).replace("\n", "\r\n") for note in notes]
    np.testing.assert_array_equal(features(others[:30] + notes[30:]), features(notes))
