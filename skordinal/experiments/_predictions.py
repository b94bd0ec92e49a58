"""What a run predicted at each step, from which any metric can be worked out later."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from ..metrics import count_metrics, rank_counts


@dataclass(frozen=True, eq=False)
class Predictions:
    """One run's predictions. Rows are positions in the data, and ranks count from 0.

    Attributes
    ----------
    grades : ndarray of shape (n_grades,)
        Lowest first.
    models : ndarray of shape (n_models,)
        The names of the models that were scored.
    test_rows, true_ranks : ndarray of shape (n_test,)
    labelled_rows : ndarray
        In the order in which they were asked for, the starting rows first.
    ranks : ndarray of shape (n_steps, n_models, n_test)
        The predicted ones.
    rps : ndarray of shape (n_steps, n_models)
        The ranked probability score.
    probabilities : ndarray of shape (n_steps, n_models, n_test, n_grades), or None
        Lowest grade first, if they were kept.
    """

    grades: np.ndarray
    models: np.ndarray
    test_rows: np.ndarray
    true_ranks: np.ndarray
    labelled_rows: np.ndarray
    ranks: np.ndarray
    rps: np.ndarray
    probabilities: np.ndarray | None = None

    def arrays(self) -> dict[str, np.ndarray]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in values.items() if array is not None}

    def metric(self, name: str) -> np.ndarray:
        """One of our own metrics, by step and model."""
        return self.rps if name == "rps" else self._counted[name]

    def scored(self, scorer: Callable[..., float]) -> np.ndarray:
        """A scikit-learn scorer's values, by step and model.

        Grades that are not whole numbers reach it as ranks, since it would order words by their
        spelling. It is given the grades themselves only if it refuses those.
        """
        texts = list(map(str, self.grades.tolist()))
        numbers = np.arange(len(texts))
        with suppress(ValueError):
            numbers = np.array([int(text.removesuffix(".0")) for text in texts])
        try:
            return self._replayed(scorer, numbers)
        except (ValueError, TypeError, KeyError):
            if self.grades.dtype.kind in "iu":
                raise
            return self._replayed(scorer, self.grades)

    def columns(self, scores: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Each metric's mean over the models and, if they are several, its value for each."""
        columns = {name: values.mean(axis=1) for name, values in scores.items()}
        for place, model in enumerate(self.models.tolist() if len(self.models) > 1 else []):
            columns |= {f"{name}_{model}": values[:, place] for name, values in scores.items()}
        return {name: values.round(10) for name, values in columns.items()}

    @cached_property
    def _counted(self) -> dict[str, np.ndarray]:
        true, n_grades = self.true_ranks, len(self.grades)
        counts = [[rank_counts(true, ranks, n_grades) for ranks in step] for step in self.ranks]
        return count_metrics(np.array(counts))

    def _replayed(self, scorer: Callable[..., float], labels: np.ndarray) -> np.ndarray:
        columns, rows = np.argsort(labels), np.arange(len(self.true_ranks))[:, None]
        values = np.empty(self.rps.shape)
        for at in np.ndindex(values.shape):
            proba = None if self.probabilities is None else self.probabilities[at][:, columns]
            model = _Replay(labels, labels[self.ranks[at]], proba)
            values[at] = scorer(model, rows, labels[self.true_ranks])
        return values


class NoProbabilities(Exception):
    """A scorer has asked for probabilities that were not kept."""


class _Replay(ClassifierMixin, BaseEstimator):
    """Stands in for a model at one step. Its only feature is the row's number."""

    def __init__(self, order: np.ndarray, predicted: np.ndarray, proba: np.ndarray | None) -> None:
        self.order, self.predicted, self.proba = order, predicted, proba
        self.classes_ = np.sort(order)

    def predict(self, X: Any) -> np.ndarray:
        return self.predicted[X[:, 0]]

    def predict_proba(self, X: Any) -> np.ndarray:
        if self.proba is None:
            raise NoProbabilities
        proba = self.proba[X[:, 0]].astype(float)
        return proba / proba.sum(axis=1, keepdims=True)
