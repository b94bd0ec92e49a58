"""What all the ordinal estimators and their models do alike."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict

from skordinal import GPORClassifier, KELMORClassifier, REDSVMClassifier, ThresholdClassifier
from skordinal._core import Answers

X = np.random.default_rng(0).normal(size=(30, 3))
RANKS = X[:, 0].argsort().argsort() // 10
ESTIMATORS = [
    *(GPORClassifier(), KELMORClassifier()),
    *(REDSVMClassifier(), ThresholdClassifier(random_state=0)),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("names", [list("abc"), [0, 1, 2]])
def test_columns_are_matched_by_name(estimator, names):
    frame = pd.DataFrame(X, columns=names)
    model = clone(estimator).fit(frame, RANKS)
    assert_allclose(model.predict_proba(frame[names[::-1]]), model.predict_proba(frame))


@pytest.mark.parametrize("order", [[1, 2, 3], [3, 2, 1], [0, 5, 10], [-1, 0, 1]])
def test_numbers_that_scikit_learn_recodes_give_the_same_probabilities(order):
    y, model = np.array(order)[RANKS], KELMORClassifier(order=order)
    train, test = np.arange(0, 30, 2), np.arange(1, 30, 2)
    folds = [(train, test), (test, train)]
    proba = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    assert_allclose(proba[test], model.fit(X[train], y[train]).predict_proba(X[test]))


@pytest.mark.parametrize("y", [np.array([0, 1, 2, 3]), np.array([0, 1, 1, 1]), [0, 1, 2, 2]])
def test_a_mistyped_grade_is_not_taken_for_a_code(y):
    with pytest.raises(ValueError, match="Unknown grade 0"):
        KELMORClassifier(order=[1, 2, 3]).fit(X[:4], y)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_held_out_probabilities_do_not_know_a_wrong_grade(estimator):
    top = X[:, 0].argmax()
    answers = Answers.of(np.arange(30), np.where(np.arange(30) == top, 0, RANKS))
    model = estimator._new_pool_model(3, (), ()).taught(X, answers, 0)
    proba = model.held_out_proba(X, answers)
    assert proba[top].argmax() == 2
    assert_allclose(model.held_out_proba(X, answers, np.array([4, 2])), proba[[4, 2]])
