"""Weigh the rankers, and turn their sum into probabilities, by how they do on the kept rows."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import expit
from sklearn.utils import gen_batches

from ._evidence import Evidence
from ._rankers import rankers
from ._rows import Rows

_BLOCK_CELLS = 2**20
# Of many tags, a row is judged on its own, its strongest rivals and a sample of the rest.
_RIVALS = 48
_SAMPLED = 16
_TRUST_PULL = 8.0  # the precision of the prior on the rankers' weights
_SURE = 1e-9


class Trial(NamedTuple):
    """The kept rows, each scored as if it were new: arrays of (rows, some tags)."""

    scores: np.ndarray  #: with a last axis for the rankers
    truth: np.ndarray
    weights: np.ndarray  #: how many tags each stands for


class Blend:
    """Gives each tag's log-odds."""

    def __init__(self, evidence: Evidence, names: Rows, declared: np.ndarray) -> None:
        self._rankers = rankers(evidence, names)
        self._n_tags, self._n_kept = len(evidence.counts), len(evidence.kept)
        self.weights = np.array([ranker.trust for ranker in self._rankers.values()])
        self._calibration, self.threshold = np.array([1.0, 1.0, 0.0, 0.0]), 0.3
        self._late, self._corrections = np.zeros(0, int), np.zeros((0, 3))
        if self._n_kept < 2 or not self._n_tags:
            return
        blocks = [
            self._trial(evidence, declared, kept) for kept in self._blocks(len(evidence.kept))
        ]
        trial = Trial(*map(np.concatenate, zip(*blocks, strict=True)))
        self.weights = _weigh(trial, self.weights)
        terms = _terms(trial.scores @ self.weights, trial.weights)
        self._calibration = _calibrate(terms, trial, self._calibration)
        self.threshold = _threshold(expit(self._calibrated(terms)), trial)
        if len(late := evidence.partly_known):
            parts = [
                self._log_odds_and_terms(
                    [ranker.held_out(kept) for ranker in self._rankers.values()], late
                )[1]
                for kept in self._blocks(self._n_kept)
            ]
            truth, gaps = (
                m[:, late].toarray() for m in (evidence.kept_tags, evidence.unknown.kept)
            )
            weights = np.where(gaps, evidence.stand_ins[late] / gaps.sum(axis=0).clip(1), 1)
            by_tag = np.vstack(parts).swapaxes(0, 1), truth.T, weights.T
            self._late, self._corrections = late, np.array(list(map(_correction, *by_tag)))

    def log_odds(self, rows: Rows) -> Iterator[np.ndarray]:
        """Block by block, so that the scores of many rows and many tags are never held at once."""
        for block in self._blocks(len(rows)):
            part = rows[block]
            yield self._blended(ranker.scores(part) for ranker in self._rankers.values())

    def held_out(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The same of the kept rows, each as if it had not been learnt."""
        for kept in self._blocks(self._n_kept if self._n_kept > 1 and self._n_tags else 0):
            yield kept, self._blended(ranker.held_out(kept) for ranker in self._rankers.values())

    def _blended(self, scores: Iterable[np.ndarray]) -> np.ndarray:
        log_odds, terms = self._log_odds_and_terms(scores, self._late)
        log_odds[:, self._late] = (terms * self._corrections).sum(axis=2)
        return log_odds

    def _log_odds_and_terms(
        self, scores: Iterable[np.ndarray], late: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every tag's log-odds, and the terms from which those of the ``late`` tags are redone."""
        total = _weighted(self.weights, scores)
        log_odds = self._calibrated(_terms(total, 1.0))
        return log_odds, np.stack(np.broadcast_arrays(log_odds[:, late], total[:, late], 1), axis=2)

    def _calibrated(self, terms: list[np.ndarray]) -> np.ndarray:
        return _weighted(self._calibration, terms)

    def _blocks(self, n_rows: int) -> Iterator[slice]:
        size = max(1, _BLOCK_CELLS // max(self._n_tags, 1024))
        return gen_batches(n_rows, size) if n_rows else iter(())

    def _trial(self, evidence: Evidence, declared: np.ndarray, kept: slice) -> Trial:
        scores = [ranker.held_out(kept) for ranker in self._rankers.values()]
        truth = evidence.kept_tags[kept].toarray()
        # Without this row, a tag that only it has would not be known at all.
        weights = ((evidence.counts > truth) | declared).astype(float)
        weights[evidence.unknown.kept[kept].nonzero()] = 0
        n_close = _RIVALS + int(np.diff(evidence.kept_tags.indptr).max())
        if self._n_tags > n_close + _SAMPLED:
            guess = _weighted(self.weights, scores)
            close = np.argpartition(-np.where(truth, np.inf, guess), n_close)[:, :n_close]
            draws = np.random.default_rng(kept.start).random((len(truth), 1))
            sampled = ((draws + np.arange(_SAMPLED)) * (self._n_tags / _SAMPLED)).astype(int)
            factors = np.where((sampled[..., None] == close[:, None]).any(axis=2), 0, 1)
            tags = np.hstack([close, sampled])
            *scores, truth, weights = (
                np.take_along_axis(part, tags, axis=1) for part in (*scores, truth, weights)
            )
            weights[:, n_close:] *= factors * self._n_tags / _SAMPLED
        return Trial(np.stack(scores, axis=2), truth * (weights > 0), weights)


def _weighted(weights: np.ndarray, parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.asarray(sum(weight * part for weight, part in zip(weights, parts, strict=True)))


def _weigh(trial: Trial, trust: np.ndarray) -> np.ndarray:
    """Descend the loss of MLRPA's adaptive step: half ranking, half each tag's logistic loss."""
    scores, truth, weights = trial.scores, trial.truth, trial.weights
    flat, rival_weights = scores.reshape(-1, len(trust)), weights * (1 - truth)
    rows, columns = truth.nonzero()
    each = 1 / truth.sum(axis=1).clip(1)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        total = (flat @ point[:-1]).reshape(truth.shape)
        relative = (total - total.max(axis=1, keepdims=True)).clip(-600)
        odds = np.exp(relative)
        rivals = odds * rival_weights
        sums = rivals.sum(axis=1)[rows] + odds[rows, columns]
        value = each[rows] @ (np.log(sums) - relative[rows, columns])
        slopes = rivals * np.bincount(rows, each[rows] / sums, len(truth))[:, None]
        slopes[rows, columns] = each[rows] * (odds[rows, columns] / sums - 1)
        more, errors = _logistic(total + point[-1], truth, weights * (each[:, None] / 2))
        return value + more, np.append((slopes + errors).ravel() @ flat, errors.sum())

    pulls = np.append(np.full(len(trust), _TRUST_PULL), 0.01)
    return _minimise(loss, np.append(trust, 0), pulls, len(trust), truth.shape[0])[:-1]


def _terms(total: np.ndarray, weights: np.ndarray | float) -> list[np.ndarray]:
    """A tag's log-odds are a weighted sum of these. None of them changes a row's order."""
    highest = total.max(axis=1, keepdims=True)
    odds = np.exp(total - highest)
    sums = (odds * weights).sum(axis=1, keepdims=True).clip(_SURE)
    level = highest + np.log(sums)
    return [total - level, level, -np.log(1.001 - (odds / sums).clip(max=1)), np.ones((1, 1))]


def _calibrate(terms: list[np.ndarray], trial: Trial, start: np.ndarray) -> np.ndarray:
    flat = np.stack(np.broadcast_arrays(*terms), axis=2).reshape(-1, len(terms))
    truth, weights = trial.truth.ravel(), trial.weights.ravel()

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, errors = _logistic(flat @ point, truth, weights)
        return value, errors @ flat

    point = _minimise(loss, start, np.array([4, 2, 4, 0.25]), 3, len(trial.truth))
    point[0] = max(point[0], 0.05)
    return point


def _correction(terms: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weigh the terms for one tag, which has fewer rows than those that the blend is tuned to.

    Its scores are weaker, so that in the blend it would lose to any other tag of the same row.
    """

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, errors = _logistic(terms @ point, truth, weights)
        return value, errors @ terms

    return _minimise(loss, np.array([0.0, 1.0, 0.0]), np.array([4, 2, 0.25]), 2, len(truth))


def _threshold(chances: np.ndarray, trial: Trial) -> float:
    """For calibrated probabilities, the best cut is half the best F1 that any cut gives."""
    order = np.argsort(-chances, axis=None)
    hits = trial.truth.ravel()[order].cumsum()
    # Two rows' worth of a middling model steadies the first few.
    f1 = (2 * hits + 2.4) / (trial.weights.ravel()[order].cumsum() + hits[-1] + 4)
    return float(f1.max() / 2)


def _logistic(
    log_odds: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    odds = np.exp(-np.abs(log_odds))
    losses = np.log1p(odds) + log_odds.clip(0) - truth * log_odds
    chances = np.where(log_odds > 0, 1, odds) / (1 + odds)
    return float(np.vdot(weights, losses)), weights * (chances - truth)


def _minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    pulls: np.ndarray,
    n_positive: int,
    n_rows: int,
) -> np.ndarray:
    """With a normal prior around ``start``. The first ``n_positive`` cannot be negative."""

    def penalised(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = loss(point)
        pull = pulls * (point - start)
        return (value + pull @ (point - start) / 2) / n_rows, (slope + pull) / n_rows

    bounds = [(0 if at < n_positive else None, None) for at in range(len(start))]
    return optimize.minimize(penalised, start, jac=True, bounds=bounds, tol=1e-6).x
