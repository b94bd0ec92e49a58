"""The learner's answers, and what it makes of those who gave them."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._core import Answers, all_or_nothing, check_count
from ...ordinal import Ability, Fit
from .._annotators import annotator_table, slip_table
from .._comparisons import narrowed, reference_range
from ._arguments import as_bounds, as_chances, as_names, as_position, as_ranks
from ._base import LearnerBase


class Teaching(LearnerBase):
    @property
    def draws_(self) -> pd.DataFrame:
        """How each labelled row came to be asked about, in the order of the answers.

        The columns are ``row``, ``how`` ("random", "chosen", or "given" if the learner did not ask
        for it) and ``chance``, the probability that a random draw had of taking that row.
        """
        rows = pd.unique(self._engine.answers.rows)
        chances = np.array([self._ledger.draws.get(row, np.nan) for row in rows.tolist()])
        how = np.select([chances > 0, chances == 0], ["random", "chosen"], "given")
        return pd.DataFrame({"row": rows, "how": how, "chance": chances})

    def teach(
        self, rows: ArrayLike, grades: ArrayLike, *, annotator: Any = None, chance: Any = None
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
            The chance with which each row was drawn at random, or 0 if it was chosen. The learner
            knows this of the rows that it asked for itself.

        Returns
        -------
        self : OrdinalLearner
        """
        rows = self._positions(rows, grades=grades)
        ranks = as_ranks(self._engine.scale, grades, len(rows))
        return self._record(rows, ranks, ranks, annotator, self._prices, chance)

    def teach_range(
        self,
        rows: ArrayLike,
        low: Any = None,
        high: Any = None,
        *,
        annotator: Any = None,
        chance: Any = None,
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
        chance : float or array-like, default=None
            The chance with which each row was drawn at random, or 0 if it was chosen. The learner
            knows this of the rows that it asked for itself.

        Returns
        -------
        self : OrdinalLearner
        """
        rows, scale = self._positions(rows), self._engine.scale
        low, high = as_bounds(scale, low, 0, len(rows)), as_bounds(scale, high, -1, len(rows))
        if (low > high).any():
            raise ValueError(f"For row {rows[low > high][0]}, low is above high. Swap them.")
        if (low < high).any():
            self._require(Ability.RANGES, "teach_range")
        return self._record(rows, low, high, annotator, self._prices, chance)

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
        chance : float, default=None
            As for ``teach``.

        Returns
        -------
        self : OrdinalLearner
        """
        self._require(Ability.RANGES, "teach_comparison")
        row = as_position(self._positions(row, "row"), "row")
        reference = as_position(self._positions(reference, "reference"), "reference")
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
        self._record(np.array([row]), [low], [high], annotator, prices, chance)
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

    def _record(
        self,
        rows: np.ndarray,
        low: ArrayLike,
        high: ArrayLike,
        annotator: Any,
        prices: np.ndarray,
        chance: Any,
    ) -> Self:
        names, chances = as_names(annotator, len(rows)), as_chances(chance, len(rows))
        if not len(rows):
            return self
        engine, ledger = self._engine, self._ledger.introduced(names)
        numbers = {name: ledger.number_of(name) for name in set(names)}
        pairs, draws, is_repeat = set(), dict(ledger.draws), False
        for row, name, stated in zip(rows.tolist(), names, chances, strict=True):
            if (row, numbers[name]) in pairs:
                raise ValueError(f"Row {row} is given twice. Give it once per annotator.")
            if row in ledger.audit:
                raise ValueError(
                    f"Row {row} belongs to the audit, which the model must not learn from. "
                    "Use teach_audit, or forget the row first."
                )
            pairs.add((row, numbers[name]))
            # Only a row's first answer says how it was drawn.
            if row in ledger.payments:
                is_repeat = True
            elif (drawn := self._asked.get(row) if stated is None else stated) is not None:
                draws[row] = drawn
        given = Answers.of(rows, low, high, [numbers[name] for name in names])
        if is_repeat:  # An answer that is only confirmed leaves the model exactly as it is.
            given = given[np.delete(np.arange(len(given)), given.shared_with(engine.answers)[0])]
        with all_or_nothing(engine):
            if len(given):
                engine.add(given)
            engine.model()
        paid = prices[engine.from_caller[rows]]
        self._ledger = ledger.paid(rows, paid, draws=draws, compared=ledger.compared - pairs)
        return self

    def _fit(self, feature: str) -> Fit:
        self._require(Ability.ANNOTATORS, feature)
        return self._engine.model().fit_for(self._engine.pool.X)

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.reset_index(drop=True)
        names = [self._ledger.name_of(number) for number in table["annotator"]]
        return table.assign(annotator=pd.Series(names, dtype=object))
