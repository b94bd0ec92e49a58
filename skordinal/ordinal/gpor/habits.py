"""How annotators go wrong: each answer is right, a grade too high or too low, or random.

An annotator's habits are the chances of those four. They act on grades, not on the latent scale,
where a shift of one grade would differ from one grade to the next.
"""

import numpy as np

from ..._core import Answers

#: Imagined answers of each kind that everyone starts with: most people are mostly right.
BENEFIT_OF_DOUBT = np.array([4.0, 0.1, 0.1, 0.15])
USUAL_HABITS = BENEFIT_OF_DOUBT / BENEFIT_OF_DOUBT.sum()
#: A trusted annotator's habits, whatever the others say.
_TRUSTED = np.array([0.997, 0.001, 0.001, 0.001])
RIGHT, HIGH, LOW, RANDOM = range(4)


def confusions(n_grades: int) -> np.ndarray:
    """For each habit, the chance of saying each rank (column) for each true one (row)."""
    ranks, right = np.arange(n_grades), np.eye(n_grades)
    shifted = [right[np.clip(ranks + shift, 0, n_grades - 1)] for shift in (0, 1, -1)]
    return np.array([*shifted, np.full_like(right, 1 / n_grades)])


def named_ranks(answers: Answers, n_grades: int) -> np.ndarray:
    """For each answer, which ranks it allows."""
    ranks = np.arange(n_grades)
    return (answers.low[:, None] <= ranks) & (ranks <= answers.high[:, None])


def explanations(answers: Answers, habits: np.ndarray, proba: np.ndarray) -> np.ndarray:
    """For each answer, the joint chance of the habit (axis 1) and the true rank (axis 2) behind it.

    ``habits`` are those of each answer's annotator, and ``proba`` is what the other answers say.
    """
    n_grades = proba.shape[1]
    allowed = np.tensordot(named_ranks(answers, n_grades), confusions(n_grades), axes=(1, 2))
    joint = habits[:, :, None] * allowed * proba[:, None, :]
    return joint / joint.sum(axis=(1, 2), keepdims=True)


def learnt_habits(
    annotator: np.ndarray, joint: np.ndarray, n_slots: int, trusted: tuple[int, ...]
) -> np.ndarray:
    """A step of expectation-maximisation, given each answer's weighted ``explanations``."""
    counts = np.tile(BENEFIT_OF_DOUBT, (n_slots, 1))
    np.add.at(counts, annotator + 1, joint.sum(axis=2))
    counts[np.isin(np.arange(n_slots) - 1, trusted)] = _TRUSTED
    return counts / counts.sum(axis=1, keepdims=True)
