"""The training and scoring loops for weights that are stored by (feature, label) pair.

The steps and the averaging are those of ``_loops``. A pair's weight stays zero until a row holds
both its feature and its label.
"""

import numpy as np

from .._core import compiled_with, step, step_with
from ._order import inlined
from ._steps import DAMPING, DECAY, PRIOR_SQUARES, gradient_steps, margin_steps
from ._threshold import record, standardise

LABEL_BITS = 24
WEIGHT, LAG, SQUARES = range(3)
_PLACE = 2**LABEL_BITS - 1


@compiled_with(allocates=True)
def learn_pairs(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    labels: tuple[np.ndarray, np.ndarray],
    state: tuple[np.ndarray, ...],
    odds: np.ndarray | None,
    work: np.ndarray | None,
    groups: np.ndarray | None,
    rule: int,
    C: float,
    normalize: bool,
    constant: float,
    zscore: bool,
    average: bool,
    scores_before: np.ndarray,
) -> None:
    """Learn CSR rows in order. Labels are numbered as they first occur.

    Of the scratch arrays ``odds``, ``work`` and ``groups``, those that the rule does not need are
    None, so that their code is not compiled.
    """
    indptr, indices, data = rows
    keys, cells, constants, histograms, n_seen, n_met = state
    most = len(constants)
    by_label, held = np.empty((3, most)), np.zeros(most, np.bool_)
    bins, pull = np.empty(most, np.int64), min(DECAY, PRIOR_SQUARES / C)

    for row in range(len(indptr) - 1):
        entries = slice(indptr[row], indptr[row + 1])
        spans, values, squared_norm = _load(indices[entries], data[entries], keys, normalize)
        relevant = labels[1][labels[0][row] : labels[0][row + 1]]
        n_seen[0] += 1
        triangle = n_seen[0] * (n_seen[0] - 1.0) / 2
        lag = 1 / triangle if average and triangle else 0.0
        if len(scores_before):
            before, lowest = scores_before[row], 0.0
            _score(spans, values, keys, cells, constants, lag, constant, before[: n_met[0]])
            for label in range(n_met[0]):
                lowest = min(lowest, before[label])
            for label in range(n_met[0], most):
                before[label] = lowest - 1
        for label in relevant:
            held[label] = True
            while label >= n_met[0]:
                _admit(constants, n_met)

        size = n_met[0]
        scores, shown, steps = by_label[0, :size], by_label[1, :size], by_label[2, :size]
        if len(histograms) and size:
            _score(spans, values, keys, cells, constants, lag, constant, shown)
            if zscore:
                standardise(shown)
            record(shown.view(np.int64), relevant, 1.0 * n_seen[0] * n_seen[0], histograms, bins)
        damped = values * (1.0 if odds is None else DAMPING)
        _score(spans, damped, keys, cells, constants, 0.0, constant, scores)
        squared_norm += constant * constant
        moves, rate = squared_norm > 0, 0.0
        if odds is not None:
            gradient_steps(rule, scores, relevant, steps, odds[0, :size])
            rate = C
        if work is not None:
            moves = moves and margin_steps(
                rule, C, scores, relevant, squared_norm, steps, work, groups
            )
        for entry in range(len(values)):
            if values[entry] == 0:
                continue
            for cell in range(np.uint64(spans[entry, 0]), np.uint64(spans[entry, 1])):
                place = np.uint64(keys[cell] & _PLACE)
                if cells[cell, SQUARES] < 0:
                    if not held[place]:
                        continue
                    cells[cell, SQUARES] = 0
                if moves:
                    _move(cells, cell, values[entry] * steps[place], rate, pull, triangle)
        for label in range(size if moves and constant else 0):
            _move(constants, np.uint64(label), constant * steps[label], rate, 0.0, triangle)
        for label in relevant:
            held[label] = False


@compiled_with(allocates=True)
def score_pairs(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    keys: np.ndarray,
    cells: np.ndarray,
    constants: np.ndarray,
    lag: float,
    normalize: bool,
    constant: float,
    out: np.ndarray,
) -> None:
    """Write each CSR row's scores to ``out``."""
    indptr, indices, data = rows
    for row in range(len(indptr) - 1):
        entries = slice(indptr[row], indptr[row + 1])
        spans, values, _ = _load(indices[entries], data[entries], keys, normalize)
        _score(spans, values, keys, cells, constants, lag, constant, out[row])


@step_with(allocates=True)
def _load(
    features: np.ndarray, data: np.ndarray, keys: np.ndarray, normalize: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """Where each feature's cells lie, the values as the model sees them, and their squared norm."""
    spans, squared_norm = np.empty((len(features), 2), np.int64), 0.0
    for entry in range(len(features)):
        squared_norm += data[entry] ** 2
        for side in range(2):
            spans[entry, side] = _first_from(keys, features[entry] + side << LABEL_BITS)
    if normalize and squared_norm:
        return spans, data * (1 / np.sqrt(squared_norm)), 1.0
    return spans, data, squared_norm


@step
def _first_from(keys: np.ndarray, key: int) -> int:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low


@step
def _score(
    spans: np.ndarray,
    values: np.ndarray,
    keys: np.ndarray,
    cells: np.ndarray,
    constants: np.ndarray,
    lag: float,
    constant: float,
    scores: np.ndarray,
) -> None:
    for label in range(len(scores)):
        scores[label] = constant * (constants[label, WEIGHT] - lag * constants[label, LAG])
    for entry in range(len(values)):
        for cell in range(np.uint64(spans[entry, 0]), np.uint64(spans[entry, 1])):
            place = keys[cell] & _PLACE
            if place >= len(scores):
                break
            weight = cells[cell, WEIGHT] - lag * cells[cell, LAG]
            scores[np.uint64(place)] += values[entry] * weight


@step
def _admit(constants: np.ndarray, n_met: np.ndarray) -> None:
    """Start one more label at the lowest intercept: from zero it would outrank them all."""
    new = lowest = n_met[0]
    for label in range(new):
        if constants[label, WEIGHT] < constants[lowest, WEIGHT]:
            lowest = label
    constants[new, WEIGHT], constants[new, LAG] = constants[lowest, WEIGHT], constants[lowest, LAG]
    n_met[0] += 1


@inlined
def _move(
    cells: np.ndarray,
    cell: int | np.uint64,
    change: float,
    rate: float,
    pull: float,
    triangle: float,
) -> None:
    """Take the step as it is or, with a ``rate``, as AdaGrad scales it."""
    if rate:
        cells[cell, SQUARES] += change * change
        root = np.sqrt(np.float32(PRIOR_SQUARES + cells[cell, SQUARES]))
        change = (change - pull * cells[cell, WEIGHT]) * (np.float32(rate) / root)
    cells[cell, WEIGHT] += change
    cells[cell, LAG] += triangle * change
