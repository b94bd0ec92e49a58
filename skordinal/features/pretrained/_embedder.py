"""What embedders of text and of pictures share: each distinct value is embedded once, and kept."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._core import require_memory
from ._cache import Cache, cache_key, opened
from ._model import PretrainedModel, progress
from ._source import Source, enough_memory

_STORED = np.dtype("<f4")


def as_strings(X: Any) -> list[str]:
    """One column as text, with "" for a gap."""
    values = np.asarray(X, dtype=object)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(f"Expected one column of values; got an array of shape {values.shape}.")
    values = values.ravel()
    return ["" if gap else str(value) for value, gap in zip(values, pd.isna(values), strict=True)]


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, PretrainedModel, ABC):
    """A subclass says how its model is loaded and run, and what identifies a value."""

    _unit: ClassVar[str]
    _batch_size: ClassVar[int]
    #: Part of every key in the cache. Change it whenever the same value gets other numbers.
    _method: ClassVar[str]

    model: str | os.PathLike[str]
    revision: str | None
    cache: Cache
    dtype: str

    @classmethod
    def _unfitted(cls, model: "str | os.PathLike[str] | Self") -> Self:
        """The embedder that a parameter such as ``text_model`` stands for."""
        if isinstance(model, cls):
            return clone(model)
        if not isinstance(model, str | os.PathLike):
            raise ValueError(
                f"`{cls.parameter}=` takes a name, a folder or a {cls.__name__}; got {model!r}."
            )
        return cls().set_params(model=model)

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Find the model, downloading it if need be, and note its revision. ``X`` is not used."""
        self.__dict__.pop("_network", None)
        self._source = Source.find(self._full_name(self.model), self.parameter, self.revision)
        with opened(self.cache) as cache:
            key = self._key("width", "")
            width = None if cache is None else cache.get(key)
            if width is None:
                width = str(self._run([self._example()]).shape[1]).encode()
                if cache is not None:
                    cache.update({key: width})
        self._n_features_out = self.n_dimensions_ = int(width)
        self.n_embedded_ = 0
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return a float32 row for each value, of NaN for a gap."""
        check_is_fitted(self)
        values = as_strings(X)
        require_memory(
            4 * len(values) * self.n_dimensions_,
            f"Embedding {len(values):,} {self._unit}",
            f"Use fewer rows, or a model with fewer dimensions in `{self.parameter}=`.",
        )
        embeddings = np.full((len(values), self.n_dimensions_), np.nan, np.float32)
        with opened(self.cache) as cache:
            rows: dict[str, list[int]] = {}
            for row, identity in enumerate(self._identities(values, cache)):
                if identity:
                    rows.setdefault(self._key("value", identity), []).append(row)
            missing = []
            for key, where in rows.items():
                if cache is not None and (found := cache.get(key)) is not None:
                    embeddings[where] = np.frombuffer(found, _STORED)
                else:
                    missing.append(key)
            # Values of like length waste least on padding, and the longest show early if they fit.
            missing.sort(key=lambda key: -len(values[rows[key][0]]))
            with progress(len(missing), f"Embedding {self._unit}", self._unit) as bar:
                for start in range(0, len(missing), self._batch_size):
                    keys = missing[start : start + self._batch_size]
                    batch = self._run([self._read(values[rows[key][0]]) for key in keys])
                    done = {}
                    for key, embedding in zip(keys, batch.astype(_STORED), strict=True):
                        if np.isfinite(embedding).all():
                            embeddings[rows[key]], done[key] = embedding, embedding.tobytes()
                    if cache is not None:
                        cache.update(done)
                    self.n_embedded_ += len(done)
                    bar.update(len(keys))
        self._report_gaps(values, np.isnan(embeddings[:, 0]))
        return embeddings

    def relocate(self, model: str | os.PathLike[str] | None) -> None:
        """Take the same revision of the model from another place; any other is refused."""
        self._source = self._source.at(None if model is None else self._full_name(model))
        self.model = self.name_

    def _stored(self) -> dict[str, Any]:
        """The fitted state as plain values. It names the model, and holds no weights."""
        source = {"name": self.name_, "revision": self.revision_}
        return source | {"dtype": self.dtype, "n_dimensions": self.n_dimensions_}

    @classmethod
    def _restore(cls, stored: dict[str, Any]) -> Self:
        """The embedder that gave ``stored``. Its model is not looked for until it is needed."""
        embedder = cls().set_params(model=stored["name"], dtype=stored["dtype"])
        embedder._source = Source(stored["name"], stored["revision"], cls.parameter)
        embedder._n_features_out = embedder.n_dimensions_ = int(stored["n_dimensions"])
        embedder.n_embedded_ = 0
        return embedder

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    @cached_property
    def _network(self) -> Any:
        return self._source.load(self._load, self.dtype)

    def _run(self, items: Sequence[Any]) -> np.ndarray:
        with enough_memory(self._source):
            return self._embed(items)

    def _key(self, kind: str, identity: str) -> str:
        return cache_key(self._method, self.revision_, self.dtype, kind, identity)

    def _full_name(self, model: str | os.PathLike[str]) -> str | os.PathLike[str]:
        return model

    def _read(self, value: str) -> Any:
        return value

    def _report_gaps(self, values: list[str], gaps: np.ndarray) -> None:
        return None

    @abstractmethod
    def _identities(self, values: list[str], cache: Any) -> Sequence[str]:
        """For each value, a text that is equal for equal contents, and empty for a gap."""

    @abstractmethod
    def _example(self) -> Any:
        """Something to embed, to learn the number of dimensions."""

    @abstractmethod
    def _load(self, name: str, **options: Any) -> Any: ...

    @abstractmethod
    def _embed(self, items: Sequence[Any]) -> np.ndarray: ...
