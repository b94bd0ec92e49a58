"""The trees, together with all that a learner offers."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skordinal import OrdinalLearner
from skordinal.ordinal.blend import model

X = np.random.default_rng(0).normal(size=(200, 3))
RANKS = (X[:, 0] > 0.5) + 1 * (np.abs(X[:, 1]) > 0.7)


@pytest.fixture(autouse=True)
def early_trees(monkeypatch):
    monkeypatch.setattr(model, "FEWEST_FOR_TREES", 50)


def new_learner():
    return OrdinalLearner(X, order=range(3), comparison_price=0.3)


def test_undoing_the_answers_that_regrew_the_trees_gives_the_earlier_figures():
    learner = new_learner().teach(range(60), RANKS[:60], at_random=True)
    proba, estimate, answers = learner.predict_proba(), learner.estimate_error(), learner.answers_
    learner.teach(range(60, 70), RANKS[60:70]).predict_proba()
    assert_array_equal(learner.replay(answers).predict_proba(), proba)
    assert learner.estimate_error() == estimate


def test_a_run_with_ranges_comparisons_and_two_people_resumes_as_it_would_have_gone_on():
    unbroken = new_learner().teach(range(60), RANKS[:60], annotator="first")
    unbroken.teach(range(55, 62), RANKS[55:62], annotator="second")
    unbroken.teach_range([70], low=1).teach_comparison(71, RANKS.argmin(), "same")
    resumed = new_learner().set_state(json.loads(json.dumps(unbroken.get_state())))
    for learner in (unbroken, resumed):
        learner.teach([80], RANKS[[80]], annotator="first")
    assert unbroken._predictor().model.mixture is not None
    assert_allclose(resumed.predict_proba(), unbroken.predict_proba(), atol=1e-6)
    assert [q.row for q in resumed.ask(3)] == [q.row for q in unbroken.ask(3)]
    assert resumed.annotators()["n_answers"].sum() == 70
