"""Leave out a column that only the rows brought with a grade have filled, such as a timing.

A learner makes its features before it sees any answer, so it has to be built again.
"""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from ... import features, tables

if TYPE_CHECKING:
    from ._loop import OrdinalLearner


def without_leaks(learner: "OrdinalLearner", rows: np.ndarray) -> "OrdinalLearner | None":
    """A learner to teach ``rows`` instead, if they show such a column before any was asked for."""
    if learner._arguments is None or learner._asked or learner._cells is None or not len(rows):
        return None
    graded = np.union1d(learner.answers_.rows, rows)
    read = learner._cells.columns.intersection([b.column for b in learner._engine.space.blocks])
    mask = np.isin(np.arange(len(learner._cells)), graded)
    if not (names := features.filled_only_on(learner._cells[read], mask)):
        return None
    listed = tables.listed(map(tables.quoted, names))
    warnings.warn(f"Left out {listed}, filled only on the graded rows.", stacklevel=4)
    return rebuilt(learner, graded.tolist()).replay(learner.answers_)


def rebuilt(learner: "OrdinalLearner", graded: Any) -> "OrdinalLearner":
    """A learner with no answers, whose features allow for these rows having come with a grade."""
    cells, arguments = learner._cells, learner._arguments
    if cells is None or arguments is None:
        raise ValueError(
            "The state is for a learner that was given a frame and no fitted features."
        )
    mask = None if graded is None else np.isin(np.arange(len(cells)), graded)
    made = features.Featurised.of(
        clone(learner.featuriser_), cells, embeddings=arguments["embeddings"], graded=mask
    )
    other = type(learner)(
        cells,
        order=learner.order_,
        strategy=learner._engine.strategy,
        goal=learner.goal,
        comparison_price=learner._comparison_prices,
        random_state=learner._engine.seed,
        trusted=learner._tutor.trusted,
        featuriser=made,
        **arguments,
    )
    other._arguments, other._brought, other._index = arguments, graded, learner._index
    return other
