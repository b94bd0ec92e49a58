"""The exact passive-aggressive step for label ranking.

With a = s − 1 for relevant labels and a = s for the others, the new scores z minimise

    ½‖z − a‖² + μ Σ_(r, k) max(0, z_k − z_r).

A group of labels either ends at one shared level, its mean, or splits into those that end above
that level and those below it. The split is a minimum cut. Once it is known, each pair across it
pulls with the constant force μ, and the two sides are separate problems of the same form.

Relevant labels are kept in rising order and groups of irrelevant ones in falling order. So a
group is a range of each, and its two starts count the labels that pull on it from outside.
"""

import numpy as np

from .._core import step
from ._order import sort_labels, summing


@step
def exact_step(
    scores: np.ndarray,
    relevant: np.ndarray,
    force: float,
    moves: np.ndarray,
    work: np.ndarray,
    positions: np.ndarray,
) -> None:
    """Write z − a to ``moves``, for μ = ``force`` > 0.

    ``relevant`` is reordered. ``work`` and ``positions`` are scratch: 3 and 5 rows, each one
    longer than ``scores``.
    """
    values, counts, sums = work[0], work[1], work[2]
    others, groups = positions[0], positions[1:]
    sort_labels(relevant, scores)
    for label in range(len(scores)):
        values[label] = scores[label]
        moves[label] = 0.0
    for label in relevant:
        values[label] = -np.inf
    # Relevant labels only rise, so a label below all of them never moves.
    lowest, n_others = scores[relevant[0]] - 1.0, 0
    for label in range(len(scores)):
        value = values[label]
        others[np.uint64(n_others)], values[np.uint64(n_others)] = label, value
        n_others += value > lowest

    n_groups = _push(groups, 0, 0, len(relevant), 0, n_others)
    while n_groups:
        n_groups -= 1
        first, end = groups[0, n_groups], groups[1, n_groups]
        first_other, end_other = groups[2, n_groups], groups[3, n_groups]
        ups, downs = relevant[first:end], others[first_other:end_other]
        down_values = values[first_other:end_other]
        lift, drop = force * first_other, force * first
        if len(ups) == 0 or len(downs) == 0:
            for label in ups:
                moves[label] = lift
            for label in downs:
                moves[np.uint64(label)] = -drop
            continue

        total = _sum(down_values) - drop * len(downs)
        for label in ups:
            total += scores[label] - 1.0 + lift
        level = total / (len(ups) + len(downs))
        _bucket(down_values, level + drop, 1 / force, len(ups), counts, sums)
        n_low = _cut(ups, scores, level + 1.0 - lift, force, counts, sums)
        n_high = _raise(downs, down_values, level + drop, 1 / force, n_low)
        if (n_low == len(ups) and n_high == 0) or (n_low == 0 and n_high == len(downs)):
            for label in ups:
                moves[label] = level - (scores[label] - 1.0)
            for label in downs:
                moves[label] = level - scores[label]
            continue
        middle, middle_other = first + n_low, first_other + n_high
        n_groups = _push(groups, n_groups, first, middle, middle_other, end_other)
        n_groups = _push(groups, n_groups, middle, end, first_other, middle_other)


@summing
def _bucket(
    values: np.ndarray, base: float, scale: float, last: int, counts: np.ndarray, sums: np.ndarray
) -> None:
    """Count and sum the positive heights (value − base)·scale in (0, 1], (1, 2] … (last, ∞)."""
    for bucket in range(last):
        counts[bucket] = sums[bucket] = 0.0
    n_high, n_positive = 0, 0
    total = 0.0
    for place in range(len(values)):
        height = (values[place] - base) * scale
        n_positive += height > 0
        n_high += height > last
        total += height if height > last else 0.0
    counts[last], sums[last] = n_high, total
    if n_positive == n_high:
        return
    for place in range(len(values)):
        height = (values[place] - base) * scale
        if (height > 0) != (height > last):  # one branch, rarely taken
            bucket = int(np.ceil(height)) - 1
            counts[bucket] += 1
            sums[bucket] += height


@step
def _cut(
    ups: np.ndarray,
    scores: np.ndarray,
    base: float,
    force: float,
    counts: np.ndarray,
    sums: np.ndarray,
) -> int:
    """How many relevant labels end below the level.

    With m relevant labels below, an irrelevant one stays above if its height exceeds m forces.
    The buckets price every m in one sweep, so irrelevant labels are never sorted.
    """
    best, n_low = 0.0, len(ups)
    count = total = 0.0
    for low in range(len(ups), -1, -1):
        count += counts[low]
        total += sums[low]
        if low < len(ups):
            total += (scores[ups[low]] - base) / force
        if total - low * count > best:
            best, n_low = total - low * count, low
    return n_low


@step
def _raise(labels: np.ndarray, values: np.ndarray, base: float, scale: float, bar: int) -> int:
    """Bring the labels whose height exceeds ``bar`` to the front, and return their number."""
    front = np.uint64(0)
    for place in range(len(labels)):
        label, value = labels[place], values[place]
        labels[place], values[place] = labels[front], values[front]
        labels[front], values[front] = label, value
        front += np.uint64((value - base) * scale > bar)
    return int(np.int64(front))


@summing
def _sum(values: np.ndarray) -> float:
    total = 0.0
    for place in range(len(values)):
        total += values[place]
    return total


@step
def _push(
    groups: np.ndarray, n_groups: int, first: int, end: int, first_other: int, end_other: int
) -> int:
    groups[0, n_groups], groups[1, n_groups] = first, end
    groups[2, n_groups], groups[3, n_groups] = first_other, end_other
    return n_groups + 1
