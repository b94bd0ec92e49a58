"""Judge annotators, and their answers, by what all the other answers predict."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...ordinal import HIGH, LOW, RANDOM, Fit, explanations, grade_probabilities, named_ranks
from ._tutor import Tutor


def annotators(tutor: Tutor) -> pd.DataFrame:
    """One row for each annotator: their answers, agreement, noise and bias."""
    fit = tutor.engine.model().fit_for(tutor.engine.pool.X)
    answers = fit.answers
    proba = grade_probabilities(*fit.cavities, fit.prior.cuts)
    expected, moves = proba.argmax(axis=1), _moves(fit, proba)
    agrees = (answers.low <= expected) & (expected <= answers.high)
    numbers, which, counts = np.unique(answers.annotator, return_inverse=True, return_counts=True)
    # One annotator's mistakes cannot be told from the rows' own noise.
    habits = fit.prior.habits_of(numbers) * (1 if fit.prior.has_annotators else np.nan)
    return pd.DataFrame(
        {
            "annotator": _names(tutor, numbers),
            "n_answers": counts,
            "agreement": np.bincount(which, agrees) / counts,
            "noise": habits[:, RANDOM] + 2 * np.minimum(habits[:, HIGH], habits[:, LOW]),
            "bias": habits[:, HIGH] - habits[:, LOW] + np.bincount(which, moves) / counts,
        }
    )


def likely_slips(tutor: Tutor, n: int) -> pd.DataFrame:
    engine = tutor.engine
    table = slip_table(engine.model().fit_for(engine.pool.X))
    table["row"] = engine.to_caller[table["row"]]
    table = table[~tutor.resolved.settled[table["row"]]].nlargest(n, "probability")
    grades = {end: engine.scale.grades[table[end]] for end in ("low", "high", "expected")}
    return table.reset_index(drop=True).assign(
        annotator=_names(tutor, table["annotator"]), **grades
    )


def _names(tutor: Tutor, numbers: Iterable[int]) -> pd.Series:
    return pd.Series([(*tutor.names, None)[number] for number in numbers], dtype=object)


def _moves(fit: Fit, proba: np.ndarray) -> np.ndarray:
    """For each answer, by how many grades its annotator's shift from the trusted scale moves it."""
    mean, variance = fit.cavities
    unshifted = grade_probabilities(mean - fit.shifts(), variance, fit.prior.cuts)
    return (proba - unshifted) @ np.arange(fit.prior.n_grades)


def slip_table(fit: Fit) -> pd.DataFrame:
    """One row for each answer: the chance that it is a slip, and the rank expected instead."""
    prior, answers = fit.prior, fit.answers
    proba = grade_probabilities(*fit.cavities, prior.cuts)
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
