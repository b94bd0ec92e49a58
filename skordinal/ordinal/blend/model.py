"""The blend as a rank model, on rows that are already scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..._core import Answers, Block
from .._model import RankModel, decide, spread
from ..gpor.fit import Fit
from ..gpor.model import GPORModel
from .mixture import Mixture, Promise

#: With fewer grades than this, trees add nothing to the Gaussian process.
FEWEST_FOR_TREES = 256
#: The trees are grown again once this share of the answers has changed.
_REGROWTH = 0.1
#: The process gains nothing from more than this many grades of one annotator, and they take time.
_MOST_FOR_PROCESS = 4000
#: However far a row lies, this share of its probabilities is kept, and so their order.
_LEAST_KEPT = 1e-3


@dataclass(frozen=True, eq=False)
class BlendModel(RankModel):
    """GPOR, which also answers for look-ahead and annotators, and in time trees beside it."""

    n_grades: int
    process: GPORModel
    #: The least and the greatest value of each feature in the pool.
    bounds: np.ndarray | None = None
    answers: Answers = field(default_factory=Answers.of)
    mixture: Promise | None = None
    #: How many of the trees' answers have come or gone since they were grown.
    n_changed: int = 0

    can = GPORModel.can

    @classmethod
    def blank(cls, n_grades: int, blocks: Sequence[Block] = (), trusted: tuple = ()) -> Self:
        return cls(n_grades, GPORModel.blank(n_grades, blocks, trusted))

    def cleared(self) -> Self:
        return type(self)(self.n_grades, self.process.cleared())

    def fit_for(self, X: np.ndarray) -> Fit:
        return self.process.fit_for(X)

    @property
    def n_foretold(self) -> int:
        return self.process.n_foretold

    def importances(self, X: np.ndarray) -> np.ndarray:
        return self.process.importances(X)

    def refitted(self, X: np.ndarray, ranks: np.ndarray, weights: np.ndarray | None) -> Self:
        """The model of these rows alone."""
        model = self.cleared().taught(X, Answers.of(np.arange(len(X)), ranks), 0, weights)
        model.finish()
        return model

    def finish(self) -> None:
        if self.mixture:
            self.mixture.kept()

    def taught(
        self, X: np.ndarray, answers: Answers, n_known: int, weights: np.ndarray | None = None
    ) -> Self:
        weights = np.ones(len(answers)) if weights is None else weights
        process, kept = self.process, _for_process(answers)
        some, before = answers[kept], process.fitted.answers if process.fitted else Answers.of()
        n_known = len(before) if n_known and some.extends(before) else 0
        if not n_known or len(some) > n_known:
            process = process.taught(X, some, n_known, weights[kept])

        mixture, n_changed, used = None, 0, self._for_trees(answers)
        if used.sum() >= FEWEST_FOR_TREES and self.n_grades > 1:
            new, old = answers[used], self.answers[self._for_trees(self.answers)]
            n_shared = len(old) if new.extends(old) else len(new.shared_with(old)[0])
            mixture, n_changed = self.mixture, self.n_changed + len(new) + len(old) - 2 * n_shared
            if mixture is None or n_changed >= _REGROWTH * len(new):
                mixture, n_changed = Promise((process, X, new, weights[used])), 0
        bounds = _bounds(X) if self.bounds is None else self.bounds
        return type(self)(self.n_grades, process, bounds, answers, mixture, n_changed)

    def predict_proba(self, X: Any) -> np.ndarray:
        proba = self.process.predict_proba(X)
        if self.mixture:
            mixture = self.mixture.kept()
            proba = mixture.of(proba, mixture.trees.predict_proba(X))
        kept = self._familiarity(X)[:, None]
        return kept * proba + (1 - kept) / self.n_grades

    def predict(self, X: Any, costs: np.ndarray | None) -> np.ndarray:
        if not self.mixture and (self._familiarity(X) == 1).all():
            return self.process.predict(X, costs)
        return decide(self.predict_proba(X), costs)

    def held_out_proba(
        self, X: np.ndarray, answers: Answers, which: np.ndarray | None = None
    ) -> np.ndarray:
        proba = self.process.held_out_proba(X, answers, which)
        if not self.mixture:
            return proba
        mixture, rows = self.mixture.kept(), answers.rows[slice(None) if which is None else which]
        return mixture.of(proba, mixture.trees.held_out_proba(X, rows))

    def numbers(self) -> dict[str, Any] | None:
        numbers = self.process.numbers()
        if self.mixture and numbers:
            numbers |= {"mixture": self.mixture.kept().text, "n_changed": self.n_changed}
        return numbers

    def restored(self, X: np.ndarray, answers: Answers, numbers: dict[str, Any] | None) -> Self:
        if numbers is None:
            return self.taught(X, answers, 0)
        # The numbers of a plain GPOR have a forecast for every answer.
        is_whole = len(numbers["forecasts"]) == len(answers)
        some = answers if is_whole else answers[_for_process(answers)]
        process = self.process.restored(X, some, numbers)
        model = replace(self, process=process, bounds=_bounds(X), answers=answers)
        if "mixture" not in numbers:
            return model
        mixture = Promise(Mixture.from_text(numbers["mixture"]))
        return replace(model, mixture=mixture, n_changed=numbers["n_changed"])

    def stored(self) -> dict[str, Any]:
        """All that predicting needs, as plain values and arrays, for ``restore``."""
        parts = {"process": self.process.stored(), "bounds": self.bounds}
        return {"kind": "blend", "trees": self.mixture and self.mixture.kept().stored()} | parts

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        process = GPORModel.restore(stored["process"])
        mixture = stored["trees"] and Promise(Mixture.restore(stored["trees"]))
        return cls(process.n_grades, process, np.array(stored["bounds"], float), mixture=mixture)

    def _for_trees(self, answers: Answers) -> np.ndarray:
        """Trees cannot put one annotator on another's scale, so they learn from the trusted."""
        is_trusted = np.isin(answers.annotator, self.process.trusted)
        return answers.exact & (is_trusted if is_trusted.any() else True)

    def _familiarity(self, X: np.ndarray) -> np.ndarray:
        """From 1 within the pool's bounds towards 0, as the features that matter leave them.

        The distance is the shift of the latent value, in its deviations, that the model would
        put down to values of which it has seen none.
        """
        if self.bounds is None or self.process.fitted is None:
            return np.ones(len(X))
        prior = self.process.fitted.prior
        relevances = prior.relevances * (prior.layout.variances > 0)
        squares = (X - X.clip(*self.bounds)) ** 2 @ relevances
        return np.maximum(np.exp(-squares / 2), _LEAST_KEPT)


def _bounds(X: np.ndarray) -> np.ndarray:
    return np.array([X.min(axis=0), X.max(axis=0)])


def _for_process(answers: Answers) -> np.ndarray | slice:
    """The answers that the process learns: all, but of a prolific annotator's an even sample.

    The sample changes only when their number doubles. Ranges and shared rows are always kept.
    """
    if len(answers) <= _MOST_FOR_PROCESS:
        return slice(None)
    n_given = np.bincount(answers.annotator + 1)[answers.annotator + 1]
    share = 0.5 ** np.ceil(np.log2(n_given / _MOST_FOR_PROCESS))
    is_shared = np.bincount(answers.rows)[answers.rows] > 1
    return (spread(answers.rows) < share) | ~answers.exact | is_shared
