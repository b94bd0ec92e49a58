import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from skordinal.ordinal import Kernel
from skordinal.ordinal.kernels.simd import exp32, exp64


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([1, 2, 7, 128, 129]))
def test_rbf_equals_scikit_learns(n_first, n_second, n_features):
    A, B = np.split(
        np.random.default_rng(0).normal(size=(n_first + n_second, n_features)), [n_first]
    )
    assert_allclose(Kernel(gamma=None)(A, B), rbf_kernel(A, B), atol=1e-13)


@pytest.mark.parametrize("form", [np.asfortranarray, np.float32, np.int8, sparse.csr_array])
def test_any_array_gives_the_same_values(form):
    X = np.arange(12.0).reshape(4, 3)
    assert_allclose(Kernel()(form(X), X), rbf_kernel(X, gamma=0.1), atol=1e-14)


def test_distances_that_overflow_give_zero():
    X = np.array([[1e200], [-1e200], [0.0]])
    assert_allclose(Kernel()(X, X), np.eye(3))


@pytest.mark.parametrize("function", ["rbf", "laplacian", "poly", "cosine", np.dot])
def test_diagonal(function):
    X, kernel = np.random.default_rng(0).normal(size=(70, 3)), Kernel(function)
    assert_allclose(kernel.diagonal(X), kernel(X, X).diagonal())


@pytest.mark.parametrize(
    ("exp", "dtype", "tolerance"), [(exp32, np.float32, 1e-6), (exp64, np.float64, 1e-15)]
)
def test_exponentials_equal_numpys(exp, dtype, tolerance):
    x = -np.r_[0, np.geomspace(1e-9, 1e4, 2000), 1e30, np.inf].astype(dtype)
    loop = njit(exp, fastmath={"contract"})
    assert_allclose([loop(value) for value in x], np.exp(x.astype(float)), rtol=0, atol=tolerance)
