import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

from skordinal._core import Answers
from skordinal.ordinal import restore
from skordinal.ordinal.blend import mixture, model
from skordinal.ordinal.blend.boosting import boosted
from skordinal.ordinal.blend.model import BlendModel
from skordinal.ordinal.blend.trees import find_leaves

X = np.random.default_rng(0).normal(size=(300, 3))
RANKS = (X[:, 0] > 0.5) + 1 * (np.abs(X[:, 1]) > 0.7)


def first(n, annotator=-1):
    return Answers.of(np.arange(n), RANKS[:n], annotator=annotator)


@pytest.fixture(autouse=True)
def growths(monkeypatch):
    """Trees from 50 answers on, and the number of rows each time that they are grown."""
    sizes = []
    monkeypatch.setattr(model, "FEWEST_FOR_TREES", 50)
    monkeypatch.setattr(mixture, "boosted", lambda X, *a: sizes.append(len(X)) or boosted(X, *a))
    return sizes


def test_the_loop_finds_the_leaves_that_scikit_learn_does():
    rows, leaves = X.astype(np.float32), np.empty(len(X), np.intp)
    regressor = DecisionTreeRegressor(max_leaf_nodes=20).fit(rows, X[:, 0] * X[:, 1])
    tree = regressor.tree_
    children = np.column_stack([tree.children_left, tree.children_right]).astype(np.int32)
    find_leaves(rows, tree.feature.astype(np.int32), tree.threshold.astype("f"), children, leaves)
    assert_array_equal(leaves, regressor.apply(rows))


def test_held_out_trees_know_nothing_of_random_grades():
    ranks, rows = np.random.default_rng(1).integers(0, 3, len(X)), np.arange(len(X))
    proba = boosted(X, rows, ranks, np.ones(len(X)), 3).held_out_proba(X, rows)
    assert proba[rows, ranks].mean() == pytest.approx(1 / 3, abs=0.015)


def test_trees_are_grown_when_needed_and_only_after_a_tenth_has_changed(growths):
    blend = BlendModel.blank(3).taught(X, first(60), 0)
    blend.fit_for(X)
    assert not growths
    for n in range(61, 70):
        blend = blend.taught(X, first(n), n - 1)
        blend.predict_proba(X[:1])
    blend.taught(X, first(69)[1:], 0).predict_proba(X[:1])
    assert growths == [60, 67]


def test_a_resumed_model_goes_on_as_an_unbroken_one_without_growing_trees(growths):
    unbroken = BlendModel.blank(3).taught(X, first(60), 0).taught(X, first(64), 60)
    resumed = BlendModel.blank(3).restored(X, first(64), json.loads(json.dumps(unbroken.numbers())))
    assert_allclose(resumed.predict_proba(X), unbroken.predict_proba(X), atol=1e-9)
    assert growths == [60]
    one, other = (each.taught(X, first(67), 64).predict_proba(X) for each in (unbroken, resumed))
    assert_allclose(one, other, atol=1e-5)
    assert growths == [60, 67, 67]


def test_stored_trees_predict_alike_and_damaged_ones_are_refused():
    blend = BlendModel.blank(3).taught(X, first(60), 0)
    stored = blend.stored()
    assert_allclose(restore(stored).predict_proba(3 * X), blend.predict_proba(3 * X))
    for name in ("feature", "children"):
        with pytest.raises(ValueError, match="do not fit"):
            restore(stored | {"trees": stored["trees"] | {name: stored["trees"][name] + 99}})


def test_trees_learn_single_grades_of_the_trusted_alone(growths):
    cheap = Answers.of(np.arange(60, 120), np.full(60, 2), annotator=1)
    ranges = Answers.of([200, 201], [0, 1], [1, 2], annotator=0)
    answers = first(55, annotator=0) + cheap + ranges
    blend = BlendModel.blank(3, trusted=(0,)).taught(X, answers, 0)
    assert blend.held_out_proba(X, answers).shape == (117, 3)
    assert growths == [55]


def test_the_process_learns_a_sample_of_a_prolific_annotator(monkeypatch):
    monkeypatch.setattr(model, "_MOST_FOR_PROCESS", 60)
    answers = first(200, annotator=0) + Answers.of([1, 250], RANKS[[1, 250]], annotator=1)
    blend = BlendModel.blank(3).taught(X, answers, 0)
    learnt = blend.fit_for(X).answers
    assert 45 < len(learnt) < 60
    assert learnt.rows.tolist().count(1) == 2
    held_out = blend.held_out_proba(X, answers)
    assert (held_out.argmax(axis=1) == answers.low).mean() > 0.9
    assert_allclose(blend.held_out_proba(X, answers, np.array([7, 1])), held_out[[7, 1]])
    resumed = blend.cleared().restored(X, answers, blend.numbers())
    assert_allclose(resumed.predict_proba(X), blend.predict_proba(X), atol=1e-9)
