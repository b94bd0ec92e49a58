"""One grade for an item from several people's answers."""

import numpy as np
from scipy.special import softmax

from .._core import Answers
from ..answers import OUTCOMES as OUTCOMES
from ..estimates import shares_text as shares_text

#: At first, each grade further from the true one is taken to be this much less likely to be said.
_FALL = 0.25
#: For each true grade: how many answers that first belief counts for in what the crowd says...
_CROWD_DOUBT = 50.0
#: ...and how many the crowd's habits count for in one person's.
_PERSONAL_DOUBT = 10.0
#: Below 1, since the grades' shares are learnt from the same answers, with the crowd's bias.
_SHARES_WEIGHT = 0.7
_ROUNDS = 10


def consensus(
    answers: Answers, n_grades: int, trusted: tuple[int, ...] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """The answered rows, ascending, and the rank that the answers about each come to.

    This is Dawid and Skene's model with each person's confusions drawn towards the crowd's, and
    the crowd's towards slips to nearby grades. It gives the median of a row's posterior, kept
    within what its answers span. Where ``trusted`` annotators have answered, only they set that
    span. Unless the answers show that people differ, the result is the median answer. The
    items' features play no part.
    """
    rows, item = np.unique(answers.rows, return_inverse=True)
    is_trusted = np.isin(answers.annotator, trusted)
    counts = is_trusted | ~np.isin(item, item[is_trusted])
    lowest, highest = np.full(len(rows), n_grades), np.zeros(len(rows), np.intp)
    np.minimum.at(lowest, item[counts], answers.low[counts])
    np.maximum.at(highest, item[counts], answers.high[counts])

    ranks = (lowest + highest) // 2
    shared = np.bincount(item)[item] > 1
    if shared.any():
        items, among = np.unique(item[shared], return_inverse=True)
        span = lowest[items], highest[items]
        known = np.isin(items, item[is_trusted])[:, None]
        allowed = ~known | _between(*span, n_grades)
        proba = _posterior(answers[shared], among, allowed)
        ranks[items] = (proba.cumsum(axis=1) < 0.5).sum(axis=1).clip(*span)
    return rows, ranks


def _posterior(answers: Answers, item: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The probability of each of the ``allowed`` ranks for each item."""
    n_grades, who = allowed.shape[1], np.unique(answers.annotator, return_inverse=True)[1]
    named = _between(answers.low, answers.high, n_grades)
    said = (named / named.sum(axis=1, keepdims=True))[:, None, :]
    nearness = _FALL ** np.abs(np.subtract.outer(*[np.arange(n_grades)] * 2))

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


def _between(low: np.ndarray, high: np.ndarray, n_grades: int) -> np.ndarray:
    ranks = np.arange(n_grades)
    return (low[:, None] <= ranks) & (ranks <= high[:, None])


def _totals(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    totals = np.zeros((group.max() + 1, *values.shape[1:]))
    np.add.at(totals, group, values)
    return totals


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)
