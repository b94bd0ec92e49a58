"""The mean grade of a table, or of each group of its rows, and the differences between groups.

A group's mean is the model's, corrected by its surprises on the rows drawn at random in that
group. Its interval rests on those rows, so a poor model widens it and does not move it.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .._core import check_level, counted
from ._evidence import Evidence, thinned
from ._sample import Sample
from ._shares import group_codes, group_name

#: A group's own scatter is mixed with that of all groups, which counts as this many rows.
_POOLED_ROWS = 8
#: With fewer random rows, a group's interval is all that is possible.
_FEWEST_RANDOM = 4
_ROWS_PER_GROUP = 1000
_MOST_NAMED = 12


def grade_values(grades: np.ndarray) -> np.ndarray:
    """The grades themselves if they are numbers, also as text, or else their ranks from 1."""
    values = pd.to_numeric(pd.Series(grades.tolist(), dtype=object), errors="coerce")
    is_numeric = grades.dtype.kind != "b" and np.isfinite(values.to_numpy(float)).all()
    return values.to_numpy(float) if is_numeric else np.arange(1.0, len(grades) + 1)


@dataclass(frozen=True, eq=False)
class _Means:
    """For each group. ``low`` and ``high`` differ by what ranges and skips leave open."""

    names: pd.Index
    guess: np.ndarray
    low: np.ndarray
    high: np.ndarray
    variance: np.ndarray
    freedom: np.ndarray
    #: What is possible, whatever the open rows hold.
    least: np.ndarray
    most: np.ndarray


def estimate_means(evidence: Evidence, level: float = 0.9, groups: Any = None) -> pd.DataFrame:
    """Columns ``mean``, ``low`` and ``high``. ``groups`` holds a value for each row."""
    check_level(level)
    means = _means(evidence, groups)
    reach = stats.t.isf((1 - level) / 2, means.freedom) * np.sqrt(means.variance)
    low, high = np.clip([means.low - reach, means.high + reach], means.least, means.most)
    columns = {"mean": means.guess.clip(low, high), "low": low, "high": high}
    return pd.DataFrame(columns, means.names)


def estimate_differences(evidence: Evidence, level: float, groups: Any) -> pd.DataFrame:
    """Columns ``difference``, ``low`` and ``high``, with a row for each pair of groups.

    The intervals hold for all pairs at once, by the studentised range as in Games and Howell.
    """
    check_level(level)
    means = _means(evidence, groups)
    if len(means.names) < 2:
        raise ValueError("`by=` makes only one group, so there is nothing to compare.")
    a, b = np.transpose(list(combinations(range(len(means.names)), 2)))
    variance = means.variance[a] + means.variance[b]
    tail = stats.norm.sf(stats.studentized_range.ppf(level, len(means.names), np.inf) / np.sqrt(2))
    # Every variance leans on the pooled one, so the larger sample's freedom is no overstatement.
    reach = stats.t.isf(tail, np.maximum(means.freedom[a], means.freedom[b])) * np.sqrt(variance)
    ends = [means.low[a] - means.high[b] - reach, means.high[a] - means.low[b] + reach]
    low, high = np.clip(ends, means.least[a] - means.most[b], means.most[a] - means.least[b])
    guess = estimate_means(evidence, level, groups)["mean"].to_numpy()
    pairs = pd.MultiIndex.from_arrays([means.names[a], means.names[b]], names=["first", "second"])
    difference = (guess[a] - guess[b]).clip(low, high)
    return pd.DataFrame({"difference": difference, "low": low, "high": high}, pairs)


def means_text(means: pd.DataFrame | None, differences: pd.DataFrame | None) -> list[str]:
    """A line for each group, the highest first, which says from which others it differs."""
    if means is None or differences is None:
        return []
    return [
        f"{name}: mean {mean:.2f} ({low:.2f} to {high:.2f}){f', above {below}' if below else ''}."
        for name, mean, low, high, below in standings(means, differences)
    ]


def standings(
    means: pd.DataFrame, differences: pd.DataFrame | None
) -> list[tuple[str, float, float, float, str]]:
    """Each group's name, mean and interval, and in words the groups that are clearly below it."""
    rows, below = means.sort_values("mean", ascending=False), defaultdict(list)
    for pair, _, low, high in () if differences is None else differences.itertuples():
        if low > 0 or high < 0:
            higher, lower = map(group_name, pair if low > 0 else pair[::-1])
            below[higher].append(lower)

    def listed(names: list[str]) -> str:
        return ", ".join(names) if len(names) <= _MOST_NAMED else counted(len(names), "group")

    return [
        (group_name(name), mean, low, high, listed(below[group_name(name)]))
        for name, mean, low, high in rows.itertuples()
    ]


def _means(evidence: Evidence, groups: Any) -> _Means:
    values, speakers = grade_values(evidence.grades), evidence.speakers
    codes, names = group_codes(np.full(len(speakers), "all") if groups is None else groups)
    least = np.where(evidence.allowed, values, np.inf).min(axis=1)
    most = np.where(evidence.allowed, values, -np.inf).max(axis=1)
    foretold = np.nan_to_num(evidence.forecasts @ values, nan=values.mean())
    given, of_entry = foretold.clip(least, most), codes[evidence.rows]

    # Within groups, what the forecasts explain of the random rows' scatter, and what is left.
    drawn = np.flatnonzero(evidence.is_random)
    frame = pd.DataFrame({"given": given, "foretold": foretold}).iloc[drawn]
    own, said = (frame - frame.groupby(of_entry[drawn]).transform("mean")).to_numpy().T
    # One more row, a grade off its forecast, keeps a few that happen to agree from seeming sure.
    step = (np.ptp(values) / max(len(values) - 1, 1)) ** 2
    slope = np.clip(own @ said / (said @ said + step), 0, 1)
    squares = np.bincount(of_entry[drawn], (own - slope * said) ** 2, len(names))
    n_drawn = np.bincount(of_entry[drawn], minlength=len(names))
    freedom = np.maximum(n_drawn - 1, 0)
    pooled = (squares.sum() + step) / max(freedom.sum(), 1)
    borrowed = np.minimum(_POOLED_ROWS, freedom.sum() - freedom)
    scatter = (squares + borrowed * pooled + step / 2) / np.maximum(freedom + borrowed, 1)

    found = np.empty((7, len(names)))
    for code in range(len(names)):
        rows = np.flatnonzero(codes == code)
        left, spoken = rows[speakers[rows] < 0], speakers[rows][speakers[rows] >= 0]
        sizes = np.bincount(spoken, minlength=len(evidence.rows))
        sample = Sample(sizes, evidence.is_random & (of_entry == code), len(left))
        some = thinned(left, _ROWS_PER_GROUP)
        expected = (evidence.proba(some) @ values).mean() if len(left) else 0.0
        model = sizes @ given + len(left) * expected
        span = sizes @ least + len(left) * values.min(), sizes @ most + len(left) * values.max()
        direct, ends, variance = model, span, 0.0
        if len(left) and n_drawn[code] >= _FEWEST_RANDOM:
            weights = sizes + len(left) * sample.weights
            shift = len(left) * slope * (expected - sample.weights @ foretold)
            direct = weights @ given + shift
            lower, upper = np.sort([weights * least, weights * most], axis=0).sum(axis=1) + shift
            ends, variance = (lower, upper), scatter[code] / sample.size * len(left) ** 2
        found[:, code] = np.divide([model, direct, *ends, variance / len(rows), *span], len(rows))
    models, directs, low, high, variances, lowest, highest = found
    guess, freedom = _pooled(models, directs, variances), np.maximum(freedom + borrowed, 1)
    index = pd.Index(names, name="group")
    return _Means(index, guess, low, high, variances, freedom, lowest, highest)


def _pooled(model: np.ndarray, direct: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Between the model's means, which borrow from all groups, and those of the samples.

    As in Fay and Herriot's method, a sample counts for as much as the gaps exceed its own noise.
    """
    gaps, is_sampled = direct - model, variance > 0
    if not is_sampled.any():
        return model
    # The model has learnt the same rows, so half of their noise is not in the gaps.
    excess = max(np.mean(gaps[is_sampled] ** 2 - variance[is_sampled] / 2), 0)
    return model + gaps * np.divide(excess, excess + variance, where=is_sampled, out=0 * gaps)
