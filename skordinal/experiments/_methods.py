"""What is compared: a strategy, with the models on which its labels are judged."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from .. import active, ordinal
from .._core import Block
from ..active import split_pipeline
from ..ordinal import RankModel
from ._names import MODELS, STRATEGIES, imported, known_name


class WarmREDSVM(ordinal.REDSVMClassifier):
    """REDSVM that starts each fit on a pool from the last, which is several times as fast.

    The result then depends on the order of the labels, within ``tol``. A run never varies it.
    """

    def _new_pool_model(
        self, n_grades: int, blocks: Sequence[Block], trusted: tuple[int, ...]
    ) -> RankModel:
        return replace(self._new_model(n_grades), warm_start=True)


_MAKE_MODEL: dict[str, Callable[[], Any]] = {
    "kelmor": lambda: ordinal.KELMORClassifier(),
    "redsvm": lambda: WarmREDSVM(cost="absolute"),
    "gpor": lambda: ordinal.GPORClassifier(cost="absolute"),
    "logistic": lambda: LogisticRegression(max_iter=1000),
    "forest": lambda: RandomForestClassifier(),
    "default": lambda: active.default_estimator(),
}


@dataclass(frozen=True)
class Method:
    """A strategy and its evaluated models, the first of which it may consult."""

    strategy: active.Strategy
    models: Mapping[str, Any]


def resolve_methods(strategies: Any, model: Any) -> dict[str, Method]:
    """The methods that the arguments of ``compare`` stand for, by label."""
    default = _models(model)
    methods = {}
    for label, entry in _labelled(strategies, "strategy"):
        if isinstance(entry, str) and "@" in entry:
            entry = tuple(entry.split("@", 1))
        strategy, models = (
            (entry[0], _models(entry[1])) if isinstance(entry, tuple) else (entry, default)
        )
        methods[label] = Method(_strategy(strategy, next(iter(models.values()))), models)
    return methods


def _models(model: Any) -> dict[str, Any]:
    return {label: _model(entry) for label, entry in _labelled(model, "model")}


def _model(model: Any) -> Any:
    if not isinstance(model, str):
        return model
    if ":" not in model:
        return _MAKE_MODEL[known_name(model, "model", MODELS)]()
    made = _made(model, "model")
    if not hasattr(made, "__sklearn_tags__") or not is_classifier(made):
        raise ValueError(f"The model {model} is not a scikit-learn classifier: it is {made!r}.")
    return made


def _made(name: str, kind: str) -> Any:
    """What ``module:Name`` holds or, if that is a class or a function, what it makes."""
    found = imported(name, kind)
    if not inspect.isclass(found) and not inspect.isfunction(found):
        return found
    try:
        return found()
    except Exception as error:
        raise ValueError(
            f"Cannot make the {kind} {name} without arguments: {error}. "
            "Make an instance in your module, and name that."
        ) from error


def _strategy(strategy: Any, model: Any) -> active.Strategy:
    if isinstance(strategy, str) and ":" in strategy:
        try:
            return _strategy(_made(strategy, "strategy"), model)
        except TypeError as error:
            raise ValueError(f"{strategy} cannot be compared. {error}") from error
    if isinstance(strategy, str):
        name, parameters = STRATEGIES[known_name(strategy, "strategy", STRATEGIES)]
        return getattr(active, name)(**parameters)
    if isinstance(strategy, active.Strategy):
        return strategy
    from ._skactiveml import wrap  # scikit-activeml is slow to import

    return wrap(strategy, split_pipeline(model)[1])


def _labelled(entries: Any, kind: str) -> Iterable[tuple[str, Any]]:
    if isinstance(entries, str):
        entries = [name for name in entries.split(",") if name.strip()]
    if isinstance(entries, Mapping):
        pairs = [(str(label), entry) for label, entry in entries.items()]
    else:
        entries = entries if isinstance(entries, list | tuple) else [entries]
        pairs = [(_label(entry), entry) for entry in entries]
    labels = [label for label, _ in pairs]
    if not labels:
        raise ValueError(f"Give at least one {kind}.")
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise ValueError(
            f"The {kind} {repeated[0]!r} is given twice. List it once or, from Python, tell "
            f"variants apart with a dictionary: {{label: {kind}}}."
        )
    return pairs


def _label(entry: Any) -> str:
    if isinstance(entry, str):
        parts = [part.strip() for part in entry.split("@")]
        return "@".join(
            part.rpartition(":")[2] if ":" in part else part.casefold() for part in parts
        )
    if isinstance(entry, tuple):
        return "@".join(map(_label, entry))
    if isinstance(entry, partial):
        entry = getattr(entry.func, "__self__", entry)
    return type(split_pipeline(entry)[1]).__name__
