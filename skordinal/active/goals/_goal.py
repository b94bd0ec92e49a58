"""What a learner asks of its goal."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...estimates import Advice
from ...ordinal import among, decide
from .._offer import SLACK, Offer, Question

if TYPE_CHECKING:
    from ..learner._loop import OrdinalLearner


@dataclass(frozen=True, eq=False)
class GoalReport:
    """Where a goal stands.

    Attributes
    ----------
    is_met : bool
        Whether its promise holds.
    text : str
        The promise in one sentence, or else how far it has come.
    figures : dict
        The numbers in that sentence, by name. Each goal lists its own.
    obstacle : str or None
        Why more rows would not help, and what would.
    means, differences : DataFrame or None
        From ``Measure``, as ``estimate_means`` and ``estimate_differences`` give them.
    """

    is_met: bool
    text: str
    figures: dict[str, Any]
    obstacle: str | None = None
    means: pd.DataFrame | None = None
    differences: pd.DataFrame | None = None


@dataclass(frozen=True)
class Goal(ABC):
    """What a learner's answers are for.

    A goal holds only its parameters, and works out all else from the learner's answers, so that
    it survives a restart, an undo and a change of goal.
    """

    def check(self, learner: "OrdinalLearner") -> None:
        """Raise ``ValueError`` if this goal makes no sense for the learner's grades or rows."""
        return None

    @abstractmethod
    def questions(
        self, learner: "OrdinalLearner", offer: Offer, n: int, second_opinions: bool = False
    ) -> list[Question]:
        """Up to ``n`` of the questions on offer."""

    @abstractmethod
    def report(self, learner: "OrdinalLearner") -> GoalReport | None:
        """Where the goal stands, if it promises anything."""

    def rows(
        self, learner: "OrdinalLearner", n: int, exclude: Any, budget: Any, at_random: bool
    ) -> np.ndarray:
        """What ``query`` returns."""
        found = learner.ask(n, exclude=exclude, budget=budget, at_random=at_random)
        return np.array([each.row for each in found], dtype=np.intp)

    def advice(
        self, learner: "OrdinalLearner", usual: Callable[[], Advice], ended: str | None
    ) -> Advice:
        """Say whether to go on towards this goal.

        ``usual`` returns the advice about the model. ``ended`` says why no more answers can be had,
        if that is so.
        """
        if (report := learner.goal_report()) is None:
            return usual()
        verdict, headline, tone, reason = "continue", "Keep going", "neutral", report.text
        if report.is_met:
            verdict, headline, tone = "stop", "The goal is met", "good"
        elif ended or report.obstacle:
            verdict, headline, tone = "stop", "The goal is not met", "warn"
            reason += f" {report.obstacle or f'{ended}.'}"
        return Advice(verdict, headline, f"{headline}. {reason}", tone=tone)

    def grading(self, learner: "OrdinalLearner") -> tuple[np.ndarray, np.ndarray]:
        """The model's probabilities for the pool, lowest grade first, and the result's ranks."""
        proba = learner._pool_proba()
        return proba, decide(among(proba, learner.resolved_.allowed()), learner._engine.costs)

    def predicted(self, learner: "OrdinalLearner") -> np.ndarray:
        """The ranks that ``predict`` returns for the pool, which are those of the result."""
        return self.grading(learner)[1]

    def ranking(self, learner: "OrdinalLearner") -> np.ndarray | None:
        """The order in which the result lists the rows, if not the table's own."""
        return None

    def settings(self) -> dict[str, Any]:
        """The goal as plain values, from which it can be built again."""
        return {"kind": type(self).__name__.lower(), **asdict(self)}


def in_turn(offer: Offer, rows: np.ndarray, n: int, *, at_random: bool = False) -> list[Question]:
    """Questions about the first ``n`` of ``rows`` that are open, as far as the money goes."""
    fresh = offer.fresh()
    rows = rows[np.isin(rows, fresh) & (offer.prices[rows] <= offer.money + SLACK)]
    if offer.copies is not None:
        rows = rows[~pd.Index(offer.copies[rows]).duplicated()]
    rows = rows[:n][offer.prices[rows[:n]].cumsum() <= offer.money + SLACK]
    return [
        Question(row, price=float(offer.prices[row]), chance=at_random / (len(fresh) - turn))
        for turn, row in enumerate(rows.tolist())
    ]


def highest_first(learner: "OrdinalLearner", scores: np.ndarray) -> np.ndarray:
    """Every row. Ties go by the rows' contents, never by the queue, which must stay unforeseen."""
    rows = learner._engine.to_caller
    return rows[np.argsort(-scores[rows], kind="stable")]


def share(value: float) -> str:
    return f"{100 * value:.4g}%"
