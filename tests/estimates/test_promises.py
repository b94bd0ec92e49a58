"""The bounds behind the goals, against simulation and slow, obvious versions."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skordinal.estimates import Search, n_trusted


def search(is_hit, order, is_random, recall=0.9):
    ones = np.ones(len(order), int)
    return Search(
        ones, is_hit[order], np.array(is_random), ones > 0, len(is_hit) - len(order), recall
    )


def test_a_clean_sample_proves_about_what_the_hypergeometric_would():
    is_hit = np.arange(3000) < 100
    left = [
        search(is_hit, np.arange(500 + n), np.arange(500 + n) >= 500).most_left(0.9)
        for n in (0, 300, 600, 2500)
    ]
    assert (left[0], left[-1]) == (2500, 0)
    # With a share f of the open rows drawn, m hits are all missed with probability (1 − f)ᵐ.
    for n, bound in zip((300, 600), left[1:3], strict=True):
        sharpest = np.log(0.1) / np.log(1 - n / 2500) - 1
        assert sharpest <= bound < 1.5 * sharpest


def test_the_bound_on_the_hits_holds_at_every_look_though_the_ranking_hides_some():
    rng, n_broken = np.random.default_rng(0), 0
    is_hit = (np.arange(600) < 60) | (np.arange(600) >= 590)
    for _ in range(60):
        order = np.r_[np.arange(200), 200 + rng.permutation(400)]
        n_broken += any(
            search(is_hit, order[:n], np.arange(n) >= 200).most_left(0.8) < is_hit[order[n:]].sum()
            for n in range(220, 600, 30)
        )
    assert 0 < n_broken <= 0.2 * 60


@settings(max_examples=10)
@given(st.lists(st.booleans(), min_size=12, max_size=12), st.integers(0, 4), st.integers(1, 4))
def test_over_all_samples_the_threshold_keeps_its_promise(mistakes, allowed, n_checked):
    is_wrong, broken = np.array(mistakes), []
    for sample in combinations(range(12), n_checked):
        is_checked = np.isin(np.arange(12), sample)
        end = n_trusted(is_checked, is_wrong & is_checked, allowed, 0.7)
        broken.append((is_wrong & ~is_checked)[:end].sum() > allowed)
    assert np.mean(broken) <= 0.3


@pytest.mark.parametrize(("every", "least", "most"), [(2, 120, 200), (1000, 1000, 1000)])
def test_the_threshold_uses_most_of_the_allowance(every, least, most):
    rows = np.arange(1000)
    assert least <= n_trusted(rows % 5 == 0, rows % every == 1, 80, 0.9) <= most
