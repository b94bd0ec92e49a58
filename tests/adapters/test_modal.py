import pickle
import subprocess
import sys
from functools import partial

import modAL
import numpy as np
import pandas as pd
import pytest
from loops import ORDER, graded_rows, modal_loop
from modAL.uncertainty import margin_sampling as stock_margin_sampling
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skordinal import KELMORClassifier, MLRPAClassifier
from skordinal.adapters.modal import (
    ActiveLearner,
    aocecm_sampling,
    margin_sampling,
    threshold_sampling,
)

X, RANKS = graded_rows()
GRADES = np.array(ORDER)[RANKS]


def started(estimator=None, X=X, y=GRADES, strategy=aocecm_sampling):
    estimator = KELMORClassifier(order=ORDER) if estimator is None else estimator
    return ActiveLearner(estimator, strategy, X_training=X[:9], y_training=y[:9])


def test_a_frame_with_numbered_columns_gives_rows():
    frame = pd.DataFrame(X[:6], index=range(10, 16))
    learner = ActiveLearner(KELMORClassifier(order=ORDER), aocecm_sampling)
    positions, rows = learner.query(frame, n_instances=2)
    assert rows.shape == (2, 4)
    assert rows.index.tolist() == (positions + 10).tolist()


@pytest.mark.parametrize(
    ("as_X", "as_y"),
    [(np.asarray, np.asarray), (pd.DataFrame, pd.Series), (sparse.coo_array, list), (list, list)],
)
def test_teaching_extends_the_model_to_equal_a_refit(as_X, as_y, monkeypatch):
    learner = ActiveLearner(KELMORClassifier(), X_training=as_X(X[:1]), y_training=as_y(RANKS[:1]))
    expected = KELMORClassifier().fit(X[:12], RANKS[:12]).predict_proba(X)
    monkeypatch.setattr(KELMORClassifier, "fit", lambda *_: pytest.fail("refitted"))
    for rows in (slice(1, 2), slice(2, 10), slice(10, 12)):
        learner.teach(as_X(X[rows]), as_y(RANKS[rows]))
    assert_allclose(learner.predict_proba(X), expected, atol=1e-9)
    assert len(set(aocecm_sampling(learner, as_X(X[12:]), 2)[0])) == 2


@pytest.mark.parametrize(
    "disturb",
    [
        lambda learner: learner.estimator.set_params(C=1.0),
        lambda learner: learner.estimator.fit(X[30:], GRADES[30:]),
        lambda learner: learner.teach(X[30:], GRADES[30:], only_new=True),
        lambda learner: learner.teach(X[30:], GRADES[30:], bootstrap=True),
        lambda learner: learner.fit(X[:9], GRADES[:9], sample_weight=np.arange(9)),
        lambda learner: setattr(learner, "y_training", GRADES[20:29]),
    ],
)
def test_teaching_refits_when_the_model_is_not_that_of_the_stored_rows(disturb):
    learner = started()
    disturb(learner)
    learner.teach(X[9:10], GRADES[9:10])
    refit = clone(learner.estimator).fit(learner.X_training, learner.y_training)
    assert_allclose(learner.predict_proba(X), refit.predict_proba(X))


@pytest.mark.parametrize("as_Y", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_mlrpa_learns_as_from_one_pass(as_Y):
    Y = (X[:, :3] > 0).astype(int)
    learner = ActiveLearner(MLRPAClassifier(), threshold_sampling, X[:10], as_Y(Y[:10]))
    positions, rows = learner.query(X[10:], n_instances=2)
    learner.teach(rows, as_Y(Y[10:][positions]))
    taught = [*range(10), *(positions + 10)]
    expected = MLRPAClassifier().fit(X[taught], Y[taught]).decision_function(X)
    assert_allclose(learner.estimator.decision_function(X), expected)


@pytest.mark.parametrize("method", ["teach", "fit"])
@pytest.mark.parametrize(
    ("rows", "grades", "message"),
    [
        (X[9:11], ["low", "hihg"], "Unknown grade 'hihg'"),
        (X[9:11], ["low", None], "NaN, None or NA"),
        (np.full((2, 4), np.inf), ["low", "low"], "infinity"),
        (X[9:11], ["low"], "inconsistent numbers"),
        (X[9:11, 0], ["low", "low"], r"X\[\[i\]\]|2D array"),
    ],
)
def test_a_failed_call_changes_nothing(method, rows, grades, message):
    learner = started()
    before = learner.predict_proba(X), learner.query(X[9:])[0]
    with pytest.raises(ValueError, match=message):
        getattr(learner, method)(rows, grades)
    assert len(learner.X_training) == len(learner.y_training) == 9
    assert_array_equal(learner.predict_proba(X), before[0])
    assert learner.query(X[9:])[0] == before[1]


def test_a_pipeline_whose_last_step_fails_keeps_its_scaling():
    learner = started(make_pipeline(StandardScaler(), SVC()), y=RANKS)
    before = learner.estimator.decision_function(X)
    with pytest.raises(ValueError, match="Unknown label type"):
        learner.teach(100 * X[9:10], [0.5])
    assert_array_equal(learner.estimator.decision_function(X), before)


def test_a_frames_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=list("abcd"))
    learner = started(X=frame)
    assert learner.query(frame[list("abdc")][9:])[0] == learner.query(frame[9:])[0]
    learner.teach(frame[list("abdc")][9:10], ["low"])
    assert_array_equal(learner.X_training[-1:], X[9:10])
    with pytest.raises(ValueError, match="no column 'd'"):
        learner.teach(frame[list("abc")][10:11], ["low"])


@pytest.mark.parametrize(
    ("pool", "options", "message"),
    [
        (X[:0], {}, "exhausted"),
        (X[9:11], {"n_instances": 3}, "only 2 are unlabelled"),
        (X[9:], {"n_instances": 0}, "1 or more"),
        (X[9:, :3], {}, "same columns"),
        (X[9:] * np.nan, {}, "NaN"),
        (X[9:], {"subset": "k-means"}, "subset must be"),
        (X[9:], {"order": ORDER[::-1]}, "same order"),
    ],
)
def test_a_bad_query_is_refused(pool, options, message):
    with pytest.raises(ValueError, match=message):
        started().query(pool, **options)


def test_text_grades_need_an_order_and_a_bare_estimator_will_not_do():
    with pytest.raises(ValueError, match="need an order"):
        started(SVC()).query(X[9:])
    with pytest.raises(TypeError, match="Pass a modAL learner"):
        aocecm_sampling(SVC(), X)


def test_a_pool_of_texts_in_a_list():
    texts = [f"{grade} case{row % 7}" for row, grade in enumerate(GRADES)]
    learner = started(make_pipeline(TfidfVectorizer(), KELMORClassifier(order=ORDER)), X=texts)
    positions, rows = learner.query(texts[9:], n_instances=2)
    learner.teach(rows, GRADES[9:][positions])
    assert learner.X_training == texts[:9] + [texts[9 + position] for position in positions]


def test_a_cold_start_without_an_order():
    learner = ActiveLearner(KELMORClassifier(), aocecm_sampling)
    assert len(set(modal_loop(X, RANKS * 7 + 3, [1] * 8, learner))) == 8


def test_taught_rows_left_in_the_pool_count_as_unlabelled():
    assert sorted(started().query(X[:9], n_instances=9)[0]) == list(range(9))


def test_our_margin_sampling_agrees_with_modals():
    ours, theirs = started(strategy=margin_sampling), started(strategy=stock_margin_sampling)
    assert modal_loop(X[9:], GRADES[9:], [1] * 5, ours) == modal_loop(
        X[9:], GRADES[9:], [1] * 5, theirs
    )


def test_a_strategy_that_returns_bare_positions_runs_once_and_keeps_its_batch():
    calls = []
    learner = started(strategy=lambda learner, pool: calls.append(1) or np.array([4, 2]))
    assert learner.query(X)[0].tolist() == [4, 2]
    assert calls == [1]


def test_a_committee_is_queried_on_the_rows_of_all_its_members():
    def member(estimator, rows):
        pipeline = make_pipeline(StandardScaler(), estimator)
        return ActiveLearner(pipeline, aocecm_sampling, 50 * X[rows], GRADES[rows])

    members = [member(KELMORClassifier(order=ORDER), slice(0, 7)), member(SVC(), slice(3, 12))]
    committee = modAL.Committee(members, aocecm_sampling)
    alone = member(KELMORClassifier(order=ORDER), slice(0, 12))
    loop = partial(modal_loop, 50 * X[12:], GRADES[12:], [1, 2, 1])
    assert loop(committee) == loop(alone)
    with pytest.raises(ValueError, match="Unknown grade"):
        committee.teach(X[:1], ["hihg"])
    assert [len(member.y_training) for member in committee] == [11, 13]


def test_a_regressor_leaves_the_model_to_the_strategy():
    picks = [started(model, y=RANKS).query(X[9:], 2)[0] for model in (Ridge(), KELMORClassifier())]
    assert_array_equal(*picks)


def test_a_pickled_learner_continues_alike():
    learner = started()
    learner.query(X[9:])
    loop = partial(modal_loop, X[9:], GRADES[9:], [1, 2, 1])
    assert loop(pickle.loads(pickle.dumps(learner))) == loop(learner)


def test_without_modal_the_extra_is_named():
    code = "import sys; sys.modules['modAL'] = None; import skordinal.adapters.modal"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "'modal' extra" in result.stderr
