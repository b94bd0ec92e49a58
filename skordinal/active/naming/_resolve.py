"""From whatever stands for a strategy to an instance of ``Strategy``."""

import inspect
from functools import partial
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator

from .._engine import split_pipeline
from ..strategies._base import Strategy
from ._modal import ModalStrategy
from ._names import STRATEGIES, named_strategy


def as_strategy(strategy: Any, estimator: Any) -> Strategy:
    """The strategy that a user's argument stands for. ``estimator`` is the model it may consult.

    It may be one of ours, as an instance, a class or a name; a pool strategy of scikit-activeml,
    or a ``partial`` of its ``query``; or a function that modAL would take.
    """
    if isinstance(strategy, str):
        if (named := named_strategy(strategy)) is None:
            raise ValueError(
                f"Unknown strategy {strategy!r}. Choose from: {', '.join(STRATEGIES)}."
            )
        return getattr(import_module("..", __package__), named.maker)(**named.parameters)
    if inspect.isclass(strategy) and issubclass(strategy, BaseEstimator):
        strategy = strategy()
    if isinstance(strategy, Strategy):
        return strategy
    if hasattr(strategy, "_strategy"):  # one of ours, adapted to scikit-activeml
        return strategy._strategy()
    owner = getattr(strategy.func, "__self__", None) if isinstance(strategy, partial) else strategy
    if hasattr(owner, "query") and isinstance(owner, BaseEstimator):
        from ._skactiveml import wrap  # scikit-activeml is slow to import

        return wrap(strategy, split_pipeline(estimator)[1])
    if callable(strategy) and not inspect.isclass(strategy):
        return ModalStrategy(strategy, split_pipeline(estimator)[1])
    raise TypeError(
        "A strategy is one of skordinal.active or its name, a pool strategy of scikit-activeml, "
        f"or a query function of modAL; got {strategy!r}."
    )
