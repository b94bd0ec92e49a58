"""Benchmarks, tables, frames and arrays as datasets."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler
from sklearn.utils import Bunch, check_consistent_length

from .. import features
from .._core import GradeScale, take
from ..active import as_rows, is_mixed
from ..datasets import (
    fetch_multilabel,
    fetch_ordinal,
    is_arff,
    list_multilabel,
    list_ordinal,
    load_balance_scale,
    load_diabetes_grades,
    read_arff,
)
from ..multilabel import check_indicators
from ..tables import Table, TagColumns, find_column, listed, numeric_grades, read_ranks, read_table
from ._dataset import Dataset
from ._splits import divided

_EMBEDDED = {"Balance-scale": load_balance_scale, "Diabetes": load_diabetes_grades}
_NO_GRADES = GradeScale([0])


@dataclass(frozen=True)
class _Settings:
    """The arguments of ``compare`` that may be a dictionary by dataset."""

    target: Any = None
    order: Any = None
    tags: Any = None
    ignore: Any = None
    groups: Any = None
    splits: Any = None

    def by_dataset(self) -> dict[str, Mapping]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, Mapping)}

    def of(self, dataset: str) -> "_Settings":
        return replace(self, **{name: own.get(dataset) for name, own in self.by_dataset().items()})

    def columns_named(self) -> list[str]:
        ignore = [self.ignore] if isinstance(self.ignore, str) else self.ignore
        others = [value for value in (self.groups, self.splits) if isinstance(value, str)]
        return [*(() if ignore is None else ignore), *others]


def resolve_datasets(
    data: Any, target: Any = None, order: Any = None, *, kinds: Any = None, **others: Any
) -> list[Dataset]:
    """The datasets that the arguments of ``compare`` stand for."""
    if isinstance(data, Mapping) and not isinstance(data, Bunch):
        entries = [(str(name), source) for name, source in data.items()]
    else:
        several = isinstance(data, list | tuple) and not _is_pair(data)
        entries = [(name_of(source), source) for source in (data if several else [data])]
    names = [name for name, _ in entries]
    if not names:
        raise ValueError("Give at least one dataset.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"Two datasets are named {repeated[0]!r}. Rename one, or list it once.")
    settings = _Settings(target, order, **others)
    if isinstance(settings.splits, Iterator):
        settings = replace(settings, splits=list(settings.splits))
    for parameter, own in settings.by_dataset().items():
        if unknown := [name for name in own if name not in names]:
            raise ValueError(
                f"`{parameter}=` names the dataset {unknown[0]!r}, but they are: {listed(names)}."
            )
    datasets = [_dataset(name, source, settings.of(name), kinds) for name, source in entries]
    if len({dataset.Y is None for dataset in datasets}) > 1:
        raise ValueError("Some of the datasets have grades, and some tags. Compare them apart.")
    for dataset in datasets:
        if dataset.Y is None and len(dataset.scale) < 2:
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


def name_of(source: Any) -> str:
    """What a dataset is called in the results, unless the caller names it."""
    if is_table(source):
        return Path(source).stem
    if isinstance(source, str):
        return _benchmarks()[source.casefold()]
    if isinstance(source, Table):
        return Path(source.name).stem
    return (isinstance(source, Dataset | Bunch) and getattr(source, "name", "")) or "data"


def _benchmarks() -> dict[str, str]:
    return {name.casefold(): name for name in [*list_ordinal(), *_EMBEDDED, *list_multilabel()]}


def _is_pair(source: Any) -> bool:
    return (
        isinstance(source, tuple)
        and len(source) == 2
        and not isinstance(source[0], str | os.PathLike | Bunch | Dataset | Table)
    )


def _is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or hasattr(X, "schema")


def _dataset(name: str, source: Any, settings: _Settings, kinds: Any) -> Dataset:
    if isinstance(source, Dataset):
        return replace(source, name=name)
    if is_table(source):
        is_tagged = is_arff(Path(source))
        source = read_arff(source) if is_tagged else read_table(source, has_column=settings.target)
    if settings.tags is not None and _is_frame(source):
        source = Table.from_frame(source)
    if isinstance(source, Table):
        return replace(_from_table(source, settings, kinds), name=name, source=source.source)
    if isinstance(source, str):
        known = name_of(source)
        fetch = fetch_multilabel if known in list_multilabel() else fetch_ordinal
        source = _EMBEDDED[known]() if known in _EMBEDDED else fetch(known)
    if isinstance(source, Bunch):
        settings = replace(settings, order=source.get("order", settings.order))
        source = source.data, source.target
    elif _is_frame(source):
        frame = features.as_frame(source)
        target = _target(settings.target, frame.columns, name)
        source = frame.drop(columns=target), frame[target]
    if not _is_pair(source):
        raise TypeError(
            "A dataset is a benchmark's name, a table's path, a data frame or a tuple (X, y); "
            f"got a {type(source).__name__}."
        )
    X, y = source
    return _from_pair(name, X, y, settings, kinds)


def _target(target: str | None, columns: Sequence[str], owner: str) -> str:
    if target is None:
        raise ValueError(
            f"Name the column of grades in {owner} with `target=`. "
            f"Its columns are: {listed(columns)}."
        )
    return find_column(columns, str(target), owner)


def _from_table(table: Table, settings: _Settings, kinds: Any) -> Dataset:
    if settings.tags is None:
        target, order = _target(settings.target, table.cells.columns, table.name), settings.order
        grades = numeric_grades(table, target) if order is None else list(map(str, order))
        ranks, scale = read_ranks(table, target, grades), GradeScale(grades)
        answers, Y = [target], None
    else:
        columns = TagColumns.find(table, settings.tags, None).settled(table)
        answers, tags = list(columns.columns), columns.read(table)
        ranks, scale = -np.array([row is None for row in tags], int), _NO_GRADES
        Y = MultiLabelBinarizer().fit_transform([row for row in tags if row is not None])
    cells = table.cells.drop(columns=[*answers, *table.index_columns])
    cells, groups, splits = _set_aside(cells, settings, table.name, table.cells)
    graded = _graded(ranks >= 0, table.name)
    declared = features.featuriser_for(table).kinds or {}
    kinds = {name: kind for name, kind in declared.items() if name in cells} | (kinds or {})
    featuriser = features.featuriser_for(kinds=kinds or None)
    X, ranks = cells.loc[graded], ranks[graded]
    dataset = Dataset(table.name, X, ranks, scale, featuriser, StandardScaler(), graded=graded, Y=Y)
    return divided(dataset, groups, splits)


def _from_pair(name: str, X: Any, y: Any, settings: _Settings, kinds: Any) -> Dataset:
    if _is_frame(X) and (settings.columns_named() or not isinstance(X, pd.DataFrame)):
        X = features.as_frame(X)
    X, groups, splits = _set_aside(X, settings, name, X)
    needs_features = is_mixed(X) or (kinds and _is_frame(X))
    featuriser = features.featuriser_for(kinds=kinds or None) if needs_features else None
    if hasattr(y, "to_frame") and not isinstance(y, pd.Series):  # from Polars
        y = features.as_frame(y.to_frame()).iloc[:, 0]
    X, order = as_rows(X), settings.order
    check_consistent_length(X, y)
    if len(shape := y.shape if hasattr(y, "shape") else np.shape(y)) == 2 and shape[1] > 1:
        # Sparse features are counts, whose rare ones scaling would blow up.
        scaler = None if sparse.issparse(X) else StandardScaler()
        Y, ranks = sparse.csr_array(check_indicators(y)).toarray(), np.zeros(shape[0], int)
        return divided(Dataset(name, X, ranks, _NO_GRADES, featuriser, scaler, Y=Y), groups, splits)
    if order is None and getattr(getattr(y, "dtype", None), "ordered", False):
        order = y.dtype.categories
    graded = _graded(~pd.isna(np.asarray(y, dtype=object)).reshape(X.shape[0], -1)[:, 0], name)
    if not graded.all():
        X = take(X, np.flatnonzero(graded))
        y = y[graded] if isinstance(y, pd.Series) else np.asarray(y, dtype=object)[graded]
    scale = GradeScale.resolve(order, y)
    scaler = StandardScaler(with_mean=not sparse.issparse(X))
    dataset = Dataset(name, X, scale.ranks(y), scale, featuriser, scaler, True, graded)
    return divided(dataset, groups, splits)


def _graded(graded: np.ndarray, owner: str) -> np.ndarray:
    if not graded.all():
        warnings.warn(
            f"{owner}: {np.sum(~graded)} of {len(graded)} rows have no grade and are left out.",
            stacklevel=2,
        )
    return graded


def _set_aside(X: Any, settings: _Settings, owner: str, every: Any) -> tuple[Any, Any, Any]:
    """``X`` without the columns not to learn from, and the groups and splits that they hold."""
    groups, splits = settings.groups, settings.splits
    if not isinstance(X, pd.DataFrame):
        if isinstance(groups, str) or isinstance(splits, str):
            raise ValueError(f"{owner} has no named columns to take groups or splits from.")
        return X, groups, splits
    found = {
        name: find_column(every.columns, str(name), owner) for name in settings.columns_named()
    }
    groups, splits = (every[found[v]] if isinstance(v, str) else v for v in (groups, splits))
    return X.drop(columns=list(found.values()), errors="ignore"), groups, splits
