import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from skordinal.active.strategies import _kmeans


def rows(n_rows, n_features):
    return np.random.default_rng(n_rows).normal(size=(n_rows, n_features))


def draws(n_clusters):
    return np.random.default_rng(0).random((n_clusters, 2))


def kmeans(X, n_clusters, iterations=3):
    return _kmeans.kmeans(X, np.arange(len(X)), draws(n_clusters), iterations)


def plain_seeds(X, n_clusters):
    distances, first, *others = cdist(X, X, "sqeuclidean"), *draws(n_clusters)
    seeds = [int(first[0] * len(X))]
    for pair in others:
        nearest = distances[seeds].min(axis=0)
        tried = np.searchsorted(nearest.cumsum(), pair * nearest.sum())
        seeds.append(tried[np.minimum(distances[tried], nearest).sum(axis=1).argmin()])
    return seeds


@given(st.integers(100, 300), st.integers(2, 11), st.integers(1, 8))
def test_seeding_equals_numpy(n_rows, n_features, n_clusters):
    X = rows(n_rows, n_features)
    clusters, distances = kmeans(X, n_clusters, iterations=0)
    expected = cdist(X, X[plain_seeds(X, n_clusters)], "sqeuclidean") / np.abs(X - X[0]).max() ** 2
    assert_array_equal(clusters, expected.argmin(axis=1))
    assert_allclose(distances, expected.min(axis=1), atol=1e-5)


@pytest.mark.parametrize(("n_features", "n_clusters"), [(1, 4), (4, 9), (7, 10), (9, 5)])
def test_iterations_converge_to_scikit_learns_clusters(n_features, n_clusters):
    X = rows(500, n_features)
    expected = KMeans(n_clusters, init=X[plain_seeds(X, n_clusters)], tol=0).fit(X).labels_
    assert_array_equal(kmeans(X, n_clusters, iterations=300)[0], expected)


@pytest.mark.threads
def test_many_rows_start_from_a_sample_and_are_all_clustered(monkeypatch):
    monkeypatch.setattr(_kmeans, "_BLOCK_TILES", 3)
    monkeypatch.setattr(_kmeans, "_SEED_ROWS", 250)
    X = rows(1000, 5)
    start = X[::4][plain_seeds(X[::4], 7)]
    expected = KMeans(7, init=start, tol=0).fit(X).labels_
    assert_array_equal(kmeans(X, 7, iterations=300)[0], expected)


@pytest.mark.parametrize(("factor", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e10)])
def test_clusters_do_not_depend_on_units_or_origin(factor, offset):
    X = rows(200, 3)
    assert_array_equal(kmeans(X * factor + offset, 7)[0], kmeans(X, 7)[0])


def test_fewer_distinct_rows_than_clusters():
    X, every = np.tile([[0.0], [1.0], [5.0]], (60, 1)), np.arange(180)
    clusters, distances = _kmeans.kmeans(X, every, draws(10))
    assert not distances.any()
    assert _kmeans.free_rows(every, 1, clusters, distances).tolist() == [1, 2]
