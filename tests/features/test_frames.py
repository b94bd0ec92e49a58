"""Typed frames, and the featuriser as a scikit-learn transformer."""

import datetime
import decimal
import io
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skordinal.features import Featuriser, featuriser_for, warnings_once
from skordinal.tables import Table

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def typed_frame(n_rows=80):
    rng = np.random.default_rng(0)
    size = rng.normal(size=n_rows).round(3)
    moments = pd.Timestamp("2020", tz="Europe/Paris") + pd.to_timedelta(
        rng.integers(10**8, size=n_rows), "s"
    )
    frame = pd.DataFrame(
        {
            "size": pd.array(size, "Float64"),
            "count": pd.array((3 * size + rng.integers(9, size=n_rows)).astype(int), "Int64"),
            "ok": pd.array(size > 0, "boolean"),
            "colour": pd.Categorical(rng.choice(["red", "green", "blue"], n_rows)),
            "shop": pd.array(rng.choice(["north", "south", "east"], n_rows), "string"),
            "when": moments,
            "day": pd.Series(moments.date, dtype=object),
            "wait": pd.to_timedelta(rng.integers(-(10**5), 10**6, size=n_rows), "s"),
            "stay": pd.to_timedelta(rng.integers(9, size=n_rows), "D"),
            "price": [
                decimal.Decimal(int(cents)) / 100 for cents in rng.integers(999, size=n_rows)
            ],
            "tools": [rng.choice(list("abcd"), rng.integers(3), False).tolist() for _ in size],
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1)


def as_text(frame):
    return pd.read_csv(io.StringIO(frame.to_csv(index=False)), dtype=str, keep_default_na=False)


def as_polars(frame):
    return pl.from_pandas(frame.assign(price=frame["price"].astype(float)))


def as_arrow_backed(frame):
    return as_polars(frame).to_pandas(use_pyarrow_extension_array=True)


@pytest.mark.parametrize(
    "convert",
    [
        as_text,
        as_polars,
        as_arrow_backed,
        lambda frame: as_text(frame).astype(object),
        lambda frame: as_text(frame).astype(pd.StringDtype("python")),
        lambda frame: frame.astype(object),
        lambda frame: as_polars(frame).to_arrow(),
        lambda frame: frame.to_dict("records"),
    ],
)
def test_every_form_of_a_table_gives_the_same_features(convert):
    frame = typed_frame()
    first, second = Featuriser(), Featuriser()
    X = first.fit_transform(frame)
    assert first.kinds_ == {
        **dict.fromkeys(["size", "count", "wait", "stay", "price"], "number"),
        **dict.fromkeys(["ok", "colour", "shop", "tools"], "category"),
        **dict.fromkeys(["when", "day"], "date"),
    }
    np.testing.assert_allclose(first.transform(convert(frame)), X, atol=1e-9)
    np.testing.assert_allclose(second.fit_transform(convert(frame)), X, atol=1e-9)
    np.testing.assert_allclose(second.transform(frame), X, atol=1e-9)


def named(cells, **options):
    featuriser = Featuriser(**options).set_output(transform="pandas")
    return featuriser.fit_transform(pd.DataFrame({"x": cells})).to_dict("list")


def test_durations_are_hours():
    waits = [datetime.timedelta(hours=hours) for hours in (1.5, 50, -2)]
    for cells in (waits, list(map(str, waits)), pd.to_timedelta(waits).astype(str)):
        assert named(cells) == {"x": [1.5, 50, -2]}


@pytest.mark.parametrize(
    "cells",
    [
        [[1], [2], [1, 2], [2, 3]],
        [np.array([1]), (2,), {1, 2}, ["2", "3"]],
        ["[1]", '["2"]', "['1', '2']", "[2 3]"],
        ["1", "2", "1, 2", "2, 3"],
        ["1", "2", "1;2", "3;2"],
    ],
)
def test_a_cell_may_hold_several_choices(cells):
    assert named(cells) == {
        "x has 1": [1, 0, 1, 0],
        "x has 2": [0, 1, 1, 1],
        "x has 3": [0, 0, 0, 1],
    }


def test_choices_that_could_be_decimals_stop_unless_something_settles_it():
    cells = ["1", "2", "1,2", "2,3"]
    with pytest.raises(ValueError, match="'1,2', in the column 'x', is two choices or a decimal"):
        named(cells)
    assert len(named(cells, kinds={"X": "choices"})) == 3
    assert named(cells, kinds={"x": "decimal-comma"}) == {"x": [1, 2, 1.2, 2.3]}
    assert len(named(cells, kinds={"x": "category"})) == 4
    assert named(["1", "1,5", "2", "2,5"]) == {"x": [1, 1.5, 2, 2.5]}
    beside_points = pd.DataFrame({"x": cells, "y": ["0.5", "0.25", "1", "2"]})
    assert Featuriser().fit(beside_points).kinds_["x"] == "category"


def test_ordered_categories_are_ranks():
    sizes, cells = ["small", "medium", "large"], ["large", "small", "medium"]
    frame = pd.DataFrame({"x": pd.Categorical(cells, sizes, ordered=True)})
    featuriser = Featuriser().fit(frame)
    for other in (frame, as_text(frame), pl.DataFrame({"x": cells})):
        assert featuriser.transform(other).ravel().tolist() == [2, 0, 1]
    enum = pl.DataFrame({"x": pl.Series(cells, dtype=pl.Enum(sizes))})
    assert Featuriser().fit_transform(enum).ravel().tolist() == [2, 0, 1]
    assert named(cells, kinds={"x": sizes}) == {"x": [2, 0, 1]}


def test_a_table_s_categories_are_read_as_its_frame_s_are():
    sizes = pd.Categorical(["large", "small", "medium"] * 2, ["small", "medium", "large"], True)
    frame = pd.DataFrame({"size": sizes, "ward": pd.Categorical(["1", "2", "10"] * 2), "own": 0.5})
    table = Table.from_frame(frame.assign(key=list("abcdef"), grade=[1, 2] * 3))
    featuriser = featuriser_for(table, unlearnt=["grade"], id_column="key", ignore="own")
    X = featuriser.fit_transform(table.cells)
    assert featuriser.kinds_ == {"size": "category", "ward": "category"}
    np.testing.assert_array_equal(X, Featuriser().fit_transform(frame))
    assert X[:3, 0].tolist() == [2, 0, 1]


def test_a_confidence_of_the_user_s_own_is_a_feature():
    frame = pd.DataFrame({"confidence": [0.2, 0.9, 0.4], "size": [3.5, 1, 2]})
    assert list(Featuriser().fit(frame).kinds_) == ["confidence", "size"]


def test_what_pandas_makes_of_a_file_is_still_recognised():
    text = "zip,pool\n" + "02134,None\n10001,big\n00501,small\n" * 3
    cells = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    featuriser = Featuriser()
    X = featuriser.fit_transform(cells)
    np.testing.assert_array_equal(featuriser.transform(pd.read_csv(io.StringIO(text))), X)


@pytest.mark.parametrize("factor", [1e160, 1e-160, 1e300])
@pytest.mark.parametrize("convert", [as_text, pd.DataFrame])
def test_huge_and_tiny_numbers_keep_their_proportions(factor, convert):
    frame = typed_frame()[["size", "count"]].astype(float)
    X, scaled = (Featuriser().fit_transform(convert(each)) for each in (frame, frame * factor))
    assert 1e-3 < np.abs(scaled).max() < 1e3
    np.testing.assert_allclose(scaled / scaled.std(axis=0), X / X.std(axis=0), atol=1e-6)


@pytest.mark.parametrize("convert", [as_text, pd.DataFrame])
def test_the_order_of_rows_and_columns_changes_nothing(convert):
    frame = convert(typed_frame(11_000).drop(columns=["day", "price", "wait"]))
    rows = np.random.default_rng(0).permutation(len(frame))
    X = Featuriser().fit_transform(frame)
    np.testing.assert_array_equal(Featuriser().fit_transform(frame.iloc[rows, ::-1]), X[rows])


def test_hints_have_a_direction_and_a_rank():
    frame = pd.DataFrame(
        {
            "rule": ["High", "low", "", "medium"],
            "id": [4, 3, 2, 1],
            "late": ["yes", "no", "no", "yes"],
        }
    )
    featuriser = Featuriser(
        rises_with="RULE", falls_with=["id", "late"], order=["low", "medium", "high"]
    )
    X = featuriser.fit_transform(frame)
    hints = {block.column: block for block in featuriser.blocks_ if block.direction}
    assert {name: block.direction for name, block in hints.items()} == {
        "rule": 1,
        "id": -1,
        "late": -1,
    }
    assert X[[0, 1, 3], hints["rule"].start].tolist() == [2, 0, 1]
    assert X[:, hints["late"].start].tolist() == [1, 0, 0, 1]
    expected = pd.DataFrame({"rule": [2, 0, np.nan, 1]})
    pd.testing.assert_frame_equal(featuriser._hint_ranks(frame), expected)
    scores = pd.DataFrame({"score": [10, 25, 40], "price": [1, 50, 900]})
    featuriser = Featuriser(rises_with=["score", "price"], order=[10, 20, 30, 40]).fit(scores)
    assert featuriser._hint_ranks(scores).to_dict("list") == {"score": [0, 1.5, 3]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rises_with": ["colour"]}, "cannot rise or fall with the column 'colour'"),
        ({"rises_with": ["size"], "falls_with": ["size"]}, "in both"),
        ({"rises_with": ["size"], "ignore": ["size"]}, "`ignore=`"),
        ({"falls_with": ["weight"]}, "no column 'weight'"),
        ({"kinds": {"size": "float"}}, "The kinds are number"),
        ({"kinds": ["size"]}, "must map"),
        ({"kinds": {"colour": "number"}}, "'colour' holds no number"),
    ],
)
def test_mistaken_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        Featuriser(**options).fit(typed_frame())


def test_blocks_and_names_cover_the_features():
    featuriser = Featuriser()
    X = featuriser.fit_transform(typed_frame(), embeddings=np.eye(80, 3))
    names = featuriser.get_feature_names_out()
    assert len(set(names)) == X.shape[1]
    covered = [at for block in featuriser.blocks_ for at in range(block.start, block.stop)]
    assert covered == list(range(X.shape[1]))
    for block in featuriser.blocks_:
        assert all(name.startswith(block.column) for name in names[block.start : block.stop])


def test_copies_give_the_same_features():
    frame = typed_frame().assign(note=[f"the {at % 7} pipes of {at} leak" for at in range(80)])
    featuriser = Featuriser(rises_with=["size"])
    X = featuriser.fit_transform(frame)
    for copy in (
        pickle.loads(pickle.dumps(featuriser)),
        Featuriser._restore(featuriser._stored()),
        clone(featuriser).fit(frame),
    ):
        np.testing.assert_array_equal(copy.transform(frame), X)
        assert copy.blocks_ == featuriser.blocks_


def test_in_a_pipeline_with_frames_for_output():
    frame = typed_frame().set_axis(range(100, 180))
    y = frame["size"].fillna(0).to_numpy(float) > 0
    with sklearn.config_context(transform_output="pandas"):
        pipeline = make_pipeline(
            Featuriser(ignore=["when", "day"]), LogisticRegression(solver="liblinear")
        )
        assert pipeline.fit(frame, y).score(frame, y) > 0.9
        assert pipeline[0].transform(frame).index.equals(frame.index)
    assert "colour=red" in pipeline[-1].feature_names_in_


def test_many_wide_embeddings_are_narrowed_to_their_leading_axes():
    rng = np.random.default_rng(0)
    hidden = rng.standard_normal((66_000, 5), np.float32)
    embeddings = hidden @ rng.standard_normal((5, 256), np.float32)
    X = Featuriser().fit_transform(pd.DataFrame(index=range(66_000)), embeddings=embeddings)
    assert X.shape == (66_000, 192)
    np.testing.assert_allclose(
        np.linalg.norm(X[:99, :5], axis=1), np.linalg.norm(embeddings[:99], axis=1), rtol=1e-4
    )


def test_features_that_cannot_fit_are_refused():
    embeddings = np.broadcast_to(np.float32(1), (10, 2))
    featuriser = Featuriser().fit(pd.DataFrame(index=range(10)), embeddings=embeddings)
    with pytest.raises(MemoryError, match=r"needs 160.0 GB of memory"):
        featuriser.transform(
            pd.DataFrame(index=range(10**10)),
            embeddings=np.broadcast_to(np.float32(1), (10**10, 2)),
        )


def test_chunks_of_a_file_from_another_country_are_read_alike():
    first = pd.DataFrame({"x": ["1.5", "2.25", "3"], "day": ["1/31/2024", "2/1/2024", "3/2/2024"]})
    new = pd.DataFrame({"x": ["1,250", "2", "0,5"], "day": ["1/2/2024", "2/3/2024", "31/1/2024"]})
    featuriser = Featuriser().fit(first)
    X = featuriser.transform(new)
    assert X[:, -1].tolist() == [1.25, 2, 0.5]
    chunks = [new[at : at + 1] for at in range(3)]
    settled = featuriser._for_chunks(chunks)
    np.testing.assert_array_equal(np.vstack(list(map(settled.transform, chunks))), X)


def test_warnings_about_chunks_add_up():
    featuriser = Featuriser().fit(pd.DataFrame({"x": ["a", "b", "c"] * 2}))
    with warnings.catch_warnings(record=True, action="always") as caught, warnings_once():
        for cell in "dde":
            featuriser.transform(pd.DataFrame({"x": [cell, "a"]}))
    assert [str(warning.message) for warning in caught] == [
        "Column 'x': 'd', 'e' are each not a value of the first table; read as blank in 3 rows."
    ]


def test_a_short_table_of_repeated_text_is_quiet():
    notes = [f"Note about item {name} in the store" for name in "abcdefghi"] + ["Same text"] * 3
    assert np.isfinite(Featuriser().fit_transform(pd.DataFrame({"note": notes}))).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([Featuriser()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_long_columns_of_distinct_cells_are_read_as_short_ones_are():
    rng = np.random.default_rng(0)
    moments = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=21_000), "s")
    frame = pd.DataFrame({"x": rng.normal(size=21_000).round(6), "when": moments})
    cells = as_text(frame.mask(rng.random(frame.shape) < 0.1))
    cells.loc[[5, 6], "x"] = "n/a", "5 or 6"
    featuriser = Featuriser()
    with pytest.warns(UserWarning, match="'5 or 6' is not a number.* 1 row"):
        X = featuriser.fit_transform(cells)
    np.testing.assert_array_equal(featuriser.transform(cells[7:900]), X[7:900])


def test_a_new_table_may_spell_out_the_unit():
    featuriser = Featuriser().fit(pd.DataFrame({"price": [1200.5, 80]}))
    assert featuriser.transform(pd.DataFrame({"price": ["$1,200.50"]})).tolist() == [[1200.5]]
    assert featuriser.transform(pd.DataFrame({"price": ["1.2k"]})).tolist() == [[1200]]


def test_lists_of_measurements_are_embeddings():
    frame = pd.DataFrame({"x": [None, [0.5, 1, 2], [1.5, 3, 0]]})
    featuriser, expected = Featuriser(), [[1, 2, 1], [0.5, 1, 2], [1.5, 3, 0]]
    for form in (as_text(frame), pl.from_pandas(frame), frame):
        assert featuriser.fit_transform(form).tolist() == expected
        assert Featuriser._restore(featuriser._stored()).transform(frame).tolist() == expected
    assert featuriser.blocks_ == [("x", "embedding", 0, 3, 0)]
    with pytest.raises(ValueError, match=r"lists of 3 finite numbers, but also '\[1.5\]'"):
        featuriser.transform(pd.DataFrame({"x": [[1.5]]}))
