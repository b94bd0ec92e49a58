"""Which questions a learner may ask now, and at what price."""

from dataclasses import dataclass, replace

import numpy as np

from .._core import Answers, check_number
from ._engine import Engine, without
from ._ledger import Ledger
from ._pool import Pool

#: Room for rounding when prices are added up against a budget.
SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Offer:
    """The questions that may be asked, and their prices, all in the engine's positions."""

    pool: Pool  #: its candidates are the fresh rows
    prices: np.ndarray
    comparison_prices: np.ndarray | None
    money: float
    annotator: int
    #: The answers that can serve as references.
    graded: Answers
    #: Rows that this annotator's comparisons have left in a range.
    open_rows: np.ndarray
    #: Rows that only other annotators have answered.
    others_rows: np.ndarray

    @property
    def can_compare(self) -> bool:
        """Whether comparisons have a price, and references of more than one grade."""
        return self.comparison_prices is not None and len(np.unique(self.graded.low)) > 1


def make_offer(
    engine: Engine,
    ledger: Ledger,
    prices: tuple[np.ndarray, np.ndarray | None],
    excluded: np.ndarray,
    budget: float | None,
    annotator: int,
    second_opinions: bool,
) -> Offer:
    """What may be put to ``annotator``. Excluded rows, and those of the audit, are closed."""
    if budget is not None:
        check_number("budget", budget)
    pool, answers = engine.pool, engine.pool.answers
    closed = engine.from_caller[np.concatenate([excluded, np.fromiter(ledger.audit, np.intp)])]
    if len(closed):
        pool = replace(pool, candidates=without(pool.candidates, closed))

    graded, open_rows, others_rows = answers.exact, closed[:0], closed[:0]
    if ledger.compared:
        rows, who = np.transpose(list(ledger.compared))
        keys = Answers.of(engine.from_caller[rows], rows, annotator=who).keys()
        derived = np.isin(answers.keys(), keys)
        open_rows = answers.rows[derived & ~graded & (answers.annotator == annotator)]
        open_rows = open_rows[~np.isin(open_rows, closed)]
        # A grade that comparisons led to is no reference: a slip would be passed on.
        graded = graded & ~derived
    if second_opinions:
        own = answers.rows[answers.annotator == annotator]
        others_rows = np.setdiff1d(answers.rows, np.concatenate([own, closed]))
    money = np.inf if budget is None else budget - ledger.spent
    return Offer(pool, *prices, money, annotator, answers[graded], open_rows, others_rows)


def affordable(offer: Offer, comparisons: bool) -> Pool:
    """The pool, with only the fresh rows that the money left can buy an answer about."""
    if np.isinf(offer.money):
        return offer.pool
    rows = offer.pool.candidates
    prices = offer.prices[rows]
    if comparisons and offer.comparison_prices is not None:
        prices = np.minimum(prices, offer.comparison_prices[rows])
    return replace(offer.pool, candidates=rows[prices <= offer.money + SLACK])
