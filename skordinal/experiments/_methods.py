"""What is compared: a strategy, with the models on which its labels are judged."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from .. import active, ordinal
from .._core import Block
from ..active import split_pipeline
from ..ordinal import RankModel
from ._names import MODELS, imported, known_name, labelled
from ._tags import tag_model, tag_strategy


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

    strategy: Any
    models: Mapping[str, Any]


def resolve_methods(strategies: Any, model: Any, *, of_tags: bool = False) -> dict[str, Method]:
    """The methods that the arguments of ``compare`` stand for, by label."""
    named_model = tag_model if of_tags else _grade_model
    as_strategy = tag_strategy if of_tags else active.as_strategy

    def models(entries: Any) -> dict[str, Any]:
        return {label: _model(entry, named_model) for label, entry in _labelled(entries, "model")}

    default = models(("mlrpa" if of_tags else "kelmor") if model is None else model)
    methods = {}
    for label, entry in _labelled(strategies, "strategy"):
        if isinstance(entry, str) and "@" in entry:
            entry = tuple(entry.split("@", 1))
        given, own = (entry[0], models(entry[1])) if isinstance(entry, tuple) else (entry, default)
        is_imported = isinstance(given, str) and ":" in given
        try:
            strategy = _made(given, "strategy") if is_imported else given
            methods[label] = Method(as_strategy(strategy, next(iter(own.values()))), own)
        except TypeError as error:
            if not is_imported:
                raise
            raise ValueError(f"{given} cannot be compared. {error}") from error
    return methods


def _grade_model(name: str) -> Any:
    return _MAKE_MODEL[known_name(name, "model", MODELS)]()


def _model(model: Any, named: Callable[[str], Any]) -> Any:
    if not isinstance(model, str):
        return model
    if ":" not in model:
        return named(model)
    made = _made(model, "model")
    if not hasattr(made, "__sklearn_tags__") or not (is_classifier(made) or is_regressor(made)):
        raise ValueError(f"The model {model} is not a scikit-learn classifier: it is {made!r}.")
    return made


def _made(name: str, kind: str) -> Any:
    """What ``module:Name`` holds or, if that is a class or a function of nothing, what it makes."""
    found = imported(name, kind)
    if not inspect.isclass(found) and not inspect.isfunction(found):
        return found
    if kind == "strategy" and inspect.isfunction(found) and found.__code__.co_argcount >= 2:
        return found  # a query function of modAL
    try:
        return found()
    except Exception as error:
        raise ValueError(
            f"Cannot make the {kind} {name} without arguments: {error}. "
            "Make an instance in your module, and name that."
        ) from error


def _labelled(entries: Any, kind: str) -> Iterable[tuple[str, Any]]:
    pairs = labelled(entries, kind, _label)
    labels = [label for label, _ in pairs]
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
        entry = getattr(entry.func, "__self__", entry.func)
    return getattr(entry, "__name__", None) or type(split_pipeline(entry)[1]).__name__
