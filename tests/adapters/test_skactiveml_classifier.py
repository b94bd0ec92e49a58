import pickle

import numpy as np
import pandas as pd
import pytest
from loops import ORDER, graded_rows, with_gaps
from numpy.testing import assert_allclose, assert_array_equal
from skactiveml import pool
from skactiveml.classifier import ParzenWindowClassifier
from skactiveml.utils import call_func
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skordinal import KELMORClassifier, OrdinalLearner, REDSVMClassifier
from skordinal.adapters.skactiveml import OrdinalClassifier

X, RANKS = graded_rows()
Y = with_gaps(RANKS)
GRADES = np.array(ORDER)[RANKS]
TEXT = with_gaps(GRADES, missing_label=None)


@pytest.mark.parametrize("cost", [None, "absolute"])
@pytest.mark.parametrize("kind", [KELMORClassifier, REDSVMClassifier])
def test_it_is_the_estimator_fitted_on_the_labelled_rows(kind, cost):
    estimator, weights = kind(order=ORDER, cost=cost), np.arange(60) % 3 + 1
    clf = OrdinalClassifier(estimator, missing_label=None).fit(X, TEXT, weights)
    plain = clone(estimator).fit(X[:9], GRADES[:9], weights[:9])
    assert clf.classes_.tolist() == sorted(ORDER)
    assert_allclose(clf.predict_proba(X), plain.predict_proba(X), atol=1e-9)
    assert_array_equal(pickle.loads(pickle.dumps(clf)).predict(X), plain.predict(X))
    assert clf.score(X, GRADES, weights) == pytest.approx(plain.score(X, GRADES, weights))


def test_the_default_predicts_as_a_learner_taught_the_same_rows():
    learner = OrdinalLearner(50 * X, order=ORDER).teach(np.arange(9), GRADES[:9])
    clf = OrdinalClassifier(order=ORDER).fit(50 * X, TEXT)
    assert_allclose(clf.predict_proba(50 * X), learner.predict_proba(50 * X), atol=1e-4)


def test_transformers_are_fitted_on_every_row():
    frame = pd.DataFrame(50 * X + 7, columns=list("abcd"))
    piped = OrdinalClassifier(make_pipeline(StandardScaler(), KELMORClassifier())).fit(frame, Y)
    plain = OrdinalClassifier(KELMORClassifier()).fit(X, Y)
    assert_allclose(piped.predict_proba(frame), plain.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("classes", [None, ["medium", "high", "low"]])
def test_a_cost_matrix_gives_grades_and_follows_classes(classes):
    by_rank = pd.DataFrame([[0, 1, 1], [1, 0, 1], [50, 50, 0]], ORDER, ORDER)
    arranged = by_rank.loc[classes or ORDER, classes or ORDER]
    clf = OrdinalClassifier(KELMORClassifier(order=ORDER), classes=classes, cost_matrix=arranged)
    plain = KELMORClassifier(order=ORDER, cost=by_rank.to_numpy()).fit(X[:9], GRADES[:9])
    assert_array_equal(clf.fit(X, TEXT).predict(X), plain.predict(X))
    assert_array_equal(clf.cost_matrix_, by_rank.loc[clf.classes_, clf.classes_])


@pytest.mark.parametrize("n_labelled", [0, 1])
def test_probabilities_cover_the_whole_scale_from_the_start(n_labelled):
    clf = OrdinalClassifier(KELMORClassifier(), classes=[2, 0, 1])
    proba = clf.fit(X, with_gaps(RANKS, n_labelled)).predict_proba(X)
    assert proba.shape == (60, 3)
    assert_allclose(proba.sum(axis=1), 1)


def test_fractional_grades_listed_in_classes():
    clf = OrdinalClassifier(KELMORClassifier(), classes=[2, 1, 1.5]).fit(X, 1 + Y / 2)
    on_ranks = OrdinalClassifier(KELMORClassifier()).fit(X, Y)
    assert_array_equal(clf.predict(X), 1 + on_ranks.predict(X) / 2)
    assert clf.score(X, 1 + RANKS / 2) == on_ranks.score(X, RANKS)


def test_frequencies_sum_to_those_of_a_parzen_window():
    ours, theirs = OrdinalClassifier(KELMORClassifier()), ParzenWindowClassifier()
    assert_allclose(*(clf.fit(X, Y).predict_freq(X).sum(axis=1) for clf in (ours, theirs)))


@pytest.mark.filterwarnings("ignore:.*(no labeled samples|All labels are of)")
@pytest.mark.parametrize(
    "strategy",
    [
        pool.ProbabilisticAL(),
        pool.ProbabilisticAL(metric="rbf"),
        pool.CostEmbeddingAL([0, 1, 2], mds_params={"n_init": 1, "max_iter": 10}),
        pool.UncertaintySampling("entropy"),
        pool.MonteCarloEER(),
        pool.ValueOfInformationEER(),
    ],
    ids=lambda strategy: type(strategy).__name__,
)
def test_their_strategies_run_on_it_from_a_cold_start(strategy):
    clf, y = OrdinalClassifier(KELMORClassifier(), classes=[0, 1, 2]), np.full(8, np.nan)
    for _ in range(2):
        rows = call_func(strategy.query, X=X[:8], y=y, clf=clf, batch_size=3)
        y[rows] = RANKS[rows]
    assert np.isnan(y).sum() == 2


@pytest.mark.parametrize(
    ("parameters", "data", "message"),
    [
        ({}, (X * np.nan, Y), "NaN"),
        ({}, (X, Y[:20]), "inconsistent numbers"),
        ({}, (X, Y, -np.ones(60)), "Negative"),
        ({}, (X, Y * np.nan), "List them in order="),
        ({"classes": ORDER}, (X, TEXT), "need an order"),
        ({"order": [0, 1]}, (X, Y), "Unknown grade 2"),
        ({"order": [0, 1, 2], "classes": [0, 1]}, (X, Y), "not the grades"),
        ({"cost_matrix": np.ones((2, 2))}, (X, Y), "3 x 3"),
        ({"estimator__C": -1}, (X, Y), "C must"),
        ({"estimator": SVC()}, (X, Y), "SklearnClassifier"),
    ],
)
def test_a_failed_fit_is_reported_and_changes_nothing(parameters, data, message):
    clf = OrdinalClassifier(KELMORClassifier()).fit(X, Y)
    before = clf.predict_proba(X)
    with pytest.raises((ValueError, TypeError), match=message):
        clf.set_params(**parameters).fit(*data)
    assert_array_equal(clf.predict_proba(X), before)


def test_predicting_needs_a_fit():
    with pytest.raises(NotFittedError):
        OrdinalClassifier().predict(X)
