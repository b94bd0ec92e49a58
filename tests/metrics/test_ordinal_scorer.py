import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from skordinal import KELMORClassifier
from skordinal.datasets import load_diabetes_grades
from skordinal.metrics import (
    count_metrics,
    make_ordinal_scorer,
    rank_counts,
    ranked_probability_score,
)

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


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model, X, y: CalibratedClassifierCV(model, cv=2),
        lambda model, X, y: CalibratedClassifierCV(FrozenEstimator(model.fit(X, y)), cv=2),
        lambda model, X, y: CalibratedClassifierCV(
            make_pipeline(PolynomialFeatures(), model), cv=2
        ),
        lambda model, X, y: GridSearchCV(CalibratedClassifierCV(model, cv=2), {}, cv=2),
    ],
)
def test_the_order_is_found_inside_wrappers(wrap):
    y = np.tile([1, 2, 5], 8)
    model = wrap(KELMORClassifier(order=[1, 2, 3, 4, 5]), y[:, None], y).fit(y[:, None], y)
    assert make_ordinal_scorer("mae")(model, [[2], [5]], [5, 1]) == -3.5


def test_an_order_of_codes_within_an_ensemble_is_not_taken_for_the_grades():
    y, coded = np.tile([10, 20, 50], 8), KELMORClassifier(order=[0, 1, 2])
    for model in (VotingClassifier([("a", coded)]), BaggingClassifier(coded, 2, random_state=0)):
        assert make_ordinal_scorer()(model.fit(y[:, None] / 10, y), [[1]], [50]) == -2


@pytest.mark.parametrize("start", ["", "probability_"])
def test_a_frame_of_probabilities_is_matched_by_name(start):
    order = ["low", "mid", "high"]
    frame = pd.DataFrame([[0.2, 0.7, 0.1]], columns=["mid", "low", "high"]).add_prefix(start)
    for labels in (None, sorted(order)):
        score = ranked_probability_score(["low"], frame, order=order, labels=labels)
        assert score == pytest.approx((0.3**2 + 0.1**2) / 2)
    with pytest.raises(ValueError, match="top"):
        ranked_probability_score(["low"], frame.set_axis([*order[:2], "top"], axis=1), order=order)


def test_text_grades_need_an_order_from_somewhere():
    with pytest.raises(ValueError, match="need an order"):
        make_ordinal_scorer()(DummyClassifier().fit([[0]], ["low"]), [[0]], ["high"])


def test_an_unknown_metric_lists_the_known_ones():
    with pytest.raises(ValueError, match="mae, balanced_mae, mze, mutual_information"):
        make_ordinal_scorer("MSE")
