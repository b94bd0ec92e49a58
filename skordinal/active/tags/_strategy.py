"""Choose the rows whose tags would say most about the tags of the others."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg

from ..._core import check_fraction
from .._pool import Pool
from ..strategies._base import ScoresInTurn, Selection, StrategyInTurn, check_batch_size

_SHORTLIST = 1500
_MOST_TAGGED = 1000
_MOST_TAGS = 200
#: Of a larger batch, the rest is random: so far ahead, the model's doubts are out of date.
_MOST_CHOSEN = 300
_NOISE = 0.5
#: Each tag's doubt is divided by its mean to this power, so that rare tags get their turn.
_FAIRNESS = 0.75


class TagSampling(StrategyInTurn):
    """Ask about the rows whose tags would remove the most doubt about similar rows.

    A row's score is how far its answer would lower the variance of the other rows' scores, in a
    Gaussian process on the features. Another row counts for more if the model is unsure of the same
    tags in both. A row also scores higher if its own best tag is in doubt. A batch accounts for its
    earlier picks, and no answer is needed to start.

    Parameters
    ----------
    random_share : float, default=0.1
        The share of rows drawn at random, which keeps the tags' frequencies in view.

    Examples
    --------
    >>> from skordinal import TableTagger
    >>> texts = ["late goal", "late goal again", "leek soup", "hot soup", "cold soup"]
    >>> tagger = TableTagger().fit(texts[:1], [["sport"]], classes=["food"])
    >>> [row] = tagger.query(texts[1:], strategy=TagSampling(random_share=0))
    >>> "soup" in texts[1:][row]
    True
    """

    needs_labels = False

    def __init__(self, *, random_share: float = 0.1) -> None:
        self.random_share = random_share

    def check_parameters(self, n_grades: int) -> None:
        check_fraction("random_share", self.random_share, 0.1, ends=(0, 1))

    def shortlist(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> np.ndarray:
        if len(pool.candidates) <= _SHORTLIST:
            return pool.candidates
        return np.sort(rng.choice(pool.candidates, _SHORTLIST, replace=False))

    def scores_in_turn(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> ScoresInTurn:
        covariance = _covariance(pool.X[rows], pool.X[pool.answers.rows[-_MOST_TAGGED:]])
        shared = np.ones_like(covariance)
        if len(pool.answers):
            shared = _shared_doubt(model.predict_proba(pool.X[rows]))
        np.fill_diagonal(shared, 0)
        while True:
            spread = covariance.diagonal() + _NOISE
            pick = yield np.einsum("ij,ij,ij->i", covariance, covariance, shared) / spread
            covariance -= np.outer(covariance[pick], covariance[pick] / spread[pick])

    def select(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> Selection:
        check_batch_size(batch_size, len(pool.candidates))
        n_learnt = pool.state.get("n_learnt") or len(pool.answers)
        due = (n_learnt + np.arange(batch_size + 1)) * self.random_share
        is_drawn = np.diff(np.floor(due)) > 0
        is_drawn |= (~is_drawn).cumsum() > _MOST_CHOSEN
        drawn = pool.at_random(int(is_drawn.sum()))
        rows, chances = np.zeros(batch_size, np.intp), np.zeros(batch_size)
        rows[is_drawn] = drawn
        chances[is_drawn] = 1 / (len(pool.candidates) - np.arange(len(drawn)))
        scores, shortlist = np.zeros(batch_size), np.sort(drawn)
        if len(drawn) < batch_size:
            rest = replace(pool, candidates=np.setdiff1d(pool.candidates, drawn))
            chosen = super().select(rest, model, batch_size - len(drawn), rng)
            rows[~is_drawn], scores[~is_drawn] = chosen.rows, chosen.scores
            shortlist = np.union1d(shortlist, chosen.shortlist)
        # A row drawn at random is worth as much as the chosen one after it.
        scores = np.maximum.accumulate(scores[::-1])[::-1]
        turns = zip(rows, scores, strict=True)
        utilities = [np.where(shortlist == row, score, -1.0) for row, score in turns]
        return Selection(rows, scores, shortlist, utilities, chances)


def _covariance(asked: np.ndarray, tagged: np.ndarray) -> np.ndarray:
    """Of a smooth function at the ``asked`` rows, once it has been seen at the ``tagged``."""
    centre = asked.mean(axis=0)
    # At unit length, an outlier is no more telling than any other row.
    asked, tagged = (
        ((X - centre) / np.linalg.norm(X - centre, axis=1, keepdims=True).clip(1e-12)).astype("f4")
        for X in (asked, tagged)
    )
    covariance = _kernel(asked, asked)
    if len(tagged):
        gram = _kernel(tagged, tagged) + _NOISE * np.eye(len(tagged), dtype="f4")
        known = linalg.solve_triangular(linalg.cholesky(gram), _kernel(tagged, asked), trans="T")
        covariance -= known.T @ known
    return covariance


def _kernel(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp(2 * (rows @ others.T - 1))


def _shared_doubt(chances: np.ndarray) -> np.ndarray:
    """For each row to ask about, and each other row, how unsure both are of the same tags."""
    doubts = chances * (1 - chances) + 1e-9
    means = doubts.mean(axis=0)
    weighed = np.argsort(-means, kind="stable")[:_MOST_TAGS]
    doubts = doubts[:, weighed] / means[weighed] ** _FAIRNESS
    # Otherwise the rows with the most tags would be all that is asked about.
    doubts /= np.sqrt(np.linalg.norm(doubts, axis=1, keepdims=True))
    asked = doubts * (1 - chances.max(axis=1, keepdims=True) + 1e-9)
    return asked.astype("f4") @ doubts.T.astype("f4")
