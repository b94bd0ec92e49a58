import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from skordinal.active.strategies._kmeans import free_representatives, kmeans
from skordinal.active.strategies._kmeans_loops import assign, move_centres, seed_centres, to_tiles


def rows(n_rows, n_features):
    return np.random.default_rng(n_rows).normal(size=(n_rows, n_features)).astype(np.float32)


@given(st.integers(1, 300), st.integers(1, 9), st.integers(1, 12))
def test_assignment_equals_numpy(n_rows, n_features, n_clusters):
    X, centres = rows(n_rows, n_features), rows(n_clusters, n_features) + 0.5
    clusters, distances = assign(to_tiles(X), centres)
    expected = cdist(X, centres, "sqeuclidean")
    assert_array_equal(clusters[:n_rows], expected.argmin(axis=1))
    assert_allclose(distances[:n_rows], expected.min(axis=1), rtol=1e-5)


def test_seeding_equals_numpy():
    X, draws = rows(300, 5), np.random.default_rng(0).random((12, 3))
    distances = cdist(X, X, "sqeuclidean")
    seeds = [int(draws[0, 0] * len(X))]
    for trials in draws[1:]:
        nearest = distances[seeds].min(axis=0)
        tried = np.searchsorted(nearest.cumsum(), trials * nearest.sum())
        seeds.append(tried[np.minimum(distances[tried], nearest).sum(axis=1).argmin()])
    assert_array_equal(seed_centres(X, to_tiles(X), draws), seeds)


def test_iterations_converge_to_scikit_learns_centres():
    X = rows(500, 4)
    centres, tiles = X[:9].copy(), to_tiles(X)
    expected = KMeans(9, init=centres, tol=0).fit(X).cluster_centers_
    while move_centres(X, assign(tiles, centres)[0], centres):
        pass
    assert_allclose(centres, expected, atol=1e-5)


@pytest.mark.parametrize(("factor", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e10)])
def test_clusters_do_not_depend_on_units_or_origin(factor, offset):
    X = rows(200, 3).astype(float)
    expected, found = (kmeans(Z, 7, np.random.default_rng(0))[0] for Z in [X, X * factor + offset])
    assert_array_equal(found, expected)


def test_fewer_distinct_rows_than_clusters():
    X = np.tile([[0.0], [1.0], [5.0]], (60, 1))
    clusters, distances = kmeans(X, 10, np.random.default_rng(0))
    assert not distances.any()
    assert free_representatives(clusters, distances, n_labelled=1).tolist() == [1, 2]
