"""GPOR as a rank model, on rows that are already scaled."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._core import Answers, cost_matrix, map_blocks
from .._model import Ability, RankModel, decide
from .calibration import forecast, no_forecasts, variance_factor
from .fit import Fit
from .habits import USUAL_HABITS
from .inference import Sites
from .intervals import grade_probabilities
from .prior import Prior

_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class GPORModel(RankModel):
    """Until it has learnt a row, the model does not know its features and has no fit."""

    n_grades: int
    fitted: Fit | None = None
    #: In a pool, what was foretold of each answer, by which the confidence is corrected.
    forecasts: np.ndarray = field(default_factory=no_forecasts)

    can = Ability.PROBABILITIES | Ability.RANGES | Ability.ANNOTATORS | Ability.IMPORTANCES

    def fit_for(self, X: np.ndarray) -> Fit:
        """The fit so far, which before any answer is the prior for rows like ``X``."""
        return self.fitted or Fit.blank(self.n_grades, X.shape[1])

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        old = self.fit_for(X).sites
        return self.refitted(
            np.vstack([old.X, X]),
            np.concatenate([old.answers.low, ranks]),
            np.concatenate([old.weights, np.ones(len(X)) if weights is None else weights]),
        )

    def refitted(self, X: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> Self:
        """This model on rows that begin with its own, though their scaling may have shifted."""
        answers = Answers.of(np.arange(len(X)), ranks)
        return replace(self, fitted=self.fit_for(X).given(X, answers, weights))

    def taught(self, X: np.ndarray, answers: Answers, n_known: int) -> Self:
        if not len(answers):
            return replace(self, fitted=None, forecasts=no_forecasts())
        fitted = self.fit_for(X).given(X[answers.rows], answers, np.ones(len(answers)))
        forecasts = no_forecasts(len(answers))
        if self.fitted:
            here, there = answers.shared_with(self.fitted.sites.answers)
            forecasts[here] = self.forecasts[there]
            # With several annotators, a surprise says more about them than about the model.
            if n_known and not fitted.prior.has_annotators:
                forecasts[n_known:] = forecast(self.fitted, X, answers[n_known:])
        return replace(self, fitted=fitted, forecasts=forecasts)

    @cached_property
    def _variance_factor(self) -> float:
        return variance_factor(self.forecasts)

    def predict_proba(self, X: Any) -> np.ndarray:
        fit, factor = self.fit_for(X), self._variance_factor

        def block_proba(block: slice) -> np.ndarray:
            mean, variance = fit.latent(X[block])
            return grade_probabilities(mean, factor * variance, fit.prior.cuts)

        return np.concatenate(map_blocks(block_proba, len(X), _BLOCK_ROWS))

    def predict(self, X: Any, costs: np.ndarray | None) -> np.ndarray:
        if costs is None or not np.array_equal(costs, cost_matrix("absolute", self.n_grades)):
            return decide(self.predict_proba(X), costs)
        # The median grade is the one that holds the mean, so the variance is not needed.
        fit = self.fit_for(X)
        mean, points = fit.posterior.mean, fit.prior.points
        means = map_blocks(lambda block: mean(points(X[block])), len(X), _BLOCK_ROWS)
        return np.searchsorted(fit.prior.cuts, np.concatenate(means))

    def importances(self, X: np.ndarray) -> np.ndarray:
        """Each feature's share of the relevance. One that is constant in ``X`` has none."""
        relevances = self.fit_for(X).prior.relevances
        varies = (X[0] != X).any(axis=0)
        relevances = relevances * varies if varies.any() else relevances
        return relevances / relevances.sum()

    def numbers(self) -> dict[str, Any] | None:
        if self.fitted is None:
            return None
        return {
            "offsets": self.fitted.prior.offsets.tolist(),
            "log_widths": self.fitted.prior.log_widths.tolist(),
            "habits": self.fitted.prior.habits.tolist(),
            "precision": self.fitted.sites.precision.tolist(),
            "target": self.fitted.sites.target.tolist(),
            "forecasts": self.forecasts.tolist(),
            "n_tuned": self.fitted.n_tuned,
        }

    def restored(self, X: np.ndarray, answers: Answers, numbers: dict[str, Any] | None) -> Self:
        if numbers is None:
            return self.taught(X, answers, 0)
        offsets, log_widths, habits, precision, target = (
            np.array(numbers[name], dtype=float)
            for name in ("offsets", "log_widths", "habits", "precision", "target")
        )
        prior = Prior(self.n_grades, offsets, log_widths, habits.reshape(-1, len(USUAL_HABITS)))
        sites = Sites(X[answers.rows], answers, np.ones(len(answers)), precision, target)
        fitted = Fit.of(prior, sites, numbers["n_tuned"])
        return replace(self, fitted=fitted, forecasts=np.array(numbers["forecasts"], dtype=float))
