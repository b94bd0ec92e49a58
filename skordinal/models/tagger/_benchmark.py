"""Benchmarks and ARFF files, as rows and tags that a tagger takes."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ...datasets import fetch_multilabel, read_arff
from ._encoder import MAX_FIELDS


class Benchmark(NamedTuple):
    tags: list[str]
    train: tuple[Any, list[list[str]]]
    test: tuple[Any, list[list[str]]] | None
    description: str


def read_benchmark(
    train: str | os.PathLike[str], test: str | os.PathLike[str] | None = None, *, labels: Any = None
) -> Benchmark:
    """Read an ARFF file or a named benchmark for a :class:`~skordinal.TableTagger`.

    Parameters
    ----------
    train : path, or the name of a benchmark
        A file of the same name wins.
    test : path, optional
        An ARFF file. By default, a benchmark's published test rows.
    labels : optional
        As in :func:`skordinal.datasets.read_arff`.

    Returns
    -------
    Benchmark
        It has ``tags``, a ``description``, and rows with their tags as ``train`` and ``test``.
        Features that are mostly zero come as a sparse matrix, and others as a frame.
    """
    if Path(train).is_file():
        data = read_arff(train, labels=labels)
        description, end = f"{Path(train).name}: {len(data.feature_names):,} features.", None
    else:
        data = fetch_multilabel(str(train))
        description, end = data.DESCR, data.n_train if test is None else None
    if len(names := np.array(data.target_names, object)) < 2:
        raise ValueError("There is only one label, so there is nothing to rank.")
    X, Y = data.data[:end], data.target[:end]
    is_dense = (X != 0).sum() > np.prod(X.shape) / 2 and X.shape[1] <= MAX_FIELDS

    def rows(X: Any, Y: np.ndarray) -> tuple[Any, list[list[str]]]:
        if is_dense:
            X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=data.feature_names)
        else:
            X = sparse.csr_array(X)
            X.data = np.where(np.isnan(X.data), 0, X.data)  # A missing count says nothing.
        return X, [names[row > 0].tolist() for row in Y]

    rest = None
    if test is not None:
        other = read_arff(test, like=data)
        rest = rows(other.data, other.target)
    elif len(Y) < len(data.target):
        rest = rows(data.data[end:], data.target[end:])
    return Benchmark(names.tolist(), rows(X, Y), rest, description)
