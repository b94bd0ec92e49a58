"""A table with a grade or tags on every row, and who gave them."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ... import models
from ..._core import check_level
from ...features import Drift, reconnect, warnings_once
from ...tables import Table, folded, read_ranks, tag_cell, with_results
from ..store._blobs import Cache
from ..tasks._grade_model import GradeModel
from ..tasks._tag_model import TagModel

_RANGE = ("lowest_grade", "highest_grade")


def results(model: GradeModel | TagModel, level: float, probabilities: bool) -> pd.DataFrame:
    """The job's table, with people's answers where there are any and the model's elsewhere."""
    check_level(level)
    if isinstance(model, TagModel):
        return _tagged(model, probabilities)
    return _graded(model, level, probabilities)


def applied(
    model: GradeModel | TagModel, table: Table, embeddings: Any, level: float, probabilities: bool
) -> pd.DataFrame:
    """Another table with the same columns, answered as the job's model file would answer it."""
    check_level(level)
    if isinstance(model, TagModel):
        model.check_has_learnt()
        return with_results(table, _guessed_tags(model, table, probabilities))
    grader, record = model.frozen(), model.record
    if model.featuriser.pretrained():
        folder = table.source.parent if table.source else record.folder
        reconnect(grader.featuriser_, cache=Cache(record.store), folder=folder, **record.places)
    columns, _ = models.new_results(grader, table.cells, embeddings, probabilities=probabilities)
    Drift(model.featuriser).add(table.cells, embeddings).warn()
    found: dict[str, Any] = {"predicted_grade": None, "graded_by": np.full(len(table), "model")}
    found |= columns
    if model.is_audited:
        ends = model.learner.predict_range(table.cells, level, embeddings=embeddings)
        found |= zip(_RANGE, ends, strict=True)
    return with_results(table, found)


def _graded(model: GradeModel, level: float, probabilities: bool) -> pd.DataFrame:
    table, learner, said = model.items.table, model.learner, model.learner.resolved_
    names = np.array([*model.grades, ""], dtype=object)  # The rank -1 takes the blank.
    columns, ranks = models.pool_results(learner, table.cells, probabilities=probabilities)
    by_person, is_known = said.rank >= 0, said.answered | said.copied
    is_copy = said.copied & (said.low == said.high)
    by_model = columns.pop("graded_by", np.where(ranks >= 0, "model", ""))
    who = np.select([by_person, is_copy], ["person", "copy"], by_model)
    found: dict[str, Any] = {"predicted_grade": None, "graded_by": who}
    found |= _marks(said.disputed) | columns
    found["confidence"] = np.where(by_person, said.support.round(3), found["confidence"])
    if model.is_audited or said.disputed.any() or (said.answered & ~by_person).any():
        ends: Any = learner.predict_range(None, level) if model.is_audited else ("", "")
        spans = np.where(said.answered, [said.said_low, said.said_high], [said.low, said.high])
        for name, span, end in zip(_RANGE, spans, ends, strict=True):
            found[name] = np.where(
                is_known, names[span], np.where(model.uncovered | (ranks < 0), "", end)
            )

    # People's grades alone, fit to be learnt from again. A cell that says the same stays as typed.
    column, given = model.record.settings.answer_column(table), names[said.rank]
    if model.record.settings.target is not None:
        with warnings.catch_warnings(action="ignore"):  # They were given when it was imported.
            typed = read_ranks(table, column, model.grades)
        given = np.where(said.rank == typed, table.cells[column].to_numpy(object), given)
    return with_results(table, found, cells={column: given})


def _tagged(model: TagModel, probabilities: bool) -> pd.DataFrame:
    table, layout = model.items.table, model.layout
    said = list(map(model.verdicts.get, range(len(table))))
    by_person = np.array([each is not None for each in said])
    cells = np.full(len(table), "", object)
    for at, each in model.verdicts.items():
        cells[at] = tag_cell([model.spellings[tag] for tag in each.tags], layout.separator)
    found = _guessed_tags(model, table, probabilities)
    found["predicted_tags"] = np.where(by_person, cells, found["predicted_tags"])
    found["tagged_by"] = np.where(by_person, "person", found["tagged_by"])
    found |= _marks(np.array([bool(each and each.disputed) for each in said]))
    if not layout.columns:
        return with_results(table, found, cells={model.record.settings.answer_column(table): cells})
    # A row that says the same stays as typed.
    is_same = [
        (each and set(each.tags)) == (None if typed is None else set(map(folded, typed)))
        for each, typed in zip(said, layout.read(table), strict=True)
    ]
    given = {
        name: np.where(is_same, table.cells[name].to_numpy(object), "" if at else cells)
        for at, name in enumerate(layout.columns)
    }
    return with_results(table, found, cells=given)


def _guessed_tags(model: TagModel, table: Table, probabilities: bool) -> dict[str, Any]:
    if not model.has_learnt:
        return dict.fromkeys(["predicted_tags", "tagged_by"], np.full(len(table), ""))
    with warnings_once():
        frame = model.tagger.predict_frame(
            table.cells, probabilities=probabilities, separator=model.layout.separator
        )
    columns = {name: values.to_numpy() for name, values in frame.items()}
    return {"predicted_tags": None, "tagged_by": np.full(len(table), "model"), **columns}


def _marks(disputed: np.ndarray) -> dict[str, Any]:
    return {"disputed": np.where(disputed, "yes", "")} if disputed.any() else {}
