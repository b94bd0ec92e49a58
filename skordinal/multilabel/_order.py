"""Compiled sorting, selection and counting of ordered pairs within one row of scores."""

import numpy as np

from .._core import compiled, step, step_with

# "s_r − s_k < TIE" holds when s_r ≤ s_k.
TIE = float(np.finfo(np.float64).smallest_subnormal)
# Up to this many relevant labels, a vectorised sweep for each one beats bisection.
_MAX_SWEEPS = 32

#: With few labels, a call takes as long as what it does.
inlined = step_with(inline=True)
#: Sums may be reordered, so that they vectorise. The order is fixed at compile time.
summing = step_with("reassoc", "nsz", inline=True)


@step
def sort_labels(labels: np.ndarray, scores: np.ndarray) -> None:
    """Sort ``labels`` in place by rising score. Shell's method: rows have few relevant labels."""
    gap = 1
    while gap < len(labels) // 3:
        gap = 3 * gap + 1
    while gap:
        for last in range(gap, len(labels)):
            label, place = labels[last], last
            while place >= gap and scores[labels[place - gap]] > scores[label]:
                labels[place] = labels[place - gap]
                place -= gap
            labels[place] = label
        gap //= 3


@inlined
def count_violations(
    scores: np.ndarray, relevant: np.ndarray, margin: float, counts: np.ndarray, work: np.ndarray
) -> float:
    """Count the (relevant r, irrelevant k) pairs with s_r − s_k < margin.

    ``counts`` receives the number of such pairs that hold each label, negated for irrelevant
    labels. ``relevant`` may be reordered; ``work`` is scratch, as long as ``scores``.
    """
    for label in range(len(scores)):
        work[label] = scores[label]
        counts[label] = 0.0
    for label in relevant:
        work[label] = -np.inf
    total = 0
    if len(relevant) <= _MAX_SWEEPS:
        for label in relevant:
            score, found = scores[label], 0
            for other in range(len(scores)):
                violated = score - work[other] < margin
                counts[other] -= 1.0 if violated else 0.0
                found += violated
            counts[label] = found
            total += found
        return total

    # An irrelevant label violates the lowest few relevant ones: tally where that run ends.
    sort_labels(relevant, scores)
    for other in range(len(scores)):
        low, high = 0, len(relevant)
        while low < high:
            middle = (low + high) // 2
            if scores[relevant[middle]] - work[other] < margin:
                low = middle + 1
            else:
                high = middle
        if low:
            counts[other] = -low
            counts[relevant[low - 1]] += 1.0
            total += low
    for place in range(len(relevant) - 1, 0, -1):
        counts[relevant[place - 1]] += counts[relevant[place]]
    return total


@step
def select_highest(scores: np.ndarray, best: np.ndarray) -> None:
    """Fill ``best`` with the positions of the highest scores. Of equals, the first comes first."""
    bar = -np.inf
    for position in range(len(scores)):
        score = scores[position]
        if position >= len(best) and score <= bar:
            continue
        place = min(position, len(best) - 1)
        while place and scores[best[place - 1]] < score:
            best[place] = best[place - 1]
            place -= 1
        best[place] = position
        bar = scores[best[min(position, len(best) - 1)]]


@compiled
def select_highest_by_row(scores: np.ndarray, best: np.ndarray) -> None:
    for row in range(len(scores)):
        select_highest(scores[row], best[row])
