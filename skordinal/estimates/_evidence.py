"""What the figures rest on: the answers, how their rows were drawn, and a model's forecasts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..ordinal import decide, spread
from ._sample import Interval, Sample

#: With fewer answers, or fewer random ones, a figure is off by more than it is worth.
FEWEST_ANSWERS, FEWEST_RANDOM = 20, 8
#: So many random rows give a share to within about 8 points, and none is asked for on that ground.
_ENOUGH_RANDOM = 100
#: On a larger table, the model's view is that of about this many rows.
SAMPLE_ROWS = 4000
#: The model's view is about as good as this many random rows, and the chosen ones, however many,
#: as this many: they are not typical. Both move a best guess, and neither narrows an interval.
_MODEL_ROWS, _CHOSEN_ROWS = 40, 30

#: From rows' probabilities to each row's value under each grade, or to one such row for all.
Values = Callable[[np.ndarray], np.ndarray]


def by_grade(values: np.ndarray) -> Values:
    """The same value of each grade in every row."""
    return lambda _: values


def random_rows_wanted(n_answers: float) -> float:
    """How many of so many answers should be on random rows, at the least.

    The square root makes the intervals narrow steadily, while ever fewer turns go to them.
    """
    return min(n_answers / 2, 2 * math.sqrt(n_answers), _ENOUGH_RANDOM)


def thinned(rows: np.ndarray, n: int = SAMPLE_ROWS) -> np.ndarray:
    """At most ``n`` of the rows, and mostly the same ones when a few of them have gone."""
    if len(rows) <= n:
        return rows
    return rows[np.argpartition(spread(rows), n)[:n]]


@dataclass(frozen=True, eq=False)
class Evidence:
    """One moment of the grading of a table.

    The arrays from ``rows`` to ``forecasts`` have an entry for each row that has been answered, or
    drawn at random and passed over, in the order in which that happened.

    Attributes
    ----------
    rows : ndarray of int
    low, high : ndarray of int
        The ranks that the row may have: any, if it was passed over.
    is_random : ndarray of bool
        Whether the row was drawn evenly from those that no earlier entry speaks for.
    is_passed : ndarray of bool
    forecasts : ndarray of shape (n_entries, n_grades)
        The model's probabilities, made without the row's answer. They may be NaN before the
        first random row.
    originals : ndarray of shape (n_rows,)
        For each row of the table, the first row of which it is a copy, or else itself.
    proba : callable
        The model's probabilities for rows that it has not learnt, with a column per rank.
    grades : ndarray
        The grades, lowest first.
    costs : ndarray or None
        The costs by which the model decides on a grade.
    n_labels : int
        The number of answers that the model has learnt.
    """

    rows: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_random: np.ndarray
    is_passed: np.ndarray
    forecasts: np.ndarray
    originals: np.ndarray
    proba: Callable[[np.ndarray], np.ndarray]
    grades: np.ndarray
    costs: np.ndarray | None
    n_labels: int

    @cached_property
    def speakers(self) -> np.ndarray:
        """For each row of the table, the entry that speaks for it, or -1 if it is open."""
        first = np.full(len(self.originals), -1)
        first[self.originals[self.rows[::-1]]] = np.arange(len(self.rows))[::-1]
        speakers = first[self.originals]
        speakers[self.rows] = np.arange(len(self.rows))
        return speakers

    @cached_property
    def allowed(self) -> np.ndarray:
        ranks = np.arange(len(self.grades))
        return (self.low[:, None] <= ranks) & (ranks <= self.high[:, None])

    @cached_property
    def is_check(self) -> np.ndarray:
        """Which entries have a single grade and a forecast to hold it against."""
        return (self.low == self.high) & ~self.is_passed & ~np.isnan(self.forecasts[:, 0])

    @cached_property
    def table(self) -> "Part":
        return Part(self, np.arange(len(self.originals)))

    @property
    def n_answers(self) -> int:
        return int((~self.is_passed).sum())

    @property
    def n_random(self) -> int:
        return int((self.is_random & ~self.is_passed).sum())

    @property
    def n_ungraded(self) -> int:
        return len(self.originals) - self.n_answers

    def decided(self, proba: np.ndarray) -> np.ndarray:
        return decide(proba, self.costs)

    @cached_property
    def signal(self) -> float:
        """How clearly the forecasts follow the answers, in standard deviations of pure chance.

        Rows are chosen by their columns alone, so chosen ones serve this test as well as any.
        """
        known = ~self.is_passed & ~np.isnan(self.forecasts[:, 0])
        foretold = self.forecasts[known] @ np.arange(len(self.grades))
        given = (self.low + self.high)[known]
        if len(given) < 3 or np.ptp(foretold) < 1e-9 or not np.ptp(given):
            return 0.0
        return float(np.corrcoef(foretold, given)[0, 1] * np.sqrt(len(given)))


class Part:
    """Some ``rows`` of the table. The random rows that fell among them are a sample of them."""

    def __init__(self, evidence: Evidence, rows: np.ndarray, n_asked: int = SAMPLE_ROWS) -> None:
        self._evidence, speakers = evidence, evidence.speakers[rows]
        left = rows[speakers < 0]
        #: For each entry, the number of these rows that it speaks for.
        self.sizes = np.bincount(speakers[speakers >= 0], minlength=len(evidence.rows))
        self.n_open, self._is_inside = len(left), np.isin(evidence.rows, rows)
        self._sample = Sample(self.sizes, evidence.is_random & self._is_inside, self.n_open)
        uniform = np.full((1, len(evidence.grades)), 1 / len(evidence.grades))
        self._proba = evidence.proba(thinned(left, n_asked)) if len(left) else uniform
        self._forecasts = np.where(np.isnan(evidence.forecasts), uniform, evidence.forecasts)

    def total(self, values: Values, counts: np.ndarray) -> float:
        """The best guess of the sum over the open rows, and over ``counts`` of each entry.

        It is the model's, moved by its surprises on the answers.
        """
        evidence, forecasts = self._evidence, self._forecasts
        own = values(forecasts)
        beliefs = np.maximum(forecasts, 1e-12) * evidence.allowed
        given = (beliefs * own).sum(axis=1) / beliefs.sum(axis=1)
        surprises = given - (forecasts * own).sum(axis=1)
        # Grades from before the first random row may be any that someone cared to bring.
        is_used = evidence.is_check & np.logical_or.accumulate(evidence.is_random)
        shift = _shift(surprises[is_used], evidence.is_random[is_used])
        if not self._is_inside.all():
            # What holds for the table is the starting point for a part of it.
            is_used &= self._is_inside
            shift += _shift(surprises[is_used] - shift, evidence.is_random[is_used])
        mean = np.clip(self._expected(values) + shift, own.min(initial=0), own.max(initial=1))
        return float(counts @ given + self.n_open * mean)

    def bounds(self, values: Values, counts: np.ndarray, level: float, top: float = 1) -> Interval:
        """An interval for that sum of values from 0 to ``top``, which rests on the random rows."""
        own, expected = np.minimum(values(self._forecasts) / top, 1), self._expected(values) / top
        low = self._lower_bound(own, expected, counts, (1 - level) / 2)
        lacking = self._lower_bound(1 - own, 1 - expected, counts, (1 - level) / 2)
        return low * top, float(counts.sum() + self.n_open - lacking) * top

    def _expected(self, values: Values) -> float:
        return float((self._proba * values(self._proba)).sum(axis=1).mean())

    def _lower_bound(
        self, own: np.ndarray, expected: float, counts: np.ndarray, tail: float
    ) -> float:
        allowed = self._evidence.allowed
        least, most = np.where(allowed, own, 1).min(axis=1), np.where(allowed, own, 0).max(axis=1)
        # A range, or a row passed over, takes whichever value lowers the sum.
        worst = np.where(counts + self.n_open * self._sample.weights >= 0, least, most)
        forecasts = (self._forecasts * own).sum(axis=1)
        mean = self._sample.lower_bound(worst, forecasts, expected, tail)
        # Rows come whole, which matters when few are left.
        return float(counts @ least + math.floor(self.n_open * mean))


def _shift(surprises: np.ndarray, is_random: np.ndarray) -> float:
    """The mean surprise, shrunk towards none, but by at most its standard error."""
    if len(surprises) < 2:
        return 0.0
    weights = np.where(is_random, 1, _CHOSEN_ROWS / (_CHOSEN_ROWS + (~is_random).sum()))
    size, mean = weights.sum(), np.average(surprises, weights=weights)
    # One more surprise, of a whole unit, keeps a few that happen to agree from seeming sure.
    error = math.sqrt(weights @ (surprises - mean) ** 2 + 1) / size
    return float(mean - np.clip(mean * _MODEL_ROWS / (_MODEL_ROWS + size), -error, error))
