import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.preprocessing import normalize

from skordinal.active import StreamSampler, TagSampling, check_strategy, choose_rows


def test_the_strategy_keeps_the_contract():
    check_strategy(TagSampling())


def test_each_pick_most_lowers_the_weighted_variance_of_the_others():
    rng = np.random.default_rng(0)
    X, chances = rng.normal(size=(30, 6)), rng.random((30, 4)) ** 3
    chosen = choose_rows(TagSampling(random_share=0), X, chances, 5, 6, rng)
    unit = normalize(X - X[5:].mean(axis=0))
    doubts = (chances * (1 - chances))[5:]
    doubts /= doubts.mean(axis=0) ** 0.75
    doubts /= np.linalg.norm(doubts, axis=1, keepdims=True) ** 0.5
    shared = (1 - chances[5:].max(axis=1, keepdims=True)) * doubts @ doubts.T

    def variances(known):
        process = GaussianProcessRegressor(RBF(0.5**0.5), alpha=0.5, optimizer=None)
        return process.fit(unit[known], np.zeros(len(known))).predict(unit[5:], True)[1] ** 2

    known = list(range(5))
    for pick in chosen.rows:
        gains = {
            row: np.delete(
                (variances(known) - variances([*known, row + 5])) * shared[row], row
            ).sum()
            for row in range(25)
            if row + 5 not in known
        }
        assert pick == max(gains, key=gains.get)
        known.append(pick + 5)


def test_the_random_share_holds_one_row_at_a_time_and_in_batches():
    rng = np.random.default_rng(0)
    X, chances, strategy = (
        rng.normal(size=(40, 3)),
        rng.random((40, 2)),
        TagSampling(random_share=0.25),
    )
    singly = [choose_rows(strategy, X, chances, n, 1, rng).chances[0] > 0 for n in range(12)]
    assert_array_equal(choose_rows(strategy, X, chances, 0, 12, rng).chances > 0, singly)
    assert sum(singly) == 3


@given(
    st.sampled_from([0.01, 0.1, 0.5, 0.97, 1]),
    st.sampled_from(["steady", "rising", "falling", "equal"]),
    st.integers(0, 400),
)
def test_a_stream_s_share_holds_whatever_its_scores_and_cuts(share, drift, cut):
    scores = np.random.default_rng(0).random((400, 3))
    scores = {"steady": scores, "equal": 0 * scores}.get(drift, np.arange(400.0)[:, None])
    scores = -scores if drift == "falling" else scores
    asked = StreamSampler(share).ask(scores)
    assert np.abs(asked.cumsum() - share * np.arange(1, 401)).max() <= 5 + 1e-9
    rule = StreamSampler(share)
    first = rule.ask(scores[:cut])
    assert_array_equal([*first, *pickle.loads(pickle.dumps(rule)).ask(scores[cut:])], asked)


def test_a_stream_s_unsure_rows_are_asked_about():
    best = np.random.default_rng(0).random(3000)
    asked = StreamSampler(0.1, random_share=0).ask(best[:, None])
    assert np.quantile(best[asked], 0.9) < 0.2


@pytest.mark.parametrize(
    "wrong", [{"share": 0}, {"share": 10}, {"random_share": -1}, {"window": 0}]
)
def test_bad_parameters_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        StreamSampler(**wrong).ask([[0.5]])
