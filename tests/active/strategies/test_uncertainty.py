import numpy as np
import pytest
from numpy.testing import assert_array_equal
from skactiveml.pool import uncertainty_scores
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import EntropySampling, LeastConfidenceSampling, MarginSampling

X = np.random.default_rng(0).normal(size=(200, 3))
Y = np.digitize(X[:, 0], [-0.5, 0.5])


@pytest.mark.parametrize(
    ("strategy", "method"),
    [
        (EntropySampling(), "entropy"),
        (LeastConfidenceSampling(), "least_confident"),
        (MarginSampling(), "margin_sampling"),
    ],
)
@pytest.mark.parametrize(
    ("estimator", "consulted"),
    [(KELMORClassifier(),) * 2, (LogisticRegression(),) * 2, (SVC(), KELMORClassifier())],
)
def test_picks_equal_those_of_scikit_activemls_scores(strategy, method, estimator, consulted):
    learner = OrdinalLearner(X, order=[0, 1, 2], estimator=estimator, strategy=strategy)
    learner.teach(np.arange(20), Y[:20])
    scores = uncertainty_scores(consulted.fit(X[:20], Y[:20]).predict_proba(X[20:]), method=method)
    assert_array_equal(learner.query(5), 20 + np.argsort(-scores)[:5])
