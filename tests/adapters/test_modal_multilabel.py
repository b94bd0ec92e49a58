import modAL
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import make_multilabel_classification

from skordinal import MLRPAClassifier
from skordinal.adapters.modal import ActiveLearner, threshold_sampling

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


def test_the_stock_learner_can_query_copies_of_a_row():
    learner = modAL.ActiveLearner(MLRPAClassifier().fit(X, Y), threshold_sampling)
    positions, rows = learner.query(X[[0] * 9], n_instances=7)
    assert len(set(positions)) == len(rows) == 7
    with pytest.raises(ValueError, match="9"):
        threshold_sampling(learner, X[:9], 10)
