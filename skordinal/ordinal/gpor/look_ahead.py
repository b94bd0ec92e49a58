"""What an answer would do to GPOR's predictions, in closed form."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._core import cost_matrix
from .expected_cost import expected_costs, expected_gains
from .fit import Fit
from .habits import confusions
from .intervals import grade_moments, mixed

#: Up to this many candidates, all their covariances are worked out at once.
_MOST_SQUARED = 2000


class Outcomes(NamedTuple):
    """For each question and each answer to it: its chance, and how it moves the question's point.

    A point with covariance c to that one moves by slope·c, and loses curvature·c² of variance.
    """

    chance: np.ndarray
    slope: np.ndarray
    curvature: np.ndarray


def row_costs(
    mean: np.ndarray, variance: np.ndarray, cuts: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """The expected cost of the best prediction for each row, given its latent value."""
    mean, variance, cuts = _single(mean, variance, cuts)
    return expected_costs(mean, variance, cuts, _special(costs)).astype(float)


class LookAhead:
    """The joint belief about some candidates, put to one annotator, and some reference rows.

    A candidate that this annotator has already placed in a range can only be placed more
    narrowly. Rows are positions in ``X``, the pool that ``fit`` was taught from.
    """

    def __init__(
        self,
        fit: Fit,
        X: np.ndarray,
        candidates: np.ndarray,
        references: np.ndarray,
        annotator: int,
    ) -> None:
        prior, layout = fit.prior, fit.prior.layout
        self._fit = fit
        self._points = layout.points(X[candidates], candidates, np.full(len(candidates), annotator))
        self._habits = prior.habits_of(np.array([annotator]))[0]
        self._mean, self._variance, self._reference_mean, variance, self._covariance = fit.joint(
            self._points, layout.points(X[references])
        )
        self._reference_variance = variance + prior.noise
        self._assumed: list[np.ndarray] = []

        self.low = np.zeros(len(candidates), dtype=np.intp)
        self.high = np.full(len(candidates), prior.n_grades - 1)
        answers = fit.answers
        own = np.flatnonzero((answers.annotator == annotator) & ~answers.exact)
        if len(own):
            _, here, there = np.intersect1d(candidates, answers.rows[own], return_indices=True)
            if len(here):
                # A narrower answer replaces the range, so it starts from the belief without it.
                sites, (mean, variance) = own[there], fit.cavities
                self.low[here], self.high[here] = answers.low[sites], answers.high[sites]
                self._mean[here] = mean[sites]
                self._variance[here] = np.maximum(variance[sites] - prior.own_noise, 1e-9)

        # A reference row stands for many; what its own answer would teach it, it does not.
        self._is_other = candidates[:, None] != references

    def median_ranks(self) -> np.ndarray:
        return np.searchsorted(self._fit.prior.cuts, self._mean).clip(self.low, self.high)

    def outcomes(self, first_ranks: np.ndarray | None = None) -> Outcomes:
        """The outcomes of questions whose answer k spans ``first_ranks[:, k]`` up to the next.

        By default the answer is a grade.
        """
        prior = self._fit.prior
        every = np.arange(prior.n_grades + 1)
        firsts = every if first_ranks is None else first_ranks
        firsts = firsts.clip(self.low[:, None], self.high[:, None] + 1)
        belief = self._mean, self._variance + prior.own_noise
        if prior.has_annotators:
            log_mass, slope, curvature = (v[:, None] for v in grade_moments(*belief, prior.edges))
            said = (firsts[:, :-1, None] <= every[:-1]) & (every[:-1] < firsts[:, 1:, None])
            confusion = np.tensordot(self._habits, confusions(prior.n_grades), axes=1)
            chance, slope, curvature = mixed(
                said @ confusion.T * np.exp(log_mass), slope, curvature
            )
        else:
            log_mass, slope, curvature = grade_moments(*belief, prior.edges[firsts])
            chance = np.exp(log_mass - log_mass.max(axis=1, keepdims=True))
        chance /= chance.sum(axis=1, keepdims=True)
        # Measure from today's belief, which is the mixture of the outcomes. Where nothing is
        # known of the candidate yet, this changes nothing: its variance keeps a share of 1.
        variance = self._variance[:, None]
        slope -= (chance * slope).sum(axis=1, keepdims=True)
        spent = (chance * (curvature - slope**2)).sum(axis=1, keepdims=True)
        share = np.maximum(1 - variance * spent, 1e-9)
        return Outcomes(chance, slope / share, (curvature - spent) / share**2)

    def gains(self, outcomes: Outcomes, weights: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """The expected fall in the reference rows' weighted cost, for each candidate."""
        covariance, mean, variance, weights, cuts = _single(
            self._covariance * self._is_other,
            self._reference_mean,
            self._reference_variance,
            weights,
            self._fit.prior.cuts,
        )
        return expected_gains(covariance, *outcomes, mean, variance, weights, cuts, _special(costs))

    def assume_answered(self, index: int, outcomes: Outcomes) -> None:
        """Shrink the covariances as an average answer about candidate ``index`` would."""
        to_candidates = self._covariance_to_candidates(index)
        for earlier in self._assumed:
            to_candidates -= earlier[index] * earlier
        strength = np.sqrt(max(outcomes.chance[index] @ outcomes.curvature[index], 0))
        to_candidates *= strength
        to_references = strength * self._covariance[index]
        self._assumed.append(to_candidates)
        self._covariance -= np.outer(to_candidates, to_references)
        self._variance = np.maximum(self._variance - to_candidates**2, 1e-9)
        self._reference_variance = np.maximum(
            self._reference_variance - to_references**2, self._fit.prior.noise
        )

    def _covariance_to_candidates(self, index: int) -> np.ndarray:
        if len(self._mean) <= _MOST_SQUARED:
            return self._among_candidates[index].copy()
        return self._fit.joint(self._points.taken(slice(index, index + 1)), self._points)[-1][0]

    @cached_property
    def _among_candidates(self) -> np.ndarray:
        return self._fit.joint(self._points, self._points)[-1]


def _single(*arrays: np.ndarray) -> list[np.ndarray]:
    return [array.astype(np.float32) for array in arrays]


def _special(costs: np.ndarray) -> np.ndarray | None:
    """The matrix in float32, or None for the absolute cost, which has a quicker formula."""
    is_absolute = np.array_equal(costs, cost_matrix("absolute", len(costs)))
    return None if is_absolute else costs.astype(np.float32)
