"""``tables.Featuriser``, which takes embeddings where a transformer takes y."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from .. import features


class Featuriser(features.Featuriser):
    """:class:`skordinal.features.Featuriser` with the released signatures.

    A second argument of one dimension is a pipeline's y, and is ignored.
    """

    _narrows_embeddings = False

    def __init__(self, *, ignore: Iterable[str] = ()) -> None:
        super().__init__(ignore=ignore)

    def fit(self, cells: Any, embeddings: Any = None) -> Self:
        return super().fit(cells, embeddings=_unless_y(embeddings))


def _fit_transform(self: Featuriser, cells: Any, embeddings: Any = None) -> np.ndarray:
    return features.Featuriser.fit_transform(self, cells, embeddings=_unless_y(embeddings))


def _transform(self: Featuriser, cells: Any, embeddings: Any = None) -> np.ndarray:
    return features.Featuriser.transform(self, cells, embeddings=embeddings)


def _unless_y(second: Any) -> Any:
    return second if np.ndim(second) == 2 else None


# In the class's body, scikit-learn would wrap these in functions whose first argument is X.
Featuriser.fit_transform = _fit_transform  # type: ignore[assignment]
Featuriser.transform = _transform  # type: ignore[assignment]
