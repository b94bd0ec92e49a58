"""Tests and effect sizes across datasets, as in Demšar (2006). A dataset counts once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from ._statistics import LEVEL, holm, mean_losses, signed_rank_test


@dataclass(frozen=True, eq=False)
class Friedman:
    """Friedman's test of whether strategies' ranks differ across datasets.

    Attributes
    ----------
    statistic, p : float
        The χ² statistic, corrected for ties, and its p-value. With two strategies the test is the
        exact sign test.
    ranks : Series
        Each strategy's average rank, best first.
    critical_difference : float
        Nemenyi's: two average ranks differ at the 0.05 level if they are further apart.
    n_datasets : int
    """

    statistic: float
    p: float
    ranks: pd.Series
    critical_difference: float
    n_datasets: int

    def groups(self) -> list[list[str]]:
        """The longest runs of strategies that the tests cannot tell apart."""
        reach = self.critical_difference if self.p < LEVEL else np.inf
        ends = np.searchsorted(self.ranks, self.ranks + reach, side="right")
        return [
            self.ranks.index[first:end].tolist()
            for first, end in enumerate(ends)
            if end - first > 1 and (first == 0 or end > ends[first - 1])
        ]


def friedman(losses: pd.DataFrame) -> Friedman:
    means = mean_losses(losses)
    n, k = means.shape
    if n < 2 or k < 2:
        raise ValueError(
            "A test across datasets needs two strategies that ran on the same two datasets or "
            f"more; there are {k} on {n}. On one dataset, use `wilcoxon`."
        )
    ranks = means.rank(axis="columns")
    if (ranks.nunique(axis="columns") == 1).all():
        statistic, p = 0.0, 1.0
    elif k == 2:
        wins, defeats = (ranks == 1).sum()
        statistic = (wins - defeats) ** 2 / (wins + defeats)
        p = stats.binomtest(wins, wins + defeats).pvalue
    else:
        statistic, p = stats.friedmanchisquare(*means.to_numpy().T)
    q = stats.studentized_range.ppf(1 - LEVEL, k, np.inf) / np.sqrt(2)
    difference = q * np.sqrt(k * (k + 1) / (6 * n))
    order = ranks.mean().sort_values(kind="stable")
    return Friedman(float(statistic), float(p), order, float(difference), n)


def effect_sizes(losses: pd.DataFrame, reference: str) -> pd.DataFrame:
    """A row per rival; see ``Comparison.effect_sizes``."""
    means, rows = losses.groupby("dataset", sort=False).mean(), {}
    for rival in losses.columns.drop(reference):
        gains = (losses[rival] - losses[reference]).dropna().round(9)
        both = means[[reference, rival]].dropna()
        if both.empty:
            continue
        ratios = both[reference] / both[rival]
        rows[rival] = {
            "ratio": stats.gmean(ratios) if ratios.between(0, np.inf, "neither").all() else np.nan,
            "superiority": ((np.sign(gains) + 1) / 2).groupby("dataset").mean().mean(),
            "p": signed_rank_test((both[rival] - both[reference]).round(9).to_numpy())[1],
        }
    table = pd.DataFrame.from_dict(rows, "index", columns=["ratio", "superiority", "p"])
    return table.assign(p_holm=holm(table["p"])).rename_axis("rival")
