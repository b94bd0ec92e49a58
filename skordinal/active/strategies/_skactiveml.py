"""What the two wrapped strategies of scikit-activeml share."""

from typing import Any

import numpy as np
from sklearn import config_context

# Both strategies' work grows with about the cube of the number of classes.
_MAX_GRADES = 100


def utilities(
    strategy: Any, X: np.ndarray, ranks: np.ndarray, candidates: np.ndarray, **arguments: Any
) -> np.ndarray:
    """What a pool strategy thinks of the rows ``candidates``, given only the labelled rows."""
    with config_context(transform_output="default"):  # It indexes what transformers return.
        return strategy.query(
            X, ranks.astype(float), candidates=candidates, return_utilities=True, **arguments
        )[1][0]


def check_options(strategy: Any, n_grades: int, *flags: str) -> None:
    """Refuse a scale that is too long, and flags that are not true or false."""
    if n_grades > _MAX_GRADES:
        raise ValueError(
            f"{type(strategy).__name__} takes at most {_MAX_GRADES} grades, not {n_grades}. "
            "Merge grades, or use another strategy."
        )
    for name in flags:
        if not isinstance(value := getattr(strategy, name), bool | np.bool_):
            raise ValueError(f"{name} must be True or False; got {value!r}.")
