"""Whether the annotator who gave the most grades keeps to the same scale as the others.

A model follows the bulk of its answers, so one prolific grader who is off would outvote everyone.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from .._core import Answers

#: Someone with a smaller share of the grades does not set the model's scale.
_BULK = 1 / 3
#: Nobody grades a table again by hand unless the grades that cover so much of it were cheap.
_WHOLE_TABLE = 0.9
#: Beyond half a grade, two scales give most rows different grades.
_APART = 0.5
#: The answers are looked at again after each new one, so a single look must seldom mislead.
_BY_CHANCE = 1e-3
#: Fewer answers than this are no vote for anyone's scale.
_FEWEST_VOTES = 10

#: For each other annotator: the grades compared, how much higher they are, and its standard error.
Shifts = dict[int, tuple[int, float, float]]


@dataclass(frozen=True)
class Clash:
    """The ``others`` grade ``shift`` higher than the ``prolific`` annotator. All are numbers.

    If it ``is_decided``, the others' scale is the right one. Otherwise only a person can say.
    """

    prolific: int
    others: tuple[int, ...]
    shift: float
    is_decided: bool


def find_clash(
    grades: Answers, n_rows: int, measure: Callable[[Answers, int, list[int]], Shifts] | None = None
) -> Clash | None:
    """Hold the single ``grades`` of the most prolific annotator against those of each other one.

    The scale of most people stands. Shifts are measured on shared rows, and by ``measure`` for
    those who share too few.
    """
    counts = np.bincount(grades.annotator + 1, minlength=1)
    prolific, most = int(counts.argmax()) - 1, counts.max()
    if most == len(grades) or most < _BULK * len(grades):
        return None
    shifts = _paired_shifts(grades, prolific)
    if measure is not None:
        voters = np.setdiff1d(np.flatnonzero(counts >= _FEWEST_VOTES) - 1, prolific).tolist()
        alone = [who for who in voters if who not in shifts or shifts[who][0] < _FEWEST_VOTES]
        shifts |= measure(grades, prolific, alone)
    is_cheap = most >= _WHOLE_TABLE * n_rows and np.sort(counts)[-2] < _WHOLE_TABLE * n_rows
    # Setting cheap grades aside loses little, so a shift that is clear need not be large.
    least = _APART / 2 if is_cheap else _APART
    apart = {
        who: shift
        for who, (n, shift, error) in shifts.items()
        if abs(shift) >= least and stdtr(n - 1, -abs(shift) / error) < _BY_CHANCE
    }
    higher = tuple(who for who in apart if apart[who] > 0)
    others = max(higher, tuple(who for who in apart if who not in higher), key=len)
    n_allies = sum(n >= _FEWEST_VOTES and who not in apart for who, (n, _, _) in shifts.items())
    # An even split means that the prolific one grades between two camps.
    if len(others) <= n_allies or len(others) * 2 == len(apart):
        return None
    shift = float(np.mean([apart[who] for who in others]))
    return Clash(prolific, others, shift, bool(is_cheap or len(others) > n_allies + 1))


def _paired_shifts(grades: Answers, prolific: int) -> Shifts:
    given, theirs = np.full(grades.rows.max() + 1, -1), grades.annotator != prolific
    given[grades.rows[~theirs]] = grades.low[~theirs]
    others = grades[theirs & (given[grades.rows] >= 0)]
    own, found = given[others.rows], {}
    for who in np.unique(others.annotator).tolist():
        steps = (others.low - own)[others.annotator == who]
        if len(steps) > 1:
            # One more step, of a whole grade, keeps a few equal ones from seeming exact.
            variance = (len(steps) * steps.var() + 1) / len(steps)
            found[who] = len(steps), float(steps.mean()), float(np.sqrt(variance / len(steps)))
    return found
