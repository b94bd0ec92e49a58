import pickle

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skordinal import KELMORClassifier
from skordinal.datasets import load_diabetes_grades
from skordinal.metrics import count_metrics, make_ordinal_scorer, rank_counts

SIGNS = {"mae": -1, "balanced_mae": -1, "mze": -1, "mutual_information": 1}


def test_a_search_on_text_grades_scores_as_computed_directly():
    diabetes = load_diabetes_grades()
    X, ranks, order = diabetes.data[:120], diabetes.target[:120] - 1, diabetes.target_names
    y = np.array(order)[ranks]
    folds = list(StratifiedKFold(2).split(X, y))
    search = GridSearchCV(
        make_pipeline(StandardScaler(), KELMORClassifier(order=order)),
        {"kelmorclassifier__C": [1.0]},
        scoring={name: make_ordinal_scorer(name) for name in SIGNS},
        refit="mae",
        cv=folds,
        error_score="raise",
    ).fit(X, y)

    train, test = folds[0]
    direct = make_pipeline(StandardScaler(), KELMORClassifier(C=1.0))
    predicted = direct.fit(X[train], ranks[train]).predict(X[test])
    expected = count_metrics(rank_counts(ranks[test], predicted, 5))
    for name, sign in SIGNS.items():
        assert search.cv_results_[f"split0_test_{name}"][0] == pytest.approx(sign * expected[name])
    assert pickle.loads(pickle.dumps(search)).score(X, y) == make_ordinal_scorer()(search, X, y)


def test_a_grade_that_the_fold_lacks_still_counts_as_a_step():
    always_three = DummyClassifier().fit(np.zeros((4, 1)), [3, 3, 7, 20])
    assert make_ordinal_scorer()(always_three, [[0]], [20]) == -2


def test_text_grades_need_an_order_from_somewhere():
    with pytest.raises(ValueError, match="need an order"):
        make_ordinal_scorer()(DummyClassifier().fit([[0]], ["low"]), [[0]], ["high"])


def test_an_unknown_metric_lists_the_known_ones():
    with pytest.raises(ValueError, match="mae, balanced_mae, mze, mutual_information"):
        make_ordinal_scorer("MSE")
