"""What a learner holds, and the private steps that its methods and figures share."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ... import features, tables
from ..._core import ANONYMOUS, GradeScale
from ...ordinal import Ability
from .._engine import Engine
from .._offer import Offer, Question
from .._predictor import Predictor
from . import _scales
from ._arguments import as_names, as_positions, as_prices
from ._frames import named_cells
from ._index import IndexGuard
from ._tutor import Tutor


class Workings:
    """The engine has the pool and the models, and the tutor keeps those up with the answers."""

    featuriser_: Any

    def _start(
        self,
        X: Any,
        rows: Any,
        scale: GradeScale,
        estimator: Any,
        strategy: Any,
        random_state: Any,
        trusted: tuple[str | None, ...],
    ) -> None:
        """``rows`` are the features of ``X``."""
        named = [name for name in trusted if name is not None]
        blocks = getattr(self.featuriser_, "blocks_", None)
        self._engine = Engine(
            rows,
            scale,
            estimator,
            strategy,
            random_state,
            blocks=blocks,
            trusted=tuple(ANONYMOUS if name is None else named.index(name) for name in trusted),
            overwrite=blocks is not None,  # A featuriser's features are always a new array.
        )
        self._index, self._cells = IndexGuard(X), named_cells(X)
        if self._cells is None and any(block.direction for block in blocks or ()):
            self._cells = features.as_frame(X)  # for the report on hints
        self._tutor = Tutor(self._engine, trusted, self._cells)
        #: The chance with which each row that was asked about had been drawn; 0 if it was chosen.
        self._asked: dict[int, float] = {}
        if trusted:
            self._require(Ability.ANNOTATORS, "trusted")

    def _set_prices(self, prices: Any, comparison_price: Any) -> None:
        engine = self._engine
        self._prices = as_prices(1 if prices is None else prices, len(engine.X), "prices")
        if prices is not None and np.ndim(prices):
            engine.pool = replace(engine.pool, prices=self._prices[engine.to_caller])
        self._comparison_prices = None
        if comparison_price is not None:
            self._require(Ability.RANGES, "comparison_price")
            self._require_gains("comparison_price")
            self._comparison_prices = as_prices(comparison_price, len(engine.X), "comparison_price")

    def _note(self, asked: Iterable[tuple[int, Any]]) -> None:
        """A row that was drawn stays a random one, though it be chosen later."""
        self._asked.update([pair for pair in asked if not self._asked.get(pair[0])])

    def _offer(
        self,
        exclude: Any = (),
        budget: float | None = None,
        annotator: str | None = None,
        pending: Collection[Question] = (),
        comparisons: bool = True,
    ) -> Offer:
        return Offer(
            self._tutor.log,
            self._prices,
            comparison_prices=self._comparison_prices if comparisons else None,
            budget=budget,
            names=as_names(annotator, 1),
            pending=pending,
            exclude=self._positions(exclude, "exclude"),
            copies=self._tutor.copies,
        )

    @property
    def _open_question(self) -> str | None:
        """What a person must decide before any row can be graded."""
        clash = self._tutor.clash
        return (
            None if clash is None or clash.is_decided else _scales.in_words(clash, self._tutor.log)
        )

    def _at(self, n: int) -> Self:
        """A learner of its own that holds the first ``n`` answers."""
        other = copy(self)
        other._tutor = self._tutor.apart()
        other._engine = other._tutor.engine
        other._tutor.replay(self._tutor.log[:n])
        other._asked = {}
        return other

    def _predictor(self, row_weights: np.ndarray | None = None) -> Predictor:
        """The model as it is now, without the pool. Later answers do not change it."""
        if question := self._open_question:
            raise ValueError(question)
        engine, answers = self._engine, self._engine.pool.answers
        model = engine.model()
        if row_weights is not None:
            weights = row_weights[engine.to_caller[answers.rows]]
            model = engine.blank.taught(engine.X, answers, 0, weights)
        return Predictor(model, engine.scale, engine.costs, engine.space, self.featuriser_)

    def _positions(self, rows: Any, name: str = "rows", grades: Any = None) -> np.ndarray:
        positions = as_positions(rows, len(self._prices), name)
        if self._index.is_ambiguous:
            met = {*self._asked, *self._tutor.log.rows.tolist()}
            self._index.check(rows, positions, grades, met)
        return positions

    def _outside_audit(self, rows: np.ndarray) -> np.ndarray:
        if not self._tutor.is_plain and (audited := rows[self._tutor.resolved.audited[rows]]).size:
            raise ValueError(
                f"Row {audited[0]} belongs to the audit, which the model must not learn from. "
                "Use teach_audit, or forget the row first."
            )
        return rows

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
