"""The threshold with the best F1 so far, from histograms of relevant and irrelevant scores.

A score's bin is its float64 rounded to 6 bits of mantissa, so bins are about 1% wide at any
scale and need no range beforehand. Round numbers lie in the middle of a bin, where rounding
errors cannot divide them.
"""

from functools import partial

import numpy as np

from .._core import compiled, compiled_sums
from ._order import inlined

_DROPPED_BITS = 52 - 6
_SMALLEST = (1023 - 30) << 6  # magnitudes up to 2⁻³⁰ count as zero
_BINS_PER_SIGN = 80 << 6  # and those past 2⁵⁰ as 2⁵⁰
_MAGNITUDES = (np.arange(1, _BINS_PER_SIGN + 1) + _SMALLEST << _DROPPED_BITS).view(np.float64)
CENTRES = np.concatenate([-_MAGNITUDES[::-1], [0.0], _MAGNITUDES])


def new_histograms() -> np.ndarray:
    """The weight of irrelevant scores (row 0) and of relevant ones (row 1) in each bin."""
    return np.zeros((2, len(CENTRES)))


@partial(compiled_sums, forceinline=True)
def standardise(scores: np.ndarray) -> None:
    """Turn one row's scores into z-scores, in place. Equal scores become zeros."""
    # Measured from the first score, equal scores have exactly no spread.
    first, mean, variance = scores[0], 0.0, 0.0
    for label in range(len(scores)):
        scores[label] -= first
    for label in range(len(scores)):
        mean += scores[label]
    mean /= len(scores)
    for label in range(len(scores)):
        variance += (scores[label] - mean) ** 2
    scale = np.sqrt(len(scores) / variance) if variance > 1e-300 else 0.0
    for label in range(len(scores)):
        scores[label] = (scores[label] - mean) * scale


@inlined
def record(
    bits: np.ndarray, relevant: np.ndarray, weight: float, histograms: np.ndarray, bins: np.ndarray
) -> None:
    """Add one row's scores, given as an int64 view, to the histograms. ``bins`` is scratch."""
    for label in range(len(bits)):
        rounded = ((bits[label] & 0x7FFFFFFFFFFFFFFF) >> (_DROPPED_BITS - 1)) + 1 >> 1
        size = min(max(rounded - _SMALLEST, 0), _BINS_PER_SIGN)
        bins[label] = _BINS_PER_SIGN + (size if bits[label] >= 0 else -size)
    for label in relevant:
        bins[label] += histograms.shape[1]
    flat = histograms.ravel()
    for label in range(len(bits)):
        flat[np.uint64(bins[label])] += weight


@compiled
def standardise_rows(scores: np.ndarray) -> None:
    for row in range(len(scores)):
        standardise(scores[row])


@compiled
def best_threshold(histograms: np.ndarray, centres: np.ndarray) -> float:
    """The middle of the gap between occupied bins at which micro-F1 is highest."""
    n_relevant = 0.0
    for place in range(len(centres)):
        n_relevant += histograms[1, place]
    hits = predicted = 0.0
    best, threshold, above = -1.0, 0.0, np.nan
    for place in range(len(centres) - 1, -1, -1):
        weight = histograms[0, place] + histograms[1, place]
        if weight == 0:
            continue
        centre = centres[place]
        f1 = hits / (predicted + n_relevant) if hits else 0.0  # halved
        if f1 > best:
            best = f1
            threshold = (centre + above) / 2 if predicted else centre + max(1.0, abs(centre))
        hits += histograms[1, place]
        predicted += weight
        above = centre
    if hits and hits / (predicted + n_relevant) > best:
        return above - max(1.0, abs(above))
    return threshold
