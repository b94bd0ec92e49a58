import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from skordinal import GPORClassifier
from skordinal.ordinal.gpor import fit


def noisy_problem(n_rows, n_features=4, seed=0, cuts=(-0.8, 0.6)):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    return X, np.digitize(X[:, 0] + 0.6 * np.sin(2 * X[:, 1]) + rng.normal(0, 0.3, n_rows), cuts)


@parametrize_with_checks([GPORClassifier(order="sorted")])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_finds_the_relevant_features_and_is_calibrated():
    X, y = noisy_problem(3150)
    X[:, 3] = 7
    model = GPORClassifier().fit(X[:150], y[:150])
    assert model.feature_importances_[:2].sum() > 0.85
    assert model.feature_importances_[3] == 0
    accuracy = model.score(X[150:], y[150:])
    assert accuracy > 0.77
    assert model.predict_proba(X[150:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)


def test_it_learns_that_a_grade_is_narrow():
    X, y = noisy_problem(2200, cuts=(-1.2, -0.1, 0.1, 1.2))
    proba = GPORClassifier().fit(X[:200], y[:200]).predict_proba(X[200:])
    np.testing.assert_allclose(proba.mean(axis=0), np.bincount(y) / len(y), atol=0.04)


def test_partial_fit_agrees_with_fit_to_the_stated_tolerance():
    X, y = noisy_problem(400)
    model = GPORClassifier()
    for row in range(80):
        model.partial_fit(X[[row]], y[[row]])
    difference = model.predict_proba(X) - GPORClassifier().fit(X[:80], y[:80]).predict_proba(X)
    assert np.abs(difference).mean() < 0.03


def test_one_label_and_one_grade():
    model = GPORClassifier(order=["low", "high"]).fit([[1.0, 2.0]], ["high"])
    assert model.predict([[5, 5]]).tolist() == ["high"]
    model.partial_fit([[1.0, 3.0]], ["high"], classes=["low", "high"])
    assert 0.5 < model.predict_proba([[1, 2]])[0, 0] < 1
    assert GPORClassifier().fit([[0], [1]], [3, 3]).predict_proba([[2]]).tolist() == [[1]]


def test_wide_data_is_no_worse_than_logistic_regression():
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(1060, 12))
    X = topics @ rng.normal(size=(12, 384)) + 2 * rng.normal(size=(1060, 384))
    y = np.digitize(topics[:, 0] + topics[:, 1], [-0.6, 0.6])
    ours, peer = (
        model.fit(X[:60], y[:60]).score(X[60:], y[60:])
        for model in (GPORClassifier(), LogisticRegression(max_iter=1000))
    )
    assert ours > peer


def test_inducing_points_lose_little(monkeypatch):
    X, y = noisy_problem(1500)
    exact = GPORClassifier().fit(X[:300], y[:300])
    monkeypatch.setattr(fit, "EXACT_ANSWERS", 100)
    induced = GPORClassifier().fit(X[:95], y[:95])
    for rows in np.split(np.arange(95, 300), [4, 8, 200, 202]):
        induced.partial_fit(X[rows], y[rows])
    assert len(induced._model.inner.fitted.posteriors[0].weights) == 100
    assert np.abs(induced.predict_proba(X) - exact.predict_proba(X)).mean() < 0.04


def test_a_code_for_missing_values_does_not_ruin_it():
    X, y = noisy_problem(1200)
    clean = GPORClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:])
    X[::50, 0] = -2147483648
    assert GPORClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) > clean - 0.08


@settings(max_examples=25)
@given(
    X=arrays(float, (8, 2), elements=st.sampled_from([0, 1, -3, 1e-300, 1e12, -1e300, 1e300])),
    y=arrays(int, 8, elements=st.integers(0, 4)),
)
def test_constant_repeated_and_extreme_values_give_probabilities(X, y):
    proba = GPORClassifier(order=range(5)).fit(X, y).predict_proba([*X, [1e6, -1e300]])
    assert np.isfinite(proba).all()
    np.testing.assert_allclose(proba.sum(axis=1), 1)


def test_units_do_not_matter_and_a_pickle_goes_on():
    X, y = noisy_problem(60)
    model = GPORClassifier().fit(X[:40], y[:40])
    moved = X * [1e6, 1e-6, 1, -2] + [0, 1, 1e4, 0]
    other = GPORClassifier().fit(moved[:40], y[:40])
    np.testing.assert_allclose(other.predict_proba(moved), model.predict_proba(X), atol=0.01)
    copy = pickle.loads(pickle.dumps(model)).partial_fit(X[40:], y[40:])
    np.testing.assert_array_equal(
        copy.predict_proba(X), model.partial_fit(X[40:], y[40:]).predict_proba(X)
    )


def test_inducing_points_follow_a_row_that_changes_the_scaling(monkeypatch):
    monkeypatch.setattr(fit, "EXACT_ANSWERS", 100)
    X, y = noisy_problem(200)
    X[:, 3] = np.arange(200) % 10 == 0
    y[::10] = 2
    X[-1, 3], y[-1] = 2, 2  # The column stops being two-valued.
    stepwise = GPORClassifier().fit(X[:-1], y[:-1]).partial_fit(X[-1:], y[-1:])
    gaps = np.abs(stepwise.predict_proba(X) - GPORClassifier().fit(X, y).predict_proba(X))
    assert gaps.mean() < 0.03
