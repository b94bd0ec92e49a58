"""The learner's questions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._core import check_count
from ...ordinal import Ability
from .._old_offer import Offer, affordable, make_offer
from .._questions import Question, best_questions, grade_questions
from ..strategies._base import check_batch_size
from ._arguments import as_names
from ._base import LearnerBase


class Asking(LearnerBase):
    def query(
        self, n: int = 1, *, exclude: ArrayLike = (), budget: float | None = None
    ) -> np.ndarray:
        """Choose unlabelled rows to grade. Asking changes nothing.

        Parameters
        ----------
        n : int, default=1
            How many. More than are left is an error.
        exclude : array-like of int, default=()
            Rows not to choose.
        budget : float, default=None
            A cap on ``spent_``. Fewer rows, or none, come back if it cannot pay for ``n``.

        Returns
        -------
        rows : ndarray of int
            Their positions, best first.
        """
        if budget is None:
            is_open = isinstance(exclude, tuple) and not exclude and not self._ledger.audit
            pool = self._engine.pool if is_open else self._offer(exclude, None).pool
            check_batch_size(n, len(pool.candidates))
            chosen = self._engine.select(pool, n)
            self._asked.update(zip(chosen.rows.tolist(), chosen.draw_chances(), strict=True))
            return chosen.rows
        offer = self._offer(exclude, budget)
        check_batch_size(n, len(offer.pool.candidates))
        questions = self._noted(grade_questions(self._engine, offer, n))
        return np.array([question.row for question in questions], dtype=np.intp)

    def ask(
        self,
        n: int = 1,
        *,
        exclude: ArrayLike = (),
        budget: float | None = None,
        annotator: str | None = None,
        second_opinions: bool = False,
    ) -> list[Question]:
        """Like ``query``, but the question may be a comparison or a second opinion.

        Parameters
        ----------
        n : int, default=1
            At most how many questions, each about a different row.
        exclude : array-like of int, default=()
            Rows not to ask about.
        budget : float, default=None
            A cap on ``spent_``.
        annotator : str, default=None
            Who will answer.
        second_opinions : bool, default=False
            Whether to weigh rows that only other annotators have answered.

        Returns
        -------
        questions : list of Question
            Those that buy the most for their price, best first; empty if none is left.
        """
        check_count("The number of questions", n)
        if second_opinions:
            self._require(Ability.ANNOTATORS, "second_opinions")
            self._require_gains("second_opinions")
        offer = self._offer(exclude, budget, annotator, second_opinions)
        if self._comparison_prices is None and not len(offer.others_rows):
            return self._noted(grade_questions(self._engine, offer, n))
        return self._noted(best_questions(self._engine, offer, n))

    def _noted(self, questions: list[Question]) -> list[Question]:
        self._asked.update((question.row, question.chance) for question in questions)
        return questions

    def _offer(
        self,
        exclude: Any,
        budget: float | None,
        annotator: str | None = None,
        second_opinions: bool = False,
    ) -> Offer:
        return make_offer(
            self._engine,
            self._ledger,
            (self._prices, self._comparison_prices),
            self._positions(exclude, "exclude"),
            budget,
            self._ledger.number_of(as_names(annotator, 1)[0]),
            second_opinions,
        )

    def _can_afford_more(self, budget: float) -> bool:
        offer = self._offer((), budget)
        return len(affordable(offer, offer.can_compare).candidates) > 0
