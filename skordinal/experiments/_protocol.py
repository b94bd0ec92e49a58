"""The protocol of He (2022): shared splits and starting rows, and a test score after each query."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from time import thread_time
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline

from .._core import Answers, GradeScale, take
from ..active import Engine, RandomSampling, Strategy
from ..metrics import count_metrics, rank_counts
from ._statistics import METRICS

#: CPU seconds spent choosing rows, updating the evaluated models, and predicting the test rows.
TIMES = ["query_seconds", "fit_seconds", "predict_seconds"]


@dataclass(frozen=True)
class _Identified:
    """Equal to its own copies in other processes, and to nothing else."""

    _identity: UUID = field(default_factory=uuid4, init=False, repr=False)


@dataclass(frozen=True, eq=False)
class Dataset(_Identified):
    """Graded rows. ``featuriser`` turns a table's cells into numbers, and ``scaler`` scales."""

    name: str
    X: Any
    ranks: np.ndarray
    scale: GradeScale
    featuriser: Any = None
    scaler: Any = None


@dataclass(frozen=True, eq=False)
class Split(_Identified):
    """Positions of the pool and of the test rows; ``start`` counts within the pool."""

    pool: np.ndarray
    test: np.ndarray
    start: np.ndarray
    seed: int


def features(dataset: Dataset, split: Split) -> tuple[Any, Any]:
    """The pool and the test rows, which have no say in the features."""
    if dataset.featuriser is not None:
        return _featurised(dataset, split)
    return take(dataset.X, split.pool), take(dataset.X, split.test)


@lru_cache(maxsize=1)  # reading cells can take longer than a run, and a split's runs come together
def _featurised(dataset: Dataset, split: Split) -> tuple[np.ndarray, np.ndarray]:
    featuriser, rows = deepcopy(dataset.featuriser), dataset.X.iloc
    return featuriser.fit_transform(rows[split.pool]), featuriser.transform(rows[split.test])


def make_splits(dataset: Dataset, repeats: int, folds: int, random_state: int) -> list[Split]:
    """Repeated stratified folds, each starting from one random row of every grade.

    A split does not depend on ``repeats``, so a study can be extended.
    """
    counts = np.bincount(dataset.ranks, minlength=len(dataset.scale))
    if counts.min() < folds:
        grade = dataset.scale.grades[counts.argmin()].item()
        raise ValueError(
            f"In {dataset.name}, the grade {grade!r} is too rare for {folds} folds: it has "
            f"{counts.min()} of the {folds} rows needed. Merge it with a neighbouring grade, "
            "leave it out, or use fewer folds."
        )
    splits = []
    for repeat in range(repeats):
        rng = np.random.default_rng([random_state, repeat])
        splitter = StratifiedKFold(folds, shuffle=True, random_state=int(rng.integers(2**31)))
        for pool, test in splitter.split(dataset.ranks, dataset.ranks):
            ranks = dataset.ranks[pool]
            start = [rng.choice(np.flatnonzero(ranks == rank)) for rank in range(len(counts))]
            splits.append(Split(pool, test, np.array(start), int(rng.integers(2**31))))
    return splits


def resolve_budget(dataset: Dataset, splits: list[Split], budget: int | None) -> int:
    """The number of rows to query: by default 20 for each grade, or all that there are."""
    room = min(len(split.pool) - len(split.start) for split in splits)
    if budget is None:
        budget = min(20 * len(dataset.scale), max(room, 1))
    if budget > room:
        raise ValueError(
            f"The budget of {budget} is above the pool size: {dataset.name} has {room} rows to "
            f"query, besides its test and starting rows. Give a budget of at most {room}."
        )
    return budget


def make_engines(
    dataset: Dataset, pool: Any, strategy: Strategy, models: Mapping[str, Any], seed: int
) -> dict[str, Engine]:
    """An engine for each model. The first chooses the rows, and the others are only taught."""
    engines: dict[str, Engine] = {}
    for name, model in models.items():
        if dataset.scaler is not None and not isinstance(model, Pipeline):
            model = make_pipeline(dataset.scaler, model)
        chooser = RandomSampling() if engines else strategy
        engines[name] = Engine(pool, dataset.scale, model, chooser, seed)
    return engines


def learning_curve(
    dataset: Dataset,
    *,
    split: Split,
    strategy: Strategy,
    models: Mapping[str, Any],
    budget: int,
    batch_size: int,
) -> dict[str, Any]:
    """Run a strategy on one split. Step 0 is the start; a metric is the mean over ``models``."""
    pool, test = features(dataset, split)
    engines = make_engines(dataset, pool, strategy, models, split.seed)
    chooser = next(iter(engines.values()))
    tests = [engine.space.transform(test) for engine in engines.values()]
    oracle, truth = dataset.ranks[split.pool], dataset.ranks[split.test]
    sizes = [len(split.start), *np.diff([*range(0, budget, batch_size), budget]).tolist()]

    times, counts = [], []
    for step, size in enumerate(sizes):
        began = thread_time()
        rows = chooser.query(size).rows if step else split.start
        queried = thread_time()
        answers = Answers.of(rows, oracle[rows])
        for engine in engines.values():
            engine.add(answers)
            engine.model()
        fitted = thread_time()
        predictions = [
            engine.model().predict(rows, engine.costs)
            for engine, rows in zip(engines.values(), tests, strict=True)
        ]
        times.append((queried - began, fitted - queried, thread_time() - fitted))
        counts.append([rank_counts(truth, ranks, len(dataset.scale)) for ranks in predictions])

    scores = count_metrics(np.array(counts))
    columns = {"step": np.arange(len(sizes)), "n_labels": np.cumsum(sizes)}
    columns |= {metric: scores[metric].mean(axis=1) for metric in METRICS}
    if len(models) > 1:
        for place, name in enumerate(models):
            columns |= {f"{metric}_{name}": scores[metric][:, place] for metric in METRICS}
    columns |= dict(zip(TIMES, np.transpose(times), strict=True))
    return {name: values.round(10) for name, values in columns.items()}
