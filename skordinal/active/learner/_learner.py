"""The query-and-teach loop."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ... import features
from ..._core import GradeScale, all_or_nothing
from ...ordinal import Ability
from .._defaults import declared_order, default_estimator, default_strategy
from .._engine import Engine
from .._frames import featurised, named_cells
from .._ledger import Ledger
from .._space import row_blocks
from ..strategies._base import Strategy
from . import _state
from ._answers import Teaching
from ._arguments import as_names, as_prices
from ._audit import Auditing
from ._index import IndexGuard
from ._reasons import Explaining


class OrdinalLearner(Teaching, Explaining, Auditing):
    """Chooses which rows of a pool to label, and learns from the answers.

    Rows are always named by their position in ``X``. A call that fails changes nothing.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The pool. It is copied. A pandas or Polars frame may mix numbers, categories, dates and
        text, with gaps: a ``Featuriser`` is fitted on it, unless the estimator is a pipeline.
    order : sequence, default=None
        Every grade, lowest first. None takes the estimator's ``order``.
    estimator : classifier, default=None
        The model, or a ``Pipeline`` that ends in one, whose transformers are then fitted once on
        the whole pool. It is cloned. None means our best, which predicts the median grade.
    strategy : Strategy, default=None
        How to choose rows. None means our best.
    prices : float or array-like of shape (n_rows,), default=None
        What a row's grade costs to get. None means 1.
    comparison_price : float or array-like of shape (n_rows,), default=None
        What a comparison costs. If given, ``ask`` offers comparisons too.
    random_state : int, NumPy generator or None, default=0
        With the answers so far, this fixes every choice.
    trusted : sequence of str, default=()
        Annotators whose scale is the true one. The others are corrected towards it.
    ignore, rises_with, falls_with, text_model, picture_model, picture_column, judge
        For a frame, as in ``TableGrader``.
    featuriser : Featuriser, default=None
        One to use instead of those seven. If it is fitted, it stays as it is.
    embeddings : ndarray of shape (n_rows, n_dimensions), default=None
        Ready features, used beside a frame's columns.

    Attributes
    ----------
    classes_ : ndarray of shape (n_grades,)
        Every grade, sorted. The columns of ``predict_proba`` follow it.
    featuriser_ : Featuriser or None
        What turns a mixed frame into numbers.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.datasets import load_balance_scale
    >>> data = load_balance_scale()
    >>> learner = OrdinalLearner(data.data, order=data.order)
    >>> for _ in range(40):
    ...     rows = learner.query()
    ...     _ = learner.teach(rows, data.target[rows])
    >>> bool((learner.predict(data.data) == data.target).mean() > 0.85)
    True
    """

    def __init__(
        self,
        X: ArrayLike,
        *,
        order: Any = None,
        estimator: Any = None,
        strategy: Strategy | None = None,
        prices: ArrayLike | None = None,
        comparison_price: ArrayLike | None = None,
        random_state: Any = 0,
        trusted: Sequence[str | None] = (),
        ignore: Sequence[str] = (),
        rises_with: Sequence[str] = (),
        falls_with: Sequence[str] = (),
        text_model: Any = None,
        picture_model: Any = None,
        picture_column: str | None = None,
        judge: Any = None,
        featuriser: Any = None,
        embeddings: np.ndarray | None = None,
    ) -> None:
        estimator = default_estimator() if estimator is None else estimator
        strategy = default_strategy() if strategy is None else strategy
        order = declared_order(order, estimator)
        if order is None:
            raise ValueError(
                "A learner must know every grade, even those it has not met. "
                "Pass them lowest first, as in order=['low', 'medium', 'high']."
            )
        scale, self._index = GradeScale(order), IndexGuard(X)
        if not np.iterable(trusted):
            raise ValueError(f"`trusted=` lists annotators, by name; got {trusted!r}.")
        trusted = [trusted] if isinstance(trusted, str) else list(dict.fromkeys(trusted))
        self._ledger = ledger = Ledger().introduced(as_names(trusted, len(trusted)))
        options: dict[str, Any] = {
            "ignore": ignore,
            "rises_with": rises_with,
            "falls_with": falls_with,
            "text_model": text_model,
            "picture_model": picture_model,
            "picture_column": picture_column,
            "judge": judge,
        }
        self.featuriser_, rows = featurised(X, embeddings, featuriser, options, scale, estimator)
        self._engine = engine = Engine(
            rows,
            scale,
            estimator,
            strategy,
            random_state,
            blocks=getattr(self.featuriser_, "blocks_", None),
            trusted=tuple(map(ledger.number_of, trusted)),
            overwrite=hasattr(self.featuriser_, "blocks_"),  # Its features are always a new array.
        )
        self._cells, self._asked = named_cells(X), {}
        if self._cells is None and self._has_hints():
            self._cells = features.as_frame(X)
        if trusted:
            self._require(Ability.ANNOTATORS, "trusted")
        self.classes_ = np.sort(engine.scale.grades)

        n_rows = len(engine.pool.X)
        self._prices = as_prices(1 if prices is None else prices, n_rows, "prices")
        if prices is not None and np.ndim(prices):
            self._prices = self._prices[engine.to_caller]
            engine.pool = replace(engine.pool, prices=self._prices)
        self._comparison_prices = None
        if comparison_price is not None:
            self._require(Ability.RANGES, "comparison_price")
            self._require_gains("comparison_price")
            comparison_prices = as_prices(comparison_price, n_rows, "comparison_price")
            self._comparison_prices = comparison_prices[engine.to_caller]

    @property
    def feature_importances_(self) -> np.ndarray:
        """GPOR's relevance of each feature that reaches it, as shares that sum to 1."""
        self._require(Ability.IMPORTANCES, "feature_importances_", AttributeError)
        return self._engine.model().importances(self._engine.pool.X)

    def predict(self, X: ArrayLike | None = None, *, embeddings: Any = None) -> np.ndarray:
        """The model's grade for each row of ``X``, which has the pool's columns, or of the pool.

        If the pool came with ``embeddings``, ``X`` needs its own.
        """
        engine = self._engine
        if X is not None:
            return engine.scale.grades[self._predictor().ranks(X, embeddings)]
        ranks = [engine.model().predict(block, engine.costs) for block in row_blocks(engine.X)]
        return engine.scale.grades[np.concatenate(ranks)[engine.from_caller]]

    def predict_proba(self, X: ArrayLike | None = None, *, embeddings: Any = None) -> np.ndarray:
        """The probability of every grade for each row, in columns that follow ``classes_``."""
        engine, columns = self._engine, np.argsort(self._engine.scale.grades)
        if X is not None:
            return self._predictor().probabilities(X, embeddings)[:, columns]
        proba = [engine.model().predict_proba(block) for block in row_blocks(engine.X)]
        return np.concatenate(proba)[np.ix_(engine.from_caller, columns)]

    def get_state(self) -> dict[str, Any]:
        """Everything learnt and recorded, as a versioned dictionary that ``json`` can store."""
        return _state.dump(self._engine, self._ledger)

    def set_state(self, state: dict[str, Any]) -> Self:
        """Go on from ``get_state`` of a learner that was built with the same arguments."""
        with all_or_nothing(self._engine):
            self._ledger = _state.load(self._engine, state)
        return self
