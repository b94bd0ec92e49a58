"""Weights of rows, in metrics and in scorers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.metadata_routing import MetadataRequest


def row_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    """A weight for each row: none negative, and not all zero."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(sample_weight, ensure_2d=False, ensure_non_negative=True, dtype=float)
    check_consistent_length(np.empty(n_rows), weights)
    if not weights.any():
        raise ValueError("sample_weight is zero for every row. Give some row a positive weight.")
    return weights


class WeightedScorer:
    """What scikit-learn asks of a scorer before it passes ``sample_weight``."""

    _request: bool | str | None = None

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """With metadata routing on, say whether the scorer is to be given the weights."""
        vars(self)["_request"] = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self._request)
        return request

    def _accept_sample_weight(self) -> bool:
        # A search with several metrics calls this on each scorer, whatever its class.
        return True
