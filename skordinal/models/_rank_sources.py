"""Benchmarks and ARFF files, as matrices ready to rank."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Bunch

from ..datasets import fetch_multilabel, is_arff, list_multilabel, read_arff


class Source(NamedTuple):
    tags: list[str]
    train: tuple[Any, np.ndarray]
    test: tuple[Any, np.ndarray] | None
    description: str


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
    rest = None if test is None else (matrices[1], test.target)
    return Source(train.target_names, (matrices[0], train.target), rest, description)
