"""Grade a table in one go, from the grades that it already holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._core import check_count, check_number
from ..active import OrdinalLearner
from ..estimates import means_text, shares_text
from ..features import Featurised, featuriser_for
from ..tables import Table, check_target, numeric_grades, read_ranks, with_results
from ._results import pool_results
from ._rounds import Rounds

_MAX_NEXT = 1000
_DRIVERS = 3
_LEAST_IMPORTANCE = 0.05


@dataclass(frozen=True)
class Grading:
    """What :func:`grade_table` found.

    Attributes
    ----------
    frame : DataFrame
        The table with its results, for ``write_table``.
    learner : OrdinalLearner
        It gives the estimates and the advice.
    given : dict
        How many rows came with each grade, lowest first.
    next_rows : ndarray of int
        The positions of the rows to grade next, in turn.
    target_error : float or None
        As it was given.
    """

    frame: pd.DataFrame
    learner: OrdinalLearner
    given: dict[str, int]
    next_rows: np.ndarray
    target_error: float | None = None

    def findings(self, *, by: str | None = None) -> Iterator[str]:
        """Yield the estimates and the advice in words, with the shares within each group ``by``."""
        learner, n_graded = self.learner, sum(self.given.values())
        report = learner.goal_report()
        if not n_graded:
            yield "Predictions will follow the first grades."
            yield from [report.text] if report else []
            return
        is_whole = n_graded == len(learner.resolved_.allowed())
        estimate = learner.estimate_error()
        advice = learner.advice(target_error=self.target_error)
        if is_whole:
            yield "Every row has a grade: there is nothing to predict, and no error to estimate."
        elif estimate.text not in advice.text and not (report and estimate.caveat):
            yield estimate.text
        if estimate.caveat is None:
            yield from shares_text(learner.estimate_shares())
        # Rows that were drawn within groups give those groups' shares, even with no estimate.
        if by and (estimate.caveat is None or (report and report.means is not None)):
            yield f"By {by}:"
            yield from (f"  {line}" for line in shares_text(learner.estimate_shares(by=by)))
        if estimate.caveat is None:
            drivers = learner.drivers().head(_DRIVERS)
            drivers = drivers["text"][drivers["importance"] >= _LEAST_IMPORTANCE]
            if estimate.beats_constant and len(drivers):
                yield "What drives the grade:"
                yield from (f"  {line}" for line in drivers)
            yield from learner.hint_report()["text"]
        if report:
            yield from means_text(report.means, report.differences)
        if not is_whole or report:
            yield advice.text
        if advice.n_random and len(self.next_rows):
            yield "The rows to grade next are drawn at random, so leave none of them out."


def grade_table(
    table: Table,
    target: str,
    order: Sequence[str] | None = None,
    *,
    goal: Any = None,
    n_next: int = 10,
    target_error: float | None = None,
    embeddings: np.ndarray | None = None,
    probabilities: bool = False,
    random_state: int = 0,
    **settings: Any,
) -> Grading:
    """Predict the rows whose ``target`` is blank, and mark those most worth grading next.

    Parameters
    ----------
    table : Table
    target : str
        The column of grades.
    order : list of str, optional
        Every grade, lowest first. By default, the column's numbers or ordered categories.
    goal : Find, Certify or Measure, optional
        What the grades are for. The result then has a column ``asked_as``, which records how and
        when each row was asked, for the next round.
    n_next : int, default=10
        How many rows to mark.
    target_error : float, optional
        An average error, in grades, that will do. Rows are drawn at random once it needs proof.
    embeddings : ndarray of shape (n_rows, n_dimensions), optional
    probabilities : bool, default=False
        Whether to add each grade's probability.
    random_state : int, default=0
    **settings
        The parameters of :class:`~skordinal.features.Featuriser`.

    Returns
    -------
    Grading

    Examples
    --------
    >>> table = Table.from_frame({"size": [1, 2, 8, 9], "grade": ["low", "", "", "high"]})
    >>> grade_table(table, "grade", ["low", "high"]).frame["predicted_grade"].tolist()
    ['low', 'low', 'high', 'high']
    """
    if not 0 <= n_next <= _MAX_NEXT:
        raise ValueError(f"`n_next=` must be between 0 and {_MAX_NEXT:,}, not {n_next}.")
    check_count("`random_state=`", random_state, least=0)
    if target_error is not None:
        check_number("`target_error=`", target_error, above=0)
    target = table.column(target)
    check_target(target)
    grades = numeric_grades(table, target) if order is None else list(map(str, order))
    ranks = read_ranks(table, target, grades)
    graded = ranks >= 0
    featuriser = featuriser_for(table, unlearnt=[target], order=grades, **settings)
    featurised = Featurised.of(featuriser, table.cells, embeddings=embeddings, graded=graded)
    learner = OrdinalLearner(
        table.cells,
        order=grades,
        featuriser=featurised,
        embeddings=embeddings,
        goal=goal,
        random_state=random_state,
    )
    rounds = Rounds(table, ranks, learner)
    learner.replay(rounds.answers())

    results = pool_results(learner, table.cells, probabilities=probabilities).columns
    at_random = bool(graded.any()) and learner.advice(target_error=target_error).n_random > 0
    is_met = (report := learner.goal_report()) is not None and report.is_met
    questions = learner.ask(n_next, at_random=at_random) if n_next and not is_met else []
    next_rows = np.array(
        [question.row for question in questions] + rounds.skipped() * (not is_met), int
    )
    turns = pd.Series(range(1, len(next_rows) + 1), next_rows, "Int64")
    first = {name: results.pop(name) for name in ("predicted_grade", "confidence")}
    results = first | {"label_next": turns.reindex(range(len(table)))} | results
    results |= rounds.column(questions)
    given = {grade: int(np.sum(ranks == rank)) for rank, grade in enumerate(grades)}
    return Grading(with_results(table, results), learner, given, next_rows, target_error)
