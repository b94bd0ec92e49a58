"""GPOR as a rank model, on rows that are already scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._core import Answers, Block, cost_matrix, map_blocks, one_blas_thread
from .._model import Ability, RankModel, decide
from . import storage
from .calibration import forecast, no_forecasts, variance_factor
from .fit import BLOCK_ROWS, Fit
from .hyperprior import Hyperprior
from .intervals import grade_probabilities
from .layout import Layout
from .learning import learnt


@dataclass(frozen=True, eq=False)
class GPORModel(RankModel):
    """Until it has learnt a row, the model does not know its features and has no fit."""

    n_grades: int
    fitted: Fit | None = None
    #: In a pool, what was foretold of each answer, by which the confidence is corrected.
    forecasts: np.ndarray = field(default_factory=no_forecasts)
    blocks: tuple[Block, ...] = ()
    trusted: tuple[int, ...] = ()

    can = Ability.RANGES | Ability.ANNOTATORS | Ability.IMPORTANCES | Ability.THREADS

    @classmethod
    def blank(cls, n_grades: int, blocks: Sequence[Block] = (), trusted: tuple = ()) -> Self:
        return cls(n_grades, blocks=tuple(blocks), trusted=trusted)

    def cleared(self) -> Self:
        return self.blank(self.n_grades, self.blocks, self.trusted)

    def fit_for(self, X: np.ndarray) -> Fit:
        """The fit so far, which before any answer is the prior for rows like ``X``."""
        return self.fitted or Fit.blank(self._hyperprior(Layout.of(X, self.blocks)))

    def refitted(self, X: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> Self:
        """This model on rows that begin with its own, though their scaling may have shifted."""
        answers = Answers.of(np.arange(len(X)), ranks)
        hyperprior = self._hyperprior(Layout.of(X, self.blocks))
        return replace(self, fitted=learnt(self.fit_for(X), hyperprior, X, answers, weights))

    @one_blas_thread()
    def taught(
        self, X: np.ndarray, answers: Answers, n_known: int, weights: np.ndarray | None = None
    ) -> Self:
        if not len(answers):
            return self.cleared()
        weights = np.ones(len(answers)) if weights is None else weights
        old = self.fit_for(X)
        hyperprior = self._hyperprior(old.prior.layout)
        fitted = learnt(old, hyperprior, X[answers.rows], answers, weights)
        forecasts = no_forecasts(len(answers))
        if self.fitted:
            here, there = answers.shared_with(self.fitted.answers)
            forecasts[here] = self.forecasts[there]
            # With several annotators, a surprise says more about them than about the model.
            if n_known and not fitted.prior.has_annotators:
                forecasts[n_known:] = forecast(self.fitted, X, answers[n_known:])
        return replace(self, fitted=fitted, forecasts=forecasts)

    @property
    def n_foretold(self) -> int:
        """How many of the latest answers in a row had the grade that was predicted for them."""
        is_right = (self.forecasts[:, 0] < 0) & (self.forecasts[:, 1] > 0)
        return int(np.logical_and.accumulate(is_right[::-1]).sum())

    @cached_property
    def _variance_factor(self) -> float:
        return variance_factor(self.forecasts)

    @one_blas_thread()
    def predict_proba(self, X: Any) -> np.ndarray:
        fit, factor = self.fit_for(X), self._variance_factor

        def block_proba(block: slice) -> np.ndarray:
            mean, variance = fit.latent(X[block])
            return grade_probabilities(mean, factor * variance, fit.prior.cuts)

        return np.concatenate(map_blocks(block_proba, len(X), BLOCK_ROWS))

    def predict(self, X: Any, costs: np.ndarray | None) -> np.ndarray:
        if costs is None or not np.array_equal(costs, cost_matrix("absolute", self.n_grades)):
            return decide(self.predict_proba(X), costs)
        # The median grade is the one that holds the mean, so the variance is not needed.
        fit = self.fit_for(X)
        means = map_blocks(lambda block: fit.mean(X[block]), len(X), BLOCK_ROWS)
        return np.searchsorted(fit.prior.cuts, np.concatenate(means))

    @one_blas_thread()
    def held_out_proba(
        self, X: np.ndarray, answers: Answers, which: np.ndarray | None = None
    ) -> np.ndarray:
        """Other annotators' answers about the same row are not left out."""
        fit, wanted = self.fit_for(X), answers if which is None else answers[which]
        here, there = wanted.shared_with(fit.answers)
        unlearnt, moments = np.delete(np.arange(len(wanted)), here), np.empty((2, len(wanted)))
        if len(here):
            moments[:, here] = fit.cavities_of(there)
        if len(unlearnt):
            moments[:, unlearnt] = fit.latent(X[wanted.rows[unlearnt]])
        return grade_probabilities(moments[0], self._variance_factor * moments[1], fit.prior.cuts)

    def importances(self, X: np.ndarray) -> np.ndarray:
        """Each feature's share of the relevance. One that is constant in ``X`` has none."""
        prior = self.fit_for(X).prior
        shares = prior.relevances * prior.layout.variances
        return shares / shares.sum()

    def numbers(self) -> dict[str, Any] | None:
        if self.fitted is None:
            return None
        return storage.numbers_of(self.fitted) | {"forecasts": self.forecasts.tolist()}

    def restored(self, X: np.ndarray, answers: Answers, numbers: dict[str, Any] | None) -> Self:
        if numbers is None:
            return self.taught(X, answers, 0)
        hyperprior, weights = self._hyperprior(Layout.of(X, self.blocks)), np.ones(len(answers))
        fitted = storage.resumed(numbers, hyperprior, X[answers.rows], answers, weights)
        return replace(self, fitted=fitted, forecasts=np.array(numbers["forecasts"], dtype=float))

    def stored(self) -> dict[str, Any]:
        """All that predicting needs, as plain values and arrays, for ``restore``."""
        if self.fitted is None:
            raise ValueError("There is no model to store yet. Grade some rows first.")
        return {"kind": "gpor", "forecasts": self.forecasts} | storage.arrays_of(self.fitted)

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        fitted = storage.predictor(stored)
        model = cls(fitted.prior.n_grades, fitted, np.array(stored["forecasts"], dtype=float))
        # Arrays that do not fit together raise here, in NumPy's products.
        model.predict_proba(fitted.posteriors[0].basis.X[:1])
        return model

    def _hyperprior(self, layout: Layout) -> Hyperprior:
        return Hyperprior(self.n_grades, layout, self.trusted)
