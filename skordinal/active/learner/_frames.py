"""Mixed data frames, as a pool of numbers."""

from typing import Any

import numpy as np
import pandas as pd

from ... import features
from ..._core import GradeScale
from .._engine import split_pipeline


def featurised(
    X: Any,
    embeddings: np.ndarray | None,
    featuriser: Any,
    options: dict[str, Any],
    scale: GradeScale,
    estimator: Any,
) -> tuple[Any, Any]:
    """A fitted featuriser and the features of ``X``; or None and ``X``, if it needs none."""
    for name in options:
        if name not in features.FEATURE_PARAMETERS:
            raise TypeError(f"OrdinalLearner has no parameter {name!r}.")
    options = {
        name: value for name, value in options.items() if value is not None and np.size(value)
    }
    if featuriser is not None and options:
        raise ValueError(f"Give {', '.join(options)} to the featuriser, or leave that out.")
    if featuriser is None:
        needs_one = is_mixed(X) and split_pipeline(estimator)[0] is None
        if not needs_one and not options and embeddings is None:
            return None, X
        featuriser = features.featuriser_for(order=scale.grades.tolist(), **options)
    found = features.Featurised.of(featuriser, X, embeddings=embeddings)
    # The engine works in place, and features that were handed in may be used again.
    return found.featuriser, found.features.copy() if found is featuriser else found.features


def is_ready(featuriser: Any) -> bool:
    """Whether a featuriser was handed in fitted."""
    return hasattr(featuriser, "blocks_") or isinstance(featuriser, tuple)


def is_mixed(X: Any) -> bool:
    """Whether ``X`` is a pandas or Polars frame that holds anything but numbers, such as gaps."""
    cells = named_cells(X)
    if cells is None:
        return False
    return any(dtype.kind not in "biuf" for dtype in cells.dtypes) or cells.isna().any(axis=None)


def named_cells(X: Any) -> pd.DataFrame | None:
    """``X`` as a pandas frame with text for names, if it is a frame. No cell is copied."""
    if isinstance(X, pd.DataFrame):
        cells = X.copy(deep=False)
        cells.columns = pd.Index(map(str, X.columns))
        return cells
    return features.as_frame(X) if hasattr(X, "schema") else None
