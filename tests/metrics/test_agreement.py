import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau
from sklearn.metrics import brier_score_loss, cohen_kappa_score

from skordinal.metrics import kendall_tau, quadratic_weighted_kappa, ranked_probability_score

ORDER = ["none", "low", "medium", "high"]
ROWS = st.lists(st.tuples(*[st.integers(0, 3)] * 2, st.integers(1, 3)), min_size=2, max_size=30)


@given(ROWS)
@pytest.mark.filterwarnings("ignore")
def test_kappa_and_tau_equal_the_libraries_on_ranks_and_repeated_rows(rows):
    true, predicted, weights = np.transpose(rows)
    repeated = true.repeat(weights), predicted.repeat(weights)
    expected = [
        cohen_kappa_score(*repeated, labels=range(4), weights="quadratic"),
        kendalltau(*repeated).statistic,
    ]
    found = [
        metric(np.take(ORDER, true), np.take(ORDER, predicted), order=ORDER, sample_weight=weights)
        for metric in (quadratic_weighted_kappa, kendall_tau)
    ]
    assert found == pytest.approx(np.nan_to_num(expected), abs=1e-12)


def test_the_ranked_probability_score_is_the_mean_brier_score_of_the_cuts():
    rng = np.random.default_rng(0)
    true, proba, weights = rng.integers(4, size=50), rng.dirichlet(np.ones(4), 50), rng.random(50)
    expected = np.mean(
        [
            brier_score_loss(true <= k, proba[:, : k + 1].sum(axis=1), sample_weight=weights)
            for k in range(3)
        ]
    )
    y, options = np.take(ORDER, true), {"order": ORDER, "sample_weight": weights}
    assert ranked_probability_score(y, proba, labels=ORDER, **options) == pytest.approx(expected)
    by_spelling = proba[:, np.argsort(ORDER)]
    assert ranked_probability_score(y, by_spelling, **options) == pytest.approx(expected)
    assert ranked_probability_score([3], [[1.0]], order=[1, 2, 3], labels=[1]) == 1


@pytest.mark.parametrize(
    ("proba", "message"), [([[0.5, 0.5]], "2 columns"), ([[0.5, 0.2, 0.1]], "add up to 1")]
)
def test_wrong_probabilities_are_refused(proba, message):
    with pytest.raises(ValueError, match=message):
        ranked_probability_score([1], proba, order=[1, 2, 3])
