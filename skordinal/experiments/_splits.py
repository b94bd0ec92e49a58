"""Splits into pool and test rows: stratified, by groups, or as the caller gives them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from ._dataset import Dataset, Split

_NEVER_TESTED = {"", "-1", "train", "training", "pool"}


def make_splits(
    dataset: Dataset, repeats: int, folds: int, random_state: int, start_size: int | None = None
) -> list[Split]:
    """The dataset's own splits or repeated folds, each starting from a random row of every grade.

    A larger start adds random rows to those, and a smaller one has random rows alone. A split does
    not depend on ``repeats``, so a study can be extended.
    """
    splits: list[Split] = []
    for repeat in range(repeats if dataset.parts is None or dataset.is_repeated else 1):
        rng = np.random.default_rng([random_state, repeat])
        for pool, test in dataset.parts or _folds(dataset, folds, int(rng.integers(2**31))):
            by_rank = [np.flatnonzero(dataset.ranks[pool] == r) for r in range(len(dataset.scale))]
            if lacking := [rank for rank, rows in enumerate(by_rank) if not len(rows)]:
                raise ValueError(
                    f"In {dataset.name}, the pool of split {len(splits)} has no row of the grade "
                    f"{dataset.scale.grades[lacking[0]].item()!r}, and a run starts from one of "
                    "each. Merge it with a neighbouring grade, or split the rows another way."
                )
            start = np.array([rng.choice(rows) for rows in by_rank])
            seed = int(rng.integers(2**31))
            if start_size is not None:
                start = _resized(start, start_size, len(pool), seed, dataset.name)
            splits.append(Split(pool, test, start, seed))
    return splits


def _resized(start: np.ndarray, size: int, n_rows: int, seed: int, name: str) -> np.ndarray:
    if size >= n_rows:
        raise ValueError(
            f"A start of {size} rows leaves none of the {n_rows} in the pool of {name} to query. "
            "Lower `start_size=`."
        )
    shuffled = np.random.default_rng(seed).permutation(n_rows)
    if size < len(start):
        return shuffled[:size]
    return np.concatenate([start, shuffled[~np.isin(shuffled, start)]])[:size]


def _folds(dataset: Dataset, folds: int, seed: int) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    ranks, groups = dataset.ranks, dataset.groups
    counts = np.bincount(ranks, minlength=len(dataset.scale))
    if counts.min() < folds:
        grade = dataset.scale.grades[counts.argmin()].item()
        raise ValueError(
            f"In {dataset.name}, the grade {grade!r} is too rare for {folds} folds: it has "
            f"{counts.min()} of the {folds} rows needed. Merge it with a neighbouring grade, "
            "leave it out, or use fewer folds."
        )
    if groups is None:
        return StratifiedKFold(folds, shuffle=True, random_state=seed).split(ranks, ranks)
    # Renumbered, since the splitter's own shuffle spoils its balance before scikit-learn 1.8.
    groups = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    is_few = groups.max() + 1 < folds
    parts = [] if is_few else list(StratifiedGroupKFold(folds).split(ranks, ranks, groups))
    if is_few or not all(len(test) for _, test in parts):
        raise ValueError(
            f"The {groups.max() + 1} groups of {dataset.name} do not fill {folds} folds. "
            "Lower `folds=`."
        )
    return parts


def divided(dataset: Dataset, groups: Any, splits: Any) -> Dataset:
    """``dataset`` with ``groups`` and ``splits``, which speak of all rows, graded or not."""
    graded = np.ones(len(dataset.ranks), bool) if dataset.graded is None else dataset.graded
    if groups is not None:
        names = _one_each(groups, graded, "groups", dataset.name)
        if names.isna().any():
            raise ValueError(
                f"In {dataset.name}, {names.isna().sum()} graded rows have no group. Give each one."
            )
        dataset = replace(dataset, groups=pd.factorize(names)[0])
    if splits is None:
        return dataset
    if isinstance(splits, pd.Series):
        parts = _by_column(_one_each(splits, graded, "splits", dataset.name))
        dataset = replace(dataset, is_repeated=len(parts) == 1)
    elif hasattr(splits, "get_n_splits"):
        parts = list(splits.split(dataset.X, dataset.ranks, dataset.groups))
    else:
        parts = [_among(graded, pair, dataset.name) for pair in splits]
    for number, (pool, test) in enumerate(parts or [(np.empty(0), np.empty(0))]):
        if not len(pool) or not len(test) or len(np.union1d(pool, test)) < len(pool) + len(test):
            raise ValueError(
                f"Split {number} of {dataset.name} needs graded rows in both its pool and its "
                "test set, and no row twice. Correct `splits=`."
            )
    return replace(dataset, parts=tuple(parts))


def _one_each(values: Any, graded: np.ndarray, name: str, owner: str) -> pd.Series:
    values = np.asarray(values, dtype=object)
    if values.shape != graded.shape:
        raise ValueError(
            f"`{name}=` needs a column's name, or a value for each of the {len(graded)} rows of "
            f"{owner}; got shape {values.shape}."
        )
    cells = pd.Series(values[graded], dtype=object)
    cells = cells.map(lambda cell: cell.strip().casefold() if isinstance(cell, str) else cell)
    return cells.mask(cells.isin([""]))


def _by_column(marks: pd.Series) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each mark makes a test set, except those that keep a row in the pool."""
    marks = marks.map(lambda mark: "" if pd.isna(mark) else str(mark).removesuffix(".0"))
    tested = sorted(set(marks) - _NEVER_TESTED, key=lambda mark: (len(mark), mark))
    return [(np.flatnonzero(marks != mark), np.flatnonzero(marks == mark)) for mark in tested]


def _among(graded: np.ndarray, pair: Any, owner: str) -> tuple[np.ndarray, np.ndarray]:
    """A pair of positions among all rows, as positions among the graded ones."""
    sides = [np.asarray(side) for side in pair] if np.iterable(pair) else []
    if len(sides) != 2 or not all(
        side.ndim == 1 and side.dtype.kind in "iu" and np.isin(side, range(len(graded))).all()
        for side in sides
    ):
        raise ValueError(
            "`splits=` needs a column's name, a scikit-learn splitter, or a list of pairs "
            f"(pool, test) of positions, which in {owner} run from 0 to {len(graded) - 1}."
        )
    pool, test = ((graded.cumsum() - 1)[side[graded[side]]] for side in sides)
    return pool, test
