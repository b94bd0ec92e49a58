"""Judge annotators, and their answers, by what all the other answers predict."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..._core import Answers
from ...ordinal import HIGH, LOW, RANDOM, Fit, explanations, grade_probabilities, named_ranks
from ._tutor import Tutor


def annotators(tutor: Tutor) -> pd.DataFrame:
    """One row for each annotator: their answers, agreement, noise and bias."""
    fit, answers, proba = _judged(tutor)
    numbers, which, counts = np.unique(answers.annotator, return_inverse=True, return_counts=True)
    # One annotator's mistakes cannot be told from the rows' own noise.
    habits = fit.prior.habits_of(numbers) * (1 if fit.prior.has_annotators else np.nan)
    moves = pd.Series(_moves(fit)).groupby(fit.answers.annotator).mean().reindex(numbers).to_numpy()
    table = pd.DataFrame(
        {
            "annotator": _names(tutor, numbers),
            "n_answers": counts,
            "agreement": np.bincount(which, _agrees(answers, proba)) / counts,
            "noise": habits[:, RANDOM] + 2 * np.minimum(habits[:, HIGH], habits[:, LOW]),
            "bias": habits[:, HIGH] - habits[:, LOW] + moves,
        }
    )
    if (clash := tutor.clash) is not None and clash.is_decided:
        aside = tutor.resolved.lessons[tutor.resolved.lessons.annotator == clash.prolific]
        proba = tutor.engine.model().predict_proba(
            tutor.engine.X[tutor.engine.from_caller[aside.rows]]
        )
        name, agreement = (*tutor.log.names, None)[clash.prolific], _agrees(aside, proba).mean()
        table.loc[len(table)] = name, len(aside), agreement, np.nan, -clash.shift or np.nan
    return table


def likely_slips(tutor: Tutor, n: int) -> pd.DataFrame:
    engine = tutor.engine
    table = slip_table(*_judged(tutor))
    table["row"] = engine.to_caller[table["row"]]
    table = table[~tutor.resolved.settled[table["row"]]].nlargest(n, "probability")
    grades = {end: engine.scale.grades[table[end]] for end in ("low", "high", "expected")}
    return table.reset_index(drop=True).assign(
        annotator=_names(tutor, table["annotator"]), **grades
    )


def _names(tutor: Tutor, numbers: Iterable[int]) -> pd.Series:
    return pd.Series([(*tutor.names, None)[number] for number in numbers], dtype=object)


def held_out(fit: Fit) -> np.ndarray:
    """For each of the fit's answers, the probabilities that all the others give."""
    return grade_probabilities(*fit.cavities, fit.prior.cuts)


def _judged(tutor: Tutor) -> tuple[Fit, Answers, np.ndarray]:
    """The fit, every answer that was learnt, and what the others say of each."""
    model, X, answers = tutor.engine.model(), tutor.engine.pool.X, tutor.engine.pool.answers
    if len((fit := model.fit_for(X)).answers) < len(answers):  # Of very many, it holds a sample.
        return fit, answers, model.held_out_proba(X, answers)
    return fit, fit.answers, held_out(fit)


def _agrees(answers: Answers, proba: np.ndarray) -> np.ndarray:
    expected = proba.argmax(axis=1)
    return (answers.low <= expected) & (expected <= answers.high)


def _moves(fit: Fit) -> np.ndarray:
    """For each answer, by how many grades its annotator's shift from the trusted scale moves it."""
    mean, variance = fit.cavities
    unshifted = grade_probabilities(mean - fit.shifts(), variance, fit.prior.cuts)
    return (held_out(fit) - unshifted) @ np.arange(fit.prior.n_grades)


def slip_table(fit: Fit, answers: Answers, proba: np.ndarray) -> pd.DataFrame:
    """One row for each answer: the chance that it is a slip, and the rank expected instead."""
    prior = fit.prior
    truth = explanations(answers, prior.habits_of(answers.annotator), proba).sum(axis=1)
    otherwise = truth * ~named_ranks(answers, prior.n_grades)
    return pd.DataFrame(
        {
            "row": answers.rows,
            "annotator": answers.annotator,
            "low": answers.low,
            "high": answers.high,
            "expected": otherwise.argmax(axis=1),
            "probability": otherwise.sum(axis=1),
        }
    )
