"""The inside of an ordinal estimator."""

from abc import ABC, abstractmethod
from enum import Flag, auto
from typing import Any, Self

import numpy as np

from .._core import Answers

_FOLDS = 5


class Ability(Flag):
    """What a model can do, beyond learning single grades and predicting them."""

    #: ``taught`` copes with ranges, and with answers corrected or withdrawn.
    RANGES = auto()
    #: It weighs several answers about a row, and its ``fit_for`` judges those who gave them.
    ANNOTATORS = auto()
    #: It has ``importances``.
    IMPORTANCES = auto()
    #: Several threads may predict with it at once.
    THREADS = auto()


class RankModel(ABC):
    """A model of ranks 0 to ``n_grades - 1``, on input that is already validated.

    A model never changes: learning returns a new one, so a failure loses nothing. A model that
    has learnt nothing must still predict. Learners use these directly, and so pay for no
    validation inside their loop.
    """

    n_grades: int
    can = Ability.THREADS

    @abstractmethod
    def cleared(self) -> Self:
        """This model, had it learnt nothing."""

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """This model after it has also learnt the given rows. One for pools has only ``taught``."""
        raise NotImplementedError

    @abstractmethod
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of every rank of the scale, for each row."""

    def proba_among(self, X: Any, ranks: np.ndarray) -> np.ndarray:
        """The probability of each of ``ranks``, given that a row has one of them."""
        proba = self.predict_proba(X)[:, ranks]
        return proba if len(ranks) == self.n_grades else among(proba, True)

    def predict(self, X: Any, costs: np.ndarray | None) -> np.ndarray:
        """The rank of least expected cost for each row; without costs, the likeliest."""
        return decide(self.predict_proba(X), costs)

    def taught(
        self, X: np.ndarray, answers: Answers, n_known: int, weights: np.ndarray | None = None
    ) -> Self:
        """This model given ``answers`` on the pool ``X``, the first ``n_known`` already learnt."""
        new = n_known + np.flatnonzero(answers.exact[n_known:])
        if not len(new):
            return self
        weights = None if weights is None else weights[new]
        return self.extended(X[answers.rows[new]], answers.low[new], weights)

    def held_out_proba(
        self, X: np.ndarray, answers: Answers, which: np.ndarray | None = None
    ) -> np.ndarray:
        """For each answer that was taught, or for ``which``, the probabilities without it."""
        folds = np.unique(answers.rows, return_inverse=True)[1] % _FOLDS
        proba = np.empty((len(answers), self.n_grades))
        for fold in np.unique(folds):
            model = self.cleared().taught(X, answers[folds != fold], 0)
            proba[folds == fold] = model.predict_proba(X[answers.rows[folds == fold]])
        return proba if which is None else proba[which]

    def finish(self) -> None:
        """Do any work that was put off, and so let go of the pool."""
        return

    def numbers(self) -> dict[str, Any] | None:
        """As plain numbers, whatever this model could not work out again from its answers."""
        return None

    def restored(self, X: np.ndarray, answers: Answers, numbers: dict[str, Any] | None) -> Self:
        """From a model that has learnt nothing, the one that gave ``numbers``."""
        return self.taught(X, answers, 0)

    def regraded(self, new_ranks: np.ndarray, n_grades: int) -> Self:
        """This model on a longer scale, where the old rank i has become ``new_ranks[i]``."""
        raise ValueError(
            "This model cannot add a grade to its scale. List every grade in order=, or in "
            "classes= on the first call of partial_fit."
        )


def spread(positions: np.ndarray) -> np.ndarray:
    """A number from 0 to 1 for each position. Those below any bound are an even sample."""
    # Multiples of the golden ratio are spread evenly modulo 1.
    return positions * 0.6180339887498949 % 1


def among(proba: np.ndarray, allowed: np.ndarray | bool) -> np.ndarray:
    """The probabilities, given that each row has one of the ``allowed`` grades."""
    # The floor matters when all the mass lies on the other grades.
    proba = np.maximum(proba, np.finfo(float).tiny) * allowed
    return proba / proba.sum(axis=1, keepdims=True)


def decide(proba: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """The column of least expected cost for each row; without costs, the likeliest."""
    return proba.argmax(axis=1) if costs is None else (proba @ costs).argmin(axis=1)
