"""The scorers take weights wherever scikit-learn passes them."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from skordinal.metrics import SIGNS, make_ordinal_scorer, make_ranking_scorer

rng = np.random.default_rng(0)
X, WEIGHTS = rng.normal(size=(80, 3)), rng.integers(4, size=80)
NOISY = X + rng.normal(size=X.shape)
KINDS = {
    "ordinal": (np.digitize(NOISY[:, 0], [-0.5, 0.5]), make_ordinal_scorer, list(SIGNS)),
    "ranking": ((NOISY > 0).astype(int), make_ranking_scorer, ["coverage", "average_precision"]),
}
FIRST, SECOND = np.arange(40), np.arange(40, 80)


@pytest.mark.parametrize(("y", "make", "names"), KINDS.values(), ids=KINDS)
def test_a_weight_counts_as_copies_of_its_row(y, make, names):
    tree, scorers = DecisionTreeClassifier(random_state=0), {name: make(name) for name in names}
    search = GridSearchCV(
        tree, {"max_depth": [2]}, scoring=scorers, refit=False, cv=[(FIRST, SECOND)]
    ).fit(X, y, sample_weight=WEIGHTS)
    tree.set_params(max_depth=2).fit(X[FIRST], y[FIRST], WEIGHTS[FIRST])
    copies = SECOND.repeat(WEIGHTS[SECOND])
    for name, scorer in scorers.items():
        expected = scorer(tree, X[copies], y[copies])
        assert search.cv_results_[f"mean_test_{name}"] == pytest.approx(expected)

    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(
            tree.set_fit_request(sample_weight=True),
            *(X, y),
            scoring=make(name).set_score_request(sample_weight=True),
            cv=[(FIRST, SECOND)],
            params={"sample_weight": WEIGHTS},
        )
    assert routed == pytest.approx(expected)

    options = {"scoring": scorer, "n_repeats": 1, "random_state": 0}
    plain, weighted = (
        permutation_importance(tree, X, y, sample_weight=weights, **options).importances_mean
        for weights in (None, WEIGHTS)
    )
    assert not np.allclose(plain, weighted)
