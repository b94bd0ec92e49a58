import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from skordinal import BlendedClassifier, GPORClassifier


@parametrize_with_checks([BlendedClassifier(order="sorted")])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_trees_take_over_where_the_grades_follow_no_single_scale():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(2400, 3))
    y = np.where(rng.random(2400) < 0.1, 1, 2 * ((X[:, 0] > 0.3) & (X[:, 1] < 0.6)))
    blend, plain = (m().fit(X[:400], y[:400]) for m in (BlendedClassifier, GPORClassifier))
    accuracy = blend.score(X[400:], y[400:])
    assert accuracy > max(0.87, plain.score(X[400:], y[400:]))
    assert blend.predict_proba(X[400:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_trees_do_no_harm_where_the_process_is_right():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2300, 6))
    y = np.digitize(X.sum(axis=1) + rng.normal(size=2300), [-2, 0, 2])
    blend, plain = (
        -np.log(m().fit(X[:300], y[:300]).predict_proba(X)[np.arange(2300), y][300:]).mean()
        for m in (BlendedClassifier, GPORClassifier)
    )
    assert blend < 1.02 * plain


def test_confidence_falls_far_away_but_only_in_columns_that_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(50, 10, size=(100, 4))
    model = BlendedClassifier().fit(X, np.digitize(X[:, 0] + rng.normal(0, 4, 100), [45, 55]))
    usual, wrong_units, harmless = (
        model.predict_proba(rows).max(axis=1).mean()
        for rows in (X, X * [100, 1, 1, 1], X + np.array([0, 0, 0, 50]))
    )
    assert wrong_units < 0.4 < usual - 0.1 < harmless
    assert model.predict([[1e6, 50, 50, 50]]) == 2
