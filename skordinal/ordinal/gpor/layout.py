"""What the features are, and how much each is expected to matter before any answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..._core import Block

#: What a block of each kind weighs at first, beside one column of numbers.
WEIGHTS = {"category": 0.3, "gap": 0.15, "text": 0.15, "embedding": 4.0}
#: The features of these kinds mean something only together: one scale and one relevance.
WHOLE = ("text", "embedding")
#: A hint's expected correlation with the latent value. The grades' names are a weaker guess.
HINT, NAMES_HINT = 0.6, 0.3

#: A category of up to this many levels weighs a whole column, unless it has been put in order too.
_FEW_LEVELS = 4
_SAMPLE_ROWS = 2000
#: Past these numbers of features, none gets a curve of its own, or is compared with the others.
_MOST_CURVED, _MOST_COMPARED = 100, 500
#: A feature's curve is a sum of ramps, each one deviation long, with these middles.
_RAMPS = np.array([-1.5, -0.5, 0.5, 1.5])
_RAMP_MEANS = 2 * ndtr(-_RAMPS / 1.04) - 1
_RAMPS_DEVIATION = 1.3


class Points(NamedTuple):
    """Places on the latent function: plain rows or, with ``rows`` given, answers about them."""

    X: np.ndarray
    squares: np.ndarray
    extras: np.ndarray  #: the ramps of each curved feature, and last the hints' joint score
    rows: np.ndarray | None = None
    annotator: np.ndarray | None = None

    def taken(self, which: slice | np.ndarray) -> "Points":
        return Points._make(None if field is None else field[which] for field in self)


@dataclass(frozen=True, eq=False)
class Layout:
    """Each array has an entry for each feature, unless it holds features' numbers."""

    #: The relevances expected at first. Weighted by ``variances``, any relevances sum to 1.
    relevances: np.ndarray
    variances: np.ndarray
    #: The number of the feature's block.
    block: np.ndarray
    #: The features whose relevance may differ from their block's, such as a category's levels.
    levels: np.ndarray
    #: The features that have a curve of their own.
    curved: np.ndarray
    #: ``X @ hints`` is the latent value that the hints suggest, in its deviations.
    hints: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, blocks: Sequence[Block] = ()) -> "Layout":
        """The layout of scaled rows. Without ``blocks``, each feature is a column of numbers."""
        blocks = blocks or [Block("", "number", at, at + 1) for at in range(X.shape[1])]
        sample = X[:: max(1, len(X) // _SAMPLE_ROWS)]
        sample = sample - sample.mean(axis=0)
        block, (weights, hints) = np.zeros(X.shape[1], np.intp), np.zeros((2, X.shape[1]))
        n_blocks = Counter(each.column for each in blocks if each.kind == "category")
        whole, bends = np.zeros((2, X.shape[1]), bool)
        for number, (column, kind, start, stop, direction) in enumerate(blocks):
            # A category in one feature is a yes or no, or has been put in order.
            kind = "number" if (kind, stop - start) == ("category", 1) else kind
            block[start:stop], weights[start:stop] = number, WEIGHTS.get(kind, 1)
            if kind == "category" and n_blocks[column] == 1:
                weights[start:stop] = max(WEIGHTS[kind], min(1, _FEW_LEVELS / (stop - start)))
            whole[start:stop], bends[start:stop] = kind in WHOLE, kind in ("number", "date")
            hints[start:stop] = direction * (NAMES_HINT if kind == "names" else HINT)

        variances = (sample**2).mean(axis=0)
        weights /= np.maximum(np.bincount(block, variances), 1)[block]
        if (~whole).sum() <= _MOST_COMPARED:
            # What many columns tell of is more likely what the table is about.
            weights[~whole] *= np.sqrt(_echoes(sample[:, ~whole]))
        if not variances.any():
            variances += 1
        if hints.any():
            hints *= np.abs(hints).max() / max((sample @ hints).std(), np.abs(hints).max() / 2)
        between = (sample.min(axis=0) < sample) & (sample < sample.max(axis=0))
        curved = np.flatnonzero(bends & between.any(axis=0))
        return cls(
            weights / (weights @ variances),
            variances,
            block,
            np.flatnonzero((np.bincount(block)[block] > 1) & ~whole),
            curved if len(curved) <= _MOST_CURVED else curved[:0],
            hints,
        )

    @property
    def hinted(self) -> float:
        """The share of the relevance that lies with hints."""
        return float(self.relevances @ (self.variances * (self.hints != 0)))

    @cached_property
    def ramp_owners(self) -> np.ndarray:
        """The feature that each ramp belongs to."""
        return self.curved.repeat(len(_RAMPS))

    def points(
        self, X: np.ndarray, rows: np.ndarray | None = None, annotator: np.ndarray | None = None
    ) -> Points:
        extras = np.empty((len(X), len(self.ramp_owners) + 1))
        doubled = 2 * X[:, self.curved]
        for at, (middle, mean) in enumerate(zip(_RAMPS, _RAMP_MEANS, strict=True)):
            ramp = (doubled - 2 * middle).clip(-1, 1)
            extras[:, at : -1 : len(_RAMPS)] = (ramp - mean) / _RAMPS_DEVIATION
        extras[:, -1] = X @ self.hints
        return Points(X, X * X, extras, rows, annotator)


def _echoes(centred: np.ndarray) -> np.ndarray:
    """For each feature, the sum of its squared correlations, less what chance would give."""
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    by_chance = (centred.shape[1] - 1) / max(len(centred) - 1, 1)
    return np.maximum(((unit.T @ unit) ** 2).sum(axis=0) - by_chance, 1)
