"""The query-and-teach loop."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._core import Answers, GradeScale, all_or_nothing, check_count
from ..ordinal import Fit, GPORClassifier
from . import _audit, _state
from ._annotators import annotator_table, slip_table
from ._arguments import as_bounds, as_names, as_position, as_positions, as_prices, as_ranks
from ._comparisons import narrowed, reference_range
from ._engine import Engine, split_pipeline
from ._ledger import Estimate, Ledger
from ._offer import Offer, affordable, make_offer
from ._questions import Question, best_questions, grade_questions
from ._space import as_rows, row_blocks
from ._stopping import StoppingRule
from .strategies._base import Strategy, check_batch_size
from .strategies._expected_cost import ExpectedCostReduction

#: The error is estimated on about this many evenly spaced rows, when there are more.
_ESTIMATE_ROWS = 4000


class OrdinalLearner:
    """Chooses which rows of a pool to label, and learns from the answers.

    Rows are always named by their position in ``X``. A call that fails changes nothing.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The pool. It is copied.
    order : sequence, default=None
        Every grade, lowest first. None takes the estimator's ``order``.
    estimator : classifier, default=None
        The model, or a ``Pipeline`` that ends in one, whose transformers are then fitted once on
        the whole pool. It is cloned. None means ``GPORClassifier(cost="absolute")``.
    strategy : Strategy, default=None
        How to choose rows. None means ``ExpectedCostReduction()``.
    prices : float or array-like of shape (n_rows,), default=None
        What a row's grade costs to get. None means 1.
    comparison_price : float or array-like of shape (n_rows,), default=None
        What a comparison costs. If given, ``ask`` offers comparisons too.
    random_state : int, NumPy generator or None, default=0
        With the answers so far, this fixes every choice.

    Attributes
    ----------
    classes_ : ndarray of shape (n_grades,)
        Every grade, sorted. The columns of ``predict_proba`` follow it.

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
    ) -> None:
        estimator = GPORClassifier(cost="absolute") if estimator is None else estimator
        strategy = ExpectedCostReduction() if strategy is None else strategy
        order = getattr(split_pipeline(estimator)[1], "order", None) if order is None else order
        if order is None:
            raise ValueError(
                "A learner must know every grade, even those it has not met. "
                "Pass them lowest first, as in order=['low', 'medium', 'high']."
            )
        self._engine = engine = Engine(X, GradeScale(order), estimator, strategy, random_state)
        self._ledger = Ledger()
        self._last_estimate: tuple[Any, Any] = None, None
        self.classes_ = np.sort(engine.scale.grades)

        n_rows = len(engine.pool.X)
        self._prices = as_prices(1 if prices is None else prices, n_rows, "prices")
        if prices is not None and np.ndim(prices):
            self._prices = self._prices[engine.to_caller]
            engine.pool = replace(engine.pool, prices=self._prices)
        self._comparison_prices = None
        if comparison_price is not None:
            self._require_gpor("comparison_price")
            self._require_gains("comparison_price")
            comparison_prices = as_prices(comparison_price, n_rows, "comparison_price")
            self._comparison_prices = comparison_prices[engine.to_caller]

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

    @property
    def history_(self) -> list[Estimate]:
        """The last result of ``estimate_error`` at each number of labels where it was called."""
        return list(self._ledger.history)

    @property
    def feature_importances_(self) -> np.ndarray:
        """GPOR's relevance of each feature that reaches it, as shares that sum to 1."""
        self._require_gpor("feature_importances_", AttributeError)
        return self._engine.model().importances(self._engine.pool.X)

    def query(
        self, n: int = 1, *, exclude: ArrayLike = (), budget: float | None = None
    ) -> np.ndarray:
        """Choose unlabelled rows to grade. Asking changes nothing.

        Parameters
        ----------
        n : int, default=1
            How many. More than are left is an error.
        exclude : array-like of int, default=()
            Rows not to choose.
        budget : float, default=None
            A cap on ``spent_``. Fewer rows, or none, come back if it cannot pay for ``n``.

        Returns
        -------
        rows : ndarray of int
            Their positions, best first.
        """
        offer = self._offer(exclude, budget)
        check_batch_size(n, len(offer.pool.candidates))
        if budget is None:
            return self._engine.select(offer.pool, n).rows
        return np.array([q.row for q in grade_questions(self._engine, offer, n)], dtype=np.intp)

    def ask(
        self,
        n: int = 1,
        *,
        exclude: ArrayLike = (),
        budget: float | None = None,
        annotator: str | None = None,
        second_opinions: bool = False,
    ) -> list[Question]:
        """Like ``query``, but the question may be a comparison or a second opinion.

        Parameters
        ----------
        n : int, default=1
            At most how many questions, each about a different row.
        exclude : array-like of int, default=()
            Rows not to ask about.
        budget : float, default=None
            A cap on ``spent_``.
        annotator : str, default=None
            Who will answer.
        second_opinions : bool, default=False
            Whether to weigh rows that only other annotators have answered.

        Returns
        -------
        questions : list of Question
            Those that buy the most for their price, best first; empty if none is left.
        """
        check_count("The number of questions", n)
        if second_opinions:
            self._require_gpor("second_opinions")
            self._require_gains("second_opinions")
        offer = self._offer(exclude, budget, annotator, second_opinions)
        if self._comparison_prices is None and not len(offer.others_rows):
            return grade_questions(self._engine, offer, n)
        return best_questions(self._engine, offer, n)

    def teach(self, rows: ArrayLike, grades: ArrayLike, *, annotator: Any = None) -> Self:
        """Learn the grades of some rows. An annotator's new answer replaces their old one.

        Parameters
        ----------
        rows : int or array-like of int
            Positions in ``X``.
        grades : grade or array-like
            One for each row.
        annotator : str or sequence of str, default=None
            Who answered: one name, or one for each row.

        Returns
        -------
        self : OrdinalLearner
        """
        rows = self._positions(rows)
        ranks = as_ranks(self._engine.scale, grades, len(rows))
        return self._record(rows, ranks, ranks, annotator, self._prices)

    def teach_range(
        self, rows: ArrayLike, low: Any = None, high: Any = None, *, annotator: Any = None
    ) -> Self:
        """Learn that the grades of some rows lie from ``low`` to ``high``, inclusive.

        Parameters
        ----------
        rows : int or array-like of int
            Positions in ``X``.
        low, high : grade or array-like, default=None
            One grade for all the rows, or one for each. None leaves that end open.
        annotator : str or sequence of str, default=None
            Who answered: one name, or one for each row.

        Returns
        -------
        self : OrdinalLearner
        """
        rows, scale = self._positions(rows), self._engine.scale
        low, high = as_bounds(scale, low, 0, len(rows)), as_bounds(scale, high, -1, len(rows))
        if (low > high).any():
            raise ValueError(f"For row {rows[low > high][0]}, low is above high. Swap them.")
        if (low < high).any():
            self._require_gpor("teach_range")
        return self._record(rows, low, high, annotator, self._prices)

    def teach_comparison(
        self,
        row: int,
        reference: int,
        outcome: str,
        *,
        annotator: str | None = None,
        reference_grade: Any = None,
    ) -> Self:
        """Learn how a row's grade compares with that of a graded row.

        The answer narrows the row's range. One that contradicts an earlier answer, or the end of
        the scale, gives a warning.

        Parameters
        ----------
        row, reference : int
            Positions in ``X``.
        outcome : {"lower", "same", "higher"}
            The row's grade, relative to the reference's.
        annotator : str, default=None
            Who answered.
        reference_grade : grade, default=None
            The grade that the reference was shown with. None takes it from the answers.

        Returns
        -------
        self : OrdinalLearner
        """
        self._require_gpor("teach_comparison")
        row = as_position(row, len(self._prices), "row")
        reference = as_position(reference, len(self._prices), "reference")
        number = self._ledger.number_of(as_names(annotator, 1)[0])
        if row == reference:
            raise ValueError(f"Row {row} cannot be compared with itself. Choose another reference.")
        answers, scale = self._engine.answers, self._engine.scale
        if reference_grade is None:
            shown = reference_range(answers, reference, number)
        else:
            (rank,) = as_ranks(scale, reference_grade, 1).tolist()
            shown = rank, rank
        earlier = answers[(answers.rows == row) & (answers.annotator == number)]
        subject = f"The comparison of row {row} with row {reference}"
        low, high = narrowed(earlier, outcome, shown, len(scale), subject)
        prices = self._prices if self._comparison_prices is None else self._comparison_prices
        # A direct grade that a comparison confirms is still a direct grade.
        confirmed = (
            low == high and earlier.exact.any() and (row, number) not in self._ledger.compared
        )
        self._record(np.array([row]), [low], [high], annotator, prices)
        if not confirmed:
            self._ledger = replace(self._ledger, compared=self._ledger.compared | {(row, number)})
        return self

    def forget(self, rows: ArrayLike) -> Self:
        """Drop every answer about ``rows``, in the audit too, and what was paid for them."""
        rows, engine = self._positions(rows), self._engine
        kept = ~np.isin(engine.answers.rows, rows)
        if not kept.all():
            with all_or_nothing(engine):
                engine.reset(engine.answers[kept])
                engine.model()
        self._ledger = self._ledger.without(set(rows.tolist()), self.n_labels_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The model's grade for each row of ``X``, which has the pool's columns."""
        model, costs = self._engine.model(), self._engine.costs
        ranks = [model.predict(block, costs) for block in self._scaled_blocks(X)]
        return self._engine.scale.grades[np.concatenate(ranks)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of every grade for each row, in columns that follow ``classes_``."""
        model, columns = self._engine.model(), np.argsort(self._engine.scale.grades)
        return np.concatenate([model.predict_proba(b)[:, columns] for b in self._scaled_blocks(X)])

    def estimate_error(self) -> Estimate:
        """The error that the model's probabilities imply on the unlabelled rows.

        It is as good as those probabilities are: GPOR's are calibrated, KELMOR's are not, and an
        estimator without ``predict_proba`` is refused. For a figure that does not rest on the
        model, use the audit.

        Returns
        -------
        estimate : Estimate
            With ``n_labels``, ``mae`` in ranks and ``accuracy``. It is added to ``history_``.
        """
        model, estimate = self._last_estimate
        if model is not self._engine.model():
            estimate = Estimate(self.n_labels_, *self._engine.expected_error(_ESTIMATE_ROWS))
            self._last_estimate = self._engine.model(), estimate
        self._ledger = self._ledger.noted(estimate)
        return estimate

    def should_stop(self, *rules: StoppingRule) -> str | None:
        """The reason of the first of ``rules`` that says stop, or None to go on.

        A pool with nothing left to label is a reason too.
        """
        for rule in rules:
            if isinstance(rule, type) or not hasattr(rule, "reason"):
                raise TypeError(f"Expected a stopping rule such as Budget(50); got {rule!r}.")
        if not len(self._offer((), None).pool.candidates):
            return "Every row is labelled."
        return next(filter(None, (rule.reason(self) for rule in rules)), None)

    def query_audit(self, n: int, *, exclude: ArrayLike = ()) -> np.ndarray:
        """Draw ``n`` unlabelled rows at random for the audit, and keep them out of training.

        Rows drawn before but not yet graded come again, unless they are in ``exclude``.
        """
        engine, audit = self._engine, self._ledger.audit
        done = [row for row, rank in audit.items() if rank is not None]
        closed = np.concatenate([self._positions(done), self._positions(exclude), self.labelled_])
        order = engine.to_caller[np.random.default_rng(engine.seed).permutation(len(self._prices))]
        order = order[~np.isin(order, closed)]
        check_batch_size(n, len(order))
        self._ledger = replace(self._ledger, audit=dict.fromkeys(order[:n].tolist()) | audit)
        return order[:n].copy()

    def teach_audit(self, rows: ArrayLike, grades: ArrayLike) -> Self:
        """Record the grades of rows from ``query_audit``. The model never learns from them."""
        rows = self._positions(rows)
        ranks = as_ranks(self._engine.scale, grades, len(rows))
        repeated = rows[pd.Index(rows).duplicated()]
        if len(repeated):
            raise ValueError(f"Row {repeated[0]} is given twice. Give it once.")
        trained = np.intersect1d(rows, self.labelled_)
        if len(trained):
            raise ValueError(
                f"The model has learnt from row {trained[0]}, so that cannot audit it. "
                "Draw the rows with query_audit."
            )
        audit = self._ledger.audit | dict(zip(rows.tolist(), ranks.tolist(), strict=True))
        prices = self._prices[self._engine.from_caller[rows]]
        self._ledger = replace(self._ledger.paid(rows, prices), audit=audit)
        return self

    def audit_report(self, level: float = 0.9) -> _audit.AuditReport:
        """The model's error on the audit's rows, with intervals for that on all unlabelled rows.

        Returns
        -------
        report : AuditReport
            With ``n_rows``, ``level``, ``mae``, ``mae_interval``, ``accuracy`` and
            ``accuracy_interval``.
        """
        X, ranks = self._audited(level)
        errors = np.abs(self._engine.model().predict(X, self._engine.costs) - ranks)
        return _audit.report(errors, len(self.classes_), level)

    def predict_range(self, X: ArrayLike, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Ranges of grades that hold the true one for a share ``level`` of rows, by the audit.

        Returns
        -------
        lowest, highest : ndarray of shape (n_rows,)
            The ends of each row's range, which always holds its predicted grade.
        """
        audit_rows, audit_ranks = self._audited(level)
        model, ends = self._engine.model(), []
        audit_proba = model.predict_proba(audit_rows)
        for block in self._scaled_blocks(X):
            proba, ranks = model.predict_proba(block), model.predict(block, self._engine.costs)
            low, high = _audit.conformal_ranges(proba, audit_proba, audit_ranks, level)
            ends.append([np.minimum(low, ranks), np.maximum(high, ranks)])
        lowest, highest = self._engine.scale.grades[np.hstack(ends)]
        return lowest, highest

    def annotators(self) -> pd.DataFrame:
        """What the model has learnt about each annotator.

        Returns
        -------
        table : DataFrame
            Columns ``annotator``, ``n_answers``, ``agreement`` (the share of their answers that
            hold the grade which all other answers predict), ``noise`` (the share that are
            random, or slip either way) and ``bias`` (in grades; positive if they grade high). The
            last two are NaN until two annotators have answered.
        """
        return self._named(annotator_table(self._fit("annotators")))

    def likely_slips(self, n: int = 10) -> pd.DataFrame:
        """The ``n`` answers most likely to be slips, likeliest first, for review.

        Returns
        -------
        table : DataFrame
            Columns ``row``, ``annotator``, ``low`` and ``high`` (the answer), ``expected`` (the
            likeliest other grade) and ``probability``.
        """
        check_count("n", n)
        table = slip_table(self._fit("likely_slips")).nlargest(n, "probability")
        table["row"] = self._engine.to_caller[table["row"]]
        for column in ("low", "high", "expected"):
            table[column] = self._engine.scale.grades[table[column]]
        return self._named(table)

    def get_state(self) -> dict[str, Any]:
        """Everything learnt and recorded, as a versioned dictionary that ``json`` can store."""
        return _state.dump(self._engine, self._ledger)

    def set_state(self, state: dict[str, Any]) -> Self:
        """Go on from ``get_state`` of a learner that was built with the same arguments."""
        with all_or_nothing(self._engine):
            self._ledger = _state.load(self._engine, state)
        return self

    def _positions(self, rows: Any) -> np.ndarray:
        return as_positions(rows, len(self._prices))

    def _scaled_blocks(self, X: Any) -> Iterator[np.ndarray]:
        return map(self._engine.space.transform, row_blocks(as_rows(X)))

    def _record(
        self, rows: np.ndarray, low: ArrayLike, high: ArrayLike, annotator: Any, prices: np.ndarray
    ) -> Self:
        engine, ledger, names = self._engine, self._ledger, as_names(annotator, len(rows))
        known = dict.fromkeys([*ledger.names, *names])
        ledger = replace(ledger, names=tuple(name for name in known if name is not None))
        numbers = {name: ledger.number_of(name) for name in known}
        pairs = [(row, numbers[name]) for row, name in zip(rows.tolist(), names, strict=True)]
        seen = set()
        for pair in pairs:
            if pair in seen:
                raise ValueError(f"Row {pair[0]} is given twice. Give it once per annotator.")
            if pair[0] in ledger.audit:
                raise ValueError(
                    f"Row {pair[0]} belongs to the audit, which the model must not learn from. "
                    "Use teach_audit, or forget the row first."
                )
            seen.add(pair)
        if pairs:
            with all_or_nothing(engine):
                engine.add(Answers.of(rows, low, high, [number for _, number in pairs]))
                engine.model()
            ledger = ledger.paid(rows, prices[engine.from_caller[rows]])
            self._ledger = replace(ledger, compared=ledger.compared - seen)
        return self

    def _offer(
        self,
        exclude: Any,
        budget: float | None,
        annotator: str | None = None,
        second_opinions: bool = False,
    ) -> Offer:
        return make_offer(
            self._engine,
            self._ledger,
            (self._prices, self._comparison_prices),
            as_positions(exclude, len(self._prices), "exclude"),
            budget,
            self._ledger.number_of(as_names(annotator, 1)[0]),
            second_opinions,
        )

    def _can_afford_more(self, budget: float) -> bool:
        offer = self._offer((), budget)
        return len(affordable(offer, comparisons=len(offer.graded) > 0).candidates) > 0

    def _audited(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        _audit.check_level(level)
        graded = {row: rank for row, rank in self._ledger.audit.items() if rank is not None}
        if not graded:
            raise ValueError("There is no audit yet. Call query_audit, then teach_audit, first.")
        rows = self._engine.from_caller[list(graded)]
        return self._engine.X[rows], np.array(list(graded.values()))

    def _fit(self, feature: str) -> Fit:
        self._require_gpor(feature)
        return self._engine.model().fit_for(self._engine.pool.X)

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.reset_index(drop=True)
        names = [self._ledger.name_of(number) for number in table["annotator"]]
        return table.assign(annotator=pd.Series(names, dtype=object))

    def _require_gpor(self, feature: str, error: type[Exception] = ValueError) -> None:
        if not self._engine.model().takes_any_answers:
            raise error(f"{feature} needs GPORClassifier, the default, as the estimator.")

    def _require_gains(self, feature: str) -> None:
        if not isinstance(self._engine.strategy, ExpectedCostReduction):
            raise ValueError(f"{feature} needs the default strategy, ExpectedCostReduction.")
