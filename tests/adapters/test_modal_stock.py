"""Our strategies in modAL's own learner. Run this on scikit-learn 1.7.2 as well."""

import modAL
import numpy as np
import pytest
import sklearn
from loops import ORDER, graded_rows, learner_loop, modal_loop
from sklearn.svm import SVC
from support import strategy_classes

from skordinal import KELMORClassifier
from skordinal.active import AOCECM
from skordinal.adapters import modal
from skordinal.adapters.modal import Sampler, aocecm_sampling

X, RANKS = graded_rows()
GRADES = np.array(ORDER)[RANKS]
BATCHES = [3, 1, 2, 1, 1]
ORDINAL_FUNCTIONS = set(modal.__all__) - {"ActiveLearner", "Sampler", "threshold_sampling"}

stock_teach = pytest.mark.xfail(
    not sklearn.__version__.startswith("1.7."),
    raises=TypeError,
    reason="modAL's teach passes force_all_finite, which scikit-learn 1.8 removed",
)


@pytest.mark.parametrize("name", sorted(ORDINAL_FUNCTIONS))
def test_query_returns_a_batch_with_its_scores(name):
    learner = modAL.ActiveLearner(
        KELMORClassifier(order=ORDER), getattr(modal, name), X[:9], GRADES[:9]
    )
    positions, rows, scores = learner.query(X[9:], n_instances=2, return_metrics=True)
    assert len(set(positions)) == 2
    assert np.array_equal(rows, X[9:][positions])
    assert np.isfinite(scores).tolist() == [True, True]


@stock_teach
def test_the_whole_loop_with_a_plain_function():
    estimator = KELMORClassifier(order=ORDER)
    learner = modAL.ActiveLearner(estimator, aocecm_sampling)
    picks = modal_loop(X, GRADES, BATCHES, learner)
    assert picks == learner_loop(X, GRADES, BATCHES, estimator=estimator, strategy=AOCECM())
    refit = KELMORClassifier(order=ORDER).fit(X[picks], GRADES[picks])
    assert learner.predict_proba(X) == pytest.approx(refit.predict_proba(X))


@stock_teach
@pytest.mark.parametrize("strategy", strategy_classes())
def test_the_whole_loop_with_a_sampler(strategy):
    estimator = KELMORClassifier(order=ORDER)
    picks = modal_loop(X, GRADES, BATCHES, modAL.ActiveLearner(estimator, Sampler(strategy())))
    assert picks == learner_loop(X, GRADES, BATCHES, estimator=estimator, strategy=strategy())


def test_with_an_svc_the_strategy_fits_its_own_model():
    picks = [
        modAL.ActiveLearner(estimator, aocecm_sampling, X[:9], RANKS[:9]).query(X[9:], 3)[0]
        for estimator in (SVC(), KELMORClassifier())
    ]
    assert np.array_equal(*picks)


def test_an_error_reaches_the_caller_although_modal_tries_again():
    learner = modAL.ActiveLearner(KELMORClassifier(), aocecm_sampling, X[:9], RANKS[:9])
    with pytest.raises(ValueError, match="trade_off"):
        learner.query(X[9:], trade_off=2)
