"""One grade for an item from several people's answers."""

import numpy as np
from scipy.special import softmax

from .._core import Answers, cost_matrix

#: At first, each grade further from the true one is taken to be this much less likely to be said.
_FALL = 0.25
#: For each true grade: how many answers that first belief counts for in what the crowd says...
_CROWD_DOUBT = 50.0
#: ...and how many the crowd's habits count for in one person's.
_PERSONAL_DOUBT = 10.0
#: Below 1, since the grades' shares are learnt from the same answers, with the crowd's bias.
_SHARES_WEIGHT = 0.7
_ROUNDS = 10


def crowd_ranks(
    grades: Answers, counted: Answers, trusted: list[int], n_grades: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows with several ``counted`` grades, ascending, and the one that stands for each.

    This is Dawid and Skene's model of all the single ``grades``, with each person's confusions
    drawn towards the crowd's, and the crowd's towards slips to nearby grades. Of the counted
    grades, it takes the one of least expected distance from the truth. Unless the answers show
    that people differ, that is their median. The items' features play no part.
    """
    grades = grades[np.bincount(grades.rows)[grades.rows] > 1]
    rows, item = np.unique(grades.rows, return_inverse=True)
    counted = counted[np.isin(counted.rows, rows)]
    given = np.zeros((len(rows), n_grades), bool)
    given[np.searchsorted(rows, counted.rows), counted.low] = True
    is_known = np.isin(rows, grades.rows[np.isin(grades.annotator, trusted)])
    proba = _posterior(grades, item, given | ~is_known[:, None])
    # Rounding gives a tie to the lower grade, whatever the order of the sums.
    errors = (proba @ cost_matrix("absolute", n_grades)).round(9)
    ranks, has_any = np.where(given, errors, np.inf).argmin(axis=1), given.any(axis=1)
    return rows[has_any], ranks[has_any]


def _posterior(answers: Answers, item: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The probability of each of the ``allowed`` ranks for each item."""
    n_grades, who = allowed.shape[1], np.unique(answers.annotator, return_inverse=True)[1]
    said = np.eye(n_grades)[answers.low, None, :]
    nearness = _FALL ** cost_matrix("absolute", n_grades)

    def weighed(confusions: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
        evidence = _totals(item, np.log((confusions * said).sum(axis=2)))
        evidence += _SHARES_WEIGHT * np.log(shares)
        return softmax(np.where(allowed, evidence, -np.inf), axis=1)

    def surprise(confusions: np.ndarray, proba: np.ndarray) -> float:
        """How badly each answer is foretold by the others about its item."""
        return np.log((proba[item] / (confusions * said).sum(axis=2)).sum(axis=1)).sum()

    proba = weighed(_shares(nearness), 1.0)
    for _ in range(_ROUNDS):
        shares, joint = proba.sum(axis=0) + 5, proba[item][:, :, None] * said
        crowd = _shares(joint.sum(axis=0) + _CROWD_DOUBT * _shares(nearness))
        # Each answer is weighed by its annotator's other answers, lest it vouch for itself.
        personal = _shares(_totals(who, joint)[who] - joint + _PERSONAL_DOUBT * crowd)
        proba = weighed(personal, shares)
    people_differ = surprise(personal, proba) < surprise(crowd, weighed(crowd, shares))
    return proba if people_differ else weighed(nearness, 1.0)


def _totals(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    totals = np.zeros((group.max() + 1, *values.shape[1:]))
    np.add.at(totals, group, values)
    return totals


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)
