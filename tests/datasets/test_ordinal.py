import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_diabetes

from skordinal.datasets import fetch_ordinal, list_ordinal, load_balance_scale, load_diabetes_grades

# Rows, features and grades.
SIZES = {
    "Newthyroid": (215, 5, 3),
    "Balance-scale": (625, 4, 3),
    "Thyroid": (7200, 6, 3),
    "Knowledge": (403, 5, 4),
    "Machine": (209, 6, 5),
    "Housing": (506, 13, 5),
    "Computer": (8192, 12, 5),
    "Obesity": (2111, 16, 7),
    "Stock": (950, 9, 10),
    "SWD": (1000, 10, 4),
    "Car": (1728, 21, 4),
    "Automobile": (205, 71, 5),
    "Cleveland": (297, 13, 5),
    "Winequality-red": (1599, 11, 6),
    "Toy": (300, 2, 5),
}


def test_every_benchmark_has_its_published_size_and_a_credit(data_dir):
    assert list_ordinal() == list(SIZES)
    for name, size in SIZES.items():
        dataset = fetch_ordinal(name)
        assert (*dataset.data.shape, len(dataset.order)) == size
        assert len(dataset.feature_names) == dataset.data.shape[1]
        assert dataset.target.dtype.kind == "i"
        assert "Credit: " in dataset.DESCR


def test_generated_balance_scale_is_the_published_set(data_dir):
    generated = np.column_stack(load_balance_scale(return_X_y=True))
    published = np.column_stack(fetch_ordinal("Balance-scale", return_X_y=True))
    assert_array_equal(generated, np.unique(published, axis=0))


def test_diabetes_grades_are_fifths_of_the_progression():
    dataset, progression = load_diabetes_grades(), load_diabetes().target
    assert dataset.order == [1, 2, 3, 4, 5]
    assert np.all(np.diff(dataset.target[np.argsort(progression)]) >= 0)
    assert np.ptp(np.bincount(dataset.target)[1:]) <= 5


def test_names_ignore_letter_case_and_housing_carries_its_caveat(data_dir):
    housing = fetch_ordinal("HOUSING")
    assert housing.name == "Housing"
    assert "race" in housing.DESCR


@pytest.mark.parametrize("name", ["Iris", "yeast", None])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(ValueError, match="Choose from: Newthyroid, Balance-scale"):
        fetch_ordinal(name)
