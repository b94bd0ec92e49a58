"""The prior of the hyperparameters, as a map from independent standard normal numbers.

A position holds, in order: the ``_SCALARS``, a number for each inner grade's width, one for
each block's relevance, and one for each level's.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .intervals import cuts_by_width
from .layout import Layout
from .prior import Prior, Sizes

#: The median and the deviation of the logarithm of each.
_SCALARS = {
    "total": (1.5, 1.2),  # the latent variance for three grades, where inner grades are 1 wide
    "noise": (0.25, 2.5),  # its odds against the rest of the total
    "curves": (0.25, 2.0),  # its odds against the linear part
    "smooth": (0.25, 2.0),  # the same
    "products": (1.0, 2.0),  # the same, over the number of pairs of blocks: each is to be learnt
    "sharpness": (1.0, 1.1),
    "uneven": (0.3, 2.3),  # for each block, the odds of uneven relevances against the first guess
}
_WIDTH_DEVIATION, _NARROWNESS = 0.4, 1.5
_BLOCK_DEVIATION, _LEVEL_DEVIATION = 2.3, 1.0
#: Lengthens the upper tail of the blocks' relevances, so that a few can take nearly all.
_SKEW = 0.5
#: The variance of the constant, as a share of the total.
_CONSTANT = 0.3
#: How far one answer pins down each scalar's logarithm, roughly: its Fisher information.
_INFORMATION = np.array([0.25, 0.05, 0.02, 0.02, 0.02, 0.03, 0.003])
#: Hints are in the mean, so where all columns are hints the total is smaller, and mostly noise.
_BESIDE_HINTS = (0.4, 20.0)
_N = len(_SCALARS)


@dataclass(frozen=True, eq=False)
class Hyperprior:
    n_grades: int
    layout: Layout
    trusted: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return self._blocks.stop + len(self.layout.levels)

    def at(self, position: np.ndarray, habits: np.ndarray) -> "Setting":
        return Setting(self, position, habits)

    def masses(self, counts: np.ndarray) -> np.ndarray:
        """About how sharply the posterior curves along each axis, given each grade's answers."""
        masses, n = np.ones(self.size), counts.sum()
        masses[:_N] += self._spread[1] ** 2 * _INFORMATION * n
        masses[self._widths] += 0.7 * _WIDTH_DEVIATION**2 * counts[1:-1]
        masses[self._blocks] += 0.12 * _BLOCK_DEVIATION**2 * (1 + min(n, 1000) / 100)
        return masses

    @cached_property
    def _spread(self) -> tuple[np.ndarray, np.ndarray]:
        medians, deviations = np.transpose(list(_SCALARS.values()))
        medians[0] *= (self.n_grades / 3) ** 1.5
        medians[:2] *= np.power(_BESIDE_HINTS, self.layout.hinted)
        n_blocks = self.layout.block.max() + 1
        medians[4] /= n_blocks**2
        medians[-1] *= n_blocks
        # The inner grades give the latent value its scale. A few of them may well be narrow.
        n_inner = self.n_grades - 2
        deviations[0] = np.hypot(deviations[0], _NARROWNESS / n_inner**0.5) if n_inner > 0 else 0
        return medians, deviations

    @cached_property
    def _widths(self) -> slice:
        return slice(_N, _N + max(self.n_grades - 2, 0))

    @cached_property
    def _blocks(self) -> slice:
        return slice(self._widths.stop, self._widths.stop + self.layout.block.max() + 1)

    @cached_property
    def _cuts_by_width(self) -> np.ndarray:
        return cuts_by_width(self.n_grades)


class Setting:
    """The prior at one position, and the way back from its gradients to the position's."""

    def __init__(self, hyperprior: Hyperprior, position: np.ndarray, habits: np.ndarray) -> None:
        self._hyperprior, self._position, layout = hyperprior, position, hyperprior.layout
        medians, deviations = hyperprior._spread
        scalars = medians * np.exp(deviations * position[:_N])
        total, noise, curves, smooth, products, sharpness, uneven = scalars.tolist()
        self._noisy, self._uneven = noise / (1 + noise), uneven / (1 + uneven)
        linear = total * (1 - self._noisy) / (1 + curves + smooth + products)
        parts = linear, linear * curves, linear * smooth, total * _CONSTANT, total * self._noisy

        widths = np.exp(_WIDTH_DEVIATION * position[hyperprior._widths])
        self._widths = widths * (len(widths) / (widths.sum() or 1))

        blocks = position[hyperprior._blocks]
        self._bend = np.sqrt(1 + blocks**2)
        logarithms = (_BLOCK_DEVIATION * (blocks + _SKEW * self._bend))[layout.block]
        logarithms[layout.levels] += _LEVEL_DEVIATION * position[hyperprior._blocks.stop :]
        drawn = layout.relevances * np.exp(logarithms)
        self._drawn = drawn / (drawn @ layout.variances)

        self.prior = Prior(
            layout,
            Sizes(*parts, sharpness, slope=math.sqrt(total), products=linear * products),
            self._uneven * self._drawn + (1 - self._uneven) * layout.relevances,
            hyperprior._cuts_by_width @ self._widths,
            habits,
            hyperprior.trusted,
        )

    def gradient(self, by: Sizes, by_relevances: np.ndarray, by_cuts: np.ndarray) -> np.ndarray:
        """Its gradient, from those in the log sizes, the log relevances and the cuts."""
        hyperprior, layout, sizes = self._hyperprior, self.prior.layout, self.prior.sizes
        by_signal = by.signal
        per_signal = by_signal / sizes.signal
        by_relevances = self._uneven * by_relevances / self.prior.relevances
        by_scalars = [
            by_signal + by.constant + by.noise + by.slope / 2,
            by.noise * (1 - self._noisy) - by_signal * self._noisy,
            by.curves - per_signal * sizes.curves,
            by.smooth - per_signal * sizes.smooth,
            by.products - per_signal * sizes.products,
            by.sharpness,
            by_relevances @ (self._drawn - layout.relevances) * (1 - self._uneven),
        ]
        by_widths = by_cuts @ hyperprior._cuts_by_width * self._widths
        by_widths -= by_widths.sum() * self._widths / max(len(by_widths), 1)
        by_logarithms = (
            by_relevances - by_relevances @ self._drawn * layout.variances
        ) * self._drawn
        skewed = 1 + _SKEW * self._position[hyperprior._blocks] / self._bend
        return np.concatenate(
            [
                hyperprior._spread[1] * by_scalars,
                _WIDTH_DEVIATION * by_widths,
                _BLOCK_DEVIATION * skewed * np.bincount(layout.block, by_logarithms),
                _LEVEL_DEVIATION * by_logarithms[layout.levels],
            ]
        )
