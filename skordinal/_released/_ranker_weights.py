"""What a pickle of releases 0.1 and 0.2 finds as an online ranker's weights."""

from typing import Any

import numpy as np

from ..multilabel import _stores
from ..multilabel._stores import Layout as Layout


class Weights(_stores.Weights):
    """Turns into today's weights as it is unpickled. Release 0.1 held every feature's."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        n_features = len(state["current"]) - 1
        super().__setstate__({"features": np.arange(n_features), "n_features": n_features} | state)
        self.__class__ = _stores.Weights  # type: ignore[assignment]
