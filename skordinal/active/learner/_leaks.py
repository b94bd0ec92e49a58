"""Leave out a column that only the rows brought with a grade have filled, such as a timing.

A learner makes its features before it sees any answer, so it has to be built again.
"""

import warnings
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from ... import features, tables

if TYPE_CHECKING:
    from ._loop import OrdinalLearner


def arguments(learner: "OrdinalLearner", estimator: Any, prices: Any, embeddings: Any) -> dict:
    """What it takes to build a learner again."""
    return {
        "order": learner.order_,
        "estimator": clone(estimator),
        "strategy": learner._engine.strategy,
        "prices": copy(prices),
        "comparison_price": learner._comparison_prices,
        "random_state": learner._engine.seed,
        "trusted": learner._tutor.trusted,
        "embeddings": embeddings,
    }


def heed(learner: "OrdinalLearner", rows: np.ndarray) -> None:
    """Look for such a column as ``rows`` are about to be taught, until the learner has asked."""
    if learner._arguments is None or learner._asked or learner._cells is None:
        return
    graded = np.union1d(learner.answers_.rows, rows)
    read = learner._cells.columns.intersection([b.column for b in learner._engine.space.blocks])
    mask = np.isin(np.arange(len(learner._cells)), graded)
    if names := features.filled_only_on(learner._cells[read], mask):
        listed = tables.listed(map(tables.quoted, names))
        warnings.warn(f"Left out {listed}, filled only on the graded rows.", stacklevel=4)
        vars(learner).update(vars(rebuilt(learner, graded.tolist()).replay(learner.answers_)))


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
    other = type(learner)(cells, featuriser=made, goal=learner.goal, **arguments)
    other._arguments, other._brought, other._index = arguments, graded, learner._index
    return other
