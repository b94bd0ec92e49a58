"""Find nearly all the rows at one end of the scale."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._core import check_fraction, check_level, counted
from ...estimates import Search
from ...ordinal import among
from ...tables import folded, listed
from .._evidence import queue_of
from .._offer import Offer, Question
from ._goal import Goal, GoalReport, highest_first, in_turn, share

if TYPE_CHECKING:
    from ..learner._loop import OrdinalLearner

#: The first rows are drawn at random, since a model of fewer ranks no better.
_FIRST_ROWS = 10


@dataclass(frozen=True, kw_only=True)
class Find(Goal):
    """Find nearly all rows at or beyond a grade, and prove that few are left.

    The likeliest rows are asked first. Once those stop bringing hits, rows are drawn at random,
    which bounds the number that remain. The bound holds however often one looks at it, and does
    not depend on the model. A row that was skipped counts as a hit that has not been found.

    The report's ``figures`` are ``found``, ``most_left`` and ``recall``, which is the least share
    of the hits that has been found. The result lists the hits, and then the rest by likelihood.

    Parameters
    ----------
    at_least, at_most : grade
        Give one: the hits have this grade or a higher one, or this grade or a lower one.
    recall : float, default=0.9
        The share of the hits to find.
    level : float, default=0.9
        The probability with which the promise holds.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.active import Find
    >>> size = np.arange(400.0)
    >>> grades = np.digitize(size, [150, 340])
    >>> learner = OrdinalLearner(size[:, None], order=[0, 1, 2], goal=Find(at_least=2))
    >>> while learner.advice().verdict != "stop":
    ...     rows = learner.query(20)
    ...     _ = learner.teach(rows, grades[rows])
    >>> learner.goal_report().figures["found"]
    60
    """

    at_least: Any = None
    at_most: Any = None
    recall: float = 0.9
    level: float = 0.9

    def __post_init__(self) -> None:
        if (self.at_least is None) == (self.at_most is None):
            raise ValueError("Say which rows to find with either `at_least=` or `at_most=`.")
        check_fraction("recall", self.recall, 0.9, ends=(1,))
        check_level(self.level)

    def check(self, learner: "OrdinalLearner") -> None:
        if self._wanted(learner).all():
            other = "at_most" if self.at_most is None else "at_least"
            raise ValueError(
                f"Every row is {self._what(learner)}, so there is nothing to find. To find the "
                f"rows at that end of the scale, give the grade as `{other}=`."
            )

    def questions(
        self, learner: "OrdinalLearner", offer: Offer, n: int, second_opinions: bool = False
    ) -> list[Question]:
        if learner.n_labels_ < _FIRST_ROWS or self._search(learner).is_dry[-1]:
            return in_turn(offer, queue_of(learner), n, at_random=True)
        return in_turn(offer, self.ranking(learner), n)

    def report(self, learner: "OrdinalLearner") -> GoalReport:
        search, what = self._search(learner), self._what(learner)
        found = int(self._is_found(learner).sum())
        unsure = max(int(search.sizes @ search.is_hit) - found, 0)
        left = search.most_left(self.level) + unsure
        recall = found / (found + left) if left else 1.0
        figures = {"found": found, "most_left": left, "recall": recall}
        text = f"Found {counted(found, 'row')} that people grade {what}"
        if not left:
            sure = f", with {share(self.level)} confidence" if search.n_open else ""
            return GoalReport(True, f"{text}, and no other is left{sure}.", figures)
        if left == search.n_open + unsure and recall < self.recall:
            text += f"; nothing is proved yet about the other {left:,}."
        else:
            text += (
                f": with {share(self.level)} confidence at most {left:,} more "
                f"{'is' if left == 1 else 'are'} left, so that is at least "
                f"{math.floor(100 * recall + 1e-9)}% of them."
            )
        is_met, obstacle = recall >= self.recall - 1e-12, None
        if not is_met:
            text += f" The goal is to find {share(self.recall)} of such rows."
        if not is_met and learner._offer().is_finished():
            obstacle = "Any row that was skipped or given a range may be one: grade those."
        return GoalReport(is_met, text, figures, obstacle)

    def ranking(self, learner: "OrdinalLearner") -> np.ndarray:
        wanted, allowed = self._wanted(learner), learner.resolved_.allowed()
        proba, ranks = among(learner._pool_proba(), allowed), np.arange(len(wanted))
        # Among hits, and among rows that are ruled out, the more extreme grades come first.
        extremity = proba @ (ranks if wanted[-1] else ranks[::-1]) / len(ranks)
        is_open = (allowed & wanted).any(axis=1)
        scores = np.where(is_open, proba @ wanted, extremity - 1)
        return highest_first(learner, np.where(self._is_found(learner), 2 + extremity, scores))

    def _wanted(self, learner: "OrdinalLearner") -> np.ndarray:
        """Marks the ranks of the hits."""
        grades, grade = (
            learner.order_.tolist(),
            self.at_most if self.at_least is None else self.at_least,
        )
        texts = [folded(str(each)) for each in grades]
        if grade not in grades and folded(str(grade)) not in texts:
            raise ValueError(
                f"There is no grade {grade!r} to find. The grades are {listed(map(str, grades))}."
            )
        rank = grades.index(grade) if grade in grades else texts.index(folded(str(grade)))
        ranks = np.arange(len(grades))
        return ranks <= rank if self.at_least is None else ranks >= rank

    def _what(self, learner: "OrdinalLearner") -> str:
        grades = learner.order_[self._wanted(learner)]
        if self.at_least is None:
            return f"{grades[-1]}{' or lower' * (len(grades) > 1)}"
        return f"{grades[0]}{' or higher' * (len(grades) > 1)}"

    def _is_found(self, learner: "OrdinalLearner") -> np.ndarray:
        return ~(learner.resolved_.allowed() & ~self._wanted(learner)).any(axis=1)

    def _search(self, learner: "OrdinalLearner") -> Search:
        evidence, log = learner._evidence(), learner.answers_
        speakers = evidence.speakers
        return Search(
            np.bincount(speakers[speakers >= 0], minlength=len(evidence.rows)),
            (evidence.allowed & self._wanted(learner)).any(axis=1),
            evidence.is_random,
            evidence.is_random | np.isin(evidence.rows, log.rows[log.chances >= 0]),
            int((speakers < 0).sum()),
            self.recall,
        )
