"""How the rows came to be asked about."""

import numpy as np
import pandas as pd

from ...answers import Log
from .._offer import Offer, Question
from ._tutor import Tutor


def first_chances(log: Log, *kinds: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows outside the audit with an answer of these kinds, in order, and their chances.

    Only a row's first answer says how it was drawn.
    """
    first = ~pd.Index(log.rows).duplicated()
    first &= np.isin(log.rows, log.rows_of(*kinds)) & ~np.isin(log.rows, log.rows_of("draw"))
    return log.rows[first], log.chances[first]


def draws_table(log: Log) -> pd.DataFrame:
    rows, chances = first_chances(log, "grade", "comparison")
    how = np.select([chances > 0, chances == 0], ["random", "chosen"], "given")
    return pd.DataFrame({"row": rows, "how": how, "chance": chances})


def random_draws(tutor: Tutor, asked: dict[int, float]) -> np.ndarray:
    """Every row that was drawn at random, answered or passed over, in order.

    ``asked`` holds the chances of the learner's own questions. A drawn row among them was passed
    over if a later one has been answered.
    """
    log, found = tutor.log, tutor.resolved
    rows, chances = first_chances(log, "grade", "comparison", "skip")
    is_known = found.answered | found.copied | found.audited
    is_known[rows] = True
    head = _head(tutor, is_known)
    # Grades come back from a spreadsheet with no chance, but the draws follow a fixed queue.
    brought = head[np.logical_and.accumulate(~np.isin(head, rows[~np.isnan(chances)]))]
    brought = brought[np.isin(brought, rows)]
    rows, chances = rows[chances > 0], chances[chances > 0]

    # A row that was chosen and skipped could have been drawn too, had it been open.
    skipped = _before_last(head, rows)
    skipped = skipped[np.isin(skipped, log.rows_of("skip")) & ~found.answered[skipped]]
    passed = dict.fromkeys(np.setdiff1d(skipped, rows).tolist(), chances.max(initial=0))
    drawn = _before_last(np.array([row for row in asked if asked[row]], np.intp), rows)
    passed |= {row: asked[row] for row in drawn[~is_known[drawn]].tolist()}
    if passed:
        rows, chances = np.append(rows, list(passed)), np.append(chances, list(passed.values()))
        # Each draw is among fewer rows than the last.
        rows = rows[np.argsort(chances, kind="stable")]
    return np.append(brought, rows)


def with_passed(tutor: Tutor, offer: Offer, questions: list[Question]) -> dict[int, float]:
    """The questions' chances, and those of the closed rows that their draws stepped over."""
    chances = {each.row: each.chance or 0.0 for each in questions}
    drawn = np.array([row for row in chances if chances[row]], np.intp)
    if not len(drawn):
        return chances
    is_shut = np.ones(len(offer.prices), bool)
    is_shut[offer.fresh()] = offer.prices[offer.fresh()] > offer.money
    is_shut[list(chances)] = True
    head = _before_last(_head(tutor, is_shut), drawn)
    passed = head[~np.isin(head, [*tutor.log.rows, *chances]) & ~tutor.resolved.copied[head]]
    if offer.copies is not None:
        passed = passed[~np.isin(offer.copies[passed], offer.copies[list(chances)])]
    return dict.fromkeys(passed.tolist(), chances[drawn[0]]) | chances


def _head(tutor: Tutor, is_marked: np.ndarray) -> np.ndarray:
    """The queue of random rows, up to the first that is not marked."""
    engine, queue = tutor.engine, tutor.engine.pool.queue
    assert queue is not None
    return engine.to_caller[queue.answered_head(engine.from_caller[np.flatnonzero(is_marked)])]


def _before_last(rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return rows[: np.flatnonzero(np.isin(rows, wanted)).max(initial=0)]
