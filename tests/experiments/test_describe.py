from functools import partial

import numpy as np
import pandas as pd
import pytest
from experiment_parts import Farthest, graded_rows
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skordinal.experiments._describe import describe


def long_array(middle):
    return np.insert(np.zeros(5000), 2500, middle)


@pytest.mark.parametrize(
    "make",
    [
        long_array,
        lambda value: sparse.csr_array([long_array(value)]),
        lambda value: pd.DataFrame({"text": ["a", str(value)]}),
        lambda value: Farthest(power=value),
        lambda value: make_pipeline(SVC(C=value)),
        lambda value: SVC(kernel=[graded_rows, long_array][value - 1]),
        lambda value: partial(graded_rows, seed=value),
        np.random.RandomState,
        np.random.default_rng,
    ],
)
def test_equal_things_agree_and_different_things_differ(make):
    assert describe(make(1)) == describe(make(1)) != describe(make(2))


def test_an_edit_to_a_users_class_is_seen():
    def before():
        class Mine(Farthest):
            def score(self, pool, model, rows, rng):
                return rows

        return Mine()

    def after():
        class Mine(Farthest):
            def score(self, pool, model, rows, rng):
                return -rows

        return Mine()

    assert describe(before()) == describe(before()) != describe(after())


def test_defaults_are_left_out():
    assert describe(SVC(C=2.0, kernel="rbf")) == "SVC(C=2.0)"
