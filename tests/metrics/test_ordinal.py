import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.metrics import (
    area_under_learning_curve,
    balanced_absolute_rank_error,
    count_metrics,
    mean_absolute_rank_error,
    mean_zero_one_error,
    mutual_information,
    rank_counts,
)

METRICS = {
    "mze": mean_zero_one_error,
    "mae": mean_absolute_rank_error,
    "balanced_mae": balanced_absolute_rank_error,
    "mutual_information": mutual_information,
}
ORDERS = [["low", "medium", "high"], [3, 7, 20], [-1, 0, 1], [1.0, 1.5, 2.0], [3, 2, 1]]
RANK_PAIRS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=30)


@given(RANK_PAIRS, st.sampled_from(ORDERS))
def test_metrics_on_any_grades_equal_their_definitions_on_ranks(pairs, order):
    true, predicted = np.array(pairs).T
    steps = np.abs(true - predicted)
    expected = {
        "mze": np.mean(steps > 0),
        "mae": steps.mean(),
        "balanced_mae": np.mean([steps[true == rank].mean() for rank in set(true)]),
        "mutual_information": np.mean(
            [
                np.log(pairs.count((a, b)) / np.sum(true == a) / np.mean(predicted == b))
                for a, b in pairs
            ]
        ),
    }
    grades = np.array(order)
    found = {name: f(grades[true], grades[predicted], order=order) for name, f in METRICS.items()}
    assert found == pytest.approx(expected)
    counted = count_metrics(rank_counts(true, predicted, 3))
    assert {name: counted[name] for name in expected} == pytest.approx(expected)


def test_order_counts_the_grades_that_do_not_occur():
    assert mean_absolute_rank_error([3, 20], [20, 20]) == 0.5
    assert mean_absolute_rank_error([3, 20], [20, 20], order=[3, 7, 20]) == 1.0


@pytest.mark.parametrize("name", ["mze", "mae", "balanced_mae"])
def test_a_weight_repeats_or_drops_a_row(name):
    true, predicted, weights = np.array([[0, 0, 1, 2], [0, 2, 0, 0], [3, 1, 2, 0]])
    weighted = METRICS[name](true, predicted, order=[0, 1, 2], sample_weight=weights)
    repeated = METRICS[name](true.repeat(weights), predicted.repeat(weights), order=[0, 1, 2])
    assert weighted == pytest.approx(repeated)


@pytest.mark.parametrize("metric", METRICS.values())
@pytest.mark.parametrize(
    ("true", "predicted", "order", "message"),
    [
        (["low"], ["high"], None, "need an order"),
        (pd.Categorical([2, 1]), [1, 1], None, "need an order"),
        (["low"], ["hihg"], ["low", "high"], "Unknown grade 'hihg'"),
        ([1, np.nan], [1, 2], None, "NaN"),
        ([1, 2], [1.2, 1.9], None, "continuous"),
        ([1, 2], [1], None, "2 true and 1 predicted"),
        ([], [], None, "at least one"),
        ([[1, 2]], [[1, 2]], None, "one grade per row"),
    ],
)
def test_bad_grades_are_refused(metric, true, predicted, order, message):
    with pytest.raises(ValueError, match=message):
        metric(true, predicted, order=order)


def test_area_sums_each_curve():
    curves = [[1.0, 0.5, 0.25], [1.0, 1.0, 1.0]]
    assert area_under_learning_curve(curves).tolist() == [1.75, 3.0]
    assert area_under_learning_curve(curves, axis=0).tolist() == [2.0, 1.5, 1.25]
    with pytest.raises(ValueError, match="NaN"):
        area_under_learning_curve([1.0, np.nan])
