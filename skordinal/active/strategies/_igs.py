"""Improved greedy sampling."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ..._core import map_blocks
from ...ordinal import block_rows
from .._pool import Pool
from ._base import ScoresInTurn, StrategyInTurn
from ._graded import graded


class IGS(StrategyInTurn):
    """Ask for the row far from every label in both features and grade (Wu, Lin and Huang, 2019).

    A least-squares line r predicts the rank. A row's score is the least, over labelled rows i, of
    ``‖x - x_i‖ · |r(x) - y_i|``. Until two grades have been seen the second factor is zero
    everywhere, and is left out. Within a batch, each pick counts as labelled with r(x).

    Examples
    --------
    >>> from skordinal import OrdinalLearner, REDSVMClassifier
    >>> from skordinal.active import IGS
    >>> X = [[0.0], [0.5], [1.0], [1.2], [3.0]]
    >>> learner = OrdinalLearner(X, order=[1, 2], estimator=REDSVMClassifier(), strategy=IGS())
    >>> _ = learner.teach([0, 2], [1, 2])
    >>> learner.query()
    array([4])
    """

    needs_model = False

    def scores_in_turn(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> ScoresInTurn:
        X, ranks = graded(pool)
        predicted = None
        if len(np.unique(ranks)) > 1:
            centre = X.mean(axis=0)
            slope = np.linalg.lstsq(X - centre, ranks - ranks.mean(), rcond=1e-10)[0]
            predicted = (pool.X @ slope)[rows] - centre @ slope + ranks.mean()

        def distances(points: np.ndarray, outputs: np.ndarray) -> np.ndarray:
            def nearest(block: slice) -> np.ndarray:
                products = cdist(points, pool.X[rows[block]])
                if predicted is not None:
                    products *= np.abs(predicted[block] - outputs[:, None])
                return products.min(axis=0)

            return np.concatenate(map_blocks(nearest, len(rows), block_rows(len(points))))

        scores = distances(X if len(X) else pool.X[pool.answers.rows], ranks)
        while True:
            pick = [(yield scores)]
            outputs = ranks if predicted is None else predicted[pick]
            scores = np.minimum(scores, distances(pool.X[rows[pick]], outputs))
