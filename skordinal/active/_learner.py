"""The query-and-teach loop."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._atomic import all_or_nothing
from ..ordinal._answers import Answers
from ..ordinal._scale import GradeScale
from ._engine import Engine, split_pipeline
from ._space import as_rows, row_blocks
from .strategies._base import Strategy


class OrdinalLearner:
    """Chooses which rows of a pool to label, and learns from the answers."""

    def __init__(
        self,
        X: ArrayLike,
        *,
        order: Any = None,
        estimator: Any = None,
        strategy: Strategy | None = None,
        random_state: Any = 0,
    ) -> None:
        if order is None:
            order = getattr(split_pipeline(estimator)[1], "order", None)
        scale = GradeScale(order)
        assert strategy is not None
        self._engine = Engine(X, scale, estimator, strategy, random_state)
        self.classes_ = np.sort(scale.grades)

    def query(self, n: int = 1) -> np.ndarray:
        """Positions of the ``n`` rows to label next."""
        return self._engine.query(n).rows

    def teach(self, rows: ArrayLike, grades: ArrayLike) -> Self:
        """Learn the grades of rows of the pool."""
        with all_or_nothing(self._engine):
            self._engine.add(Answers.of(np.ravel(rows), self._engine.scale.ranks(grades)))
            self._engine.model()
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The grade of each row."""
        engine = self._engine
        model = engine.model()
        ranks = [
            model.predict(engine.space.transform(block), engine.costs)
            for block in row_blocks(as_rows(X))
        ]
        return engine.scale.grades[np.concatenate(ranks)]
