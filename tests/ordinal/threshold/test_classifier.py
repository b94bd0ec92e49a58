import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from skordinal import ThresholdClassifier
from skordinal.ordinal.threshold.cuts import Cuts

WORDS = np.array(["low", "medium", "high"])


def noisy(n_rows, cuts=(-1.0, 0.5)):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3))
    return X, np.digitize(X[:, 0] + rng.logistic(0, 0.4, n_rows), cuts)


@parametrize_with_checks([ThresholdClassifier(order="sorted")])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_cuts_recover_an_ordered_logit():
    rng = np.random.default_rng(0)
    scores = rng.uniform(0, 3, 20_000)
    ranks = np.digitize(2 * scores + rng.logistic(size=len(scores)), [1, 1.5, 5])
    cuts = Cuts.fit(scores, ranks, np.ones(len(ranks)), 4)
    assert_allclose([cuts.slope, *cuts.offsets], [2, 1, 1.5, 5], atol=0.1)


def test_a_regressor_that_recalls_its_rows_is_calibrated_and_a_narrow_grade_keeps_its_share():
    X, y = noisy(3600, cuts=(-1, -0.1, 0.1, 1))
    model = ThresholdClassifier(ExtraTreesRegressor(10), random_state=0).fit(X[:600], y[:600])
    proba = model.predict_proba(X[600:])
    assert proba.max(axis=1).mean() == pytest.approx(model.score(X[600:], y[600:]), abs=0.03)
    assert_allclose(proba.mean(axis=0), np.bincount(y) / len(y), atol=0.03)


def test_the_thresholds_give_the_median_grade():
    X, y = noisy(200)
    model = ThresholdClassifier(order=WORDS.tolist(), cost="absolute").fit(X, WORDS[y])
    expected = WORDS[np.digitize(model.estimator_.predict(X), model.thresholds_)]
    assert (model.predict(X) == expected).all()


@settings(max_examples=15, deadline=None)
@given(
    st.lists(st.integers(0, 5), min_size=1, max_size=7),
    st.sampled_from([None, LinearRegression(), KNeighborsRegressor()]),
)
def test_a_handful_of_labels_and_absent_grades(y, regressor):
    X = np.column_stack([y, np.arange(len(y))]).astype(float)
    model = ThresholdClassifier(regressor, order=range(6), random_state=0).fit(X, y)
    proba = model.predict_proba([*X, [1e9, -1e9]])
    assert proba.shape[1] == len(set(y))
    assert_allclose(proba.sum(axis=1), 1)


def test_a_grid_search_reaches_the_regressor():
    X, y = noisy(80)
    model = ThresholdClassifier(KNeighborsRegressor(), order=WORDS.tolist(), random_state=0)
    grid = {"estimator__n_neighbors": [1, 12]}
    search = GridSearchCV(model, grid, scoring="neg_log_loss", cv=3, error_score="raise")
    assert search.fit(X, WORDS[y]).best_params_ == {"estimator__n_neighbors": 12}


def test_frames_text_and_gaps_reach_the_regressor():
    y = np.arange(60) % 3
    frame = pd.DataFrame({"word": WORDS[y], "other": 1.0})
    encoded = make_pipeline(make_column_transformer((OneHotEncoder(), ["word"])), Ridge())
    counted = make_pipeline(CountVectorizer(), Ridge())
    gappy = HistGradientBoostingRegressor(max_iter=10, min_samples_leaf=2)
    gaps = np.where(y == 1, np.nan, y)[:, None]
    for regressor, X in [(encoded, frame), (counted, WORDS[y].tolist()), (gappy, gaps)]:
        model = ThresholdClassifier(regressor).fit(X, y, sample_weight=1 + y)
        assert model.score(X, y) == 1


def test_splits_need_not_cover_every_row():
    X, y = noisy(200)
    assert ThresholdClassifier(cv=TimeSeriesSplit(3)).fit(X, y).score(X, y) > 0.55


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"estimator": LogisticRegression()}, "must be a regressor"),
        ({"estimator": Ridge}, "must be a regressor"),
        ({"estimator": Ridge(alpha=-1)}, "alpha"),
        ({"estimator": KNeighborsRegressor()}, "takes no sample_weight"),
        ({"cv": 1}, "cv must be"),
    ],
)
def test_wrong_parameters_are_named(parameters, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ThresholdClassifier(**parameters).fit(*noisy(8), sample_weight=2)
