"""The query-and-teach loop."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..._core import GradeScale, check_count
from ...answers import Answer, Log, Resolution
from ...ordinal import Ability
from .._defaults import declared_order, default_estimator
from .._figures import Figures
from .._offer import Question
from ..goals._best_model import BestModel
from ..goals._goal import Goal
from ..goals._stored import as_goal
from ..naming._resolve import as_strategy
from ..strategies._base import check_batch_size
from . import _annotators, _comparisons, _draws, _leaks, _questions, _scales, _state
from ._arguments import as_answers, as_bounds, as_ranks, as_trusted, check_one, checked_answers
from ._frames import featurised, is_ready
from ._workings import Workings


class OrdinalLearner(Figures, Workings):
    """Chooses which rows of a pool to label, and learns from the answers.

    Rows are always named by their position in ``X``. A call that fails changes nothing.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The pool. It is copied. A pandas or Polars frame may mix numbers, categories, dates and
        text, with gaps: a ``Featuriser`` is fitted on it, unless the estimator is a pipeline.
    order : sequence, default=None
        Every grade, lowest first. None takes the estimator's ``order``.
    estimator : classifier or regressor, default=None
        The model, or a ``Pipeline`` that ends in one, whose transformers are then fitted once on
        the whole pool. It is cloned, and a regressor is wrapped in ``ThresholdClassifier``. None
        means ``BlendedClassifier(cost="absolute")``, which predicts the median grade.
    strategy : Strategy, str or callable, default=None
        How to choose rows: one of ours or its name, a pool strategy of scikit-activeml, or a query
        function of modAL. None means ``ExpectedCostReduction``.
    goal : Find, Certify or Measure, default=None
        What the answers are for. It chooses the rows in place of ``strategy``, and says when to
        stop. None aims at the best model.
    prices : float or array-like of shape (n_rows,), default=None
        What a row's grade costs to get. None means 1.
    comparison_price : float or array-like of shape (n_rows,), default=None
        What a comparison costs. If given, ``ask`` offers comparisons too.
    random_state : int, NumPy generator or None, default=0
        The same seed and the same answers always lead to the same choices.
    trusted : sequence of str, default=()
        Annotators whose scale is the true one. The others are corrected towards it.
    featuriser : Featuriser, default=None
        A featuriser to use in place of the options in ``columns``. A fitted one is not refitted.
    embeddings : ndarray of shape (n_rows, n_dimensions), default=None
        Ready features, used beside a frame's columns.
    **columns
        How to read a frame: ``ignore``, ``kinds``, ``rises_with``, ``falls_with``, ``text_model``,
        ``picture_model``, ``picture_column`` and ``judge``, as in ``TableGrader``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_grades,)
        Every grade, sorted as scikit-learn does, which for text is not ``order``. The columns of
        ``predict_proba`` follow it.
    order_ : ndarray of shape (n_grades,)
        Every grade, lowest first.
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
        strategy: Any = None,
        goal: Any = None,
        prices: ArrayLike | None = None,
        comparison_price: ArrayLike | None = None,
        random_state: Any = 0,
        trusted: Sequence[str | None] = (),
        featuriser: Any = None,
        embeddings: np.ndarray | None = None,
        **columns: Any,
    ) -> None:
        estimator = default_estimator() if estimator is None else estimator
        if (order := declared_order(order, estimator)) is None:
            raise ValueError(
                "A learner must know every grade, even those it has not met. "
                "Pass them lowest first, as in order=['low', 'medium', 'high']."
            )
        scale = GradeScale(order)
        strategy = as_strategy("default" if strategy is None else strategy, estimator)
        self.classes_ = np.sort(scale.grades)
        self.featuriser_, rows = featurised(X, embeddings, featuriser, columns, scale, estimator)
        self._start(X, rows, scale, estimator, strategy, random_state, as_trusted(trusted))
        self._set_prices(prices, comparison_price)
        self.goal = goal
        #: What ``_leaks`` needs to make the features again, and the rows that made it do so.
        self._arguments: dict[str, Any] | None = None
        self._brought: list[int] | None = None
        if self.featuriser_ is not None and not is_ready(featuriser):
            copies = {"estimator": clone(estimator), "prices": copy(prices)}
            self._arguments = copies | {"embeddings": embeddings}

    # Asking

    def query(
        self,
        n: int = 1,
        *,
        exclude: ArrayLike = (),
        budget: float | None = None,
        at_random: bool = False,
    ) -> np.ndarray:
        """Choose unlabelled rows to grade. Asking again gives the same rows.

        Parameters
        ----------
        n : int, default=1
            How many rows. Asking for more than are left is an error. Copies of a row are returned
            only when no other row is left. With a goal, fewer rows come back if it needs no more at
            this stage.
        exclude : array-like of int, default=()
            Rows not to choose.
        budget : float, default=None
            A cap on ``spent_``. Fewer rows, or none, come back if it cannot pay for ``n``.
        at_random : bool, default=False
            Whether to draw them all at random, whatever the strategy. Estimates rest on such rows.

        Returns
        -------
        rows : ndarray of int
            Their positions, best first.
        """
        return self._goal.rows(self, n, exclude, budget, at_random)

    def ask(
        self,
        n: int = 1,
        *,
        exclude: ArrayLike = (),
        budget: float | None = None,
        annotator: str | None = None,
        second_opinions: bool = False,
        pending: Collection[Question] = (),
        at_random: bool = False,
    ) -> list[Question]:
        """Like ``query``, but the question may be a comparison or a second opinion.

        Parameters
        ----------
        n : int, default=1
            At most how many questions, each about a different item.
        exclude, budget, at_random
            As for ``query``.
        annotator : str, default=None
            Who will answer. Nobody is asked again about a row that they have graded, given a range
            or skipped.
        second_opinions : bool, default=False
            Whether to consider rows that only other annotators have answered.
        pending : collection of Question, default=()
            The questions that other people are still answering. Their price is kept back from the
            budget.

        Returns
        -------
        questions : list of Question
            Those that buy the most for their price, best first; empty if none is left.
        """
        check_count("The number of questions", n)
        if second_opinions:
            self._require(Ability.ANNOTATORS, "second_opinions")
            self._require_gains("second_opinions")
        offer = self._offer(exclude, budget, annotator, pending)
        if at_random:
            found = _questions.questions(self._tutor, offer, n, at_random=True)
        else:
            found = self._goal.questions(self, offer, n, second_opinions)
        self._note(_draws.with_passed(self._tutor, offer, found).items())
        return found

    def query_audit(self, n: int, *, exclude: ArrayLike = ()) -> np.ndarray:
        """Draw ``n`` unlabelled rows at random for the audit, and keep them out of training.

        Rows drawn before but not yet graded come again, unless they are in ``exclude``.
        """
        check_count("The number of rows to ask for", n)
        engine, excluded = self._engine, self._positions(exclude, "exclude")
        waiting = self.answers_.awaiting_audit()
        waiting = waiting[~np.isin(waiting, excluded)][:n].tolist()
        order = engine.to_caller[np.random.default_rng(engine.seed).permutation(len(engine.X))]
        offer = self._offer(excluded)
        draws = offer.audit_sample(n - len(waiting), lambda rows: order[np.isin(order, rows)])
        check_batch_size(n, len(waiting) + len(draws))
        self._tutor.add(draws)
        return np.array(waiting + [draw.row for draw in draws], np.intp)

    # Teaching

    def teach(
        self,
        rows: ArrayLike,
        grades: ArrayLike,
        *,
        annotator: Any = None,
        chance: Any = None,
        at_random: bool = False,
    ) -> Self:
        """Learn the grades of some rows. An annotator's new answer replaces their old one.

        Parameters
        ----------
        rows : int or array-like of int
            Positions in ``X``.
        grades : grade or array-like
            One for each row.
        annotator : str or sequence of str, default=None
            Who answered: one name, or one for each row.
        chance : float or array-like, default=None
            The chance with which each row was drawn at random, or 0 if it was chosen. You need not
            give it for rows that the learner asked about.
        at_random : bool, default=False
            Whether you drew these rows at random from all the unlabelled ones. Give this or
            ``chance``.

        Returns
        -------
        self : OrdinalLearner
        """
        rows = self._outside_audit(self._positions(rows, grades=grades))
        ranks = as_ranks(self._engine.scale, grades, len(rows))
        if at_random and chance is not None:
            raise ValueError("`at_random=True` works out the chances. Give it or `chance=`.")
        if at_random:
            chance = 1 / (len(self._offer().fresh(copies=True)) - np.arange(len(rows))).clip(1)
        return self._teach(rows, low=ranks, high=ranks, annotator=annotator, chance=chance)

    def teach_range(
        self,
        rows: ArrayLike,
        low: Any = None,
        high: Any = None,
        *,
        annotator: Any = None,
        chance: Any = None,
    ) -> Self:
        """Like ``teach``, for grades that lie from ``low`` to ``high``, inclusive.

        Each end is one grade for all the rows, or one for each. None leaves it open.
        """
        rows, scale = self._outside_audit(self._positions(rows)), self._engine.scale
        low, high = as_bounds(scale, low, 0, len(rows)), as_bounds(scale, high, -1, len(rows))
        if (low > high).any():
            raise ValueError(f"For row {rows[low > high][0]}, low is above high. Swap them.")
        if (low < high).any():
            self._require(Ability.RANGES, "teach_range")
        return self._teach(rows, low=low, high=high, annotator=annotator, chance=chance)

    def _teach(self, rows: np.ndarray, **said: Any) -> Self:
        answers = as_answers(rows, "grade", self._asked, prices=self._prices, **said)
        if (other := _leaks.without_leaks(self, rows)) is None:
            self._tutor.add(answers)
        else:
            other._tutor.add(answers)
            vars(self).update(vars(other))
        return self

    def teach_comparison(
        self,
        row: int,
        reference: int,
        outcome: str,
        *,
        annotator: str | None = None,
        reference_grade: Any = None,
        chance: float | None = None,
    ) -> Self:
        """Learn that a row is "lower" than, the "same" as or "higher" than a graded row.

        ``reference_grade`` is the grade that the reference was shown with; None takes it from the
        answers. The other parameters are as for ``teach``. A contradiction gives a warning.
        """
        self._require(Ability.RANGES, "teach_comparison")
        rows = self._outside_audit(self._positions(row, "row"))
        check_one(rows, "row")
        check_one(references := self._positions(reference, "reference"), "reference")
        prices = self._prices if self._comparison_prices is None else self._comparison_prices
        (answer,) = as_answers(
            rows, "comparison", self._asked, annotator=annotator, chance=chance, prices=prices
        )
        answer = answer._replace(reference=references.item(), outcome=outcome)
        self._tutor.add([_comparisons.with_range(self._tutor, answer, reference_grade)])
        return self

    def teach_audit(self, rows: ArrayLike, grades: ArrayLike) -> Self:
        """Record the grades of rows from ``query_audit``. The model never learns from them."""
        rows, drawn = self._positions(rows, grades=grades), self.answers_.rows_of("draw")
        ranks = as_ranks(self._engine.scale, grades, len(rows))
        if len(trained := np.intersect1d(rows, self.labelled_)):
            raise ValueError(
                f"The model has learnt from row {trained[0]}, so that cannot audit it. "
                "Draw the rows with query_audit."
            )
        draws = [Answer(row, kind="draw") for row in rows[~np.isin(rows, drawn)].tolist()]
        graded = as_answers(rows, "grade", self._asked, low=ranks, high=ranks, prices=self._prices)
        self._tutor.add(draws + graded)
        return self

    def skip(self, rows: ArrayLike, *, annotator: Any = None) -> Self:
        """Pass over rows, free of charge. The estimates allow for any grade that they may have."""
        self._tutor.add(as_answers(self._positions(rows), "skip", self._asked, annotator=annotator))
        return self

    def forget(self, rows: ArrayLike) -> Self:
        """Drop every answer about ``rows``, in the audit too, and what was paid for them."""
        dropped = set(self._positions(rows).tolist())
        self._tutor.replay(each for each in self.answers_ if each.row not in dropped)
        return self

    def replay(self, answers: Iterable[Answer]) -> Self:
        """Replace ``answers_`` with these answers. Only what has changed is learnt again."""
        engine = self._engine
        log = checked_answers(self.answers_.revised(answers), len(engine.X), len(engine.scale))
        self._tutor.replay(log)
        self._asked = {}
        return self

    # What it holds

    @property
    def goal(self) -> Goal | None:
        """The goal. You may change it, and the answers so far then count towards the new one."""
        return None if isinstance(self._goal, BestModel) else self._goal

    @goal.setter
    def goal(self, goal: Any) -> None:
        (goal := as_goal(goal)).check(self)
        self._goal, self._last_figures = goal, (None, None, {})

    @property
    def order_(self) -> np.ndarray:
        return self._engine.scale.grades.copy()

    @property
    def answers_(self) -> Log:
        """Every answer that has not been withdrawn or replaced, oldest first."""
        return self._tutor.log

    @property
    def resolved_(self) -> Resolution:
        """Each row's grade as people's answers decide it, without the model."""
        return self._tutor.resolved

    @property
    def copies_(self) -> np.ndarray:
        """For each row, the first row of which it is a copy, or itself."""
        return np.arange(len(self._prices)) if self._tutor.copies is None else self._tutor.copies

    @property
    def scale_note_(self) -> str | None:
        """A note on how the annotators' scales differ, if they do and nobody is trusted."""
        clash = self._tutor.clash
        return None if clash is None else _scales.in_words(clash, self.answers_)

    @property
    def n_labels_(self) -> int:
        """The number of answers that the model has learnt from."""
        return len(self._engine.pool.answers)

    @property
    def labelled_(self) -> np.ndarray:
        """The rows that have an answer outside the audit, ascending."""
        return np.unique(self.resolved_.lessons.rows)

    @property
    def spent_(self) -> float:
        """The total price of all answers so far, including those of the audit."""
        return self.answers_.spent

    @property
    def draws_(self) -> pd.DataFrame:
        """How each labelled row came to be asked about, in the order of the answers.

        The columns are ``row``, ``how`` ("random", "chosen", or "given" if the learner did not ask
        for it) and ``chance``, the probability that a random draw had of taking that row.
        """
        return _draws.draws_table(self.answers_)

    def get_state(self) -> dict[str, Any]:
        """Everything learnt and recorded, as a versioned dictionary that ``json`` can store."""
        return _state.dump(self._tutor, self._asked) | {"brought": copy(self._brought)}

    def set_state(self, state: dict[str, Any]) -> Self:
        """Go on from ``get_state`` of a learner that was built with the same arguments."""
        brought = state.get("brought") if isinstance(state, dict) else None
        other = self if brought == self._brought else _leaks.rebuilt(self, brought)
        other._asked = _state.load(other._tutor, state)
        vars(self).update(vars(other))
        return self

    # What the model says

    @property
    def feature_importances_(self) -> np.ndarray:
        """The relevance that GPOR has learnt for each feature, as shares that sum to 1."""
        self._require(Ability.IMPORTANCES, "feature_importances_", AttributeError)
        return self._engine.model().importances(self._engine.pool.X)

    def predict(self, X: ArrayLike | None = None, *, embeddings: Any = None) -> np.ndarray:
        """The model's grade for each row of ``X``, which has the pool's columns, or of the pool.

        If the pool came with ``embeddings``, ``X`` needs its own. In the pool, copies of one item
        all get the grade that a person gave to any of them. With a goal, every graded row gets the
        grade that it was given.
        """
        engine, predictor = self._engine, self._predictor()
        if X is not None:
            return engine.scale.grades[predictor.ranks(X, embeddings)]
        return engine.scale.grades[self._goal.predicted(self)]

    def predict_proba(self, X: ArrayLike | None = None, *, embeddings: Any = None) -> np.ndarray:
        """The probability of every grade for each row, in columns that follow ``classes_``."""
        predictor, columns = self._predictor(), np.argsort(self.order_)
        if X is not None:
            return predictor.probabilities(X, embeddings)[:, columns]
        return self._goal.grading(self)[0][:, columns]

    def annotators(self) -> pd.DataFrame:
        """What the model has learnt about each annotator.

        Returns
        -------
        table : DataFrame
            Columns ``annotator``, ``n_answers``, ``agreement`` (the share of their answers that
            allow the grade predicted from all other answers), ``noise`` (the share that are random,
            or slip up or down the scale) and ``bias`` (in grades; positive if they grade high). The
            last two are NaN until two annotators have answered.
        """
        self._require(Ability.ANNOTATORS, "annotators")
        return _annotators.annotators(self._tutor)

    def likely_slips(self, n: int = 10) -> pd.DataFrame:
        """The ``n`` answers most likely to be slips, likeliest first, for review.

        Returns
        -------
        table : DataFrame
            Columns ``row``, ``annotator``, ``low`` and ``high`` (the answer), ``expected`` (the
            likeliest other grade) and ``probability``.
        """
        check_count("n", n)
        self._require(Ability.ANNOTATORS, "likely_slips")
        return _annotators.likely_slips(self._tutor, n)
