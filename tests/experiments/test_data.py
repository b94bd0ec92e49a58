from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from experiment_parts import graded_rows
from sklearn import config_context
from sklearn.model_selection import GroupShuffleSplit, KFold

from skordinal import OrdinalLearner
from skordinal.experiments import compare
from skordinal.experiments._data import resolve_datasets
from skordinal.experiments._splits import make_splits

X, RANKS = graded_rows()
ORDER = ["low", "medium", "high"]
Y = np.take(ORDER, RANKS)
GROUPS = np.arange(90) // 6
MIXED = pd.DataFrame(
    {
        "id": [f"item-{row}" for row in range(90)],
        "size": np.where(np.arange(90) % 9, X[:, 0].round(3), np.nan),
        "colour": np.where(X[:, 1] > 0, "red", "blue"),
        "made": pd.Timestamp("2020-06-01") + pd.to_timedelta((99 * X[:, 2]).round(), "D"),
    }
)
small = partial(compare, strategies=["usms"], repeats=1, folds=2, budget=3)


def held_out(comparison, name="data"):
    splits = comparison.results["split"].unique()
    return [comparison.predictions(name, "usms", split).test_rows for split in splits]


@pytest.mark.filterwarnings("ignore:.*3 of 90 rows have no grade")
def test_a_mixed_frame_gives_what_its_file_gives(tmp_path):
    y = pd.Series(Y).mask(np.arange(90) < 3)
    MIXED.assign(grade=y).to_csv(tmp_path / "m.csv", index=False)
    expected = small(tmp_path / "m.csv", target="grade", order=ORDER).results
    polar = pl.from_pandas(MIXED.assign(grade=y)).cast({"grade": pl.Enum(ORDER)})
    for data, options in [
        ((MIXED.set_axis(range(90, 0, -1)), y), {"order": ORDER}),
        ((MIXED, pd.Categorical(y, ORDER, ordered=True)), {}),
        ((polar.drop("grade"), polar["grade"]), {}),
        (polar, {"target": "Grade"}),
    ]:
        with config_context(transform_output="pandas"):
            pd.testing.assert_frame_equal(small({"m": data}, **options).results, expected)


def test_the_default_method_is_the_learners():
    parts = [(np.arange(60), np.arange(60, 90))]
    comparison = compare((MIXED, Y), ["default@default"], order=ORDER, splits=parts, budget=2)
    run = comparison.predictions("data", "default@default", 0)
    seed = make_splits(resolve_datasets((X, RANKS), splits=parts)[0], 1, 2, 0)[0].seed
    learner = OrdinalLearner(MIXED[:60], order=ORDER, random_state=seed)
    rows = run.labelled_rows[:3]
    for expected in run.labelled_rows[3:]:
        rows = learner.teach(rows, Y[rows]).query()
        assert rows == expected
    predicted = learner.teach(rows, Y[rows]).predict(MIXED[60:])
    assert predicted.tolist() == run.grades[run.ranks[-1, 0]].tolist()


def test_each_dataset_may_have_its_own_order():
    data = {"words": (X, Y), "letters": (X, np.take(list("cab"), RANKS)), "numbers": (X, RANKS)}
    areas = small(data, order={"words": ORDER, "letters": list("cab")}).aulc()
    assert areas.loc["words"].equals(areas.loc["letters"])
    assert areas.loc["words"].equals(areas.loc["numbers"])


def test_no_group_is_divided_and_its_column_is_not_learnt():
    frame = pd.DataFrame(X).assign(farm=[f"farm {group}" for group in GROUPS])
    comparison = small((frame, RANKS), groups="farm", repeats=2, folds=3)
    tests = held_out(comparison)
    assert sorted(np.concatenate(tests[:3])) == list(range(90))
    assert all(set(np.bincount(GROUPS[test])) <= {0, 6} for test in tests)
    assert len({tuple(test) for test in tests}) > 3
    assert comparison.results.equals(small((X, RANKS), groups=GROUPS, repeats=2, folds=3).results)


@pytest.mark.filterwarnings("ignore:.*rows have no grade")
def test_given_splits_count_rows_as_the_caller_does():
    y = np.where(np.arange(90) % 10, RANKS, np.nan)
    found = held_out(small((X, y), splits=KFold(3).split(X), repeats=4))
    assert [test.tolist() for test in found] == [
        [row for row in range(start, start + 30) if row % 10] for start in (0, 30, 60)
    ]
    splitter = GroupShuffleSplit(2, random_state=0)
    found = held_out(small((X, RANKS), splits=splitter, groups=GROUPS))
    np.testing.assert_equal(found, [test for _, test in splitter.split(X, groups=GROUPS)])


def test_splits_from_a_column():
    frame = pd.DataFrame(X).assign(part=np.where(np.arange(90) < 60, "Train", "test"))
    comparison = small((frame, RANKS), splits="part", repeats=2)
    np.testing.assert_equal(held_out(comparison), [np.arange(60, 90)] * 2)
    assert comparison.aulc()["usms"].nunique() == 2
    folds = frame.assign(part=np.arange(90) % 3 - 1)
    found = held_out(small((folds, RANKS), splits="part", repeats=5))
    np.testing.assert_equal(found, [np.arange(1, 90, 3), np.arange(2, 90, 3)])


def test_other_groups_are_not_mixed_into_a_folder(tmp_path):
    small((X, RANKS), metrics="mae", out=tmp_path)
    with pytest.raises(ValueError, match="data data was"):
        small((X, RANKS), groups=GROUPS, out=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": {"dada": ORDER}}, "names the dataset 'dada'"),
        ({"groups": GROUPS[1:]}, "each of the 90 rows"),
        ({"groups": "farm"}, "no named columns"),
        ({"groups": [None, *GROUPS[1:]]}, "1 graded rows have no group"),
        ({"groups": GROUPS % 2, "folds": 3}, "do not fill 3 folds"),
        ({"groups": RANKS}, "has no row of the grade"),
        ({"splits": [(range(60), range(59, 90))]}, "no row twice"),
        ({"splits": [(range(60), range(60, 91))]}, "from 0 to 89"),
        ({"splits": []}, "needs graded rows"),
    ],
)
def test_mistakes_get_a_message(options, message):
    with pytest.raises(ValueError, match=message):
        small((X, RANKS), **options)


def test_a_files_numbered_categories_are_categories_as_in_its_frame(tmp_path):
    sites = pd.Categorical((GROUPS % 4).astype(str))
    frame = pd.DataFrame({"size": X[:, 0], "site": sites, "grade": RANKS})
    frame.to_parquet(tmp_path / "sites.parquet")
    for source in (frame, tmp_path / "sites.parquet"):
        (dataset,) = resolve_datasets(source, "grade")
        assert dataset.featuriser.fit(dataset.X).kinds_ == {"size": "number", "site": "category"}
