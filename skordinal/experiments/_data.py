"""Benchmarks, tables and arrays as datasets."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Bunch, check_consistent_length

from .._core import GradeScale
from ..active import as_rows
from ..datasets import fetch_ordinal, list_ordinal, load_balance_scale, load_diabetes_grades
from ..features import Featuriser
from ..tables import Table, listed, numeric_grades, read_ranks, read_table
from ._protocol import Dataset

_EMBEDDED = {"Balance-scale": load_balance_scale, "Diabetes": load_diabetes_grades}


def resolve_datasets(data: Any, target: str | None, order: Any) -> list[Dataset]:
    """The datasets that the arguments of ``compare`` stand for."""
    if isinstance(data, Mapping) and not isinstance(data, Bunch):
        entries = [(str(name), source) for name, source in data.items()]
    else:
        several = isinstance(data, list | tuple) and not _is_pair(data)
        entries = [("", source) for source in (data if several else [data])]
    datasets = [_dataset(name, source, target, order) for name, source in entries]
    names = [dataset.name for dataset in datasets]
    if not names:
        raise ValueError("Give at least one dataset.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"Two datasets are named {repeated[0]!r}. Rename one, or list it once.")
    for dataset in datasets:
        if len(dataset.scale) < 2:
            raise ValueError(f"{dataset.name} has only one grade, so there is nothing to learn.")
    return datasets


def is_table(source: Any) -> bool:
    """Whether ``source`` names a file. Text that names no benchmark either is refused."""
    if not isinstance(source, str | os.PathLike) or (
        isinstance(source, str) and source.casefold() in _benchmarks()
    ):
        return False
    if not Path(source).is_file():
        raise FileNotFoundError(
            f"{os.fspath(source)!r} is neither a file nor a benchmark. "
            f"The benchmarks are: {', '.join(_benchmarks().values())}."
        )
    return True


def _benchmarks() -> dict[str, str]:
    return {name.casefold(): name for name in [*list_ordinal(), *_EMBEDDED]}


def _is_pair(source: Any) -> bool:
    return (
        isinstance(source, tuple)
        and len(source) == 2
        and not isinstance(source[0], str | os.PathLike | Bunch | Dataset)
    )


def _dataset(name: str, source: Any, target: str | None, order: Any) -> Dataset:
    if is_table(source):
        source = table_dataset(source, target, order)
    if isinstance(source, Dataset):
        return replace(source, name=name or source.name)
    if isinstance(source, str):
        known = _benchmarks()[source.casefold()]
        source = _EMBEDDED[known]() if known in _EMBEDDED else fetch_ordinal(known)
    if isinstance(source, Bunch):
        name = name or source.get("name", "")
        source, order = (source.data, source.target), source.get("order", order)
    if not _is_pair(source):
        raise TypeError(
            "A dataset is a benchmark's name, a table's path or a tuple (X, y); "
            f"got a {type(source).__name__}."
        )
    X, y = as_rows(source[0]), source[1]
    check_consistent_length(X, y)
    scale = GradeScale.resolve(order, y)
    scaler = StandardScaler(with_mean=not sparse.issparse(X))
    return Dataset(name or "data", X, scale.ranks(y), scale, scaler=scaler)


def table_dataset(
    path: str | os.PathLike[str],
    target: str | None,
    order: Any,
    *,
    ignore: Callable[[Table], Sequence[str]] = lambda table: (),
    **reading: str | None,
) -> Dataset:
    """The graded rows of a table. ``ignore(table)`` names the columns not to learn from."""
    table = read_table(path, has_column=target, **reading)
    if target is None:
        raise ValueError(
            f"Name the column of grades in {table.name} with --target (in Python, target=). "
            f"Its columns are: {listed(table.cells.columns)}."
        )
    target = table.column(target)
    grades = numeric_grades(table, target) if order is None else [str(grade) for grade in order]
    ranks = read_ranks(table, target, grades)
    graded = ranks >= 0
    if not graded.all():
        warnings.warn(
            f"{table.name}: {np.sum(~graded)} of {len(table)} rows have no grade and are left out.",
            stacklevel=2,
        )
    cells = table.cells.loc[graded].drop(columns=[target, *ignore(table)])
    scale = GradeScale(grades)
    return Dataset(Path(path).stem, cells, ranks[graded], scale, Featuriser(), StandardScaler())
