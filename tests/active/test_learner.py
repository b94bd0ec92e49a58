import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM, MCSVMA, ExpectedCostReduction, RandomSampling

PAPER = {"estimator": KELMORClassifier(), "strategy": AOCECM()}


def test_the_defaults_learn_from_a_cold_start(pool):
    learner = pool.learner()
    np.testing.assert_allclose(learner.predict_proba(pool.X).sum(axis=1), 1)
    picks = pool.label(learner, 30)
    assert learner.labelled_.tolist() == sorted(set(picks))
    assert learner.n_labels_ == learner.spent_ == 30
    assert (learner.predict(pool.X) == pool.y).mean() > 0.85
    assert (learner.classes_[learner.predict_proba(pool.X).argmax(axis=1)] == pool.y).mean() > 0.85
    assert learner.feature_importances_.argsort().tolist() == [2, 1, 0]


@pytest.mark.parametrize("strategy", [AOCECM(), ExpectedCostReduction()])
@pytest.mark.parametrize(
    "estimator",
    [KELMORClassifier(order=["poor", "fair", "good", "best"]), SVC(class_weight={"poor": 3})],
)
def test_it_predicts_as_its_estimator_does_whatever_the_strategy(pool, estimator, strategy):
    learner = pool.learner(30, estimator=estimator, strategy=strategy)
    pool.label(learner, 2)
    rows = learner.labelled_
    expected = clone(estimator).fit(pool.X[rows], pool.y[rows]).predict(pool.X)
    assert learner.predict(pool.X).tolist() == expected.tolist()


@pytest.mark.parametrize("strategy", [None, "usms"])
def test_a_regressor_is_wrapped_and_learns_from_a_cold_start(pool, strategy):
    estimator = make_pipeline(StandardScaler(), LinearRegression())
    learner = pool.learner(estimator=estimator, strategy=strategy)
    pool.label(learner, 25)
    assert (learner.predict() == pool.y).mean() > 0.75
    np.testing.assert_allclose(learner.predict_proba().sum(axis=1), 1)


def test_a_pipeline_is_fitted_on_the_whole_pool(pool):
    raw = pool.X * [100, 0.1, 1] + 5
    piped = OrdinalLearner(
        raw, estimator=make_pipeline(StandardScaler(), KELMORClassifier(order=pool.order))
    )
    scaled = StandardScaler().fit_transform(raw)
    plain = OrdinalLearner(scaled, order=pool.order, estimator=KELMORClassifier())
    for learner in (piped, plain):
        learner.teach(range(9), pool.y[:9])
    np.testing.assert_allclose(piped.predict_proba(raw), plain.predict_proba(scaled), atol=1e-9)


def test_a_pipeline_may_take_text_and_categories():
    words = ["awful", "fine", "superb"]
    frame = pd.DataFrame({"note": [f"{w} item {i}" for i in range(9) for w in words]})
    frame["shop"], y = ["a", "b"] * 13 + ["a"], np.tile([0, 1, 2], 9)
    columns = make_column_transformer((TfidfVectorizer(), "note"), (OneHotEncoder(), ["shop"]))
    for X, features in [(frame, columns), (frame["note"].tolist(), TfidfVectorizer())]:
        estimator = make_pipeline(features, KELMORClassifier(gamma=1))
        learner = OrdinalLearner(X, order=[0, 1, 2], estimator=estimator).teach(range(6), y[:6])
        assert learner.query()[0] >= 6
        assert learner.predict(X).tolist() == y.tolist()


@pytest.mark.parametrize("settings", [{}, PAPER])
def test_picks_depend_on_neither_form_nor_row_order(pool, settings):
    expected = pool.label(pool.learner(**settings), 6)
    shuffle = np.random.default_rng(1).permutation(300)
    X = pool.X[shuffle]
    for form in (sparse.csc_array(X), pd.DataFrame(X, index=range(10, 310)), X.tolist()):
        learner, picks = OrdinalLearner(form, order=pool.order, **settings), []
        for _ in range(6):
            rows = learner.query()
            learner.teach(rows, pool.y[shuffle[rows]])
            picks += shuffle[rows].tolist()
        assert picks == expected


@pytest.mark.parametrize(
    "settings", [{}, PAPER, {"estimator": KELMORClassifier()}, {"strategy": MCSVMA()}]
)
def test_a_stored_learner_goes_on_as_an_unbroken_one(pool, settings):
    learner = pool.learner(40, random_state=None, **settings)
    pool.label(learner, 4)
    learner.estimate_error()
    copies = [
        pickle.loads(pickle.dumps(learner)),
        pool.learner(**settings).set_state(json.loads(json.dumps(learner.get_state()))),
    ]
    expected = pool.label(learner, 5)
    for copy in copies:
        assert pool.label(copy, 5) == expected
        assert copy.answers_ == learner.answers_


def test_asking_changes_nothing(pool):
    X = pool.X.copy()
    learner = pool.learner(5)
    rows, state = learner.query(4), learner.get_state()
    assert learner.query(4).tolist() == rows.tolist()
    assert learner.get_state() == state
    assert not set(learner.query(4, exclude=rows)) & set(rows)
    np.testing.assert_array_equal(pool.X, X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda it: it.teach([7, 8], ["good", "godo"]), "Unknown grade 'godo'"),
        (lambda it: it.teach([7, 8], ["good", None]), "position 1"),
        (lambda it: it.teach([7, 8], ["good"]), "2 rows and 1 grades"),
        (lambda it: it.teach([7, 7], ["good", "fair"]), "given twice"),
        (lambda it: it.teach([300], ["good"]), "0 to 299"),
        (lambda it: it.teach([-1], ["good"]), "0 to 299"),
        (lambda it: it.teach([1.5], ["good"]), "positions"),
        (lambda it: it.teach([True], ["good"]), "flatnonzero"),
        (lambda it: it.teach([7], ["good"], annotator=3), "annotator must be"),
        (lambda it: it.teach_range([7], "good", "poor"), "Swap"),
        (lambda it: it.teach_comparison(7, 8, "lower"), "no grade yet"),
        (lambda it: it.teach_comparison(7, 0, "less"), "outcome must be"),
        (lambda it: it.teach_comparison(0, 0, "same"), "itself"),
        (lambda it: it.query(0), "1 or more"),
        (lambda it: it.query(296), "only 295"),
        (lambda it: it.query(exclude=range(300)), "exhausted"),
        (lambda it: it.predict(np.ones((2, 4))), "4 features"),
        (lambda it: it.predict([[1, np.inf, 0]]), "infinity"),
        (lambda it: it.audit_report(), "query_audit"),
        (lambda it: it.set_state(it.get_state() | {"version": 99}), "upgrade"),
        (lambda it: it.set_state(it.get_state() | {"shape": [9, 3]}), "same X"),
        (lambda it: it.set_state(it.get_state() | {"seed": 5, "log": None}), "damaged"),
    ],
)
def test_a_bad_call_is_explained_and_changes_nothing(pool, call, message):
    learner = pool.learner(5)
    state = learner.get_state()
    with pytest.raises(ValueError, match=message):
        call(learner)
    assert learner.get_state() == state


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"X": [[1, np.nan]]}, "NaN"),
        ({"X": [1, 2, 3]}, "2D"),
        ({"X": np.empty((0, 2))}, "at least one row"),
        ({"order": None}, "every grade"),
        ({"estimator": KELMORClassifier(order=[2, 1])}, "same order"),
        ({"estimator": KELMORClassifier(C=-1)}, "C must"),
        ({"estimator": KELMORClassifier(kernel="precomputed")}, "callable"),
        ({"estimator": StandardScaler()}, "classifier or regressor"),
        ({"estimator": make_pipeline(SelectKBest(k=1), SVC())}, "needs labels"),
        ({"estimator": SVC(), "comparison_price": 1}, "GPORClassifier"),
        ({"strategy": "aocecn"}, "Unknown strategy"),
        ({"strategy": ExpectedCostReduction(cost=[[1]])}, "2 x 2"),
        ({"strategy": RandomSampling(), "comparison_price": 1}, "ExpectedCostReduction"),
        ({"prices": [1, 0]}, "above 0"),
        ({"prices": [1, 2, 3]}, "each of the 2 rows"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        OrdinalLearner(**{"X": [[0], [1]], "order": [1, 2]} | settings)


def test_a_model_that_fails_leaves_the_learner_as_it_was(pool):
    def kernel(a, b):
        return np.nan if pool.X[9, 0] in (a[0], b[0]) else a @ b

    learner = pool.learner(5, estimator=KELMORClassifier(kernel=kernel), strategy=RandomSampling())
    state = learner.get_state()
    with pytest.raises(ValueError, match="kernel"):
        learner.teach([8, 9], pool.y[8:10])
    assert learner.get_state() == state


@pytest.mark.parametrize("settings", [{}, PAPER])
def test_correcting_and_forgetting_undo_a_wrong_grade(pool, settings):
    wrong = "poor" if pool.ranks[20] > 1 else "best"
    for n_labels, undo in [
        (21, lambda it: it.teach(20, pool.y[20])),
        (20, lambda it: it.forget(20)),
    ]:
        learner = undo(pool.learner(20, **settings).teach(20, wrong))
        assert learner.labelled_.tolist() == list(range(n_labels))
        clean = pool.learner(n_labels, **settings)
        assert np.abs(learner.predict_proba(pool.X) - clean.predict_proba(pool.X)).mean() < 0.02


def test_a_pool_can_be_labelled_to_its_end():
    learner = OrdinalLearner([[0], [0], [0], [1]], order=[1, 2])
    for grade in (1, 2, 1, 2):
        learner.teach(learner.query(), grade)
    assert learner.ask() == []
    assert learner.should_stop() == "Every row is labelled."
    assert learner.forget(range(4)).n_labels_ == 0


def test_unseeded_transformers_and_inner_estimators_are_repeatable(pool):
    X = np.random.default_rng(0).normal(size=(300, 80))
    estimator = make_pipeline(TruncatedSVD(3), OneVsRestClassifier(RandomForestClassifier(3)))
    first, second = (
        OrdinalLearner(X, order=pool.order, estimator=estimator).teach(range(20), pool.y[:20])
        for _ in range(2)
    )
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    assert estimator[0].random_state is None
