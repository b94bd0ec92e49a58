"""GPOR's scaling of the features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ..._core import Block, map_blocks
from .layout import WHOLE

#: The scaling is fitted on about this many rows and cells at most, evenly spaced.
_SAMPLE_ROWS = 50_000
_SAMPLE_CELLS = 2**20
_BLOCK_CELLS = 2**17
_NORMAL_QUARTILES = 1.349
#: In robust deviations: values are left nearly alone within this, and logarithmic beyond.
SOFTNESS = 2.0
#: No value lies further from its column's mean than this, after scaling.
REACH = 6.0
#: The variances of a block that is scaled as a whole add up to this.
_WHOLE_VARIANCE = 4.0
_STORED = ("median", "spread", "mean", "deviation")


class SoftScaler:
    """Standardises each column after drawing its tails in with arcsinh.

    Plain z-scores would let one outlier, or one rare category, dominate the linear covariance.
    An embedding is only centred and scaled as a whole, which keeps the distances within it.
    """

    def __init__(self, blocks: Sequence[Block] = ()) -> None:
        self._wholes = [slice(each.start, each.stop) for each in blocks if each.kind in WHOLE]

    def fit(self, X: np.ndarray) -> Self:
        # Halved, so that no difference of finite numbers overflows.
        sample = X[:: max(1, len(X) // _SAMPLE_ROWS, X.size // _SAMPLE_CELLS)] / 2
        lower, self._median, upper = np.percentile(sample, [25, 50, 75], axis=0)
        spread = (upper - lower) / _NORMAL_QUARTILES
        for column in np.flatnonzero(spread == 0):
            # Mostly one value: measure by how far the others typically lie from it.
            gaps = np.abs(X[:, column] / 2 - self._median[column])
            spread[column] = np.median(gaps[gaps > 0]) if gaps.any() else 0.5
        for whole in self._wholes:
            # So wide that arcsinh is a straight line.
            spread[whole] = 100 * spread[whole].max()
        self._spread = spread

        softened = self._soften(2 * sample)
        self._mean = softened.mean(axis=0)
        deviation = np.maximum(softened.std(axis=0), np.ptp(softened, axis=0) / REACH)
        two_valued = ((sample == sample.min(axis=0)) | (sample == sample.max(axis=0))).all(axis=0)
        deviation[two_valued] = np.ptp(softened[:, two_valued], axis=0) / 2
        for whole in self._wholes:
            deviation[whole] = np.sqrt(softened[:, whole].var(axis=0).sum() / _WHOLE_VARIANCE)
        self._deviation = np.where(deviation > 0, deviation, 1)
        return self

    def transform(self, X: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
        scaled = X if overwrite else np.empty(X.shape)

        def scale(block: slice) -> None:
            standard = (self._soften(X[block]) - self._mean) / self._deviation
            scaled[block] = standard.clip(-2 * REACH, 2 * REACH)

        map_blocks(scale, len(X), max(1, _BLOCK_CELLS // X.shape[1]))
        return scaled

    def stored(self) -> dict[str, Any]:
        """As plain values and arrays, for ``restore``."""
        return {"kind": "scaler"} | {name: getattr(self, f"_{name}") for name in _STORED}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        scaler, arrays = cls(), np.array([stored[name] for name in _STORED], dtype=float)
        scaler._median, scaler._spread, scaler._mean, scaler._deviation = arrays
        return scaler

    def _soften(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            deviations = (X / 2 - self._median) / self._spread
        return np.arcsinh(deviations.clip(-1e3, 1e3) / SOFTNESS)
