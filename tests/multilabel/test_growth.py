"""Labels that arrive late, weights stored by use, and remembered rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.preprocessing import normalize

from skordinal import MLRPAClassifier
from skordinal.metrics import evaluate_stream, ranking_metrics
from skordinal.multilabel import RECOMMENDED

SETTINGS = [{}, RECOMMENDED, {**RECOMMENDED, "step": "exact"}]


@pytest.fixture
def words():
    return make_multilabel_classification(80, 60, n_classes=11, length=5, random_state=0)


@pytest.mark.parametrize("n_new", [1, 200])
def test_a_new_label_starts_from_zero_and_leaves_the_others(words, n_new):
    X, Y = words
    wider = np.random.default_rng(0).random((80, 11 + n_new)) < 0.1
    model = MLRPAClassifier().fit(X, Y)
    padded = MLRPAClassifier().fit(X[:1], wider[:1])
    padded.coef_ = np.pad(model.coef_, ((0, n_new), (0, 0)))
    assert_array_equal(model.partial_fit(X, wider).coef_, padded.partial_fit(X, wider).coef_)
    assert model.predict(X).shape == wider.shape


def test_new_labels_keep_their_names():
    model = MLRPAClassifier().fit([[1, 0]], pd.DataFrame({"a": [1], "b": [0]}))
    with pytest.raises(ValueError, match="data frame"):
        model.partial_fit([[0, 1]], [[0, 0, 1]])
    model.partial_fit([[0, 1]], pd.DataFrame({"c": [1], "b": [0], "a": [0]}))
    assert model.label_names_.tolist() == ["a", "b", "c"]
    assert model.predict_top_k([[1, 0], [0, 1]], 1).tolist() == [["a"], ["c"]]


@pytest.mark.parametrize("storage", ["features", "pairs"])
@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_unused_features_cost_nothing(words, setting, storage):
    X, Y = sparse.csr_array(words[0]), words[1]
    wide = sparse.csr_array((X.data, X.indices * 70_000, X.indptr), (80, 2**22))
    narrow = MLRPAClassifier(**setting, storage=storage).fit(X, Y)
    stored = pickle.dumps(clone(narrow).fit(wide[:3], Y[:3]).partial_fit(wide[3:50], Y[3:50]))
    assert len(stored) < 250_000
    model = pickle.loads(stored).partial_fit(wide[50:], Y[50:])
    assert_array_equal(model.decision_function(wide), narrow.decision_function(X))


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_pairs_equal_features_once_every_pair_is_met(words, setting):
    X, Y = np.vstack([np.full(60, 1e-3), words[0]]), np.vstack([np.ones(11, int), words[1]])
    full, pairs = (MLRPAClassifier(**setting, storage=s).fit(X, Y) for s in ("features", "pairs"))
    assert_allclose(pairs.coef_, full.coef_, atol=1e-5)
    assert_allclose(pairs.intercept_, full.intercept_, atol=1e-5)
    assert_allclose(pairs.decision_function(X), full.decision_function(X), atol=1e-4)


def test_pairs_hold_only_what_rows_held_together(words):
    X, Y = words[0], np.pad(words[1], ((0, 0), (1, 0)))
    model = MLRPAClassifier(**RECOMMENDED, storage="pairs", threshold=0).fit(X, Y)
    assert_array_equal(model.coef_ != 0, Y.T @ X > 0)
    scores = model.decision_function(X)
    assert_allclose(scores[:, 1:], (normalize(X) @ model.coef_.T + model.intercept_)[:, 1:])
    assert (scores.argmin(axis=1) == 0).all()


def test_with_pairs_it_does_not_matter_when_a_column_came(words):
    X, Y = words
    Y[:40, 7:] = 0
    whole = MLRPAClassifier(**RECOMMENDED, storage="pairs").fit(X, Y)
    grown = clone(whole).fit(X[:40], Y[:40, :7]).partial_fit(X[40:], Y[40:])
    assert_array_equal(grown.decision_function(X), whole.decision_function(X))


def test_remembered_rows_reorder_the_linear_scores(words):
    X, Y = words[0] + np.random.default_rng(0).random((80, 60)) * (words[0] > 0), words[1]
    model = MLRPAClassifier(**RECOMMENDED, threshold=0, remember=50).fit(X[:70], Y[:70])
    linear = clone(model).set_params(remember=0).fit(X[:70], Y[:70]).decision_function(X)
    counts = (X[20:70] != 0).sum(axis=0)
    unit = normalize(X * np.log(51 / np.where(counts, counts, 51)))
    votes = (unit @ unit[20:70].T) ** 5
    votes[votes < np.sort(votes)[:, [-40]]] = 0
    merits = special.expit(linear) + 1.2 * votes @ Y[20:70] / (0.2 + votes.sum(1, keepdims=True))
    assert_array_equal(model.decision_function(X).argsort(), merits.argsort())
    assert_array_equal(np.sort(model.decision_function(X)), np.sort(linear))
    assert (linear.argsort() != merits.argsort()).any()


@pytest.mark.parametrize("setting", [{"remember": 9}, {"storage": "pairs"}], ids=str)
def test_a_stream_is_scored_as_by_predicting_each_row_first(words, setting):
    X, Y = words[0][:25], words[1][:25]
    model = MLRPAClassifier(**RECOMMENDED, **setting)
    by_row = evaluate_stream(clone(model), X, Y)
    scores = [model.fit(X[:end], Y[:end]).decision_function(X[[end]])[0] for end in range(1, 25)]
    assert by_row[1:].mean().to_dict() == pytest.approx(ranking_metrics(Y[1:], np.array(scores)))
