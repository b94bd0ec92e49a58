"""What the parts of a learner share."""

from collections import ChainMap
from typing import Any

import numpy as np
import pandas as pd

from ... import tables
from ...ordinal import Ability
from .._engine import Engine
from .._ledger import Ledger
from .._predictor import Predictor
from ._arguments import as_positions
from ._index import IndexGuard


class LearnerBase:
    """The engine holds the answers and models, and the ledger all else that is recorded."""

    classes_: np.ndarray
    featuriser_: Any
    _engine: Engine
    _ledger: Ledger
    _index: IndexGuard
    #: The caller's frame, if the pool came as one, for its names and cells.
    _cells: pd.DataFrame | None
    #: In the engine's positions.
    _prices: np.ndarray
    _comparison_prices: np.ndarray | None
    #: The chance with which each row that was asked about had been drawn; 0 if it was chosen.
    _asked: dict[int, float]

    @property
    def n_labels_(self) -> int:
        """The number of answers that the model has learnt from."""
        return len(self._engine.pool.answers)

    @property
    def labelled_(self) -> np.ndarray:
        """The rows that the model has learnt from, ascending."""
        return np.unique(self._engine.answers.rows)

    @property
    def spent_(self) -> float:
        """The prices of all answers so far, the audit's included."""
        return self._ledger.spent

    def _predictor(self) -> Predictor:
        """The model as it is now, without the pool. Later answers do not change it."""
        engine = self._engine
        return Predictor(engine.model(), engine.scale, engine.costs, engine.space, self.featuriser_)

    def _positions(self, rows: Any, name: str = "rows", grades: Any = None) -> np.ndarray:
        positions = as_positions(rows, len(self._prices), name)
        if self._index.is_ambiguous:
            met = ChainMap[int, Any](self._asked, self._ledger.payments, self._ledger.audit)
            self._index.check(rows, positions, grades, met)
        return positions

    def _column(self, name: Any) -> pd.Series:
        if self._cells is None:
            raise ValueError(
                f"The pool has no named columns. Give {name!r} as a value for each row."
            )
        return self._cells[tables.find_column(self._cells.columns, str(name), "the pool")]

    def _require(self, ability: Ability, feature: str, error: type[Exception] = ValueError) -> None:
        if ability not in self._engine.model().can:
            raise error(f"{feature} needs GPORClassifier, or the default, as the estimator.")

    def _require_gains(self, feature: str) -> None:
        if not self._engine.strategy._gives_gains:
            raise ValueError(f"{feature} needs the default strategy, or ExpectedCostReduction.")
