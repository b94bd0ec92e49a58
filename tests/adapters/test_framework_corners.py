"""The less usual ways in which the frameworks call us."""

import numpy as np
import pytest
from loops import ORDER, graded_rows, with_gaps
from numpy.testing import assert_allclose, assert_array_equal
from skactiveml.classifier import ParzenWindowClassifier, SlidingWindowClassifier
from skactiveml.pool.multiannotator import SingleAnnotatorWrapper
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import strategy_classes

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.adapters.modal import ActiveLearner, aocecm_sampling
from skordinal.adapters.skactiveml import AOCECM, MarginSampling, OrdinalClassifier

X, RANKS = graded_rows()
Y = with_gaps(RANKS)


@pytest.mark.parametrize("gap", [None, "?"])
def test_their_classifier_with_text_grades(gap):
    text = np.where(np.isnan(Y), gap, np.take(ORDER, RANKS))
    found = MarginSampling(order=ORDER, missing_label=gap, random_state=0).query(
        X, text, ParzenWindowClassifier(classes=ORDER, missing_label=gap), return_utilities=True
    )
    expected = MarginSampling(random_state=0).query(
        X, Y, ParzenWindowClassifier(), return_utilities=True
    )
    assert_allclose(found[1], expected[1])


@pytest.mark.parametrize("batch_size", [1, 3])
def test_their_wrapper_for_several_annotators_fills_every_gap(batch_size):
    y = np.full((12, 2), np.nan)
    y[:6, 0] = RANKS[:6]
    wrapper = SingleAnnotatorWrapper(AOCECM(order=[0, 1, 2], random_state=0), random_state=0)
    asked = []
    while np.isnan(y).any():
        rows, annotators = wrapper.query(X[:12], y, batch_size=batch_size).T
        assert np.isnan(y[rows, annotators]).all()
        y[rows, annotators] = RANKS[rows]
        asked += rows.tolist()
    assert sorted(asked[:6]) == list(range(6, 12))


def test_labelled_candidates_come_last():
    picks, utilities = AOCECM(random_state=0).query(
        X, Y, candidates=[0, 1, 2, 20], batch_size=3, return_utilities=True
    )
    assert (picks[0], len(set(picks))) == (20, 3)
    assert_array_equal(np.nanargmax(utilities, axis=1), picks)


@pytest.mark.parametrize("estimator", [None, make_pipeline(StandardScaler(), KELMORClassifier())])
def test_a_sliding_window_that_starts_cold(estimator):
    inner = OrdinalClassifier(estimator, classes=[0, 1, 2])
    window = SlidingWindowClassifier(inner, classes=[0, 1, 2], only_labeled=True)
    window.fit(X[:5], np.full(5, np.nan))
    cold = window.predict_proba(X[:4])
    assert_allclose(cold, np.tile(cold[0, ::-1], (4, 1)))  # the same for all rows, and both ends
    assert_allclose(cold.sum(axis=1), 1)
    assert len(window.predict(X[:4])) == 4
    assert_array_equal(window.partial_fit(X, RANKS).predict(X), inner.fit(X, RANKS).predict(X))


def test_a_modal_learner_can_be_shown_and_cloned():
    learner = ActiveLearner(KELMORClassifier(C=5), aocecm_sampling, X[:9], RANKS[:9])
    assert "KELMORClassifier(C=5)" in repr(learner)
    other = clone(learner)
    assert_array_equal(other.query(X[9:])[0], learner.query(X[9:])[0])
    other.teach(X[9:12], RANKS[9:12])
    assert (len(learner.y_training), len(other.y_training)) == (9, 12)
    assert clone(ActiveLearner(KELMORClassifier(), bootstrap_init=True)).bootstrap_init


@pytest.mark.parametrize("strategy", strategy_classes())
def test_picks_do_not_depend_on_what_transformers_return(strategy):
    def picks():
        model = make_pipeline(StandardScaler(), KELMORClassifier())
        learner = OrdinalLearner(X, order=range(3), estimator=model, strategy=strategy())
        return learner.teach(np.arange(9), RANKS[:9]).query(2)

    with config_context(transform_output="pandas"):
        found = picks()
    assert_array_equal(found, picks())
