"""The learner on data frames: mixed columns, index labels, and reasons in the user's own names."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

from skordinal import GPORClassifier, OrdinalLearner
from skordinal.features import Featuriser

ORDER = ["low", "medium", "high"]


@pytest.fixture(scope="module")
def items():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=300),
            "wear": rng.normal(size=300),
            "noise": np.where(rng.random(300) < 0.1, np.nan, rng.normal(size=300)),
            "maker": rng.choice(["north", "south", "west"], 300),
        }
    )
    score = frame["size"] - 0.7 * frame.wear + frame.maker.map({"north": 1, "south": -1, "west": 0})
    return frame, np.array(ORDER)[np.digitize(score, [-0.7, 0.7])]


@pytest.fixture(scope="module")
def taught(items):
    return OrdinalLearner(items[0], order=ORDER).teach(range(80), items[1][:80])


def test_a_mixed_frame_needs_no_pipeline(items, taught):
    frame, grades = items
    predicted = taught.predict(frame[frame.columns[::-1]])
    assert (predicted == grades).mean() > 0.85
    assert (predicted == taught.predict()).all()
    np.testing.assert_allclose(taught.predict_proba(frame), taught.predict_proba(), atol=1e-9)


def test_polars_and_a_pipeline_give_the_same(items, taught):
    frame, grades = items
    pipeline = make_pipeline(Featuriser(), GPORClassifier(cost="absolute"))
    for X, estimator in [(pl.from_pandas(frame), None), (frame, pipeline)]:
        learner = OrdinalLearner(X, order=ORDER, estimator=estimator).teach(range(80), grades[:80])
        assert (learner.predict(X) == taught.predict()).mean() > (0.9 if estimator else 0.999)


def test_drivers_have_the_users_names_and_directions(taught):
    drivers = taught.drivers().set_index("column")
    assert drivers.index[-1] == "noise" and drivers.importance.sum() == pytest.approx(1)
    assert drivers.direction[["size", "wear"]].tolist() == ["rises", "falls"]
    assert drivers.text["maker"] == "maker: highest grades for north, lowest for south"


def test_a_row_is_explained_by_its_unusual_cell(items, taught):
    frame, grades = items
    row = int(frame["size"].argmax())
    explanation = taught.explain(row)
    column, value, effect = explanation.reasons[0]
    assert (column, value) == ("size", frame["size"].max()) and effect > 0.3
    for near, grade in explanation.nearest:
        assert near < 80 and near != row and grade == grades[near] and frame["size"][near] > 0


def test_a_hint_is_compared_with_the_person(items):
    frame, grades = items
    ranks = pd.Categorical(grades, ORDER).codes
    hint = np.minimum(ranks + (np.arange(300) % 2), 2)
    learner = OrdinalLearner(
        frame.assign(guess=np.array(ORDER)[hint]), order=ORDER, rises_with=["guess"]
    )
    assert learner.hint_report().bias.isna().all()
    (report,) = learner.teach(range(60), grades[:60], at_random=True).hint_report().itertuples()
    assert (report.hint, report.n_answers) == ("guess", 60) and "too high" in report.text
    assert report.bias == pytest.approx((hint - ranks).mean(), abs=0.08)
    assert report.error_before == pytest.approx((hint - ranks).mean(), abs=0.08)
    assert report.error_after < report.error_before


@pytest.fixture
def shuffled(items):
    frame = items[0].sample(frac=1, random_state=0)
    return frame, pd.Series(items[1]).loc[frame.index], OrdinalLearner(frame, order=ORDER)


def test_index_labels_are_refused(shuffled):
    frame, grades, learner = shuffled
    labels = frame.index[learner.query(3)]
    with pytest.raises(ValueError, match=r"index labels.*get_indexer"):
        learner.teach(labels, grades[labels])
    assert learner.n_labels_ == 0


def test_numbers_that_may_be_labels_get_a_word(shuffled):
    frame, _, learner = shuffled
    with pytest.warns(UserWarning, match="taken as a position"):
        learner.teach(frame.index[learner.query()[0]], "low")


@pytest.mark.filterwarnings("error")
def test_positions_get_none(shuffled):
    _, grades, learner = shuffled
    rows = learner.query(2)
    learner.teach(rows, grades.to_numpy()[rows]).teach([7, 8], grades.iloc[[7, 8]]).forget(rows)
    assert learner.labelled_.tolist() == [7, 8]


def test_new_rows_bring_embeddings_if_the_pool_did():
    embeddings = np.random.default_rng(0).normal(size=(40, 4))
    frame, grades = pd.DataFrame({"size": np.arange(40) % 7}), (embeddings[:, 0] > 0).astype(int)
    learner = OrdinalLearner(frame, order=[0, 1], embeddings=embeddings)
    learner.teach(range(20), grades[:20])
    assert (learner.predict(frame, embeddings=embeddings) == learner.predict()).all()
    proba = learner.predict_proba(frame[:3], embeddings=embeddings[:3])
    np.testing.assert_allclose(proba, learner.predict_proba()[:3], atol=1e-5)
    with pytest.raises(ValueError, match="no `embeddings=`"):
        OrdinalLearner(frame, order=[0, 1]).predict(frame, embeddings=embeddings)


def test_a_polars_frame_of_numbers_and_dates():
    frame = pd.DataFrame({"size": np.arange(30.0) % 7, "made": pd.date_range("2020", periods=30)})
    ours, theirs = (
        OrdinalLearner(X, order=[0, 1]).teach(range(9), frame["size"][:9] // 4).predict_proba()
        for X in (frame, pl.from_pandas(frame))
    )
    np.testing.assert_allclose(ours, theirs)


def test_a_hint_in_an_array_is_reported():
    grades = np.arange(40) % 3
    X = np.column_stack([grades, np.arange(40) % 7])
    learner = OrdinalLearner(X, order=[0, 1, 2], rises_with=["x0"]).teach(
        range(30), grades[:30], at_random=True
    )
    assert learner.hint_report()["error_before"].item() < 0.1


@pytest.mark.parametrize("cells", [1, 250, 2**20])
def test_a_reason_is_the_mean_effect_of_swapping_one_cell(cells, monkeypatch):
    monkeypatch.setattr("skordinal.estimates._reasons._BATCH_CELLS", cells)
    X = np.random.default_rng(0).integers(3, size=(24, 5)) * [1.0, 1, 1, 1, 0]
    learner = OrdinalLearner(X, order=[0, 1, 2]).teach(range(12), X[:12, 0])
    reasons = {name: effect for name, _, effect in learner.explain(20, n=5).reasons}
    for column in range(5):
        swapped = np.where(np.arange(5) == column, X, X[20])
        ranks = learner.predict_proba(np.vstack([X[20], swapped])) @ np.arange(3)
        assert reasons[f"x{column}"] == pytest.approx(ranks[0] - ranks[1:].mean(), abs=1e-5)
