"""The protocol of He (2022): shared splits and starting rows, and a test score after each query."""

import math
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from time import thread_time
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import gen_batches

from .._core import Answers, take
from ..active import Engine, RandomSampling, Strategy, split_pipeline
from ..metrics import rps_by_row
from ..ordinal import OrdinalEstimator, decide
from ._dataset import Dataset, Split
from ._predictions import Predictions
from ._statistics import USUAL_METRICS
from ._task import ARRAYS

#: CPU seconds spent choosing rows, updating the evaluated models, and predicting the test rows.
TIMES = ["query_seconds", "fit_seconds", "predict_seconds"]
# Probabilities are scored many steps at a time, which is quicker, up to this many.
_SCORED_AT_ONCE = 2**17


def resolve_budget(dataset: Dataset, splits: list[Split], budget: int | None) -> int:
    """The rows to query: by default 20 for each grade or 100 with tags, or all that there are."""
    room = min(len(split.pool) - len(split.start) for split in splits)
    if budget is None:
        budget = min(20 * len(dataset.scale) if dataset.Y is None else 100, max(room, 1))
    if budget > room:
        raise ValueError(
            f"The budget of {budget} is above the pool size: {dataset.name} has {room} rows to "
            f"query, besides its test and starting rows. Give a budget of at most {room}."
        )
    return budget


def step_sizes(split: Split, budget: int, batch_size: int) -> list[int]:
    """The rows that each step labels, the start first."""
    return [len(split.start), *np.diff([*range(0, budget, batch_size), budget]).tolist()]


def make_engines(
    dataset: Dataset, split: Split, strategy: Strategy, models: Mapping[str, Any]
) -> list[tuple[Engine, Any]]:
    """For each model an engine and its test rows. The first chooses, and the rest are taught."""
    engines: list[tuple[Engine, Any]] = []
    for model in models.values():
        if dataset.featuriser is None or (dataset.is_typed and isinstance(model, Pipeline)):
            pool, test, blocks = take(dataset.X, split.pool), take(dataset.X, split.test), None
        else:
            pool, test, blocks = featurised(dataset, split)
        # GPOR and the default model scale the pool for themselves, by the kinds of its columns.
        scales_itself = isinstance(model, OrdinalEstimator) and model._pool_scaler(()) is not None
        if dataset.scaler is not None and not scales_itself and not isinstance(model, Pipeline):
            model = make_pipeline(dataset.scaler, model)
        chooser = RandomSampling() if engines else strategy
        engine = Engine(pool, dataset.scale, model, chooser, split.seed, blocks=blocks)
        engines.append((engine, engine.space.transform(test)))
    return engines


@lru_cache(maxsize=1)  # reading cells can take longer than a run, and a split's runs come together
def featurised(dataset: Dataset, split: Split) -> tuple[np.ndarray, np.ndarray, Any]:
    """The features of the pool and of the test rows, which have no say in them."""
    featuriser, rows = deepcopy(dataset.featuriser), dataset.X.iloc
    pool = featuriser.fit_transform(rows[split.pool])
    test = featuriser.transform(rows[split.test])
    pool.flags.writeable = test.flags.writeable = False
    return pool, test, featuriser.blocks_


def learning_curve(
    dataset: Dataset,
    *,
    split: Split,
    strategy: Strategy,
    models: Mapping[str, Any],
    budget: int,
    batch_size: int,
    keep_probabilities: bool = False,
) -> dict[str, Any]:
    """Run a strategy on one split. Step 0 is the start; a metric is the mean over ``models``."""
    engines = make_engines(dataset, split, strategy, models)
    are_ours = [isinstance(split_pipeline(one)[1], OrdinalEstimator) for one in models.values()]
    oracle, truth = dataset.ranks[split.pool], dataset.ranks[split.test]
    sizes = step_sizes(split, budget, batch_size)
    shape = len(sizes), len(models), len(truth), len(dataset.scale)
    ranks, rps = np.empty(shape[:3], np.min_scalar_type(shape[3])), np.empty(shape[:2])
    kept = np.empty(shape, np.float32) if keep_probabilities else None

    times, asked = [], []
    for steps in gen_batches(len(sizes), max(1, _SCORED_AT_ONCE // math.prod(shape[1:]))):
        proba = np.empty((steps.stop - steps.start, *shape[1:]))
        for at, step in enumerate(range(steps.start, steps.stop)):
            began = thread_time()
            asked.append(engines[0][0].query(sizes[step]).rows if step else split.start)
            querying, fitting, predicting = thread_time() - began, 0.0, 0.0
            answers = Answers.of(asked[-1], oracle[asked[-1]])
            for place, (engine, test) in enumerate(engines):
                began = thread_time()
                engine.add(answers)
                model = engine.model()
                fitted = thread_time()
                own = model.predict_proba(test)
                # Another's classifier need not predict its likeliest class.
                guess = decide(own, engine.costs) if are_ours[place] else model.predict(test, None)
                fitting, predicting = fitting + fitted - began, predicting + thread_time() - fitted
                ranks[step, place], proba[at, place] = guess, own
            times.append((querying, fitting, predicting))
        rps[steps] = rps_by_row(truth, proba).sum(axis=-1)
        if kept is not None:
            kept[steps] = proba

    predictions = Predictions(
        *(dataset.scale.grades, np.array(list(models)), dataset.as_given(split.test), truth),
        *(dataset.as_given(split.pool[np.concatenate(asked)]), ranks, rps / len(truth), kept),
    )
    columns = {"step": np.arange(len(sizes)), "n_labels": np.cumsum(sizes)}
    columns |= predictions.columns({name: predictions.metric(name) for name in USUAL_METRICS})
    columns |= dict(zip(TIMES, np.round(times, 10).T, strict=True))
    return columns | {ARRAYS: predictions.arrays()}
