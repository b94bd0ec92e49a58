"""A table with a grade on every row, and who gave it."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ...features import reconnect
from ...tables import Table, read_ranks, with_results
from .._blobs import Cache
from .._features import detached
from .._settings import GIVEN_COLUMN
from ._evidence import verdicts
from ._learner import Follower

_RANGE = ("lowest_grade", "highest_grade")


def graded_rows(model: Follower, level: float, probabilities: bool) -> pd.DataFrame:
    """The job's table, with people's grades where there are any and the model's elsewhere."""
    from ...models import pool_results

    items, names = model.items, _names(model)
    answers, n_grades = model.known.values(), len(model.grades)
    allowed, by_person, votes = verdicts(answers, items.positions, n_grades, model.trusted)
    columns, ranks = pool_results(
        model.learner, items.table.cells, allowed, probabilities=probabilities
    )
    results = _attributed(columns, np.select([by_person, ranks >= 0], ["person", "model"], ""))
    support = votes[np.arange(len(ranks)), ranks] / np.maximum(votes.sum(axis=1), 1)
    results["confidence"] = np.where(by_person, support.round(3), results["confidence"])
    is_answered = ~allowed.all(axis=1)
    if _is_audited(model) or (is_answered & ~by_person).any():
        ends: Any = model.learner.predict_range(None, level) if _is_audited(model) else ("", "")
        said = allowed | (votes > 0)
        least, most = said.argmax(axis=1), n_grades - 1 - said[:, ::-1].argmax(axis=1)
        # The audit vouches only for the rows that it was drawn from, and nobody has answered for.
        is_covered = items.joined < model.audit.drawn_at
        for name, given, end in zip(_RANGE, (least, most), ends, strict=True):
            results[name] = np.where(is_answered, names[given], np.where(is_covered, end, ""))
    cells = _given_grades(model, np.where(by_person, ranks, -1))
    return with_results(items.table, results, cells=cells)


def graded_new_rows(
    model: Follower, table: Table, embeddings: np.ndarray | None, level: float, probabilities: bool
) -> pd.DataFrame:
    """Another table with the same columns, graded as the job's model file would grade it."""
    from ...models import new_results

    fitted = grader(model)
    folder = table.source.parent if table.source else model.record.folder
    if model.featuriser.pretrained():
        places = model.record.places
        reconnect(fitted.featuriser_, cache=Cache(model.record.store), folder=folder, **places)
    columns, _ = new_results(fitted, table.cells, embeddings, probabilities=probabilities)
    results = _attributed(columns, np.full(len(table), "model"))
    if _is_audited(model):
        ends = model.learner.predict_range(table.cells, level, embeddings=embeddings)
        results |= zip(_RANGE, ends, strict=True)
    return with_results(table, results)


def grader(model: Follower) -> Any:
    from ...models import grader_of

    if not model.has_learnt:
        raise ValueError(f"{model.record.path} holds no grade to learn from yet. Give some first.")
    fitted = grader_of(model.learner)
    if not model.featuriser.pretrained():
        return fitted
    fitted = detached(fitted)
    reconnect(fitted.featuriser_, folder=model.record.folder, **model.record.places)
    return fitted


def _is_audited(model: Follower) -> bool:
    return model.has_learnt and bool(model.audit.answers)


def _attributed(columns: dict[str, Any], who: np.ndarray) -> dict[str, Any]:
    return {"predicted_grade": columns["predicted_grade"], "graded_by": who} | columns


def _given_grades(model: Follower, ranks: np.ndarray) -> dict[str, np.ndarray]:
    """People's grades alone, in the target column, fit to be learnt from again."""
    table, settings, given = model.items.table, model.record.settings, _names(model)[ranks]
    if (column := settings.target) is None:
        return {settings.given_column(GIVEN_COLUMN, table): given}
    with warnings.catch_warnings(action="ignore"):  # They were given when it was imported.
        typed = read_ranks(table, column, model.grades)
    # A cell that already says the same stays as it was typed.
    return {column: np.where(ranks == typed, table.cells[column].to_numpy(dtype=object), given)}


def _names(model: Follower) -> np.ndarray:
    """Each rank's grade. The rank -1 takes a blank."""
    return np.array([*model.grades, ""], dtype=object)
