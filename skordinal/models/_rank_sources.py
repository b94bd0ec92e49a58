"""The three kinds of input to ``skordinal rank``, as streams of training and test chunks."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Bunch, gen_batches

from ..datasets import TaggedText, fetch_multilabel, is_arff, list_multilabel, read_arff
from ..tables import listed, quoted

_TEST_CHUNK_ROWS = 5_000
# Words are hashed into as many features as keep the weights within this count, within limits.
_MAX_WEIGHTS = 2**26
_HASH_BITS = range(12, 19)


class Chunk(NamedTuple):
    X: Any
    Y: Any  # None for rows without tags
    shown: pd.DataFrame | None = None  # what the output repeats of each row
    n_new_tags: int = 0


class Source(NamedTuple):
    tags: list[str]
    train: Iterable[Chunk]
    test: Iterable[Chunk] | None
    untagged_share: float
    description: str
    separator: str = ";"


def is_benchmark(train: str) -> bool:
    """Whether ``train`` names a benchmark. A file of the same name wins."""
    return not Path(train).is_file() and train.lower() in map(str.lower, list_multilabel())


def from_benchmark(name: str, test: Path | None, scale: bool) -> Source:
    """A benchmark with its published split, or all of it against an ARFF file."""
    data = fetch_multilabel(name)
    if test is not None or data.n_train == len(data.target):
        return _from_matrices(data, _read_test(test, data), scale, data.DESCR)
    train, rest = (
        Bunch(data=data.data[rows], target=data.target[rows], target_names=data.target_names)
        for rows in (slice(data.n_train), slice(data.n_train, None))
    )
    return _from_matrices(train, rest, scale, data.DESCR)


def from_arff(train: Path, test: Path | None, labels: Any, scale: bool) -> Source:
    """ARFF files, which are read whole."""
    data = read_arff(train, labels=labels)
    description = f"{train.name}: {len(data.feature_names):,} features."
    return _from_matrices(data, _read_test(test, data), scale, description)


def from_table(train: Path, test: Path | None, n_features: int | None, **options: Any) -> Source:
    """Tables of text and tags, which are read in chunks."""
    if test is not None and is_arff(test):
        raise ValueError(f"{train.name} is a table of text, so the test file must be one too.")
    with warnings.catch_warnings(action="ignore"):  # the second reading gives them again
        text = TaggedText(train, **options)
        if test is not None:  # a wrong file is reported before the training
            text.features(next(text.tables(test)), 1)
    fitting = [2**bits for bits in _HASH_BITS if 2**bits * len(text.tags) <= _MAX_WEIGHTS]
    width = n_features or max(fitting, default=2 ** _HASH_BITS[0])

    def chunks(path: Path) -> Iterable[Chunk]:
        for table in text.tables(path):
            Y, n_new_tags = text.labels(table)
            yield Chunk(text.features(table, width), Y, table.cells, n_new_tags)

    description = (
        f"{train.name}: words of {listed(map(quoted, text.text_columns))} hashed into {width:,} "
        f"features; tags of {quoted(text.tag_column)} divided at {text.separator!r}."
    )
    return Source(
        text.tags,
        chunks(train),
        chunks(test) if test else None,
        text.n_untagged / text.n_rows,
        description,
        text.separator or ";",
    )


def _read_test(test: Path | None, train: Bunch) -> Bunch | None:
    if test is not None and not is_arff(test):
        raise ValueError(f"The training rows are not text, so {test.name} must be an ARFF file.")
    return None if test is None else read_arff(test, like=train)


def _from_matrices(train: Bunch, test: Bunch | None, scale: bool, description: str) -> Source:
    if len(train.target_names) < 2:
        raise ValueError("There is only one label, so there is nothing to rank.")
    matrices = [train.data] if test is None else [train.data, test.data]
    # Mostly non-zero features are measurements in units of their own; the others are counts.
    if scale and (train.data != 0).sum() > np.prod(train.data.shape) / 2:
        matrices = [X.toarray() if sparse.issparse(X) else X for X in matrices]
        with np.errstate(invalid="ignore"):  # a column that is all missing has no mean
            scaler = StandardScaler().fit(matrices[0])
        matrices = [scaler.transform(X) for X in matrices]
        description += " Features are standardised."
    for X in matrices:
        cells = X.data if sparse.issparse(X) else X
        if (missing := np.isnan(cells)).any():
            warnings.warn(
                f"{missing.sum():,} missing values add nothing to the scores.", stacklevel=2
            )
            cells[missing] = 0
    chunks = None
    if test is not None:
        numbers = pd.DataFrame({"row": np.arange(1, len(test.target) + 1)})
        chunks = (
            Chunk(matrices[1][rows], test.target[rows], numbers.iloc[rows])
            for rows in gen_batches(len(numbers), _TEST_CHUNK_ROWS)
        )
    untagged = 1 - train.target.any(axis=1).mean()
    return Source(
        train.target_names, [Chunk(matrices[0], train.target)], chunks, untagged, description
    )
