"""From a learner's answers to the evidence on which its figures rest."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..answers import Log, Resolution
from ..estimates import Evidence, group_codes
from ..ordinal import RankModel, RefittedModel
from .learner._draws import random_draws

if TYPE_CHECKING:
    from .learner._loop import OrdinalLearner

#: Of the answers from before the first random row, only so many are held against forecasts.
_EARLY_CHECKS = 1000


class _AsItPredicts(RefittedModel):
    """The figures judge the likeliest grade, and not every classifier predicts that one."""

    def predict_proba(self, X: Any) -> np.ndarray:
        proba, ranks = super().predict_proba(X), self.predict(X, None)
        return np.where(
            (proba.argmax(axis=1) == ranks)[:, None], proba, np.eye(self.n_grades)[ranks]
        )


def audit_sample(log: Log, resolved: Resolution) -> np.ndarray:
    """The audit's rows in the order drawn, up to the last that was answered or skipped.

    One that still waits before that has been passed over, perhaps for being hard.
    """
    drawn = log.rows_of("draw")
    is_done = resolved.answered[drawn] | np.isin(drawn, log.rows_of("skip"))
    return drawn[: np.flatnonzero(is_done).max(initial=-1) + 1]


def queue_of(learner: "OrdinalLearner") -> np.ndarray:
    """Every row, in the random order that the seed and the rows' contents fix."""
    engine = learner._engine
    assert engine.pool.queue is not None
    return engine.to_caller[engine.pool.queue.rows]


def is_done(learner: "OrdinalLearner") -> np.ndarray:
    """Marks the rows that have an answer, a copy with one, or a skip."""
    done = learner.resolved_.answered | learner.resolved_.copied
    done[learner.answers_.rows_of("skip")] = True
    return done


def is_brought(learner: "OrdinalLearner") -> np.ndarray:
    """Marks the rows whose first answer came unasked, and their copies."""
    log, copies = learner.answers_, learner.copies_
    is_first = ~pd.Index(copies[log.rows]).duplicated()
    return np.isin(copies, copies[log.rows[is_first & np.isnan(log.chances)]])


def _group_samples(learner: "OrdinalLearner", groups: Any) -> np.ndarray:
    """The rows that are a random sample of their group: the head of its part of the queue.

    That holds whenever and for whatever reason they were asked, since nothing foresees the queue.
    """
    queue, codes = queue_of(learner), group_codes(groups)[0]
    queue = queue[~is_brought(learner)[queue]]
    return queue[pd.Series(is_done(learner)[queue]).groupby(codes[queue]).cummin().to_numpy()]


def gather(learner: "OrdinalLearner", groups: Any = None) -> Evidence:
    """With ``groups``, a row counts as random if it is so within its group."""
    engine, log, resolved = learner._engine, learner.answers_, learner.resolved_
    model, lessons, n_rows = engine.model(), engine.pool.answers, len(engine.X)
    if isinstance(model, RefittedModel):
        model = _AsItPredicts(**vars(model))
    proba = partial(_proba, model, engine.X, engine.from_caller)

    # Once a trusted annotator has answered, nobody else's grade is a test of the model.
    trusted, is_test = log.numbers_of(learner._tutor.heeded), np.ones(n_rows, bool)
    theirs = resolved.opinions.rows[np.isin(resolved.opinions.annotator, trusted)]
    if len(theirs):
        is_test = resolved.settled | ~resolved.answered
        is_test[theirs] = True

    draws, audit = random_draws(learner._tutor, learner._asked), audit_sample(log, resolved)
    is_random, copies = np.zeros(n_rows, bool), learner.copies_
    is_random[draws] = is_random[audit[np.isin(audit, log.rows[log.chances > 0])]] = True
    turns = _turns(log, draws, copies).astype(float)
    if groups is not None and len(samples := _group_samples(learner, groups)):
        # They were as good as drawn at the start, from all but the rows that came with a grade.
        turns[is_brought(learner) & (turns >= 0)] = -0.5
        turns[samples], is_random[samples] = np.linspace(-0.4, -0.1, len(samples)), True
    is_random &= is_test & ~resolved.copied
    rows = np.flatnonzero(resolved.answered | is_random)
    rows = rows[np.lexsort((~is_random[rows], turns[rows]))]
    # A copy of an earlier row was not among the open rows.
    is_random[rows[pd.Index(copies[rows]).duplicated()]] = False
    rows = rows[resolved.answered[rows] | is_random[rows]]

    lesson = np.full(n_rows, -1)
    lesson[engine.to_caller[lessons.rows]] = np.arange(len(lessons))
    is_wanted = np.logical_or.accumulate(is_random[rows])
    is_wanted[np.flatnonzero(~is_wanted & is_test[rows])[-_EARLY_CHECKS:]] = True
    forecasts = np.full((len(rows), len(engine.scale)), np.nan)
    if (is_learnt := is_wanted & (lesson[rows] >= 0)).any():
        forecasts[is_learnt] = model.held_out_proba(engine.X, lessons, lesson[rows[is_learnt]])
    if (is_new := is_wanted & ~is_learnt).any():
        forecasts[is_new] = proba(rows[is_new])
    return Evidence(
        rows=rows,
        low=resolved.low[rows],
        high=resolved.high[rows],
        is_random=is_random[rows],
        is_passed=~resolved.answered[rows],
        forecasts=forecasts,
        originals=copies,
        proba=proba,
        grades=engine.scale.grades,
        costs=engine.costs,
        n_labels=int(np.isin(lessons.annotator, trusted).sum()) or len(lessons),
    )


def _proba(model: RankModel, X: np.ndarray, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return model.predict_proba(X[places[rows]])


def _turns(log: Log, draws: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """When each row was asked, as a place in the log."""
    turns = np.full(len(copies), len(log))
    at = np.flatnonzero(~log.is_kind("skip"))[::-1]
    turns[log.rows[at]] = at
    # A draw that the log does not know for one was found in a file, whose order says nothing.
    is_found = (turns[draws] < len(log)) & ~np.isin(draws, log.rows[log.chances > 0])
    if is_found.any():
        # Those draws stepped over the copies of graded rows, which were therefore closed already.
        brought = log.rows[np.isnan(log.chances)]
        turns[brought[np.bincount(copies)[copies[brought]] > 1]] = -2
        turns[draws[is_found]] = -1
    # A row was drawn no later than those drawn after it, whenever its answer came.
    turns[draws] = np.minimum.accumulate(turns[draws][::-1])[::-1]
    return turns
