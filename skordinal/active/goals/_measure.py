"""Measure the mean grade of a table, or of each group of its rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._core import check_level, check_number, counted
from ...estimates import grade_values, group_codes, group_name
from .._evidence import is_brought, is_done, queue_of
from .._offer import Offer, Question
from ._goal import Goal, GoalReport, in_turn, share

if TYPE_CHECKING:
    from ..learner._loop import OrdinalLearner

#: By default an interval may be this share of the scale wide.
_WIDTH = 0.1
#: Few rows may agree by luck, and stopping on that would leave intervals too narrow.
_FEWEST_RANDOM = 15


@dataclass(frozen=True, kw_only=True)
class Measure(Goal):
    """Estimate the mean grade and the grades' shares, overall or in each group.

    Rows are drawn at random within each group, and each draw goes to the group whose sample says
    least about it. The model, with any hints or judge, narrows the intervals. A row that was
    skipped may have any grade. The goal is met when every interval is narrow enough, whatever the
    means turn out to be.

    The report has the ``means`` and their ``differences``, and its one figure is the ``width`` of
    the widest interval.

    Parameters
    ----------
    by : column name or array-like of shape (n_rows,), default=None
        The groups. None measures the whole table.
    width : float, default=None
        How wide an interval of a mean may be. None means a tenth of the scale.
    level : float, default=0.9
        The probability with which each interval of a mean holds, and with which those of the
        differences all hold together.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.active import Measure
    >>> from skordinal.datasets import load_balance_scale
    >>> X, y = load_balance_scale(return_X_y=True)
    >>> learner = OrdinalLearner(X, order=[1, 2, 3], goal=Measure(by=X[:, 0] > 2, width=0.4))
    >>> while learner.advice().verdict != "stop":
    ...     rows = learner.query(10)
    ...     _ = learner.teach(rows, y[rows])
    >>> bool(learner.goal_report().differences["low"].item() > 0)
    True
    """

    by: Any = None
    width: float | None = None
    level: float = 0.9

    def __post_init__(self) -> None:
        check_level(self.level)
        if self.width is not None:
            check_number("`width=`", self.width, above=0)

    def check(self, learner: "OrdinalLearner") -> None:
        self._codes(learner)

    def questions(
        self, learner: "OrdinalLearner", offer: Offer, n: int, second_opinions: bool = False
    ) -> list[Question]:
        queue, codes = queue_of(learner), self._codes(learner)
        if not codes.any():
            return in_turn(offer, queue, n, at_random=True)
        queue = queue[~is_brought(learner)[queue]]
        groups = pd.Series(codes[queue]).groupby(codes[queue])
        # What a group's variance is proportional to, when each of its rows has its turn.
        turns = groups.cumcount().to_numpy()
        variances = 1 / (turns + 0.5) - 1 / groups.transform("size").to_numpy()
        # A small group's last rows say little, but the goal waits for them. So they follow the
        # first round, which gives the groups their fewest rows on average.
        least = np.sort(variances)[-_FEWEST_RANDOM * groups.ngroups :].min(initial=np.inf)
        variances = np.where(turns < _FEWEST_RANDOM, np.maximum(variances, least), variances)
        # These are no even draws from the whole table, so they are recorded as chosen.
        return in_turn(offer, queue[np.argsort(-variances, kind="stable")], n)

    def report(self, learner: "OrdinalLearner") -> GoalReport:
        means, codes = learner.estimate_means(self.level, by=self.by), self._codes(learner)
        widest = float((means["high"] - means["low"]).max())
        wanted = self.width or _WIDTH * np.ptp(grade_values(learner.order_))
        done = is_done(learner)
        n_asked = np.bincount(codes, done & ~is_brought(learner))
        has_enough = (n_asked >= _FEWEST_RANDOM) | (np.bincount(codes, ~done) == 0)
        is_met, sure = (
            bool(widest <= wanted and has_enough.all()),
            f"{share(self.level)} confidence",
        )
        differences, obstacle = None, None
        if len(means) == 1:
            mean, low, high = means.iloc[0]
            text = f"The mean grade that people would give is {mean:.2f}"
            text += f" ({low:.2f} to {high:.2f}, with {sure})."
        else:
            differences = learner.estimate_differences(self.level, by=self.by)
            contrast = _contrast(differences, f" by {self.by}" if isinstance(self.by, str) else "")
            text = f"Of the grades that people would give, {contrast}, with {sure}."
        if not is_met:
            if widest > wanted:
                text += f" The widest interval spans {widest:.2f}, and the goal is {wanted:.2f}."
            else:
                short = (_FEWEST_RANDOM - n_asked).clip(0, np.bincount(codes, ~done)).sum()
                text += (
                    f" It takes {_FEWEST_RANDOM} answers{' in each group' * (len(means) > 1)} "
                    f"to trust that, which is {int(short):,} more."
                )
            if done.all():
                obstacle = "Grade the rows that were skipped or given a range, or raise `width=`."
        return GoalReport(is_met, text, {"width": widest}, obstacle, means, differences)

    def _codes(self, learner: "OrdinalLearner") -> np.ndarray:
        groups = learner._groups(self.by)
        return np.zeros(len(learner.copies_), int) if groups is None else group_codes(groups)[0]


def _contrast(differences: pd.DataFrame, by: str) -> str:
    n_clear = int(((differences["low"] > 0) | (differences["high"] < 0)).sum())
    if len(differences) > 1:
        pairs = counted(len(differences), "pair")
        return (
            f"the mean differs in at least {n_clear:,} of the {pairs} of groups{by}"
            if n_clear
            else f"no difference in the mean is proved for any of the {pairs} of groups{by}"
        )
    (first, second), difference, low, high = next(differences.itertuples())
    if difference < 0:
        first, second, difference, low, high = second, first, -difference, -high, -low
    size = f"{difference:.2f} ({low:.2f} to {high:.2f})"
    return f"the mean of {group_name(first)} is above that of {group_name(second)} by {size}"
