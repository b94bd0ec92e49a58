import modAL
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier

from skordinal import MLRPAClassifier
from skordinal.adapters.modal import ActiveLearner, tag_sampling, threshold_sampling

X, Y = make_multilabel_classification(50, random_state=0)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_a_loop_from_cold_asks_nearest_the_threshold_and_equals_one_fit(form):
    learner, taught = ActiveLearner(MLRPAClassifier(), threshold_sampling), []
    for _ in range(5):
        pool = np.setdiff1d(np.arange(len(X)), taught)
        positions, rows = learner.query(form(X[pool]), n_instances=2)
        if taught:
            distances = np.abs(learner.estimator.decision_function(X[pool])).min(axis=1)
            assert_array_equal(distances[positions], np.sort(distances)[:2])
            weights = learner.estimator._weights
        learner.teach(rows, Y[pool[positions]])
        assert not taught or learner.estimator._weights is weights, "it was fitted afresh"
        taught += pool[positions].tolist()
    assert len(set(taught)) == 10
    assert_array_equal(learner.estimator.coef_, MLRPAClassifier().fit(X[taught], Y[taught]).coef_)


@pytest.mark.parametrize(
    ("estimator", "form"),
    [
        (MLRPAClassifier(), sparse.csr_matrix),
        (MLRPAClassifier(), pd.DataFrame),
        (RandomForestClassifier(3, random_state=0), np.asarray),
    ],
)
def test_tag_sampling_spreads_its_questions_over_the_kinds_of_row(estimator, form):
    kinds = np.arange(40) % 4
    rows, tags = np.eye(4)[kinds] + X[:40, :4] / 100, np.eye(4, dtype=int)[kinds]
    learner, pool = ActiveLearner(estimator, tag_sampling), np.arange(40)
    for n in (1, 2):
        positions, asked = learner.query(form(rows[pool]), n_instances=n, random_share=0)
        learner.teach(asked, tags[pool[positions]])
        pool = np.delete(pool, positions)
    assert len(set(np.delete(kinds, pool))) == 3


def test_the_stock_learner_can_query_copies_of_a_row():
    learner = modAL.ActiveLearner(MLRPAClassifier().fit(X, Y), threshold_sampling)
    positions, rows = learner.query(X[[0] * 9], n_instances=7)
    assert len(set(positions)) == len(rows) == 7
    with pytest.raises(ValueError, match="9"):
        threshold_sampling(learner, X[:9], 10)


@pytest.mark.parametrize("seed", [None, np.random.default_rng(0)])
def test_tag_sampling_takes_any_random_state(seed):
    learner = ActiveLearner(MLRPAClassifier(), tag_sampling, X[:9], Y[:9])
    assert len(set(learner.query(X[9:], n_instances=3, random_state=seed)[0])) == 3
