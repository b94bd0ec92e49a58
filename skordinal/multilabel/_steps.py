"""The update rules. Each turns one row's scores into a step per label: w_j += step_j · x."""

import numpy as np

from ._exact import exact_step
from ._order import TIE, count_violations, inlined, summing

SHARED, EXACT, ADAPTIVE, MMP, BR_PA, BR_PERCEPTRON, BR_LOGISTIC = range(7)
# For these rules the step is a gradient, which each weight scales by its own history.
PER_WEIGHT = (ADAPTIVE, BR_LOGISTIC)

# The constants of those rules, chosen on rows held out from the benchmarks' training sets.
PRIOR_SQUARES = 0.5  # where AdaGrad's sums start
DECAY = 0.001  # the pull towards zero on the weights that a row touches
# One pass leaves the features' weights too small beside the intercept, which every row trains.
# Counting them at less than their value while learning makes them grow that much larger.
DAMPING = 0.85

# A weaker force moves no score, and dividing by it could overflow.
_LEAST_FORCE = 1e-150
_MAX_EXPONENT = 300.0


@inlined
def margin_steps(
    rule: int,
    C: float,
    scores: np.ndarray,
    relevant: np.ndarray,
    squared_norm: float,
    steps: np.ndarray,
    work: np.ndarray,
    groups: np.ndarray | None,
) -> bool:
    """Fill ``steps``, or return False if the row changes nothing. Scratch: see ``exact_step``."""
    if rule >= BR_PA:  # One learner per label, with targets ±1.
        for label in range(len(scores)):
            steps[label] = -1.0
        for label in relevant:
            steps[label] = 1.0
        for label in range(len(scores)):
            margin = steps[label] * scores[label]
            size = (1.0 - margin) / squared_norm if margin < 1 else 0.0
            steps[label] *= (size if size < C else C) if rule == BR_PA else margin <= 0
        return True
    n_pairs = len(relevant) * (len(scores) - len(relevant))
    if n_pairs == 0:
        return False
    if groups is not None:
        force = C * squared_norm / n_pairs
        if force < _LEAST_FORCE:
            return False
        exact_step(scores, relevant, force, steps, work, groups)
        size = 1.0 / squared_norm
    else:
        margin = 1.0 if rule == SHARED else TIE
        n_violated = count_violations(scores, relevant, margin, steps, work[0])
        if n_violated == 0:
            return False
        if rule == SHARED:
            loss = n_violated - _dot(steps, scores)
            size, most = loss / (_dot(steps, steps) * squared_norm), C / n_pairs
            size = size if size < most else most
        else:
            size = 1.0 / n_violated
    for label in range(len(steps)):
        steps[label] *= size
    return True


@inlined
def gradient_steps(
    rule: int, scores: np.ndarray, relevant: np.ndarray, steps: np.ndarray, odds: np.ndarray
) -> None:
    """Descend each label's logistic loss or, for ADAPTIVE, its mean with a ranking loss.

    That is Σ_r log(1 + Σ_k exp(s_k − s_r)), a smooth bound on the log ranks of the relevant labels.
    """
    if rule == BR_LOGISTIC:
        for label in range(len(scores)):
            steps[label] = -1.0 / (1.0 + np.exp(-scores[label]))
        for label in relevant:
            steps[label] = 1.0 / (1.0 + np.exp(scores[label]))
        return
    for label in range(len(scores)):
        odds[label] = np.exp(min(max(scores[label], -_MAX_EXPONENT), _MAX_EXPONENT))
        steps[label] = 1.0
    for label in relevant:
        steps[label] = 0.0
    rivals = _dot(steps, odds)  # the odds of all irrelevant labels
    pull = 0.0
    for label in relevant:
        pull += 1 / (rivals + odds[label])
    for label in range(len(scores)):
        steps[label] = -odds[label] * (pull + 1 / (1 + odds[label])) / 2
    for label in relevant:
        steps[label] = (rivals / (rivals + odds[label]) + 1 / (1 + odds[label])) / 2


@summing
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for position in range(len(left)):
        total += left[position] * right[position]
    return total
