"""Judge annotators, and their answers, by what all the other answers predict."""

import numpy as np
import pandas as pd

from ..ordinal._gp.fit import Fit
from ..ordinal._gp.intervals import grade_probabilities

#: Even a careful annotator is taken to slip this often.
_LEAST_SLIP_RATE = 0.03


def annotator_table(fit: Fit) -> pd.DataFrame:
    """One row for each annotator's number: their answers, agreement, noise and bias."""
    answers = fit.sites.answers
    expected = _consensus(fit).argmax(axis=1)
    agrees = (answers.low <= expected) & (expected <= answers.high)
    numbers, which, counts = np.unique(answers.annotator, return_inverse=True, return_counts=True)
    return pd.DataFrame(
        {
            "annotator": numbers,
            "n_answers": counts,
            "agreement": np.bincount(which, agrees) / counts,
            "noise": np.sqrt(fit.prior.own_noise(numbers)),
            "bias": fit.biases(numbers),
        }
    )


def slip_table(fit: Fit) -> pd.DataFrame:
    """One row for each answer: the chance that it is a slip, and the rank expected instead."""
    answers, proba = fit.sites.answers, _consensus(fit)
    ranks = np.arange(fit.prior.n_grades)
    named = (answers.low[:, None] <= ranks) & (ranks <= answers.high[:, None])
    right, expected = (proba * named).sum(axis=1), (proba * ~named).argmax(axis=1)

    # An annotator's slip rate is how much less often they are right than the model expects.
    _, which, counts = np.unique(answers.annotator, return_inverse=True, return_counts=True)
    shortfall = np.bincount(which, (proba**2).sum(axis=1) - right) / counts
    rate = np.clip(shortfall, _LEAST_SLIP_RATE, 0.5)[which]
    # A slip lands on any other grade alike.
    slipped = rate * np.maximum(1 - right, 0) / max(len(ranks) - 1, 1)
    return pd.DataFrame(
        {
            "row": answers.rows,
            "annotator": answers.annotator,
            "low": answers.low,
            "high": answers.high,
            "expected": expected,
            "probability": slipped / (slipped + (1 - rate) * right),
        }
    )


def _consensus(fit: Fit) -> np.ndarray:
    """For each answer, its row's grade probabilities without it or its annotator's habits."""
    prior, annotator = fit.prior, fit.sites.answers.annotator
    mean, variance = fit.cavities
    if prior.n_annotators:
        mean = mean - fit.biases(annotator)
        variance = np.maximum(variance - prior.own_noise(annotator), 1e-9)
    return grade_probabilities(mean, variance, prior.cuts)
