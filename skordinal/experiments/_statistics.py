"""Summaries of learning curves, and tests of the differences between strategies."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

#: The metrics that every run on grades holds.
USUAL_METRICS = ("mae", "mze", "mutual_information")
STEP = ["dataset", "strategy", "split", "step", "n_labels"]
LEVEL = 0.05
_RUN = ["dataset", "split", "strategy"]


def complete(results: pd.DataFrame) -> pd.DataFrame:
    """Drop a strategy from a dataset where it lacks a split that another has: it is not paired."""
    own = results.groupby(["dataset", "strategy"])["split"].transform("nunique")
    return results[own == results.groupby("dataset")["split"].transform("nunique")]


def areas(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """AULC, the metric's sum over the queries: a row per dataset and split, a column per strategy.

    A batch counts once for each of its rows, so that batch sizes share a scale.
    """
    added = results.groupby(_RUN)["n_labels"].diff().fillna(0)
    sums = (results[metric] * added).groupby([results[name] for name in _RUN], sort=False).sum()
    # Rounded, so that equal areas summed in another order still tie.
    return _in_order(sums.round(9).unstack("strategy"), results)


def query_seconds(timings: pd.DataFrame) -> pd.DataFrame:
    """Time per query: a row per dataset and a column per strategy.

    It is the median over the splits, because a process's first run also loads code.
    """
    runs = timings[timings["step"] > 0].groupby(_RUN)["query_seconds"].mean()
    return _in_order(runs.groupby(["dataset", "strategy"]).median().unstack(), timings)


def _in_order(table: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    return table.loc[results["dataset"].unique(), results["strategy"].unique()]


def mean_losses(losses: pd.DataFrame) -> pd.DataFrame:
    """A row per dataset, and a column for each strategy that ran on them all."""
    return losses.groupby("dataset", sort=False).mean().dropna(axis="columns").round(9)


def average_ranks(losses: pd.DataFrame) -> pd.Series:
    """Each strategy's mean rank over the datasets, among the strategies that have them all."""
    return mean_losses(losses).rank(axis="columns").mean().reindex(losses.columns)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down adjustment: the running maximum of (m − i)·p₍ᵢ₎."""
    p_values = np.asarray(p_values, dtype=float)
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def paired_tests(losses: pd.DataFrame, reference: str, test: str = "wilcoxon") -> pd.DataFrame:
    """Test ``reference`` against each rival on each dataset, two-sided and paired by split.

    ``test`` is "wilcoxon" or "t". Holm's family is the whole table.
    """
    rows = []
    for dataset, splits in losses.groupby("dataset", sort=False):
        for rival in losses.columns.drop(reference):
            gains = (splits[rival] - splits[reference]).dropna().round(9).to_numpy()
            if len(gains):
                rows.append((dataset, rival, *_TESTS[test](gains)))
    table = pd.DataFrame(rows, columns=["dataset", "rival", "lead", "p"])
    table["p_holm"] = holm(table["p"])
    for p, outcome in (("p", "outcome"), ("p_holm", "outcome_holm")):
        table[outcome] = np.where(
            table[p] < LEVEL, np.where(table["lead"] > 0, "win", "loss"), "tie"
        )
    return table.drop(columns="lead")


def signed_rank_test(gains: NDArray[np.float64]) -> tuple[float, float]:
    """A number whose sign is the direction of the gains, and the two-sided p-value."""
    gains = gains[gains != 0]
    if len(gains) < 2:
        return 0.0, 1.0
    # The direction comes from the signed ranks, as the p-value does; the mean may disagree.
    return np.sign(gains) @ stats.rankdata(np.abs(gains)), stats.wilcoxon(gains).pvalue


def _student(gains: NDArray[np.float64]) -> tuple[float, float]:
    if np.ptp(gains) == 0:
        return gains[0], float(gains[0] == 0 or len(gains) == 1)
    return gains.mean(), stats.ttest_1samp(gains, 0).pvalue


_TESTS = {"wilcoxon": signed_rank_test, "t": _student}


def labels_needed(
    results: pd.DataFrame, error: float | None = None, metric: str = "mae"
) -> tuple[pd.Series, pd.DataFrame]:
    """Each dataset's target error, and the labels at which each mean curve first reaches it.

    The default target is the highest final error of any strategy, so that all reach it.
    """
    curves = results.groupby(["dataset", "strategy", "n_labels"], as_index=False)[metric].mean()
    finals = _in_order(curves.groupby(["dataset", "strategy"])[metric].last().unstack(), results)
    targets = finals.max(axis="columns") if error is None else pd.Series(error, finals.index)
    reached = curves["n_labels"].where(curves[metric] <= curves["dataset"].map(targets) + 1e-12)
    first = reached.groupby([curves["dataset"], curves["strategy"]]).min().unstack()
    return targets, _in_order(first, results)
