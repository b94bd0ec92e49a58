"""What a learner says of its own result. Asking changes nothing."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import estimates
from .._core import check_count, check_level, check_number
from ..estimates import Advice as Advice
from ..estimates import AuditReport, Evidence, Reasons
from ..estimates import Estimate as Estimate
from ..estimates import Explanation as Explanation
from ._evidence import audit_sample, gather
from ._space import row_blocks
from ._stopping import Budget, NotWorthPrice, StoppingRule

if TYPE_CHECKING:
    from .goals._goal import GoalReport
    from .learner._loop import OrdinalLearner

T = TypeVar("T")
_CURVE_START, _CURVE_POINTS = 20, 8


class Figures:
    """The methods of ``OrdinalLearner`` that only read it."""

    #: The answers and the model that some figures were worked out for, and those by name.
    _last_figures: tuple[Any, Any, dict[Any, Any]] = None, None, {}
    #: For goals: the pool's probabilities under models of earlier answers.
    _last_fits: dict[bytes, np.ndarray] = {}  # noqa: RUF012 (replaced, never changed)

    @property
    def history_(self) -> list[Estimate]:
        """``estimate_error`` at up to eight moments so far. The model is fitted again for each."""
        learner = self._learner
        ends = np.flatnonzero(learner.answers_.is_kind("grade", "comparison", "settle")) + 1
        if not len(ends):
            return []
        counts = np.geomspace(min(_CURVE_START, len(ends)), len(ends), _CURVE_POINTS)
        earlier = [learner._at(ends[n - 1]) for n in np.unique(counts.round().astype(int))[:-1]]
        found = (each.estimate_error() for each in (*earlier, learner))
        return list({estimate.n_labels: estimate for estimate in found}.values())

    def estimate_error(self, level: float = 0.9) -> Estimate:
        """How good the model's grades are on the unlabelled rows, with intervals.

        The intervals rest on the rows that were drawn at random, each predicted without its answer.

        Parameters
        ----------
        level : float, default=0.9
            The probability with which each interval should hold the true figure.

        Returns
        -------
        estimate : Estimate
            Its ``caveat`` says if there is too little evidence.
        """
        return estimates.estimate_error(self._evidence(), level)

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
            and grade. Without rows drawn at random, the intervals span all that is possible.
        """
        groups = self._groups(by)
        return estimates.estimate_shares(self._evidence(groups), level, groups)

    def estimate_means(self, level: float = 0.9, *, by: Any = None) -> pd.DataFrame:
        """The mean grade of the pool's rows, graded or not.

        Grades that are numbers are averaged as they are. Others count as 1, 2, 3 and so on.
        ``level`` and ``by`` are as for ``estimate_shares``.

        Returns
        -------
        means : DataFrame
            Columns ``mean``, ``low`` and ``high``, and a row for each group, or the one row "all".
        """
        groups = self._groups(by)
        return estimates.estimate_means(self._evidence(groups), level, groups)

    def estimate_differences(self, level: float = 0.9, *, by: Any) -> pd.DataFrame:
        """The difference in mean grade for each pair of groups: the first minus the second.

        Returns
        -------
        differences : DataFrame
            Columns ``difference``, ``low`` and ``high``, indexed by ``first`` and ``second``. With
            probability ``level``, the intervals of all pairs hold together.
        """
        groups = self._groups(by)
        return estimates.estimate_differences(self._evidence(groups), level, groups)

    def goal_report(self) -> "GoalReport | None":
        """Where the goal stands, and its promise once it is met. None if there is no goal."""
        return self._remembered("report", lambda: self._learner._goal.report(self._learner))

    def advice(
        self,
        *,
        target_error: float | None = None,
        error_cost: float | None = None,
        budget: float | None = None,
    ) -> Advice:
        """Whether to keep going or stop, and what more answers would buy.

        With a goal, it reports the progress, and says stop once the goal is met or cannot be met.

        Parameters
        ----------
        target_error : float, default=None
            The average error, in grades, that is good enough.
        error_cost : float, default=None
            What it costs, in the unit of the prices, if one row is one grade off.
        budget : float, default=None
            A cap on ``spent_``.

        Returns
        -------
        advice : Advice
        """
        learner, unprofitable, ended = self._learner, None, None
        if target_error is not None:
            check_number("target_error", target_error, above=0)
        if budget is not None:
            check_number("budget", budget, above=0)
        if error_cost is not None:
            check_number("error_cost", error_cost, above=0)
            unprofitable = NotWorthPrice(error_cost).reason(learner)
        if learner._offer().is_finished():
            ended = "Nothing is left to grade"
        elif budget is not None and Budget(budget).reason(learner):
            ended = "The budget is used up"
        if question := learner._open_question:
            headline = "Whose scale is right?"
            return Advice("no_signal", headline, f"{headline} {question}", tone="warn")
        advice = learner._goal.advice(
            learner,
            lambda: estimates.advise(self._evidence(), target_error, unprofitable, ended),
            ended,
        )
        note = learner.scale_note_
        return replace(advice, text=f"{advice.text} {note}") if note else advice

    def should_stop(self, *rules: StoppingRule) -> str | None:
        """The reason of the first of ``rules`` that says stop, or None to go on.

        A pool with nothing left to label is a reason too.
        """
        for rule in rules:
            if isinstance(rule, type) or not hasattr(rule, "reason"):
                raise TypeError(f"Expected a stopping rule such as Budget(50); got {rule!r}.")
        learner = self._learner
        if learner._offer().is_finished():
            is_whole = learner.resolved_.answered.all()
            return "Every row is labelled." if is_whole else "No row is left to label."
        return next(filter(None, (rule.reason(learner) for rule in rules)), None)

    def audit_report(self, level: float = 0.9) -> AuditReport:
        """The model's error on the audit's rows, with intervals that hold whenever you stop."""
        engine, log, resolved = (
            self._learner._engine,
            self._learner.answers_,
            self._learner.resolved_,
        )
        rows, low, high = self._audited(level)
        predicted = engine.model().predict(engine.X[engine.from_caller[rows]], engine.costs)
        # A copy gets the grade of its original, if the model has learnt that.
        copies = self._learner.copies_
        n_rows = (~np.isin(copies, copies[resolved.lessons.rows])).sum()
        is_draw = log.is_kind("draw") & np.isin(log.rows, rows)
        later = log.rows[is_draw.argmax() :][~log.is_kind("skip")[is_draw.argmax() :]]
        return estimates.audit_report(
            *(predicted, low, high, len(engine.scale), max(int(n_rows), len(rows)), level),
            n_later=int((~resolved.audited[later]).sum()),
            n_rounds=int((np.diff(is_draw.astype(int), prepend=0) > 0).sum()),
        )

    def predict_range(
        self, X: ArrayLike | None = None, level: float = 0.9, *, embeddings: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A range of grades for each row, which holds the true grade for a share ``level`` of rows.

        The ranges are calibrated on the audit. With no ``X``, the rows are the pool's.

        Returns
        -------
        lowest, highest : ndarray of shape (n_rows,)
            The ends of each row's range, which always holds its predicted grade.
        """
        engine, (rows, least, most) = self._learner._engine, self._audited(level)
        model, ends = engine.model(), []
        audit_proba = model.predict_proba(engine.X[engine.from_caller[rows]])
        pool = row_blocks(engine.X)
        for block in pool if X is None else self._learner._predictor().inputs(X, embeddings):
            proba, ranks = model.predict_proba(block), model.predict(block, engine.costs)
            low, high = estimates.conformal_ranges(proba, audit_proba, least, most, level)
            ends.append([np.minimum(low, ranks), np.maximum(high, ranks)])
        order = engine.from_caller if X is None else slice(None)
        lowest, highest = engine.scale.grades[np.hstack(ends)[:, order]]
        return lowest, highest

    def drivers(self) -> pd.DataFrame:
        """The columns that the model's grades depend on, most important first.

        They describe the model and not causes. If two columns say the same, it may use either.

        Returns
        -------
        drivers : DataFrame
            Columns ``column``, ``importance`` (shares that sum to 1), ``direction`` ("rises",
            "falls" or "varies") and ``text``.
        """
        return self._reasons().drivers.copy()

    def explain(self, row: int, n: int = 3) -> Explanation:
        """The ``n`` main reasons for the model's grade of a row, and its ``n`` nearest graded rows.

        Do not show this to someone who has yet to grade that row: it would sway them.
        """
        check_count("n", n)
        learner, rows = self._learner, self._learner._positions(row, "row")
        if len(rows) != 1:
            raise ValueError(f"row must be one position; got {len(rows)}.")
        engine, ranks = learner._engine, learner.resolved_.rank
        graded = np.flatnonzero(ranks >= 0)
        at, grades = engine.from_caller, engine.scale.grades[ranks[graded]]
        return self._reasons().explain(at[rows[0]], at[graded], grades, n)

    def hint_report(self) -> pd.DataFrame:
        """How each hint that is on the grades' own scale compares with the answers.

        Returns
        -------
        report : DataFrame
            Columns ``hint``, ``n_answers``, ``bias`` (in grades; positive if the hint is too
            high), ``error_before`` (its average error as it is), ``error_after`` (the model's) and
            ``text``. The figures are estimates for the whole table.
        """
        learner, hints = self._learner, pd.DataFrame()
        blocks = learner._engine.space.blocks
        if learner.featuriser_ is not None and any(block.direction for block in blocks):
            hints = learner.featuriser_._hint_ranks(learner._cells)
        return estimates.hint_report(self._evidence(), self.estimate_error(), hints)

    @property
    def _learner(self) -> "OrdinalLearner":
        return cast("OrdinalLearner", self)

    def _remembered(self, name: Any, compute: Callable[[], T]) -> T:
        """What ``compute`` gave, unless the answers or the goal have changed since."""
        learner, (resolved, model, figures) = self._learner, self._last_figures
        if resolved is not learner.resolved_ or model is not learner._engine.model():
            self._last_figures = learner.resolved_, learner._engine.model(), (figures := {})
        if name not in figures:
            figures[name] = compute()
        return figures[name]

    def _evidence(self, groups: Any = None) -> Evidence:
        if groups is not None:
            return gather(self._learner, groups)
        return self._remembered("evidence", lambda: gather(self._learner))

    def _pool_proba(self) -> np.ndarray:
        """The model's probabilities for the pool, lowest grade first."""
        engine, model = self._learner._engine, self._learner._engine.model()

        def compute() -> np.ndarray:
            blocks = [model.predict_proba(block) for block in row_blocks(engine.X)]
            return np.concatenate(blocks)[engine.from_caller]

        return self._remembered("proba", compute)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_last_")}

    def _reasons(self) -> Reasons:
        engine, cells = self._learner._engine, self._learner._cells
        parts = engine.model().predict_proba, engine.X, engine.space.blocks, cells, engine.to_caller
        return self._remembered("reasons", lambda: Reasons(*parts))

    def _groups(self, by: Any) -> pd.Series | None:
        if by is None:
            return None
        groups = pd.Series(self._learner._column(by) if np.ndim(by) == 0 else by)
        if len(groups) != (n_rows := len(self._learner._engine.X)):
            raise ValueError(
                f"by has {len(groups):,} values, and the pool {n_rows:,} rows. "
                "Give a column's name, or a value for each row."
            )
        return groups

    def _audited(self, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The audit's rows, and the lowest and highest rank that each may have."""
        check_level(level)
        resolved = self._learner.resolved_
        rows = audit_sample(self._learner.answers_, resolved)
        if not (resolved.rank[rows] >= 0).any():
            raise ValueError("There is no audit yet. Call query_audit, then teach_audit, first.")
        return rows, resolved.low[rows], resolved.high[rows]
