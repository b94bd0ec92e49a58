"""Any pool strategy of scikit-activeml, on the strategy contract."""

import inspect
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from skactiveml import pool as strategies
from skactiveml.base import SingleAnnotatorPoolQueryStrategy
from skactiveml.classifier import MixtureModelClassifier, ParzenWindowClassifier, SklearnClassifier
from skactiveml.regressor import NICKernelRegressor, SklearnRegressor
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

from .._pool import Pool
from ..strategies._base import Selection, Strategy, check_batch_size
from ._picks import checked_picks


def wrap(strategy: Any, estimator: Any) -> Strategy:
    """``strategy``, or a ``partial`` of its ``query``, with the models that ``query`` needs."""
    given = {}
    if isinstance(strategy, partial) and hasattr(strategy.func, "__self__"):
        strategy, given = strategy.func.__self__, strategy.keywords
    if not isinstance(strategy, SingleAnnotatorPoolQueryStrategy):
        raise TypeError(
            "Of scikit-activeml's strategies, only those for a pool and one annotator can be "
            f"used; got {strategy!r}."
        )
    inner = strategy
    while hasattr(inner, "query_strategy"):  # its wrappers pass their arguments on
        inner = inner.query_strategy
    arguments = {
        name: _model_for(name, inner, estimator)
        for name, parameter in inspect.signature(inner.query).parameters.items()
        if parameter.default is parameter.empty
        and parameter.kind is not parameter.VAR_KEYWORD
        and name not in {"X", "y", *given}
    }
    return SkactivemlStrategy(strategy, arguments | given)


def _model_for(argument: str, strategy: Any, estimator: Any) -> Any:
    by_density = (strategies.ProbabilisticAL, strategies.EpistemicUncertaintySampling)
    if argument == "discriminator" or isinstance(strategy, by_density):
        return ParzenWindowClassifier()
    if isinstance(strategy, strategies.FourDs):
        return MixtureModelClassifier()
    if isinstance(strategy, strategies.RegressionTreeBasedAL):
        return SklearnRegressor(DecisionTreeRegressor(min_samples_leaf=2))
    if argument in ("clf", "estimator"):
        return SklearnClassifier(estimator)
    if argument == "ensemble":
        return SklearnClassifier(RandomForestClassifier(n_estimators=10))
    if argument == "reg":
        return NICKernelRegressor()
    raise ValueError(
        f"{type(strategy).__name__}.query needs {argument!r}. Pass the strategy as "
        f"functools.partial(strategy.query, {argument}=...)."
    )


class SkactivemlStrategy(Strategy):
    """Calls ``strategy.query(X, ranks, **arguments)``, which picks its own batches."""

    needs_model = False

    def __init__(self, strategy: Any, arguments: dict[str, Any]) -> None:
        self.strategy = strategy
        self.arguments = arguments

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        raise TypeError("A scikit-activeml strategy picks its own rows: call select.")

    def select(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> Selection:
        check_batch_size(batch_size, len(pool.candidates))
        if "skactiveml" not in pool.state:  # some strategies carry state from query to query
            ready = partial(_on_ranks, n_grades=len(pool.scale), seed=int(rng.integers(2**31)))
            arguments = {name: ready(value) for name, value in self.arguments.items()}
            if "discriminator" in arguments:  # it learns labelled against unlabelled
                arguments["discriminator"].set_params(classes=None)
            pool.state["skactiveml"] = ready(self.strategy), arguments
        strategy, arguments = pool.state["skactiveml"]
        y, grades = np.full(len(pool.X), np.nan), pool.answers[pool.answers.exact]
        y[grades.rows] = grades.low
        if len(pool.candidates) < np.isnan(y).sum():  # Not every strategy takes candidates.
            arguments = {**arguments, "candidates": pool.candidates}
        with config_context(transform_output="default"):  # It indexes what transformers return.
            picks = strategy.query(X=pool.X.copy(), y=y, batch_size=batch_size, **arguments)
        return checked_picks(type(strategy).__name__, np.ravel(picks), pool.candidates, batch_size)


def _on_ranks(value: Any, n_grades: int, seed: int) -> Any:
    """A copy of a strategy or model that takes ranks, with NaN for gaps, and is seeded."""
    if isinstance(value, list):
        return [_on_ranks(member, n_grades, seed + place) for place, member in enumerate(value)]
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return deepcopy(value)
    ranks = list(range(n_grades))
    changes: dict[str, Any] = {}
    for name, current in value.get_params(deep=False).items():
        if name == "classes" or (
            name == "order" and type(value).__module__.startswith("skordinal.")
        ):
            changes[name] = ranks
        elif name == "missing_label":
            changes[name] = np.nan
        elif name == "random_state" and current is None:
            changes[name] = seed
        elif name == "cluster_algo_dict" and value.cluster_algo is KMeans:
            changes[name] = {"random_state": seed} | (current or {})  # Clue leaves it unseeded
        elif hasattr(current, "get_params"):
            changes[name] = _on_ranks(current, n_grades, seed)
    return clone(value).set_params(**changes)
