"""Grade a table so that at most a given share of it is wrong."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..._core import check_fraction, check_level, counted
from ...estimates import check_share, n_to_grade, n_trusted, rough
from .._evidence import is_done, queue_of
from .._offer import Offer, Question
from .._space import row_blocks
from ._goal import Goal, GoalReport, highest_first, in_turn, share

if TYPE_CHECKING:
    from ..learner._loop import OrdinalLearner

#: Random rows come first, since only those teach a model how often it is wrong.
_RANDOM_ROWS, _RANDOM_SHARE = 100, 0.1
#: Forecasts from fewer answers are not worth giving.
_FEWEST_ANSWERS = 20
#: The model learns from this share of the doubtful rows that it expects. It is then fixed, and the
#: check decides on the rest. A forecast is made again each time the answers have doubled.
_LEARNT_SHARE = 0.75
_MODELS_KEPT = 16


class _Stage(NamedTuple):
    """Of the model that learnt the first rows of the log, which are marked in ``is_learnt``."""

    proba: np.ndarray
    is_learnt: np.ndarray


class _Check(NamedTuple):
    """``sample`` is in the order drawn, and ``doubtful`` has the most doubtful row first."""

    sample: np.ndarray
    doubtful: np.ndarray
    n_unsure: int


@dataclass(frozen=True, kw_only=True)
class Certify(Goal):
    """Have people grade the doubtful rows, until only a small share of the table can be wrong.

    The model learns from some random rows and then from doubtful ones, and is then frozen. The
    other rows are sorted by its confidence, and a random check shows how far down that order it can
    be trusted. People grade the rows beyond that point. The verdict comes only once the check is
    complete, so looking early cannot sway it. A row that was skipped counts as wrong.

    The report's ``figures`` are ``most_wrong``, in rows, and ``n_to_grade``, which is a forecast
    until the check is complete. The promise is about ``predict()`` and the exported table, which
    take the frozen model's grades.

    Parameters
    ----------
    wrong : float, default=0.1
        The share of all rows that may end up wrong.
    within : int, default=0
        A row is wrong if it is more than this many grades off.
    level : float, default=0.9
        The probability with which the promise holds.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.active import Certify
    >>> from skordinal.datasets import load_balance_scale
    >>> X, y = load_balance_scale(return_X_y=True)
    >>> learner = OrdinalLearner(X, order=[1, 2, 3], goal=Certify(wrong=0.1))
    >>> while learner.advice().verdict != "stop":
    ...     rows = learner.query(30)
    ...     _ = learner.teach(rows, y[rows])
    >>> bool((learner.predict() != y).mean() <= 0.1), learner.n_labels_ < 312
    (True, True)
    """

    wrong: float = 0.1
    within: int = 0
    level: float = 0.9

    def __post_init__(self) -> None:
        check_fraction("wrong", self.wrong, 0.1, ends=(0,))
        check_level(self.level)
        if not isinstance(self.within, Integral) or self.within < 0:
            raise ValueError(f"`within=` counts grades, from 0; got {self.within!r}.")

    def check(self, learner: "OrdinalLearner") -> None:
        if 2 * self.within + 1 >= len(learner.order_):
            raise ValueError(
                f"With {len(learner.order_)} grades, the middle one is never more than "
                f"{self.within} off, so there is nothing to certify. Lower `within=`."
            )

    def questions(
        self, learner: "OrdinalLearner", offer: Offer, n: int, second_opinions: bool = False
    ) -> list[Question]:
        stage, n_wanted = self._stage(learner)
        if stage is None and n_wanted is None:
            return in_turn(offer, queue_of(learner), n, at_random=True)
        if stage is not None:
            check = self._checked(learner, stage)
            found = in_turn(offer, check.sample, n, at_random=True)
            if found := found or in_turn(offer, check.doubtful, n):
                return found
        doubts = self._doubts(self.grading(learner)[0])
        return in_turn(offer, highest_first(learner, doubts), min(n, n_wanted or n))

    def report(self, learner: "OrdinalLearner") -> GoalReport:
        stage, allowed, done = self._stage(learner)[0], self._allowed(learner), is_done(learner)
        n_rows, off = len(done), f"more than {counted(self.within, 'grade')} off"
        promise = (
            f"at most {counted(allowed, 'row')} of the {n_rows:,} ({share(self.wrong)}) "
            f"{f'are {off}' if self.within else 'differ'} from the grades that people would give"
        )
        figures: dict[str, int | None] = {"most_wrong": allowed, "n_to_grade": 0}
        if self._is_unsure(learner).sum() <= allowed:
            return GoalReport(True, f"{promise.capitalize()}.", figures)
        check = None if stage is None else self._checked(learner, stage)
        if check is not None and done[check.sample].all():
            left = len(np.unique(learner.copies_[check.doubtful[~done[check.doubtful]]]))
            if not left and check.n_unsure <= allowed:
                text = f"With {share(self.level)} confidence, {promise}."
                return GoalReport(True, text, figures)
            text = f"Grade {counted(left, 'more row')}, and {promise}."
            if check.n_unsure > allowed:
                text = f"Up to {counted(check.n_unsure, 'row')} may be wrong for want of a grade."
                obstacle = "Grade the rows that were skipped or given a range, or raise `wrong=`."
                return GoalReport(False, text, figures | {"n_to_grade": None}, obstacle)
            return GoalReport(False, text, figures | {"n_to_grade": left})
        if learner.n_labels_ < _FEWEST_ANSWERS:
            text = f"The goal is that {promise}. "
            text += f"A forecast of the work will follow the first {_FEWEST_ANSWERS} grades."
            return GoalReport(False, text, figures | {"n_to_grade": None})
        left = max(self._forecast(learner, stage) - int(done.sum()), 1)
        text = f"About {counted(rough(left, 2), 'more row')} may need a grade before {promise}."
        return GoalReport(False, text, figures | {"n_to_grade": left})

    def grading(self, learner: "OrdinalLearner") -> tuple[np.ndarray, np.ndarray]:
        stage, found = self._stage(learner)[0], learner.resolved_
        proba = learner._pool_proba() if stage is None else stage.proba
        return proba, self._near(proba).argmax(axis=1).clip(found.low, found.high)

    def _allowed(self, learner: "OrdinalLearner") -> int:
        return math.floor(self.wrong * len(learner.copies_) + 1e-9)

    def _near(self, proba: np.ndarray) -> np.ndarray:
        """For each row, the chance that each grade would count as right."""
        ranks = np.arange(proba.shape[1])
        return proba @ (abs(ranks[:, None] - ranks) <= self.within)

    def _doubts(self, proba: np.ndarray) -> np.ndarray:
        return 1 - self._near(proba).max(axis=1)

    def _is_unsure(self, learner: "OrdinalLearner") -> np.ndarray:
        """Marks the rows whose grade in the result may be wrong, for all that people have said."""
        ranks, found = self.grading(learner)[1], learner.resolved_
        return np.maximum(ranks - found.low, found.high - ranks) > self.within

    def _forecast(self, learner: "OrdinalLearner", stage: _Stage | None) -> int:
        """How many rows people will have graded in all."""
        proba, is_learnt = stage or (learner._pool_proba(), is_done(learner))
        doubts = self._doubts(proba[~is_learnt])
        return int(is_learnt.sum()) + sum(n_to_grade(doubts, self._allowed(learner), self.level))

    def _stage(self, learner: "OrdinalLearner") -> tuple[_Stage | None, int | None]:
        """The fixed model or, until there is one, how many more rows the next is to learn.

        Both follow from the order of the answers, so nothing else need be stored.
        """
        return learner._remembered(self, lambda: self._find_stage(learner))

    def _find_stage(self, learner: "OrdinalLearner") -> tuple[_Stage | None, int | None]:
        copies, log = learner.copies_, learner.answers_
        rows = pd.unique(copies[log.rows[~log.is_kind("draw")]])
        n_random = max(min(_RANDOM_ROWS, int(_RANDOM_SHARE * len(copies))), 1)
        turns = pd.Index(rows).get_indexer(copies[queue_of(learner)[:n_random]])
        if (turns < 0).any():
            return None, None
        n_learnt, n_doubtful, sizes = int(turns.max()) + 1, len(copies), np.bincount(copies)
        while n_learnt <= len(rows):
            is_learnt = np.isin(copies, rows[:n_learnt])
            proba = _proba_after(learner, is_learnt)
            doubts = self._doubts(proba[~is_learnt])
            more = n_to_grade(doubts, self._allowed(learner), self.level)[0]
            # Doubtful rows make a model too doubtful of the rest, so a forecast may only fall.
            n_doubtful = min(n_doubtful, n_learnt + int(more * (sizes > 0).mean()))
            wanted = min(2 * n_learnt, int(_LEARNT_SHARE * n_doubtful))
            if wanted < 1.1 * n_learnt:  # So few more would not improve it.
                return _Stage(proba, is_learnt), None
            n_learnt = wanted
        return None, n_learnt - len(rows)

    def _checked(self, learner: "OrdinalLearner", stage: _Stage) -> _Check:
        found, allowed, queue = learner.resolved_, self._allowed(learner), queue_of(learner)
        queue = queue[~stage.is_learnt[queue]]
        sample = queue[: math.ceil(check_share(allowed, self.level) * len(queue))]
        rows = highest_first(learner, -self._doubts(stage.proba))
        rows = rows[~stage.is_learnt[rows]]
        ranks = self._near(stage.proba).argmax(axis=1)
        is_wrong = np.maximum(ranks - found.low, found.high - ranks) > self.within
        # Rows that people have left unsure count as wrong, and use up the allowance.
        is_checked, is_unsure = np.isin(rows, sample), is_done(learner) & self._is_unsure(learner)
        n_unsure = int(is_unsure.sum())
        end = n_trusted(is_checked, is_wrong[rows], allowed - n_unsure, self.level)
        return _Check(sample, rows[end:][::-1], n_unsure)


def _proba_after(learner: "OrdinalLearner", is_learnt: np.ndarray) -> np.ndarray:
    """The probabilities of a model that learns these rows at once, and so is always the same."""
    engine, answers = learner._engine, learner._engine.pool.answers
    answers = answers[is_learnt[engine.to_caller[answers.rows]]]
    answers = answers[np.lexsort((answers.annotator, answers.rows))]
    key, kept = b"".join(part.tobytes() for part in answers.columns), learner._last_fits
    if key not in kept:
        model = engine.blank.taught(engine.X, answers, 0) if len(answers) else engine.blank
        proba = np.concatenate([model.predict_proba(block) for block in row_blocks(engine.X)])
        kept = dict([*kept.items()][-_MODELS_KEPT:]) | {key: proba[engine.from_caller]}
        learner._last_fits = kept
    return kept[key]
