"""What every transformer that runs a pretrained model shares."""

from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ._source import Source


class PretrainedModel(BaseEstimator):
    """A subclass sets ``_source`` when fitted, and keeps the loaded weights in ``_network``."""

    #: The parameter of a featuriser that takes this kind of model.
    parameter: ClassVar[str]
    _source: Source

    @property
    def name_(self) -> str:
        return self._source.name

    @property
    def revision_(self) -> str:
        return self._source.revision

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_network"}

    def __sklearn_clone__(self) -> Self:
        # Copies share the cache, so that cross-validation pays for each value once.
        return type(self)(**self.get_params(deep=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags
