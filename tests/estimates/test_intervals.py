"""Coverage, on simulated tables whose models are right, useless or made to mislead."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from skordinal import estimates
from skordinal.estimates._sample import Sample, lower_bound

N_ROWS, N_GRADES = 400, 3


def table(model):
    """True ranks, and a model's probabilities, which no answer changes."""
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([0.15] * N_GRADES, N_ROWS)
    ranks = (truth.cumsum(axis=1) < rng.random((N_ROWS, 1))).sum(axis=1)
    sure = np.eye(N_GRADES)[truth.argmax(axis=1)] * 0.97 + 0.01
    useless = np.tile([0.3, 0.4, 0.3], (N_ROWS, 1))
    return ranks, {"right": truth, "useless": useless, "misleading": sure[:, [1, 2, 0]]}[model]


def graded(ranks, proba, seed, n=90, refused=()):
    """Every third row is random, and the others are chosen for having the lowest grade."""
    rng, is_open, rows = np.random.default_rng(seed), np.ones(N_ROWS, bool), []
    is_random = np.arange(n) % 3 == 0
    for turn in is_random:
        left = np.flatnonzero(is_open)
        rows.append(rng.choice(left) if turn else left[ranks[left].argmin()])
        is_open[rows[-1]] = False
    rows = np.array(rows)
    passed = is_random & np.isin(rows, refused)
    low, high = np.where(passed, 0, ranks[rows]), np.where(passed, N_GRADES - 1, ranks[rows])
    parts = proba[rows], np.arange(N_ROWS), proba.__getitem__, np.arange(N_GRADES), None, n
    return estimates.Evidence(rows, low, high, is_random, passed, *parts)


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize("model", ["right", "useless", "misleading"])
def test_no_model_and_no_choice_of_rows_breaks_an_interval(model, skips):
    ranks, proba = table(model)
    errors, true, held = abs(proba.argmax(axis=1) - ranks), np.bincount(ranks) / N_ROWS, []
    for seed in range(60):
        evidence = graded(ranks, proba, seed, refused=np.flatnonzero(errors)[::2] if skips else ())
        estimate, shares = estimates.estimate_error(evidence), estimates.estimate_shares(evidence)
        rest = np.delete(errors, evidence.rows[~evidence.is_passed])
        held.append(
            [
                estimate.accuracy_interval[0]
                <= (rest == 0).mean()
                <= estimate.accuracy_interval[1],
                estimate.mae_interval[0] <= rest.mean() <= estimate.mae_interval[1],
                *((shares.low <= true) & (true <= shares.high)),
            ]
        )
    assert np.mean(held, axis=0).min() >= 0.87


def test_a_good_model_narrows_the_shares_and_a_bad_one_does_not_widen_them():
    def width(model):
        shares = pd.concat(estimates.estimate_shares(graded(*table(model), s)) for s in range(10))
        return (shares.high - shares.low).mean()

    assert width("right") < 0.8 * width("useless")
    assert width("misleading") <= width("useless") < 0.3


def test_the_weights_are_unbiased_over_every_possible_draw():
    """A draw, a row chosen in the light of it, and another draw."""
    values, gaps = np.array([0.0, 1, 3, 4, 9, 20]), []
    weights = Sample(np.ones(3, int), np.array([True, False, True]), 3).weights
    for first in range(6):
        left = [row for row in range(6) if row != first]
        chosen = left.pop(0 if values[first] > 2 else -1)
        for second in left:
            rows = [first, chosen, second]
            gaps.append(weights @ values[rows] - np.delete(values, rows).mean())
    assert np.mean(gaps) == pytest.approx(0, abs=1e-12)


@given(n=st.integers(1, 50), n_open=st.integers(1, 5000))
def test_random_rows_alone_give_their_plain_mean(n, n_open):
    sample = Sample(np.ones(n, int), np.ones(n, bool), n_open)
    assert sample.weights == pytest.approx(np.full(n, 1 / n))
    assert 1 / sample.size == pytest.approx(1 / n + 1 / n_open)


@pytest.mark.parametrize("hits", [0, 1, 7, 20])
def test_for_a_share_the_bound_is_clopper_and_pearsons(hits):
    bound = lower_bound(hits / 20, hits / 20 * (1 - hits / 20), 20, 0.05)
    assert bound == pytest.approx(binomtest(hits, 20).proportion_ci(0.9).low)


def test_an_audit_holds_though_one_stops_when_it_looks_good():
    errors, rng, n_fooled = np.repeat([0, 1, 4], [210, 60, 30]), np.random.default_rng(0), 0
    for _ in range(40):
        drawn = rng.permutation(errors)[:150]
        means = drawn.cumsum() / np.arange(1, 151)
        # With hindsight, the moment at which the audit flattered the model most.
        n = ((means - errors.mean()) * np.sqrt(np.arange(1, 151))).argmin() + 1
        report = estimates.audit_report(np.zeros(n, int), drawn[:n], drawn[:n], 5, 300)
        n_fooled += report.accuracy_interval[0] > 0.7 or report.mae_interval[1] < errors.mean()
    assert n_fooled <= 2


def test_an_audit_of_every_row_is_exact():
    ranks = np.array([0, 0, 1, 2] * 5)
    report = estimates.audit_report(np.zeros(20, int), ranks, ranks, 3, 20)
    assert report.accuracy_interval == pytest.approx((0.5, 0.5))
    assert report.mae_interval == pytest.approx((0.75, 0.75))


@given(seed=st.integers(0, 1000), level=st.sampled_from([0.5, 0.8, 0.9]))
def test_each_of_some_exchangeable_rows_is_covered_by_the_rest_often_enough(seed, level):
    rng = np.random.default_rng(seed)
    proba, ranks, covered = rng.dirichlet([0.3] * 5, 30), rng.integers(5, size=30), []
    for row in range(30):
        rest = np.arange(30) != row
        ends = ranks[rest], ranks[rest]
        low, high = estimates.conformal_ranges(proba[[row]], proba[rest], *ends, level)
        covered.append(low[0] <= ranks[row] <= high[0])
    assert np.mean(covered) >= level


def test_rows_that_merely_look_alike_are_no_copies():
    rng = np.random.default_rng(0)
    survey = pd.DataFrame({"age": rng.integers(40, size=500), "town": rng.choice([*"abcd"], 500)})
    assert (estimates.find_copies(survey) == np.arange(500)).all()
    repeated = pd.concat([survey, survey.iloc[[0] * 200]])
    assert (estimates.find_copies(repeated)[500:] == 0).all()
    texts = pd.DataFrame({"text": ["a", "b", "a", None, None]})
    assert estimates.find_copies(texts).tolist() == [0, 1, 0, 3, 3]
    assert estimates.find_copies(rng.normal(size=(3, 4))[[0, 1, 2, 1]]).tolist() == [0, 1, 2, 1]
