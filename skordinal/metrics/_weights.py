"""How a scorer comes by the weights of rows."""

from typing import Any, Self

from sklearn.utils.metadata_routing import MetadataRequest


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
