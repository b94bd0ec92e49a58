"""A comparison on multi-label data: its models, its strategies and its learning curve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import thread_time
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import active, multilabel
from .._core import take
from ..metrics import label_probabilities, label_scores, ranking_metrics
from ..ordinal import seeded
from ._dataset import Dataset, Split
from ._names import TAG_METRICS, TAG_MODELS, TAG_STRATEGIES, known_name
from ._protocol import TIMES, featurised, step_sizes

_MAKE_MODEL = {
    "mlrpa": multilabel.MLRPAClassifier,
    "mmp": multilabel.MMPClassifier,
    "br-pa": multilabel.BRPAClassifier,
    "br-perceptron": multilabel.BRPerceptronClassifier,
    "br-logistic": multilabel.BRLogisticClassifier,
    "ml-knn": multilabel.MLkNNClassifier,
}
_MAKE_STRATEGY: dict[str, Callable[[], Any]] = {
    "tag-sampling": lambda: active.TagSampling(),
    "threshold": lambda: "threshold",
    "random": lambda: active.RandomSampling(),
}


def tag_model(name: str) -> Any:
    return _MAKE_MODEL[known_name(name, "model of tags", TAG_MODELS)]()


def tag_strategy(strategy: Any, model: Any) -> Any:
    """A ``Strategy``, a function that modAL would take, or "threshold"."""
    if isinstance(strategy, str):
        return _MAKE_STRATEGY[known_name(strategy, "strategy for tags", TAG_STRATEGIES)]()
    if isinstance(strategy, type):
        strategy = strategy()
    if not isinstance(strategy, active.Strategy) and not callable(strategy):
        raise TypeError(
            f"A strategy for tags is one of {', '.join(TAG_STRATEGIES)}, a Strategy such as "
            f"TagSampling(), or a query function of modAL; got {strategy!r}."
        )
    return strategy


@dataclass
class _Learner:
    """What a query function of modAL asks of a learner."""

    estimator: Any
    X_training: Any
    y_training: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return label_probabilities(self.estimator, X)


def tag_curve(
    dataset: Dataset,
    *,
    split: Split,
    strategy: Any,
    models: Mapping[str, Any],
    budget: int,
    batch_size: int,
    keep_probabilities: bool = False,
) -> dict[str, Any]:
    """Run a strategy on one split. Step 0 is the start; a metric is the mean over ``models``."""
    if dataset.featuriser is None:
        pool, test = take(dataset.X, split.pool), take(dataset.X, split.test)
    else:
        pool, test, _ = featurised(dataset, split)
    if dataset.scaler is not None:
        scaler = clone(dataset.scaler).set_output(transform="default").fit(pool)
        pool, test = scaler.transform(pool), scaler.transform(test)
    oracle, truth = dataset.Y[split.pool], dataset.Y[split.test]
    estimators = [seeded(model, split.seed) for model in models.values()]
    sizes, rng = step_sizes(split, budget, batch_size), np.random.default_rng(split.seed)

    tagged, scores, times = np.empty(0, np.intp), [], []
    for step, size in enumerate(sizes):
        clock = [thread_time()]
        asked = split.start
        if step:
            left = np.delete(np.arange(len(oracle)), tagged)
            learner = _Learner(estimators[0], take(pool, tagged), oracle[tagged])
            asked = left[_choose(strategy, learner, take(pool, left), size, rng)]
        tagged = np.concatenate([tagged, asked])
        clock.append(thread_time())
        for estimator in estimators:
            if isinstance(estimator, multilabel.OnlineRanker):
                estimator.partial_fit(take(pool, asked), oracle[asked])
            else:
                estimator.fit(take(pool, tagged), oracle[tagged])
        clock.append(thread_time())
        predicted = [label_scores(estimator, test) for estimator in estimators]
        times.append(np.diff([*clock, thread_time()]))
        scores.append([ranking_metrics(truth, each) for each in predicted])

    columns = {"step": np.arange(len(sizes)), "n_labels": np.cumsum(sizes)}
    for name in TAG_METRICS:
        columns[name] = np.mean([[one[name] for one in step] for step in scores], axis=1).round(10)
    return columns | dict(zip(TIMES, np.round(times, 10).T, strict=True))


def _choose(
    strategy: Any, learner: _Learner, X: Any, n: int, rng: np.random.Generator
) -> np.ndarray:
    if isinstance(strategy, active.Strategy):
        estimators = [learner.estimator]
        return active.choose_by_estimators(strategy, estimators, learner.X_training, X, n, rng)[0]
    if strategy == "threshold":
        return active.nearest_threshold([learner.estimator], X, n, rng)[0]
    found = strategy(learner, X, n_instances=n)
    picks = np.ravel(found[0] if isinstance(found, tuple) else found)
    if len(np.unique(picks)) != n:
        raise ValueError(f"The strategy must pick {n} distinct rows; it picked {picks.tolist()}.")
    return picks
