"""What every transformer that runs a pretrained model shares."""

import sys
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from tqdm import tqdm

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


def progress(total: int, task: str, unit: str) -> tqdm:
    """A bar on standard error, shown once the work proves slow. In a log it is redrawn rarely."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(total=total, desc=task, unit=f" {unit}", delay=1, mininterval=interval, smoothing=0)
