"""The columns that grading adds to a table, for every command alike."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..active import OrdinalLearner, Predictor
from ..ordinal import among
from ._grader import TableGrader


class Results(NamedTuple):
    """The columns by name, "predicted_grade" first, and its ranks, with -1 for a blank."""

    columns: dict[str, Any]
    ranks: np.ndarray


def pool_results(
    learner: OrdinalLearner, cells: pd.DataFrame, *, probabilities: bool = False
) -> Results:
    """Grade a learner's own rows, which are ``cells``, within what people's answers leave open.

    Until the learner has an answer, a row with a choice stays blank.
    """
    predictor, allowed = learner._predictor(), learner.resolved_.allowed()
    proba, ranks = learner._goal.grading(learner)
    proba = among(proba, allowed)
    is_settled = allowed.sum(axis=1) == 1
    ranks[is_settled] = allowed[is_settled].argmax(axis=1)
    ranks[~is_settled & (not learner.n_labels_)] = -1
    results = _results(predictor, cells, proba, ranks, probabilities, ~is_settled)
    if (ranking := learner._goal.ranking(learner)) is not None:
        results.columns["priority"] = pd.array(np.argsort(ranking) + 1, "Int64")
    return results


def new_results(
    grader: TableGrader,
    cells: pd.DataFrame,
    embeddings: np.ndarray | None = None,
    *,
    probabilities: bool = False,
) -> Results:
    """Grade new rows, as ``grader.predict`` does."""
    proba = grader._probabilities(cells, embeddings)
    return _results(grader._predictor, cells, proba, grader._decide(proba), probabilities)


def _results(
    predictor: Predictor,
    cells: pd.DataFrame,
    proba: np.ndarray,
    ranks: np.ndarray,
    with_probabilities: bool,
    is_open: Any = True,
) -> Results:
    names = [str(grade) for grade in predictor.scale.grades.tolist()]
    # A grade from a picture that the model never saw would be a guess that looks like the rest.
    has_pictures = "picture" in predictor.featuriser.kinds_.values()
    not_seen = has_pictures and is_open & predictor.featuriser.not_seen(cells)
    ranks = np.where(not_seen, -1, ranks)
    proba = np.where(ranks[:, None] < 0, np.nan, proba)
    columns: dict[str, Any] = {
        "predicted_grade": np.array([*names, ""], dtype=object)[ranks],  # -1 takes the blank.
        "confidence": proba[np.arange(len(ranks)), ranks].round(3),
    }
    if has_pictures:
        columns["graded_by"] = np.select(
            [not_seen, is_open & (ranks >= 0)], ["not seen", "model"], ""
        )
    if with_probabilities:
        # Five places, so that sums over many rows are not moved by the rounding of small ones.
        columns |= {f"probability_{name}": proba[:, at].round(5) for at, name in enumerate(names)}
    return Results(columns | _judge_results(predictor.featuriser, cells, names), ranks)


def _judge_results(featuriser: Any, cells: pd.DataFrame, names: list[str]) -> dict[str, Any]:
    """The columns that an output gains if the featuriser has a judge."""
    for model in featuriser.pretrained():
        if model.parameter == "judge":
            ranks = model._ranks(cells)
            return {
                "judge_model_grade": ["" if np.isnan(r) else names[round(r)] for r in ranks],
                "judge_model_score": ["" if np.isnan(r) else f"{r + 1:.2f}" for r in ranks],
                "judge_model": [f"{model.name_} (model-labelled)"] * len(ranks),
            }
    return {}
