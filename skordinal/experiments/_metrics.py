"""The metrics of a comparison: our own by name, and any scikit-learn scorer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from ..metrics import SIGNS
from ._names import METRICS, TAG_METRICS, imported, labelled
from ._predictions import NoProbabilities, Predictions
from ._protocol import TIMES
from ._statistics import STEP, USUAL_METRICS


@dataclass(frozen=True)
class Metric:
    """One of our own, by its name, or a scorer."""

    label: str
    source: str | Callable[..., float]

    @property
    def title(self) -> str:
        return METRICS[self.source] if isinstance(self.source, str) else self.label

    @property
    def higher_is_better(self) -> bool:
        return not isinstance(self.source, str) or SIGNS[self.source] > 0

    def of(self, run: Predictions) -> np.ndarray:
        """The values by step and model."""
        if isinstance(self.source, str):
            return run.metric(self.source)
        try:
            return run.scored(self.source)
        except NoProbabilities:
            raise
        except Exception as error:  # Whatever a user's scorer may raise.
            raise ValueError(
                f"The metric {self.label} failed: {type(error).__name__}: {error} A scorer is "
                "called as scorer(model, X, y); sklearn.metrics.make_scorer makes one of a metric."
            ) from error


def resolve_metrics(metrics: Any) -> list[Metric]:
    """The metrics that the argument of ``compare`` stands for."""
    pairs = labelled(USUAL_METRICS if metrics is None else metrics, "metric", _label)
    resolved = [Metric(label, _source(entry)) for label, entry in pairs]
    taken = {*STEP, *TIMES, *USUAL_METRICS}
    for metric in resolved:
        is_usual = metric.label in USUAL_METRICS and metric.source == metric.label
        is_word = re.fullmatch(r"\w[\w .-]*", metric.label)
        if (metric.label in taken and not is_usual) or not is_word:
            raise ValueError(
                f"The name {metric.label!r} is taken, or will not do for a column and a file. "
                "List a metric once or, from Python, name it in a dictionary: {label: metric}."
            )
        taken.add(metric.label)
    return resolved


def resolve_tag_metrics(metrics: Any) -> dict[str, str]:
    """The titles of the ranking metrics that ``metrics`` names. A run on tags holds all four."""
    names = [_label(name) for name, _ in labelled(metrics or TAG_METRICS, "metric", _label)]
    if unknown := [name for name in names if name not in TAG_METRICS]:
        raise ValueError(
            f"Unknown metric of tags {unknown[0]!r}. Choose from: {', '.join(TAG_METRICS)}."
        )
    return {name: TAG_METRICS[name] for name in names}


def needs_probabilities(metrics: Sequence[Metric], grades: np.ndarray) -> bool:
    """Try the metrics on made-up predictions, so that a wrong one is found before any work."""
    ranks, even = np.arange(len(grades)), np.full((1, 1, len(grades), len(grades)), 1 / len(grades))
    run = grades, np.array(["model"]), ranks, ranks, ranks, ranks[None, None], np.zeros((1, 1))
    for metric in metrics:
        metric.of(Predictions(*run, even))
    try:
        for metric in metrics:
            metric.of(Predictions(*run))
    except NoProbabilities:
        return True
    return False


def _source(entry: Any) -> Any:
    if isinstance(entry, str) and ":" in entry:
        entry = imported(entry, "metric")
    if callable(entry):
        return entry
    name = _label(entry)
    if name in METRICS:
        return name
    if name in get_scorer_names():
        return get_scorer(name)
    raise ValueError(
        f"Unknown metric {entry!r}. Choose from: {', '.join(METRICS)}; or name one of "
        "scikit-learn's scorers, such as f1_macro, or your own as module:name."
    )


def _label(entry: Any) -> str:
    if not isinstance(entry, str):
        return getattr(entry, "__name__", "score").strip("<>")
    name = entry.strip()
    return name.rpartition(":")[2] if ":" in name else name.casefold().replace("-", "_")
