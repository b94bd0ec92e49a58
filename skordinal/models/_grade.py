"""Grade a table in one go, from the grades that it already holds."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..active import OrdinalLearner
from ..features import Featuriser
from ..tables import Table, check_target, read_ranks, read_table, with_results


@dataclass(frozen=True)
class Grading:
    """A table with its results, and what there is to say about them."""

    frame: pd.DataFrame
    left_out: dict[str, str]
    #: How many rows came with each grade.
    given: dict[str, int]
    n_ungraded: int
    n_next: int
    #: Expected accuracy and mean absolute error on the ungraded rows, if they were predicted.
    estimate: tuple[float, float] | None


def grade_table(
    table: Table,
    target: str,
    grades: Sequence[str],
    *,
    n_next: int = 10,
    ignore: Sequence[str] = (),
    embeddings: np.ndarray | None = None,
    random_state: int = 0,
) -> Grading:
    """Predict the rows whose ``target`` is blank, and choose ``n_next`` of them to label."""
    target = table.column(target)
    check_target(target)
    ranks = read_ranks(table, target, grades)
    graded, ungraded = np.flatnonzero(ranks >= 0), np.flatnonzero(ranks < 0)
    given = np.bincount(ranks[graded], minlength=len(grades))
    featuriser = Featuriser(ignore=[target, *ignore])
    X = featuriser.fit_transform(table.cells, embeddings=embeddings)

    confidence = np.where(ranks >= 0, 1.0, np.nan)
    chosen, estimate = np.empty(0, int), None
    if len(ungraded):
        learner = OrdinalLearner(X, order=range(len(grades)), random_state=random_state)
        if len(graded):
            learner.teach(graded, ranks[graded])
            ranks[ungraded] = learner.predict(X[ungraded])
            probabilities = learner.predict_proba(X[ungraded])
            confidence[ungraded] = probabilities[np.arange(len(ungraded)), ranks[ungraded]]
            error = learner.estimate_error()
            estimate = (error.accuracy, error.mae)
        if n_next:
            chosen = learner.query(min(n_next, len(ungraded)))

    turn = pd.Series(np.arange(1, len(chosen) + 1), index=chosen, dtype="Int64")
    results = {
        "predicted_grade": np.array([*grades, ""], dtype=object)[ranks],  # -1 takes the blank.
        "confidence": confidence.round(3),
        "label_next": turn.reindex(range(len(table))),
    }
    return Grading(
        frame=with_results(table, results),
        left_out=featuriser.left_out_,
        given=dict(zip(grades, given.tolist(), strict=True)),
        n_ungraded=len(ungraded),
        n_next=len(chosen),
        estimate=estimate,
    )


def check_no_grade_is_lost(table: Table, target: str, out: Path) -> None:
    """Refuse to replace an earlier output into which someone has typed more grades.

    That is what repeating the first command, instead of running it on its output, would do.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            earlier = read_table(out, has_column=target)
        there, here = (
            sum(map(bool, map(str.strip, each.cells[each.column(target)])))
            for each in (earlier, table)
        )
    except (ValueError, FileNotFoundError):
        return
    if there > here and len(earlier) == len(table):
        raise ValueError(
            f"{out} holds {there:,} grades and {table.name} only {here:,}, so some would be lost. "
            f"Run the command on {out}, name another --out, or add --overwrite."
        )
