"""What the learner says of its own result, and whether to go on."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from ..._core import check_number
from .._audit import check_level
from .._stopping import NotWorthPrice, StoppingRule, TargetError
from ..estimates.advice import Advice, advise, has_signal
from ..estimates.error import estimate_error
from ..estimates.evidence import Evidence
from ..estimates.result import Estimate
from ..estimates.shares import group_shares, table_shares
from ._questions import Asking

if TYPE_CHECKING:
    from ._learner import OrdinalLearner


class Estimating(Asking):
    _last_evidence: Evidence | None = None

    @property
    def history_(self) -> list[Estimate]:
        """The last result of ``estimate_error`` at each number of labels where it was called."""
        return list(self._ledger.history)

    def estimate_error(self, level: float = 0.9) -> Estimate:
        """How good the model's grades are on the unlabelled rows, with intervals.

        The model's own probabilities are corrected by how well it foretells each answer without
        it, random rows counting most. For figures that do not rest on the model, use the audit.

        Parameters
        ----------
        level : float, default=0.9
            The probability with which each interval should hold the true figure.

        Returns
        -------
        estimate : Estimate
            It is added to ``history_``. Its ``caveat`` says if there is too little evidence.
        """
        check_level(level)
        estimate = estimate_error(self._evidence(), level)
        self._ledger = self._ledger.noted(estimate)
        return estimate

    def estimate_shares(self, level: float = 0.9, *, by: Any = None) -> pd.DataFrame:
        """The share of the pool's rows, graded or not, that has each grade.

        Parameters
        ----------
        level : float, default=0.9
            The probability with which each interval should hold the true share.
        by : column name or array-like of shape (n_rows,), default=None
            Gives the shares within each group of rows instead.

        Returns
        -------
        shares : DataFrame
            Columns ``share``, ``low`` and ``high``, indexed by grade, lowest first, or by group
            and grade. With too little evidence, the intervals span all that is possible.
        """
        check_level(level)
        if by is None:
            return table_shares(self._evidence(), level)
        groups = pd.Series(self._column(by) if np.ndim(by) == 0 else by)
        if len(groups) != len(self._prices):
            raise ValueError(
                f"by has {len(groups):,} values, and the pool {len(self._prices):,} rows. "
                "Give a column's name, or a value for each row."
            )
        return group_shares(self._evidence(), groups.iloc[self._engine.to_caller], level)

    def advice(
        self, *, target_error: float | None = None, error_cost: float | None = None
    ) -> Advice:
        """Whether to keep going or stop, or that the columns do not predict the grade.

        A verdict is remembered, and withdrawn only on clear evidence.

        Parameters
        ----------
        target_error : float, default=None
            The average error, in grades, that is good enough.
        error_cost : float, default=None
            What it costs, in the unit of the prices, if one row is one grade off.

        Returns
        -------
        advice : Advice
        """
        learner, last = cast("OrdinalLearner", self), self._ledger.ground
        estimate, reasons = self._estimate(), {}
        if target_error is not None:
            check_number("target_error", target_error, above=0)
            reasons["target"] = TargetError(target_error)._reason(
                learner, estimate, last == "target"
            )
        if error_cost is not None:
            check_number("error_cost", error_cost, above=0)
            # Once given, this stands until an answer would pay twice over.
            rule = NotWorthPrice(error_cost / 2 if last == "price" else error_cost)
            reasons["price"] = rule.reason(learner)
        met = {ground: reason for ground, reason in reasons.items() if reason}
        advice, ground = advise(self._evidence(), estimate, met, target_error, last)
        self._ledger = replace(self._ledger, ground=ground)
        return advice

    def should_stop(self, *rules: StoppingRule) -> str | None:
        """The reason of the first of ``rules`` that says stop, or None to go on.

        A pool with nothing left to label is a reason too.
        """
        for rule in rules:
            if isinstance(rule, type) or not hasattr(rule, "reason"):
                raise TypeError(f"Expected a stopping rule such as Budget(50); got {rule!r}.")
        if not len(self._offer((), None).pool.candidates):
            return "Every row is labelled."
        learner = cast("OrdinalLearner", self)
        return next(filter(None, (rule.reason(learner) for rule in rules)), None)

    def _has_signal(self) -> bool:
        return self._ledger.ground != "no_signal" and has_signal(self._evidence())

    def _estimate(self) -> Estimate:
        """The estimate at the usual level, which the history does not hear of."""
        return estimate_error(self._evidence(), 0.9)

    def _evidence(self) -> Evidence:
        if self._last_evidence is None or not self._last_evidence.is_current(self._ledger):
            self._last_evidence = Evidence(self._engine, self._ledger)
        return self._last_evidence
