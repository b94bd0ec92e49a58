"""The best threshold and the probabilities, from histograms of relevant and irrelevant scores.

A score's bin is its float64 rounded to 6 bits of mantissa, so bins are about 1% wide at any
scale and need no range beforehand. Round numbers lie in the middle of a bin, where rounding
errors cannot divide them.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

from .._core import compiled
from ._order import inlined, summing

_DROPPED_BITS = 52 - 6
_SMALLEST = (1023 - 30) << 6  # magnitudes up to 2⁻³⁰ count as zero
_BINS_PER_SIGN = 80 << 6  # and those past 2⁵⁰ as 2⁵⁰
_MAGNITUDES = (np.arange(1, _BINS_PER_SIGN + 1) + _SMALLEST << _DROPPED_BITS).view(np.float64)
#: Scores that have told nothing so far still set the order of the probabilities.
_LEAST_SLOPE = 0.01
CENTRES = np.concatenate([-_MAGNITUDES[::-1], [0.0], _MAGNITUDES])


def new_histograms() -> np.ndarray:
    """The weight of irrelevant scores (row 0) and of relevant ones (row 1) in each bin."""
    return np.zeros((2, len(CENTRES)))


@summing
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
        variance += (scores[label] - mean) * (scores[label] - mean)
    scale = np.sqrt(len(scores) / variance) if variance > 1e-300 else 0.0
    for label in range(len(scores)):
        scores[label] = (scores[label] - mean) * scale


@inlined
def record(
    bits: np.ndarray, relevant: np.ndarray, weight: float, histograms: np.ndarray, bins: np.ndarray
) -> None:
    """Add one row's scores, as an int64 view, to the flattened histograms. ``bins`` is scratch."""
    for label in range(len(bits)):
        rounded = ((bits[label] & 0x7FFFFFFFFFFFFFFF) >> (_DROPPED_BITS - 1)) + 1 >> 1
        size = rounded - _SMALLEST
        size = 0 if size < 0 else _BINS_PER_SIGN if size > _BINS_PER_SIGN else size
        bins[label] = _BINS_PER_SIGN + (size if bits[label] >= 0 else -size)
    for label in relevant:
        bins[label] += 2 * _BINS_PER_SIGN + 1
    for label in range(len(bits)):
        histograms[np.uint64(bins[label])] += weight


@compiled
def standardise_rows(scores: np.ndarray) -> None:
    for row in range(len(scores)):
        standardise(scores[row])


def best_threshold(histograms: np.ndarray) -> float:
    """The middle of the gap between occupied bins at which micro-F1 is highest."""
    weights = histograms[0] + histograms[1]
    bins = (weights > 0).nonzero()[0][::-1]
    if not len(bins):
        return 0.0
    hits, centres = histograms[1, bins].cumsum(), CENTRES[bins]
    if not hits[-1]:
        return centres[0] + max(1.0, abs(centres[0]))
    last = (hits / (weights[bins].cumsum() + hits[-1])).argmax()
    if last == len(bins) - 1:
        return centres[last] - max(1.0, abs(centres[last]))
    return (centres[last] + centres[last + 1]) / 2


def platt_line(histograms: np.ndarray, n_rows: int, has_offset: bool) -> tuple[float, float]:
    """The slope and offset that turn a score into log-odds. The slope is above 0."""
    bins = histograms.any(axis=0)
    # Row t weighs t². Scaled by Σ t² / Σ t⁴, the weights add up to the rows that they are worth.
    centres, counts = CENTRES[bins], histograms[:, bins] * (5 / (3 * n_rows * (n_rows + 1) - 1))
    total = counts.sum() + 1
    middle = has_offset * (counts @ centres).sum() / total
    spread = np.sqrt((counts @ (centres - middle) ** 2).sum() / total) or 1.0
    # Half a use of either kind keeps a short stream's probabilities away from 0 and 1.
    z, counts = np.append((centres - middle) / spread, 0), np.c_[counts, [0.5, 0.5]]
    line = LogisticRegression(solver="newton-cholesky", fit_intercept=has_offset)
    line.fit(np.tile(z, 2)[:, None], np.repeat([0, 1], len(z)), counts.ravel())
    slope = max(line.coef_.item(), _LEAST_SLOPE) / spread
    return slope, line.intercept_.item() - slope * middle
