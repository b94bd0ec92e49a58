import numpy as np
import pytest
from numpy.testing import assert_allclose

from skordinal.ordinal import Kernel
from skordinal.ordinal.kelmor.landmarks import choose_landmarks


@pytest.mark.parametrize("n_features", [1, 2, 10])
def test_the_factor_is_that_of_the_landmarks(n_features):
    rng, kernel = np.random.default_rng(0), Kernel()
    X = rng.normal(size=(400, n_features))
    chosen, factor = choose_landmarks(kernel, X, 100, rng)
    assert len(set(chosen)) == len(chosen) <= 100
    assert_allclose(factor @ factor.T, kernel(X[chosen], X[chosen]), atol=1e-12)


def test_copies_waste_no_landmark_and_a_lone_row_gets_one():
    X = np.repeat([[0.0], [1.0], [5.0]], [200, 200, 1], axis=0)
    chosen, _ = choose_landmarks(Kernel(), X, 10, np.random.default_rng(0))
    assert sorted(X[chosen, 0]) == [0, 1, 5]
