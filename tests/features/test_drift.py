"""New rows that are unlike the table learnt from, and columns that only graded rows have."""

import numpy as np
import pandas as pd
import pytest

from skordinal import OrdinalLearner, TableGrader
from skordinal.features import Drift, Featurised, Featuriser, UnlikeRowsWarning, unlike_columns


def rooms(n, seed=0):
    rng = np.random.default_rng(seed)
    words = ["damp", "wall", "crack", "roof", "leak", "fine", "new", "old", "door", "tile"]
    return pd.DataFrame(
        {
            "area": rng.lognormal(3, 0.5, n).round(1),
            "share": np.where(rng.random(n) < 0.1, np.nan, rng.uniform(0, 100, n).round(1)),
            "town": rng.choice(list("abcdefghij"), n),
            "seen": pd.Timestamp(2020 + seed, 1, 1) + pd.to_timedelta(rng.integers(0, 300, n), "D"),
            "note": [" ".join(rng.choice(words, rng.integers(4, 12))) for _ in range(n)],
        }
    )


@pytest.fixture(scope="module")
def fitted():
    return Featuriser().fit(rooms(400))


def test_like_rows_of_later_dates_are_quiet(fitted):
    sizes = [1, 2, 3, 5, 10, 30, 100, 1000] * 4
    alarms = [Drift(fitted).add(rooms(n, seed)).columns() for seed, n in enumerate(sizes, 1)]
    assert not any(alarms)


@pytest.mark.parametrize(("n", "factor"), [(1, 1000), (1, 1e-3), (4, 10.76), (12, 2.54)])
def test_other_units_are_caught_in_a_small_file(fitted, n, factor):
    new = rooms(n, 1)
    assert Drift(fitted).add(new.assign(area=new["area"] * factor)).columns() == ["area"]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("share", lambda cells: cells / 100),
        ("share", lambda cells: cells * np.nan),
        ("town", lambda cells: cells + "ton"),
        ("town", lambda cells: cells.replace(dict(zip("abcde", "fghij", strict=True)))),
        ("note", lambda cells: cells * 5),
        ("seen", lambda cells: "soon"),
    ],
)
def test_each_kind_of_column_is_compared(fitted, name, change):
    new = rooms(300, 1)
    drift = Drift(fitted).add(new.assign(**{name: change(new[name])}))
    with pytest.warns(UnlikeRowsWarning, match=f"in '{name}', so"):
        drift.warn()


def test_chunks_count_as_one_table(fitted):
    new = rooms(5000, 1).sort_values("area")
    drift = Drift(fitted)
    assert drift.add(new[:1000]).columns() == ["area"]
    for start in range(1000, 5000, 1000):
        drift.add(new[start : start + 1000])
    assert drift.columns() == []


def test_the_summary_is_stored_and_a_file_without_one_is_quiet(fitted):
    new, stored = rooms(20, 1).assign(area=1e6), fitted._stored()
    assert Drift(Featuriser._restore(stored)).add(new).columns() == ["area"]
    del stored["recipe"]["summaries"]
    assert Drift(Featuriser._restore(stored)).add(new).columns() == []


def test_added_rows_are_compared_by_their_embeddings_too():
    cells, is_new = rooms(200), np.arange(200) >= 60
    embeddings = np.random.default_rng(0).normal(size=(200, 384))
    assert unlike_columns(cells, is_new, embeddings) == []
    assert unlike_columns(cells, is_new, embeddings + 0.3 * is_new[:, None]) == ["embeddings"]


@pytest.mark.parametrize(("n_filled", "is_left_out"), [(20, True), (22, True), (40, False)])
def test_a_column_filled_only_on_graded_rows_is_left_out(n_filled, is_left_out):
    at = np.arange(78)
    table = rooms(78).assign(lead_time=np.where(at < n_filled, at * 1.5, np.nan))
    for cells in (table, table.astype(str)):
        featuriser = Featuriser().fit(cells, ["low"] * 20 + [" "] * 8 + [None] * 50)
        assert ("lead_time" in featuriser.left_out_) == is_left_out
    named = Featuriser(kinds={"lead_time": "number"})
    assert not Featurised.of(named, table, graded=at < 20).featuriser.left_out_


def test_stored_features_come_back_with_their_featuriser():
    first = Featurised.of(Featuriser(ignore=["town"]), rooms(50))
    again = Featurised.restore(first.stored(), Featuriser(ignore=["town"]))
    np.testing.assert_array_equal(again.featuriser.transform(rooms(50)), again.features)


def test_a_grader_of_plain_numbers_notices_other_units(tmp_path):
    frame = rooms(40)[["area"]]
    learner = OrdinalLearner(frame, order=[0, 1]).teach(np.arange(8), frame["area"][:8].gt(20) * 1)
    TableGrader.from_learner(learner).save(tmp_path / "model")
    with pytest.warns(UnlikeRowsWarning, match="'area'"):
        TableGrader.load(tmp_path / "model").predict(frame[:2] * 1000)
