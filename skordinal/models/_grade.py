"""Grade a table in one go, from the grades that it already holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._core import release_memory
from ..active import OrdinalLearner
from ..features import Featuriser
from ..tables import Table, check_target, read_ranks, with_results
from ._results import pool_results


@dataclass(frozen=True)
class Grading:
    """A table with its results, and the learner that can say more about them."""

    frame: pd.DataFrame
    learner: OrdinalLearner
    #: How many rows came with each grade.
    given: dict[str, int]
    n_ungraded: int
    n_next: int


def grade_table(
    table: Table,
    target: str,
    grades: Sequence[str],
    *,
    n_next: int = 10,
    ignore: Sequence[str] = (),
    embeddings: np.ndarray | None = None,
    probabilities: bool = False,
    random_state: int = 0,
    **options: Any,
) -> Grading:
    """Predict the rows whose ``target`` is blank, and choose ``n_next`` of them to label.

    Other ``options`` are the featuriser's.
    """
    target = table.column(target)
    check_target(target)
    ranks = read_ranks(table, target, grades)
    graded = np.flatnonzero(ranks >= 0)
    ignore = [target, *ignore, *table.index_columns]
    learner = OrdinalLearner(
        table.cells,
        order=grades,
        featuriser=Featuriser(ignore=ignore, order=grades, **options),
        embeddings=embeddings,
        random_state=random_state,
    )
    release_memory()
    if len(graded):
        learner.teach(graded, np.array(grades)[ranks[graded]])

    allowed = (ranks[:, None] < 0) | (ranks[:, None] == range(len(grades)))
    results = pool_results(learner, table.cells, allowed, probabilities=probabilities).columns
    n_next = min(n_next, len(table) - len(graded))
    turns = pd.Series(range(1, n_next + 1), learner.query(n_next) if n_next else [], "Int64")
    first = {name: results.pop(name) for name in ("predicted_grade", "confidence")}
    results = first | {"label_next": turns.reindex(range(len(table)))} | results
    given = np.bincount(ranks[graded], minlength=len(grades)).tolist()
    return Grading(
        frame=with_results(table, results),
        learner=learner,
        given=dict(zip(grades, given, strict=True)),
        n_ungraded=len(table) - len(graded),
        n_next=n_next,
    )
