"""Whether new rows are unlike the table that a featuriser was fitted on."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtr
from scipy.stats import hypergeom

from ..tables import listed, quoted
from .columns._column import sample_rows

#: New rows are judged by a sample of this many.
_SAMPLE_ROWS = 2000
#: A difference counts if this share of the new rows would have to change to match the old,
#: and if it is this unlikely to be chance in any of the columns.
_DISTANCE, _CHANCE = 0.25, 0.01
#: The shift, in standard deviations, that puts two normal distributions that far apart.
_SHIFT = 0.64
#: Even one row is unlike the table if its number is this many times past all that were met.
_FAR = 10
_QUANTILES = (0, 0.01, 0.03, *np.linspace(0.1, 0.9, 9), 0.97, 0.99, 1)


class UnlikeRowsWarning(UserWarning):
    """New rows are unlike the table that was learnt from."""


@dataclass(frozen=True, eq=False)
class Spread:
    """How many of a column's rows are blank, and how many lie under each of some limits.

    A measure is one number a row. Otherwise the values are marks of 0 and 1, one for each category.
    """

    n_rows: int
    #: None for marks.
    limits: np.ndarray | None
    counts: np.ndarray
    bounds: list[float]

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        limits, bounds = None, [-np.inf, np.inf]
        if values.ndim == 1 and len(known := values[~np.isnan(values)]):
            limits = np.unique(np.quantile(known, _QUANTILES, method="nearest"))
            low, high = limits[[0, -1]].tolist()
            reach = _FAR * ((high - low) or abs(high))
            bounds = [low / _FAR if low > 0 else low - reach, high + reach]
        return cls(
            len(values), limits, _counts(values, limits), bounds if limits is not None else []
        )

    def chance(self, values: np.ndarray) -> float:
        """Bound the chance of so large a difference, by Fisher's exact test of each count."""
        if self.bounds:
            is_far = (values < self.bounds[0]) | (values > self.bounds[1])
            if is_far.mean() > 0.5:
                return 0.0
        counts, n_rows = _counts(values, self.limits), len(values)
        gaps = counts / n_rows - self.counts / self.n_rows
        distance = np.abs(gaps).max() if self.bounds else np.abs(gaps).sum() / 2
        if distance <= _DISTANCE:
            return 1.0
        sizes = self.n_rows + n_rows, self.counts + counts, n_rows
        tails = np.where(gaps > 0, hypergeom.sf(counts - 1, *sizes), hypergeom.cdf(counts, *sizes))
        return 2 * len(tails) * float(tails.min())


def _counts(values: np.ndarray, limits: np.ndarray | None) -> np.ndarray:
    if limits is None:
        marks = np.column_stack([values])
        blank = np.isnan(marks[:, 0])
        return np.r_[blank.sum(), (marks == 0).all(axis=1).sum(), (marks == 1).sum(axis=0)]
    known = np.sort(values[~np.isnan(values)])
    under = np.r_[known.searchsorted(limits[0]), known.searchsorted(limits, "right")]
    return len(values) - len(known) + np.r_[0, under]


@dataclass(frozen=True, eq=False)
class Centre:
    """The means of two halves of some embeddings. One finds a direction, and the other tests it."""

    n_rows: int
    means: np.ndarray

    @classmethod
    def of(cls, embeddings: np.ndarray) -> Self:
        first, second = _halves(embeddings)
        return cls(len(second), np.array([first.mean(axis=0), second.mean(axis=0)], np.float32))

    def chance(self, embeddings: np.ndarray) -> float:
        if len(embeddings) < 6:
            return 1.0
        first, second = _halves(embeddings)
        along = (second - self.means[1]) @ (first.mean(axis=0) - self.means[0])
        if (n_distinct := len(np.unique(along))) < 3:
            return 1.0
        shift = along.mean() / along.std(ddof=1)
        error = np.sqrt(1 / n_distinct + 1 / self.n_rows)
        return float(stdtr(n_distinct - 1, -shift / error)) if shift > _SHIFT else 1.0


def _halves(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In an order that their values fix, which keeps the copies of a row in one half."""
    sample = embeddings[sample_rows(embeddings.T[:8], _SAMPLE_ROWS)].astype(float)
    return sample[: max(1, len(sample) // 2)], sample[len(sample) // 2 :]


def summary_of(values: np.ndarray, is_embedding: bool = False) -> dict[str, Any]:
    """What is kept of a column to compare new rows with, as plain values and arrays."""
    return vars((Centre if is_embedding else Spread).of(values))


class Drift:
    """Names the columns in which new rows are unlike the table that ``featuriser`` was fitted on.

    The rows may come in chunks, which gives the same result. A featuriser that keeps no summary of
    its table finds nothing.

    Examples
    --------
    >>> from skordinal.features import Featuriser
    >>> featuriser = Featuriser().fit(pd.DataFrame({"metres": [1.5, 2.5, 1.8, 2.2]}))
    >>> Drift(featuriser).add(pd.DataFrame({"metres": [1600, 2400]})).columns()
    ['metres']
    """

    def __init__(self, featuriser: Any) -> None:
        self._featuriser = featuriser
        self._summaries = getattr(featuriser, "_summaries", None)
        self._n_rows = 0
        self._lots = np.empty(0, np.uint64)
        self._cells: pd.DataFrame | None = None
        self._embeddings: np.ndarray | None = None

    def add(self, X: Any, embeddings: Any = None) -> Self:
        """Take in more rows, of which a sample is kept."""
        if not self._summaries or not len(frame := self._featuriser._new_frame(X)):
            return self
        positions = np.arange(self._n_rows, self._n_rows + len(frame))
        lots = np.append(self._lots, pd.util.hash_array(positions))
        kept = np.sort(np.argsort(lots)[:_SAMPLE_ROWS])
        old, new = kept[kept < len(self._lots)], kept[kept >= len(self._lots)] - len(self._lots)
        cells = frame.iloc[new]
        self._cells = cells if self._cells is None else pd.concat([self._cells.iloc[old], cells])
        if embeddings is not None:
            before = [] if self._embeddings is None else [self._embeddings[old]]
            self._embeddings = np.vstack([*before, np.asarray(embeddings)[new]])
        self._lots, self._n_rows = lots[kept], self._n_rows + len(frame)
        return self

    def columns(self) -> list[str]:
        """Return the columns in which the rows so far are unlike the first table's."""
        if self._cells is None or not self._summaries:
            return []
        with warnings.catch_warnings(action="ignore"):  # They are given when the rows are graded.
            values = self._featuriser._compared(self._cells, self._embeddings)
        return [
            name
            for name, summary in self._summaries.items()
            if name in values
            and (Centre if "means" in summary else Spread)(**summary).chance(values[name])
            < _CHANCE / len(values)
        ]

    def warn(self) -> None:
        """Name those columns in an ``UnlikeRowsWarning``, if there are any."""
        if names := self.columns():
            warnings.warn(
                f"These rows are unlike the table that was learnt from in "
                f"{listed(map(quoted, names))}, so the results may be wrong. Check the units and "
                "spelling, or answer for some of these rows and learn again.",
                UnlikeRowsWarning,
                stacklevel=3,
            )
