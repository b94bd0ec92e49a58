"""MLRPA alone, in a named setting: on ready matrices, or on the words of a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from ..features import hashed_words, select_columns
from ..metrics import evaluate_stream
from ..multilabel import RECOMMENDED, MLRPAClassifier
from ._rank_sources import Source
from .tagger._encoder import texts_among
from .tagger._files import Tagging
from .tagger._names import Names
from .tagger._quality import Quality

_MAX_SCORES = 2**21
# Past this share of rows with no tag, z-scores mislead: they always put some tag on top.
_MANY_UNTAGGED = 0.2
_FEW_TAGS = 3
_MANY_TAGS = 1000
_REMEMBERED = 50_000


def learn_matrices(source: Source, setting: str, seed: int) -> tuple[MLRPAClassifier, Quality]:
    """One pass. With no test rows, it is in file order and each row is scored first."""
    X, Y = source.train
    model, quality = _model(setting, Y), Quality()
    if setting == "recommended" and source.test is not None:
        model.set_params(remember=_REMEMBERED)
    _learn(model, X, Y, None if source.test is None else np.random.default_rng(seed), quality)
    return model, quality


def rank_matrices(
    model: MLRPAClassifier, source: Source, tagging: Tagging
) -> Iterator[pd.DataFrame]:
    """Each test row's number and its results."""
    assert source.test is not None
    (X, Y), tags = source.test, np.array(source.tags, dtype=object)
    for rows in _blocks(len(Y), len(tags)):
        scores = model.decision_function(X[rows])
        tagging.quality.add(Y[rows], scores)
        results = tagging.columns(scores, tags)
        results.insert(0, "row", np.arange(rows.start, rows.stop) + 1)
        yield results


class WordRanker:
    """Stands in for a tagger. Given a ``seed``, it shuffles each chunk; else it scores it first."""

    def __init__(self, setting: str, texts: list[str], n_features: int, seed: int | None) -> None:
        self._setting, self._texts, self._n_features = setting, texts, n_features
        self._rng = None if seed is None else np.random.default_rng(seed)
        self._names, self._quality = Names([], []), Quality()
        self._model: MLRPAClassifier | None = None
        self.left_out_: dict[str, str] = {}

    def partial_fit(self, frame: pd.DataFrame, tags: list[Any], classes: Any = None) -> None:
        self._texts = self._texts or texts_among(frame, is_alone=frame.shape[1] == 1)
        if not self._texts:
            raise ValueError("Say with `text=` which column holds the text.")
        rows = [row for row in tags if row is not None]
        self._names = self._names.plus(rows, classes or [])
        self.classes_ = np.array(self._names.tags, object)
        self.kinds_ = dict.fromkeys(self._texts, "text")
        if rows and len(self.classes_) > 1:
            X, Y = self._words(frame[[row is not None for row in tags]]), self._names.matrix(rows)
            self._model = self._model or _model(self._setting, Y)
            _learn(self._model, X, Y, self._rng, self._quality)

    def iter_scores(self, frame: pd.DataFrame) -> Iterator[np.ndarray]:
        if self._model is None:
            raise ValueError("No row is tagged yet, and MLRPA alone cannot rank without one.")
        for rows in _blocks(len(frame), len(self.classes_)):
            yield self._model.decision_function(self._words(frame[rows]))

    def estimate_quality(self) -> Quality:
        return self._quality

    def _words(self, frame: pd.DataFrame) -> Any:
        columns = select_columns(frame, self._texts).values()
        return hashed_words(map(" ".join, zip(*columns, strict=True)), self._n_features)


def _model(setting: str, Y: Any) -> MLRPAClassifier:
    model = MLRPAClassifier()
    if setting != "paper":
        raw = np.mean(Y.sum(axis=1) == 0) > _MANY_UNTAGGED or Y.shape[1] <= _FEW_TAGS
        model.set_params(**RECOMMENDED, dtype="float32", threshold="raw" if raw else "zscore")
    if setting == "exact":
        model.set_params(step="exact", C=10)
    return model.set_params(storage="pairs" if Y.shape[1] > _MANY_TAGS else "features")


def _learn(
    model: MLRPAClassifier, X: Any, Y: Any, rng: np.random.Generator | None, quality: Quality
) -> None:
    if rng is None:
        quality.add_ranks(evaluate_stream(model, X, Y).to_numpy())
    else:  # files are often sorted by topic, and the last topic would be favoured
        rows = rng.permutation(X.shape[0])
        model.partial_fit(X[rows], Y[rows])


def _blocks(n_rows: int, n_tags: int) -> Iterator[slice]:
    return gen_batches(n_rows, max(1, _MAX_SCORES // n_tags))
