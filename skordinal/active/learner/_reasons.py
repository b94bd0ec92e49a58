"""Why the learner grades as it does."""

from typing import Any

import pandas as pd

from ..._core import check_count
from ..estimates import reasons
from ..estimates.hints import hint_report
from ._arguments import as_position
from ._estimates import Estimating


class Explaining(Estimating):
    _last_drivers: tuple[Any, Any] = None, None

    def drivers(self) -> pd.DataFrame:
        """The columns that the model's grades depend on, most important first.

        They describe the model, not causes: of two columns that say the same, it may use either.

        Returns
        -------
        drivers : DataFrame
            Columns ``column``, ``importance`` (shares that sum to 1), ``direction`` ("rises",
            "falls" or "varies") and ``text``.
        """
        if self._last_drivers[0] is not self._engine.model():
            self._last_drivers = self._engine.model(), reasons.drivers(self._engine, self._cells)
        return self._last_drivers[1].copy()

    def explain(self, row: int, n: int = 3) -> reasons.Explanation:
        """The ``n`` main reasons for the model's grade of a row, and its ``n`` nearest graded rows.

        Do not show this to someone who has yet to grade that row: it would sway them.
        """
        check_count("n", n)
        row = as_position(self._positions(row, "row"), "row")
        importance = self.drivers().set_index("column")["importance"]
        return reasons.explain(self._engine, self._cells, importance, row, n)

    def hint_report(self) -> pd.DataFrame:
        """How each hint that is on the grades' own scale compares with the answers.

        Returns
        -------
        report : DataFrame
            Columns ``hint``, ``n_answers``, ``bias`` (in grades; positive if the hint is too
            high), ``error_before`` (its average error as it is), ``error_after`` (the model's) and
            ``text``. The figures are estimates for the whole table.
        """
        hints = pd.DataFrame()
        if self._has_hints():
            hints = self.featuriser_._hint_ranks(self._cells).iloc[self._engine.to_caller]
        return hint_report(self._evidence(), self._estimate(), hints)

    def _has_hints(self) -> bool:
        blocks = self._engine.space.blocks
        return self.featuriser_ is not None and any(block.direction for block in blocks)
