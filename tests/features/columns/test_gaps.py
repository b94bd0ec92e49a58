"""The gap filler's shortcuts, against slow and obvious versions."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.covariance import ledoit_wolf

from skordinal.features.columns._gaps import GapFiller, _SimilarRows


def related(n_rows=300):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, 6)) @ rng.normal(size=(6, 6)), rng.random((n_rows, 6)) < 0.2


def test_a_guess_is_the_conditional_mean():
    X, gaps = related()
    filler = GapFiller.fit(X)
    covariance = ledoit_wolf(scores := filler.scores(X), assume_centered=True)[0] + 0.05 * np.eye(6)
    guessed = filler._guessed(np.where(gaps, np.nan, scores))
    for row, gap, guess in zip(scores, gaps, guessed, strict=True):
        mean = covariance[gap][:, ~gap] @ np.linalg.solve(covariance[~gap][:, ~gap], row[~gap])
        np.testing.assert_allclose(guess[gap], mean, atol=1e-5)


def test_the_nearest_rows_are_those_of_a_sort():
    X, gaps = related()
    X = (X * 2).round() / 2
    distances = cdist(X[:100, 1:], X[100:, 1:], "sqeuclidean")
    expected = np.argsort(np.where(gaps[100:, 0], np.inf, distances), kind="stable")[:, :8]
    found = _SimilarRows(X[100:], X[100:], gaps[100:]).nearest(X[:100], 0)
    np.testing.assert_array_equal(found, expected)


def test_similar_rows_mend_what_no_line_can_and_leave_noise_alone():
    x, noise = np.random.default_rng(0).uniform(-1, 1, (2, 600))
    X = np.column_stack([x, x**2, noise])
    X[:50, 1] = X[50:100, 2] = np.nan
    GapFiller.fit(X).fill(X)
    assert np.abs(X[:50, 1] - x[:50] ** 2).mean() < 0.08
    assert X[50:100, 2].std() < 0.1


def test_a_row_is_filled_alike_in_any_company():
    X, gaps = related()
    X = np.where(gaps, np.nan, np.column_stack([X[:, :5], X[:, 0] ** 2]))
    filler, alone = GapFiller.fit(X), X.copy()
    filler.fill(X)
    for row in alone:
        filler.fill(row[None])
    np.testing.assert_array_equal(alone, X)
