"""From one score for each row to the probability of each rank: an ordered logit."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

#: At the score of each rank, this much of a row is imagined with that rank, and this much with
#: each neighbour. So few rows, or none of a grade, leave the score about rounded, and unsure.
_IMAGINED = (0.5, 0.05)


@dataclass(frozen=True, eq=False)
class Cuts:
    """P(rank ≤ k) is the logistic function of ``offsets[k] − slope × score``.

    A score is a guess at the rank. Beyond one rank outside the scale it counts for no more.
    """

    slope: float
    offsets: np.ndarray

    @classmethod
    def fit(
        cls, scores: np.ndarray, ranks: np.ndarray, weights: np.ndarray, n_grades: int
    ) -> "Cuts":
        """The likeliest cuts, given the scores of rows that the scorer had not learnt."""
        if n_grades == 1:
            return cls(0.0, np.zeros(0))
        every = np.arange(n_grades)
        scores = np.r_[scores.clip(-1, n_grades), every, every[1:], every[:-1]]
        ranks = np.r_[ranks, every, every[:-1], every[1:]]
        weights = np.r_[weights, np.repeat(_IMAGINED, [n_grades, 2 * n_grades - 2])]
        weights, middle = weights / weights.sum(), np.average(scores, weights=weights)
        scores = scores - middle

        def offsets_at(position: np.ndarray) -> np.ndarray:
            return np.r_[position[1], np.exp(position[2:])].cumsum()

        def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
            edges = np.r_[-np.inf, offsets_at(position), np.inf]
            low, high = (edges[at] - position[0] * scores for at in (ranks, ranks + 1))
            # σ(high) − σ(low) = σ(high)·σ(−low)·(1 − exp(low − high)), which loses no digits.
            width = -np.expm1(low - high)
            losses = np.logaddexp(0, -high) + np.logaddexp(0, low) - np.log(width)
            by_low = weights * (expit(low) + 1 / width - 1)
            by_high = -weights * (expit(-high) + 1 / width - 1)
            by_offsets = np.bincount(ranks, by_low)[1:] + np.bincount(ranks, by_high)[:-1]
            gradient = by_offsets[::-1].cumsum()[::-1] * np.r_[1, np.exp(position[2:])]
            return weights @ losses, np.r_[-(by_low + by_high) @ scores, gradient]

        start = np.r_[1, 0.5 - middle, np.zeros(n_grades - 2)]
        bounds = [(0, None), (None, None), *[(-20, 10)] * (n_grades - 2)]
        options = {"ftol": 1e-15, "gtol": 1e-11}
        best = minimize(loss, start, jac=True, bounds=bounds, options=options).x
        return cls(float(best[0]), offsets_at(best) + best[0] * middle)

    def proba(self, scores: np.ndarray) -> np.ndarray:
        edges = np.r_[-np.inf, self.offsets, np.inf]
        z = edges - self.slope * scores.clip(-1, len(edges) - 1)[:, None]
        return expit(z[:, 1:]) * expit(-z[:, :-1]) * -np.expm1(-np.diff(edges))
