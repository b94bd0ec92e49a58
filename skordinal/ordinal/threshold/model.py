"""A regressor and its cuts as a rank model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.model_selection import check_cv

from ..._core import Answers, take
from .._model import RankModel
from .._refitted import fitted_clone
from .cuts import Cuts

#: A regressor that refuses fewer rows than this, as one of neighbours may, gets them repeated.
_ENOUGH_ROWS = 30


@dataclass(frozen=True, eq=False)
class ThresholdModel(RankModel):
    """It keeps no rows, so it learns all of them at once."""

    n_grades: int
    regressor: Any
    cv: Any
    seed: int
    fitted: Any = None
    cuts: Cuts | None = None
    #: For each row learnt, the score of a regressor that had not learnt it, or else NaN.
    scores: np.ndarray | None = None

    def cleared(self) -> Self:
        return replace(self, fitted=None, cuts=None, scores=None)

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        if self.fitted is not None:
            raise NotImplementedError("The model keeps no rows. Teach it all the answers.")
        counts = np.ones(len(ranks)) if weights is None else weights

        def fit(rows: np.ndarray) -> Any:
            return self._fitted_on(rows[counts[rows] > 0], X, ranks, weights)

        fitted, scores = fit(np.arange(len(ranks))), np.full(len(ranks), np.nan)
        for train, test in self._folds(X, ranks):
            if counts[train].any():
                scores[test] = _scores(fit(np.asarray(train)), take(X, test))
        known = ~np.isnan(scores)
        cuts = Cuts.fit(scores[known], ranks[known], counts[known], self.n_grades)
        return replace(self, fitted=fitted, cuts=cuts, scores=scores)

    def taught(
        self, X: np.ndarray, answers: Answers, n_known: int, weights: np.ndarray | None = None
    ) -> Self:
        return RankModel.taught(self.cleared(), X, answers, 0, weights)

    def predict_proba(self, X: Any) -> np.ndarray:
        if self.cuts is None:
            return np.full((len(X), self.n_grades), 1 / self.n_grades)
        return self.cuts.proba(_scores(self.fitted, X))

    def held_out_proba(
        self, X: np.ndarray, answers: Answers, which: np.ndarray | None = None
    ) -> np.ndarray:
        scores = self.scores
        if scores is None or self.cuts is None or np.isfinite(scores).sum() != len(answers):
            return super().held_out_proba(X, answers, which)
        return self.cuts.proba(scores if which is None else scores[which])

    def _folds(self, X: Any, ranks: np.ndarray) -> Any:
        if not isinstance(self.cv, int):
            return check_cv(self.cv).split(X, ranks)
        # Dealt out grade by grade. StratifiedKFold would refuse grades with few rows.
        order = np.lexsort([np.random.default_rng(self.seed).random(len(ranks)), ranks])
        tests = [order[at :: self.cv] for at in range(min(self.cv, len(ranks)))]
        return [(np.setdiff1d(order, test), test) for test in tests]

    def _fitted_on(self, rows: np.ndarray, X: Any, ranks: np.ndarray, weights: Any) -> Any:
        parts = take(X, rows), ranks[rows].astype(float), None if weights is None else weights[rows]
        try:
            fitted = fitted_clone(self.regressor, *parts)
            fitted.predict(take(X, rows[:1]))
        except ValueError:
            if len(rows) >= _ENOUGH_ROWS:
                raise
            return self._fitted_on(rows.repeat(2), X, ranks, weights)
        return fitted


def _scores(regressor: Any, X: Any) -> np.ndarray:
    scores = np.ravel(regressor.predict(X)).astype(float)
    if np.isnan(scores).any():
        raise ValueError(f"{regressor!r} predicted NaN. Use one that has a value for every row.")
    return scores
