import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from skordinal.experiments import _statistics as statistics


def curves(by_strategy, n_labels=(3, 4, 5), dataset="d"):
    return pd.DataFrame(
        [
            {"dataset": dataset, "strategy": name, "split": split, "n_labels": n, "mae": mae}
            for name, splits in by_strategy.items()
            for split, curve in enumerate(splits)
            for n, mae in zip(n_labels, curve, strict=True)
        ]
    )


def losses(**columns):
    frame = pd.DataFrame(columns)
    return frame.set_index(
        pd.MultiIndex.from_product([["d"], frame.index], names=["dataset", "split"])
    )


def test_the_area_leaves_out_the_start_and_weights_batches():
    results = curves({"z": [[9, 1, 2]], "a": [[9, 3, 4]]}, n_labels=(3, 13, 15))
    areas = statistics.areas(results, "mae")
    assert list(areas) == ["z", "a"]
    assert areas.to_numpy().tolist() == [[14, 38]]


def test_ties_share_a_rank_and_an_incomplete_strategy_has_none():
    low, high = [[0, 1, 1]] * 2, [[0, 2, 2]] * 2
    results = pd.concat(
        [
            curves({"a": low, "b": low, "c": high, "broken": low}),
            curves({"a": low, "b": high, "c": high, "broken": low[:1]}, dataset="e"),
        ],
        ignore_index=True,
    )
    ranks = statistics.average_ranks(statistics.areas(statistics.complete(results), "mae"))
    np.testing.assert_array_equal(ranks, [1.25, 2, 2.75, np.nan])


@given(st.lists(st.floats(0, 1), max_size=12))
def test_holm_rejects_what_the_step_down_procedure_rejects(p_values):
    rejected = set()
    for done, place in enumerate(np.argsort(p_values)):
        if p_values[place] * (len(p_values) - done) >= 0.05:
            break
        rejected.add(place)
    assert set(np.flatnonzero(statistics.holm(p_values) < 0.05)) == rejected


def test_wins_ties_and_losses():
    base, gaps = np.arange(6.0), np.arange(1, 7) / 10
    table = statistics.paired_tests(
        losses(ours=base, worse=base + gaps, same=base, better=base - gaps), "ours"
    )
    assert table["outcome"].tolist() == ["win", "tie", "loss"]
    assert table["p"].tolist() == [2 / 64, 1, 2 / 64]
    assert set(table["outcome_holm"]) == {"tie"}


def test_one_outlier_does_not_turn_a_win_into_a_loss():
    rival = np.append(np.arange(1.0, 20), -1000)
    table = statistics.paired_tests(losses(ours=np.zeros(20), rival=rival), "ours")
    assert table["outcome"].tolist() == ["win"]


@pytest.mark.parametrize(("test", "peer"), [("wilcoxon", stats.wilcoxon), ("t", stats.ttest_rel)])
def test_p_values_are_scipys(test, peer):
    ours, rival = np.random.default_rng(0).normal(size=(2, 30))
    table = statistics.paired_tests(losses(ours=ours, rival=rival), "ours", test)
    assert table["p"].item() == pytest.approx(peer(ours, rival).pvalue)


def test_labels_needed_follow_the_mean_curve():
    results = curves({"fast": [[1, 0.2, 0.1], [1, 0.4, 0.1]], "slow": [[1, 0.8, 0.4]] * 2})
    targets, needed = statistics.labels_needed(results)
    assert (targets.item(), needed.loc["d"].tolist()) == (0.4, [4, 5])
    np.testing.assert_array_equal(statistics.labels_needed(results, 0.25)[1], [[5, np.nan]])
