"""A table with a grade on every row, and who gave it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..tables import Table, with_results
from ._evidence import allowed_ranks
from ._job import Job
from ._model import LEVEL, JobModel

_GIVEN_COLUMN = "given_grade"


def result_name(table: Table, suffix: str) -> str:
    # Not "-graded": that is the file of `skordinal grade`, into which people type.
    return f"{Path(table.name).stem}-result.{suffix}"


def graded_rows(model: JobModel, level: float = LEVEL) -> pd.DataFrame:
    """The job's table, with people's grades where there are any and the model's elsewhere."""
    job = model.job
    shape = len(job.table), len(job.settings.grades)
    allowed, by_person = allowed_ranks(job.history.answers(), job.history.graded(), *shape)
    results, ranks = _results(model, job.features[1], allowed, by_person, level)
    cells = _with_given_grades(job, np.where(by_person, ranks, -1))
    return with_results(replace(job.table, cells=cells, asides=_widened(job.table, cells)), results)


def graded_new_rows(
    model: JobModel, table: Table, embeddings: np.ndarray | None, level: float = LEVEL
) -> pd.DataFrame:
    """Another table with the same columns, graded by the model."""
    if not model.has_learnt:
        raise ValueError(
            f"{model.job.store.path} holds no grade to learn from yet. "
            f"Give some first: skordinal label --job {model.job.store.path}"
        )
    X = model.job.features[0].transform(table.cells, embeddings)
    unanswered = allowed_ranks([], {}, len(table), len(model.job.settings.grades))
    return with_results(table, _results(model, X, *unanswered, level)[0])


def _results(
    model: JobModel, X: np.ndarray, allowed: np.ndarray, by_person: np.ndarray, level: float
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The result columns, and the ranks in them. The model chooses among the ``allowed``."""
    # The floor keeps an answer that the model thought impossible.
    probabilities = np.maximum(model.learner.predict_proba(X), 1e-300) * allowed
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    ranks = (probabilities.cumsum(axis=1) >= 0.5).argmax(axis=1)  # The median errs least.
    confidence = probabilities[np.arange(len(ranks)), ranks].round(3)
    known = by_person | model.has_learnt

    def spelt(ranks: np.ndarray) -> np.ndarray:
        return np.where(known, _names(model.job)[ranks], "")

    results = {
        "predicted_grade": spelt(ranks),
        "graded_by": np.select([by_person, known], ["person", "model"], ""),
        "confidence": np.where(known, confidence, np.nan),
    }
    is_audited, is_narrowed = model.audit(level) is not None, ~allowed.all(axis=1)
    if is_audited or (is_narrowed & ~by_person).any():
        low, high = model.learner.predict_range(X, level) if is_audited else (-1, -1)
        least = allowed.argmax(axis=1)
        most = allowed.shape[1] - 1 - allowed[:, ::-1].argmax(axis=1)
        # The audit vouches only for rows that nobody has answered for.
        unanswered = ~is_narrowed & ~by_person
        results["lowest_grade"] = spelt(np.where(unanswered, low, least))
        results["highest_grade"] = spelt(np.where(unanswered, high, most))
    return results, ranks


def _with_given_grades(job: Job, ranks: np.ndarray) -> pd.DataFrame:
    """The cells, with people's grades alone in the target column, fit to be learnt from again."""
    cells, column = job.table.cells.copy(), job.settings.target
    if column is None:
        column = _GIVEN_COLUMN
        while column in cells:
            column += "_"
        cells[column] = ""
    imported = np.full(len(ranks), -1)
    for event in job.history.events.values():
        if event.kind == "import":
            imported[event.row] = event.rank
    # A cell that already says the same stays as it was typed.
    cells[column] = cells[column].where(ranks == imported, _names(job)[ranks])
    return cells


def _widened(table: Table, cells: pd.DataFrame) -> dict[int, list[str]]:
    return {line: [*row, ""][: cells.shape[1]] for line, row in table.asides.items()}


def _names(job: Job) -> np.ndarray:
    """Each rank's grade. The rank -1 takes a blank."""
    return np.array([*job.settings.grades, ""], dtype=object)
