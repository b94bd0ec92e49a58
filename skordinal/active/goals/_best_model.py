"""The goal of a learner that is given none."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._offer import Offer, Question
from .._space import row_blocks
from ..learner import _draws, _questions
from ..strategies._base import check_batch_size
from ._goal import Goal

if TYPE_CHECKING:
    from ..learner._loop import OrdinalLearner


@dataclass(frozen=True)
class BestModel(Goal):
    """The best model that the answers can buy. The learner's strategy chooses the questions."""

    def questions(
        self, learner: "OrdinalLearner", offer: Offer, n: int, second_opinions: bool = False
    ) -> list[Question]:
        return _questions.questions(learner._tutor, offer, n, second_opinions)

    def report(self, learner: "OrdinalLearner") -> None:
        return None

    def rows(
        self, learner: "OrdinalLearner", n: int, exclude: Any, budget: Any, at_random: bool
    ) -> np.ndarray:
        engine, tutor = learner._engine, learner._tutor
        is_open = isinstance(exclude, tuple) and not exclude and budget is None
        if is_open and not at_random and tutor.is_plain and (tutor.copies is None or n == 1):
            # The same rows as below, with less work.
            pool = _questions.uncopied(tutor)
            if len(pool.candidates):
                chosen = engine.select(pool, n)
                learner._note(zip(chosen.rows.tolist(), chosen.draw_chances(), strict=True))
                return chosen.rows
        offer = learner._offer(exclude, budget, comparisons=False)
        check_batch_size(n, len(offer.fresh(copies=True)))
        found = _questions.questions(tutor, offer, n, at_random=at_random)
        learner._note(_draws.with_passed(tutor, offer, found).items())
        if len(found) < n and not len((offer := offer.after(found)).fresh()):
            copies = offer.fresh(copies=True)
            found += _questions.grade_questions(engine, offer, copies, n - len(found))
        return np.array([each.row for each in found], dtype=np.intp)

    def predicted(self, learner: "OrdinalLearner") -> np.ndarray:
        """The model's own, but a row that has copies gets the grade that any of them was given."""
        engine, model, copies = learner._engine, learner._predictor().model, learner._tutor.copies
        blocks = [model.predict(block, engine.costs) for block in row_blocks(engine.X)]
        ranks = np.concatenate(blocks)[engine.from_caller]
        if copies is None:
            return ranks
        found = learner.resolved_
        has_copies = (np.bincount(copies)[copies] > 1) & ~np.isin(copies, copies[found.audited])
        return np.where(has_copies, ranks.clip(found.low, found.high), ranks)

    def settings(self) -> dict[str, Any]:
        return {}
