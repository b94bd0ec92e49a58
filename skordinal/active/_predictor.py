"""A model, with all that turns the user's rows into its input."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import GradeScale
from ..ordinal import RankModel
from ._space import Space, as_rows, row_blocks


@dataclass(frozen=True, eq=False)
class Predictor:
    """Speaks in ranks, lowest first. ``featuriser`` is None where the rows are numbers already."""

    model: RankModel
    scale: GradeScale
    costs: np.ndarray | None
    space: Space
    featuriser: Any = None

    def inputs(self, X: Any, embeddings: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """The rows as the model sees them, in blocks."""
        if self.featuriser is not None:
            X = self.featuriser.transform(X, embeddings=embeddings)
        elif embeddings is not None:
            raise ValueError("The model learnt from no `embeddings=`. Leave them out.")
        return map(self.space.transform, row_blocks(as_rows(X)))

    def probabilities(self, X: Any, embeddings: np.ndarray | None = None) -> np.ndarray:
        return np.concatenate([self.model.predict_proba(b) for b in self.inputs(X, embeddings)])

    def ranks(self, X: Any, embeddings: np.ndarray | None = None) -> np.ndarray:
        blocks = self.inputs(X, embeddings)
        return np.concatenate([self.model.predict(block, self.costs) for block in blocks])
