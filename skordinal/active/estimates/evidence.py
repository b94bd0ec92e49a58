"""What the estimates rest on: the model's view of the table, and how it fares on the answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._core import Answers
from ...ordinal import Ability, decide
from .._engine import Engine, without
from .._ledger import Ledger

#: With fewer answers than this, the estimates are off by more than they are worth.
FEWEST_ANSWERS = 20
#: This many random rows of one grade show that the others are rare, not merely unmet.
_ONE_GRADE_PROOF = 60
#: The table is judged on about this many evenly spaced rows, when there are more.
_SAMPLE_ROWS = 4000
#: A chosen row is a hard one, so its surprise says less of the table than a random row's.
_CHOSEN_WEIGHT = 0.25
#: The model's view of the table counts for this many random rows: a posterior, or any other.
_TRUST = (40.0, 5.0)
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Checks:
    """Single grades that people gave, each beside a forecast that was made without it."""

    rows: np.ndarray
    ranks: np.ndarray
    forecasts: np.ndarray
    weights: np.ndarray


class Evidence:
    """One moment of a learner. Rows are in the engine's positions."""

    def __init__(self, engine: Engine, ledger: Ledger) -> None:
        self.engine, self._ledger = engine, ledger
        self.model, self.answers = engine.model(), engine.pool.answers
        if Ability.PROBABILITIES not in self.model.can:
            raise ValueError(
                "The estimator gives no probabilities, so it cannot estimate its own error. "
                "Use an estimator with predict_proba, or the audit."
            )
        audit = {row: rank for row, rank in ledger.audit.items() if rank is not None}
        self.audit = Answers.of(engine.from_caller[list(audit)], list(audit.values()))
        self.trust = _TRUST[Ability.POSTERIOR not in self.model.can]
        self.n_grades, self.n_rest = len(engine.scale), len(engine.pool.candidates)

    def is_current(self, ledger: Ledger) -> bool:
        return self.model is self.engine.model() and ledger.audit == self._ledger.audit

    @cached_property
    def rest(self) -> np.ndarray:
        """The probabilities of a sample of the unlabelled rows."""
        pool = self.engine.pool
        # The same rows each time, so that successive estimates differ only through the model.
        rows = np.arange(0, len(pool.X), max(1, len(pool.X) // _SAMPLE_ROWS))
        rows = without(rows, pool.answers.rows)
        if len(rows) < min(self.n_rest, _SAMPLE_ROWS // 2):
            rows = pool.candidates[:: max(1, self.n_rest // _SAMPLE_ROWS)]
        return self.proba(rows)

    def proba(self, rows: np.ndarray) -> np.ndarray:
        if not len(rows):
            return np.zeros((0, self.n_grades))
        return self.model.predict_proba(self.engine.X[rows])

    def decided(self, proba: np.ndarray) -> np.ndarray:
        return decide(proba, self.engine.costs)

    @cached_property
    def counts(self) -> np.ndarray:
        """Which answers are on the table's own scale: those of the trusted, if any has answered."""
        trusted = np.isin(self.answers.annotator, self.engine.trusted)
        return trusted if trusted.any() else ~trusted

    @cached_property
    def chances(self) -> np.ndarray:
        """For each answer: above 0 if its row is a random one, 0 if chosen, NaN if unknown."""
        engine, rows = self.engine, self.answers.rows
        draws = self._ledger.draws
        chances = np.array([draws.get(row, np.nan) for row in engine.to_caller[rows].tolist()])
        assert engine.pool.queue is not None
        if np.isnan(chances).any():
            chances[np.isin(rows, engine.pool.queue.answered_head(rows))] = 1 / len(engine.X)
        return chances

    @cached_property
    def checks(self) -> Checks:
        used = self.answers.exact & self.counts
        both = self.answers[used] + self.audit
        held_out = self._held_out()[used] if used.any() else self.proba(both.rows[:0])
        weights = np.where(self.chances[used] == 0, _CHOSEN_WEIGHT, 1.0)
        return Checks(
            both.rows,
            both.low,
            np.concatenate([held_out, self.proba(self.audit.rows)]),
            np.concatenate([weights, np.ones(len(self.audit))]),
        )

    @cached_property
    def n_answers(self) -> float:
        """How much is known, in rows with a single grade. A row in a range counts for half."""
        answers = self.answers[self.counts]
        n_graded = len(np.unique(answers.rows[answers.exact]))
        return (n_graded + len(np.unique(answers.rows))) / 2 + len(self.audit)

    @cached_property
    def caveat(self) -> str | None:
        """Why no figure can be given yet, if none can."""
        if not self.n_rest:
            return None
        given = self.answers[self.counts] + self.audit
        n_random = int((self.chances > 0).sum()) + len(self.audit)
        is_one = len(given) > 1 and given.low.max() <= given.high.min()
        if is_one and self.n_grades > 1 and n_random < _ONE_GRADE_PROOF:
            grade = self.engine.scale.grades[given.low.max()]
            return f"Only one grade seen so far ({grade}), so the error cannot be estimated yet."
        if self.n_answers < FEWEST_ANSWERS or not len(self.answers):
            return f"Too few answers to estimate the error: that takes {FEWEST_ANSWERS} grades."
        return None

    def _held_out(self) -> np.ndarray:
        """For each answer, the probabilities by the other answers alone."""
        X, answers = self.engine.X, self.answers
        if Ability.POSTERIOR in self.model.can:
            return self.model.held_out_proba(X)
        proba, folds = np.empty((len(answers), self.n_grades)), np.arange(len(answers)) % _FOLDS
        for fold in np.unique(folds):
            model = self.engine.blank.taught(X, answers[folds != fold], 0)
            proba[folds == fold] = model.predict_proba(X[answers.rows[folds == fold]])
        return proba
