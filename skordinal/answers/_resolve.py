"""What the answers come to, row by row. Every count, share, export and fit reads this."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from .._core import Answers
from ._crowd import crowd_ranks
from ._log import Log
from ._opinions import latest, ranges_at, with_comparisons
from ._scales import Clash, find_clash


@dataclass(frozen=True, eq=False)
class Resolution:
    """What is known of each row's grade from people alone. Arrays have an entry for each row.

    Attributes
    ----------
    rank : ndarray of int
        The rank that stands, or -1 if there is none. A person always gave it to that very row.
    low, high : ndarray of int
        The lowest and highest rank that the row may still have.
    said_low, said_high : ndarray of int
        The lowest and highest rank in any answer about the row, or its settlement if it has one.
    answered, settled, audited, copied : ndarray of bool
        A copied row has no answer of its own, and takes ``low`` and ``high`` from its copies.
    gap : ndarray of int
        How many grades lie between the two answers that are farthest apart; 0 once settled.
    support : ndarray of float
        The share of the row's annotators whose answer allows ``rank``; 1 for a settlement.
    opinions : Answers
        Each person's range for each row, as arrays ``rows``, ``low``, ``high`` and ``annotator``.
    lessons : Answers
        What a model learns: the opinions outside the audit, or a row's settlement in their place.
    contradictions : list of int
        The positions in the log of the comparisons that no grade can satisfy.
    clash : object or None
        Set if nobody is trusted, and shared rows show that the annotator who gave the most grades
        keeps to another scale than the rest.
    """

    n_grades: int
    rank: np.ndarray
    low: np.ndarray
    high: np.ndarray
    said_low: np.ndarray
    said_high: np.ndarray
    answered: np.ndarray
    settled: np.ndarray
    audited: np.ndarray
    copied: np.ndarray
    gap: np.ndarray
    support: np.ndarray
    opinions: Answers
    lessons: Answers
    contradictions: list[int]
    clash: Clash | None

    @property
    def disputed(self) -> np.ndarray:
        """Which rows have answers that share no grade, and no settlement."""
        return self.gap > 0

    def allowed(self) -> np.ndarray:
        """For each row, which ranks are left open."""
        return _between(self.low, self.high, self.n_grades)

    def counts(self) -> np.ndarray:
        """How many rows people have given each rank."""
        return np.bincount(self.rank[self.rank >= 0], minlength=self.n_grades)


def resolve(
    log: Log,
    n_rows: int,
    n_grades: int,
    *,
    trusted: Collection[str | None] = (),
    copies: np.ndarray | None = None,
) -> Resolution:
    """Decide each row's grade from all the answers about it.

    A settlement comes first, then the trusted annotators' answers, then everyone's. Single grades
    come before ranges and comparisons. A row that has only those keeps the ranks that most of them
    allow. Among single grades that differ, the median stands, weighted by how each person grades.

    Parameters
    ----------
    log : Log
    n_rows, n_grades : int
    trusted : collection of str, default=()
        The annotators whose scale is the true one.
    copies : ndarray of shape (n_rows,), default=None
        For each row, the first row of which it is a copy.

    Returns
    -------
    resolution : Resolution

    Examples
    --------
    >>> from skordinal.answers import Answer, Log, resolve
    >>> log = Log(Answer(0, rank, rank, annotator=who) for who, rank in zip("abc", [0, 0, 2]))
    >>> found = resolve(log, n_rows=2, n_grades=3)
    >>> found.rank, found.disputed
    (array([ 0, -1]), array([ True, False]))
    """
    numbers, top = log.numbers_of(trusted), n_grades - 1
    graded, at = latest(log, "grade"), np.flatnonzero(log.is_kind("settle"))[::-1]
    settlements = ranges_at(log, at[np.unique(log.rows[at], return_index=True)[1]])
    settled, audited = _marked(settlements.rows, n_rows), _marked(log.rows_of("draw"), n_rows)

    direct = ranges_at(log, graded)
    clash = None if trusted else find_clash(direct[direct.exact], n_rows)
    if clash is not None and clash.is_decided:
        numbers = np.setdiff1d(log.annotators, clash.prolific).tolist()
    rank = _ranks(direct, numbers, n_rows, n_grades)
    rank[settlements.rows] = settlements.low
    # A comparison with an audited row would teach the model that row's grade.
    references = np.where(audited, -1, rank)
    opinions, contradictions = with_comparisons(log, graded, references, n_grades)
    lessons = opinions[~settled[opinions.rows]] + settlements
    answered = _marked(lessons.rows, n_rows)

    low, high = np.maximum(rank, 0), np.where(rank < 0, top, rank)
    loose = _counted(opinions[rank[opinions.rows] < 0], numbers)
    rows, item = np.unique(loose.rows, return_inverse=True)
    votes = np.zeros((len(rows), n_grades), np.intp)
    np.add.at(votes, item, _between(loose.low, loose.high, n_grades))
    low[rows], high[rows] = votes.argmax(axis=1), top - votes[:, ::-1].argmax(axis=1)

    said_low, said_high = _span(lessons.rows, lessons.low, lessons.high, n_rows, top)
    ceiling, floor = _span(lessons.rows, lessons.high, lessons.low, n_rows, top)
    agrees = (lessons.low <= rank[lessons.rows]) & (rank[lessons.rows] <= lessons.high)
    n_answers = np.bincount(lessons.rows, minlength=n_rows).clip(1)

    copied = np.zeros(n_rows, bool)
    if copies is not None:
        copied = ~answered & _marked(copies[answered], n_rows)[copies]
        least, most = _span(copies[answered], low[answered], high[answered], n_rows, top)
        low[copied], high[copied] = least[copies[copied]], most[copies[copied]]
    return Resolution(
        n_grades,
        rank,
        low,
        high,
        said_low,
        said_high,
        answered,
        settled,
        audited,
        copied,
        gap=(floor - ceiling).clip(0) * answered,
        support=np.bincount(lessons.rows, agrees, n_rows) / n_answers,
        opinions=opinions,
        lessons=lessons[~audited[lessons.rows]],
        contradictions=[at for at in contradictions if not settled[log[at].row]],
        clash=clash,
    )


def _ranks(direct: Answers, trusted: list[int], n_rows: int, n_grades: int) -> np.ndarray:
    """For each row, the one that stands of the single grades that it was given; or -1."""
    # Another person's grade may still decide within a range that the trusted have left open.
    theirs = direct[np.isin(direct.annotator, trusted)]
    low, high = _span(theirs.rows, theirs.low, theirs.high, n_rows, n_grades - 1)
    is_decided = _marked(theirs.rows[theirs.exact], n_rows)[direct.rows]
    is_within = (low[direct.rows] <= direct.low) & (direct.high <= high[direct.rows])
    counts = np.isin(direct.annotator, trusted) | (is_within & ~is_decided)

    singles, rank = direct[counts & direct.exact], np.full(n_rows, -1)
    rank[singles.rows] = singles.low
    if (rank[singles.rows] != singles.low).any():
        rows, ranks = crowd_ranks(direct[direct.exact], singles, trusted, n_grades)
        rank[rows] = ranks
    return rank


def _counted(opinions: Answers, trusted: list[int]) -> Answers:
    """The trusted annotators' opinions, and everyone's about the rows on which they have none."""
    is_trusted = np.isin(opinions.annotator, trusted)
    return opinions[is_trusted | ~np.isin(opinions.rows, opinions.rows[is_trusted])]


def _span(
    rows: np.ndarray, low: np.ndarray, high: np.ndarray, n_rows: int, top: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the least of ``low`` and the most of ``high``; without any, the whole scale."""
    least, most = np.zeros(n_rows, np.intp), np.full(n_rows, top)
    least[rows], most[rows] = low, high
    np.minimum.at(least, rows, low)
    np.maximum.at(most, rows, high)
    return least, most


def _between(low: np.ndarray, high: np.ndarray, n_grades: int) -> np.ndarray:
    ranks = np.arange(n_grades)
    return (low[:, None] <= ranks) & (ranks <= high[:, None])


def _marked(rows: np.ndarray, n_rows: int) -> np.ndarray:
    marks = np.zeros(n_rows, bool)
    marks[rows] = True
    return marks
