"""The loops that guess a row's missing scores. A row's result depends on no other row."""

import numpy as np

from .._core import compiled, compiled_sums

SWEEPS = 10
NEIGHBOURS = 8


@compiled_sums
def guess_linearly(scores: np.ndarray, gaps: np.ndarray, weights: np.ndarray) -> None:
    """Set each gap, which starts at 0, to its conditional mean, by Gauss-Seidel sweeps."""
    for row in range(len(scores)):
        missing = np.flatnonzero(gaps[row])
        for _ in range(SWEEPS if len(missing) > 1 else 1):
            for at in missing:
                total = 0.0
                for other in range(scores.shape[1]):
                    total += scores[row, other] * weights[at, other]
                scores[row, at] = total


@compiled
def nearby_errors(
    scores: np.ndarray, gaps: np.ndarray, reference: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """For each gap, the mean error of the reference rows that are nearest in the other features.

    ``reference`` and ``errors`` have a row for each feature. An error is NaN where the reference
    row has a gap itself.
    """
    found = np.zeros(scores.shape)
    distances, apart = np.empty((2, reference.shape[1]), np.float32)
    least, nearest = np.empty(NEIGHBOURS, np.float32), np.zeros(NEIGHBOURS, np.intp)
    for row in range(len(scores)):
        missing = np.flatnonzero(gaps[row])
        if not len(missing):
            continue
        distances[:] = 0
        for at in range(len(reference)):
            score, others = np.float32(scores[row, at]), reference[at]
            for other in range(len(distances)):
                distances[other] += (others[other] - score) * (others[other] - score)
        for at in missing:
            score, others, known = np.float32(scores[row, at]), reference[at], errors[at]
            for other in range(len(distances)):
                own = (others[other] - score) * (others[other] - score)
                apart[other] = distances[other] - own + np.float32(0) * known[other]
            _keep_least(apart, least, nearest)
            for other in nearest:
                found[row, at] += known[other] / NEIGHBOURS
    return found


@compiled
def _keep_least(values: np.ndarray, least: np.ndarray, positions: np.ndarray) -> None:
    """The smallest values and their positions. Of equals the first is kept, and NaN never."""
    least[:] = np.inf
    limit = least[-1]
    for position in range(len(values)):
        value = values[position]
        if value < limit:
            at = len(least) - 1
            while at > 0 and least[at - 1] > value:
                least[at], positions[at] = least[at - 1], positions[at - 1]
                at -= 1
            least[at], positions[at] = value, position
            limit = least[-1]
