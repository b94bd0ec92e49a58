import numpy as np
from scipy.stats import chisquare

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import RandomSampling


def test_every_unlabelled_row_is_as_likely():
    X, model = np.arange(6.0)[:, None], KELMORClassifier(order=[0, 1])
    picks = [
        OrdinalLearner(X, estimator=model, strategy=RandomSampling(), random_state=seed)
        .teach([0], [1])
        .query(2)
        for seed in range(150)
    ]
    counts = np.bincount(np.ravel(picks))
    assert counts[0] == 0
    assert chisquare(counts[1:]).pvalue > 0.01
