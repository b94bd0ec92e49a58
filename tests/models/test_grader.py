import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from grading_support import ORDER, partly, rooms
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from skordinal import GPORClassifier, KELMORClassifier, OrdinalLearner, TableGrader
from skordinal.features import Featuriser


@pytest.fixture(scope="module")
def fitted():
    frame, truth = rooms()
    return TableGrader(order=ORDER).fit(frame, partly(truth))


def test_it_grades_unseen_rows(fitted):
    frame, truth = rooms(seed=1)
    assert fitted.score(frame, truth) > 0.8
    assert fitted.classes_.tolist() == sorted(ORDER)
    proba = fitted.predict_proba(frame)
    assert (fitted.classes_[proba.argmax(axis=1)] == fitted.predict(frame)).mean() > 0.95


def test_it_is_the_learner_taught_the_graded_rows(fitted):
    frame, truth = rooms()
    learner = OrdinalLearner(frame, order=ORDER).teach(range(40), truth[:40])
    np.testing.assert_array_equal(fitted.predict_proba(frame), learner.predict_proba(frame))
    snapshot = TableGrader.from_learner(learner)
    learner.teach(range(40, 50), ["low"] * 10)
    np.testing.assert_array_equal(snapshot.predict_proba(frame), fitted.predict_proba(frame))
    assert clone(snapshot).get_params() == fitted.get_params()


@pytest.mark.parametrize(
    "spell",
    [
        lambda y: [grade or np.nan for grade in y],
        lambda y: [grade or " " for grade in y],
        lambda y: pd.Series(y, dtype="string"),
        lambda y: pd.DataFrame({"grade": y}),
        pl.Series,
    ],
)
def test_spellings_of_no_grade(fitted, spell):
    frame, truth = rooms()
    other = TableGrader(order=ORDER).fit(frame, spell(partly(truth)))
    np.testing.assert_array_equal(other.predict_proba(frame), fitted.predict_proba(frame))


@pytest.mark.parametrize(
    "spell",
    [
        lambda y: pd.Categorical(y, ORDER, ordered=True),
        lambda y: pd.Series(pd.Categorical(y, ORDER, ordered=True)),
        lambda y: pl.Series(y, dtype=pl.Enum(ORDER)),
    ],
)
def test_an_ordered_type_gives_the_order(fitted, spell):
    frame, truth = rooms()
    other = TableGrader().fit(frame, spell(partly(truth)))
    assert other.order_.tolist() == ORDER
    np.testing.assert_array_equal(other.predict(frame), fitted.predict(frame))


def test_numbers_have_their_own_order(fitted):
    frame, truth = rooms()
    numbers = pd.Series(partly(truth)).map({"low": -1, "medium": 3, "high": 20}).astype("Int64")
    other = TableGrader().fit(frame, numbers)
    assert other.classes_.tolist() == [-1, 3, 20]
    assert ((other.predict(frame) == 20) == (fitted.predict(frame) == "high")).all()


def test_a_grade_never_met_is_never_predicted():
    frame, truth = rooms()
    grader = TableGrader(order=ORDER).fit(frame, np.where(truth == "medium", None, partly(truth)))
    assert set(grader.predict(frame)) == set(grader.classes_) == {"low", "high"}
    np.testing.assert_allclose(grader.predict_proba(frame).sum(axis=1), 1)


def test_the_column_of_grades_is_not_learnt_from(fitted):
    frame, truth = rooms()
    frame["grade"] = partly(truth)
    other = TableGrader(order=ORDER).fit(frame, frame["grade"])
    np.testing.assert_array_equal(other.predict_proba(rooms()[0]), fitted.predict_proba(frame))


@pytest.mark.parametrize("spelling", [[1, 2, 3], ORDER])
def test_the_column_of_grades_is_known_when_scikit_learn_drops_its_name(spelling):
    frame, truth = rooms()
    y = pd.Series(truth).map({"low": 1, "medium": 2, "high": 3}).rename("grade")
    leaky = frame.assign(grade=np.array(spelling)[y - 1])
    run = partial(cross_val_predict, TableGrader(order=[1, 2, 3]), cv=2, method="predict_proba")
    with pytest.warns(UserWarning, match="'grade' holds the grades"):
        np.testing.assert_allclose(run(leaky, y), run(frame, y))
    kept = TableGrader(kinds={"grade": "category"}).fit(leaky, y.to_numpy())
    assert "grade" in kept.featuriser_.kinds_


def test_a_column_that_merely_gives_the_grades_away_is_learnt_from():
    frame = pd.DataFrame({"room": list("ab") * 30})
    grades = np.where(frame["room"] == "a", "low", "high")
    assert TableGrader(order=ORDER).fit(frame, grades).score(frame, grades) == 1


def test_a_column_filled_only_on_graded_rows_is_left_out(fitted):
    frame, truth = rooms()
    seconds = pd.Series(partly(truth)).map({"low": 5, "medium": 9, "high": 30}) + frame.index / 9
    other = TableGrader(order=ORDER).fit(frame.assign(lead_time=seconds), partly(truth))
    assert "lead_time" in other.featuriser_.left_out_
    np.testing.assert_array_equal(other.predict_proba(frame), fitted.predict_proba(frame))


def test_weights_count(fitted):
    frame, truth = rooms()
    grader, is_first = TableGrader(order=ORDER), np.arange(120) < 40
    grader.fit(frame, np.where(is_first, truth, "low"), sample_weight=is_first)
    np.testing.assert_allclose(grader.predict_proba(frame), fitted.predict_proba(frame))
    grader.fit(frame, partly(truth), sample_weight=np.where(truth == "high", 8, 1))
    assert (
        grader.predict_proba(frame)[:, 0].mean() > fitted.predict_proba(frame)[:, 0].mean() + 0.01
    )
    with pytest.raises(ValueError, match="Every graded row"):
        grader.fit(frame, partly(truth), sample_weight=~is_first)


@pytest.mark.parametrize("estimator", [Ridge(), make_pipeline(StandardScaler(), SVR()), SVC()])
def test_any_estimator_can_stand_behind_the_features(estimator, tmp_path):
    frame, truth = rooms()
    grader = TableGrader(order=ORDER, estimator=estimator).fit(frame, truth, sample_weight=2)
    assert grader.score(*rooms(seed=1)) > 0.6
    with pytest.raises(ValueError, match="Pickle this one"):
        grader.save(tmp_path / "m")


def test_other_units_are_named_and_lower_the_confidence(fitted):
    frame = rooms(seed=1)[0]
    usual = fitted.predict_proba(frame).max(axis=1).mean()
    with pytest.warns(UserWarning, match="size"):
        far = fitted.predict_proba(frame.assign(size=1000 * frame["size"] + 9000))
    assert far.max(axis=1).mean() < usual - 0.2


def test_trees_are_saved_as_data_and_a_pickle_holds_no_ungraded_row(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(800, 4)), columns=list("abcd"))
    grades = (frame["a"] > 0.5) * 1 + (frame["b"] > 0.3)
    grader = TableGrader().fit(frame, grades.where(frame.index < 300))
    pickled, (rows,) = pickle.dumps(grader), grader._predictor.inputs(frame[299:301])
    assert [row.tobytes() in pickled for row in rows] == [True, False]
    (tmp_path / "table").touch(0o600)
    grader.save(tmp_path / "m", private_as=tmp_path / "table")
    assert (tmp_path / "m").stat().st_mode == (tmp_path / "table").stat().st_mode
    opened, new = TableGrader.load(tmp_path / "m"), frame[-500:]
    np.testing.assert_allclose(opened.predict_proba(new), grader.predict_proba(new), atol=1e-9)
    assert opened.score(new, grades[-500:]) > 0.97


def test_columns_go_by_name(fitted):
    frame = rooms(seed=1)[0]
    expected = fitted.predict_proba(frame)
    for other in (
        frame.iloc[:, ::-1].assign(extra="x").drop(columns="id"),
        frame.astype(str).rename(columns=str.upper),
        pl.from_pandas(frame),
    ):
        np.testing.assert_allclose(fitted.predict_proba(other), expected, atol=1e-9)
    with pytest.raises(ValueError, match="no column 'colour', 'size' in the new table"):
        fitted.predict(frame.drop(columns=["size", "colour"]))
    with pytest.warns(UserWarning, match="'mauve' is not"):
        assert (fitted.predict(frame.assign(colour="mauve")) == fitted.predict(frame)).mean() > 0.9


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"order": None}, ["low", "high"] * 60, "need an order"),
        ({}, ["low", "huge"] * 60, "Unknown grade 'huge'"),
        ({}, [None] * 120, "No row has a grade"),
        ({}, ["low", "high"], "120 rows"),
        ({"cost": "squared"}, ["low", "high"] * 60, "cost must be"),
    ],
)
def test_a_failed_fit_changes_nothing(fitted, options, y, message):
    frame = rooms()[0]
    grader = pickle.loads(pickle.dumps(fitted)).set_params(**options)
    with pytest.raises(ValueError, match=message):
        grader.fit(frame, y)
    np.testing.assert_array_equal(grader.predict_proba(frame), fitted.predict_proba(frame))


def test_in_scikit_learns_searches():
    frame, truth = rooms()
    with sklearn.config_context(transform_output="pandas"):
        grid = {"ignore": [[], ["size"]]}
        search = GridSearchCV(
            TableGrader(order=ORDER), grid, cv=2, scoring="neg_log_loss", error_score="raise"
        )
        assert search.fit(frame[:60], truth[:60]).best_params_ == {"ignore": []}
    half = np.where(np.arange(120) % 2, truth, None)
    assert cross_val_score(TableGrader(order=ORDER), frame, half, cv=KFold(2)).mean() > 0.7


def test_a_learner_of_plain_numbers_gives_a_grader_too(tmp_path):
    frame, truth = rooms()
    frame = frame[["size"]].fillna(0).assign(noise=np.arange(120) % 7)
    learner = OrdinalLearner(frame, order=ORDER).teach(range(30), truth[:30])
    TableGrader.from_learner(learner).save(tmp_path / "m")
    grader = TableGrader.load(tmp_path / "m")
    np.testing.assert_array_equal(grader.predict(frame.iloc[:, ::-1]), learner.predict())
    with pytest.raises(ValueError, match="'noise' holds gaps"):
        grader.predict(frame.assign(noise=np.nan))


@pytest.mark.parametrize(
    "options",
    [
        {"estimator": make_pipeline(Featuriser(), GPORClassifier())},
        {"estimator": KELMORClassifier(), "featuriser": Featuriser()},
    ],
)
def test_other_estimators_predict_but_are_not_saved(options, tmp_path):
    frame, truth = rooms()
    learner = OrdinalLearner(frame, order=ORDER, **options)
    with pytest.raises(ValueError, match="no answer"):
        TableGrader.from_learner(learner)
    grader = TableGrader.from_learner(learner.teach(range(30), truth[:30]))
    np.testing.assert_array_equal(grader.predict(frame), learner.predict())
    with pytest.raises(ValueError, match="Pickle this one"):
        grader.save(tmp_path / "m")


@pytest.mark.filterwarnings("ignore::UserWarning:skordinal")
@parametrize_with_checks(
    [
        TableGrader(order="sorted", cost=None)
    ],  # The checks want the likeliest grade, not the median.
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Rows of any weight shape the features."
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_grader_of_embeddings_can_be_scored():
    frame, embeddings = pd.DataFrame({"room": list("ab") * 10}), np.arange(20.0)[:, None]
    grades = [1] * 10 + [2] * 10
    grader = TableGrader().fit(frame, grades, embeddings=embeddings)
    assert grader.score(frame, grades, embeddings=embeddings) > 0.8
