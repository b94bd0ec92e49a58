"""A fitted state of GPOR, and how much work each change of the answers deserves."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._core import Answers, one_blas_thread
from .inference import SWEEPS_PER_ROUND, Regression, Sites, cavities, matched, settle, tune
from .posterior import ExactRegression, InducedRegression, Posterior
from .prior import Prior

#: Up to this many answers the model is exact; beyond, this many serve as inducing points.
EXACT_ANSWERS = 600

_ALWAYS_TUNED = 40
_MOST_ROUNDS = 30
_WITHDRAWAL_WEIGHT = 5
_MOST_INDUCED_SWEEPS = 8
_INDUCING_PER_GRADE = 10
_MOST_DRIFT = 0.05


@dataclass(frozen=True, eq=False)
class Fit:
    """Hyperparameters, sites and the posterior that follows from them.

    ``n_tuned`` is how many sites there were when the hyperparameters were last tuned.
    """

    posterior: Posterior
    sites: Sites
    n_tuned: int

    @classmethod
    def blank(cls, n_grades: int, n_features: int) -> "Fit":
        nothing = np.zeros(0)
        sites = Sites(np.zeros((0, n_features)), Answers.of(), nothing, nothing, nothing)
        return cls.of(Prior.centred(n_grades, n_features), sites, 0)

    @classmethod
    def of(
        cls, prior: Prior, sites: Sites, n_tuned: int, regression: Regression | None = None
    ) -> "Fit":
        regression = regression or _regression(prior, sites, n_tuned)
        posterior = regression.posterior(sites.target, sites.noise(prior))
        return cls(replace(posterior, prior=prior), sites, n_tuned)

    @property
    def prior(self) -> Prior:
        return self.posterior.prior

    def latent(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of the latent value, noise included, that decides each row's grade."""
        mean, variance = self.posterior.moments(self.prior.points(X))
        return mean, variance + self.prior.noise

    @cached_property
    def cavities(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of each answer's latent value, as the other answers predict it."""
        return cavities(self.prior, self.sites, _regression(self.prior, self.sites, self.n_tuned))

    def open_to(self, annotator: int) -> "Fit":
        """This fit, allowing for one more annotator before they have answered."""
        prior = self.prior.for_annotators(np.append(self.sites.answers.annotator, annotator))
        return Fit.of(prior, self.sites, self.n_tuned)

    # NumPy and SciPy each bring a BLAS. Taking turns on matrices this small, their threads
    # mostly wait for one another.
    @one_blas_thread()
    def given(self, X: np.ndarray, answers: Answers, weights: np.ndarray) -> "Fit":
        """The fit to ``answers``, about the rows ``X`` in turn, warm-started from this one."""
        prior, n = self.prior.for_annotators(answers.annotator), len(answers)
        sites, n_new = self._carried_over(prior, X, answers, weights)
        n_withdrawn = len(self.sites) - (n - n_new)
        # A wrong answer may have pulled the hyperparameters a long way.
        n_changed = n_new + _WITHDRAWAL_WEIGHT * n_withdrawn
        same_form = prior is self.prior and (n > EXACT_ANSWERS) == (self.n_tuned > EXACT_ANSWERS)

        if same_form and _ALWAYS_TUNED < n < self.n_tuned + max(3, n // 30):
            appended = answers.extends(self.sites.answers)
            if appended and n > EXACT_ANSWERS and self._scaled_like(X):
                return self._filtered(sites)
            if appended:
                return _settled(prior, sites, self.n_tuned, SWEEPS_PER_ROUND)

        # A larger share of new answers moves the optimum further.
        rounds = _MOST_ROUNDS
        if len(self.sites):
            rounds = max(1, min(rounds, n_changed, math.ceil(rounds * n_changed / n)))
        if n <= EXACT_ANSWERS:
            return Fit.of(*tune(prior, sites, rounds), n)
        prior, _ = tune(prior, sites[_inducing(answers)], rounds)
        return _settled(prior, sites, n, min(rounds + 1, _MOST_INDUCED_SWEEPS))

    def _carried_over(
        self, prior: Prior, X: np.ndarray, answers: Answers, weights: np.ndarray
    ) -> tuple[Sites, int]:
        """Sites for ``answers``, kept where an answer is unchanged, and how many are new."""
        old = self.sites
        here, there = answers.shared_with(old.answers)
        precision, target = np.zeros((2, len(answers)))
        precision[here] = old.precision[there]
        target[here] = old.target[there]

        new = precision == 0
        precision[new], target[new] = matched(prior, answers[new], *self.latent(X[new]))
        return Sites(X, answers, weights, precision, target), int(new.sum())

    def _scaled_like(self, X: np.ndarray) -> bool:
        """Whether the inducing points still lie where ``X``, perhaps scaled anew, puts them."""
        basis = self.prior.points(X[_inducing(self.sites.answers[: self.n_tuned])])
        return np.allclose(basis.features, self.posterior.basis.features, rtol=0, atol=_MOST_DRIFT)

    def _filtered(self, sites: Sites) -> "Fit":
        """Take in appended sites one by one: among so many, they barely move the others."""
        posterior = self.posterior
        for index in range(len(self.sites), len(sites)):
            site = sites[index : index + 1]
            noise = site.noise(self.prior)[0]
            posterior = posterior.observed(site.points(self.prior), site.target[0], noise)
        return Fit(posterior, sites, self.n_tuned)


def _settled(prior: Prior, sites: Sites, n_tuned: int, sweeps: int) -> Fit:
    regression = _regression(prior, sites, n_tuned)
    return Fit.of(*settle(prior, sites, regression, sweeps), n_tuned, regression)


def _regression(prior: Prior, sites: Sites, n_tuned: int) -> Regression:
    if len(sites) <= EXACT_ANSWERS:
        return ExactRegression(prior, sites.points(prior))
    basis = sites[_inducing(sites.answers[:n_tuned])].points(prior)
    return InducedRegression(prior, sites.points(prior), basis)


def _inducing(answers: Answers) -> np.ndarray:
    """An even sample of the answers that keeps rare grades and changes little as more arrive."""
    # Multiples of the golden ratio are spread evenly modulo 1.
    priority = answers.rows * 0.6180339887498949 % 1
    for rank in np.unique(answers.low):
        members = np.flatnonzero(answers.low == rank)
        priority[members[np.argsort(priority[members])[:_INDUCING_PER_GRADE]]] -= 1
    return np.sort(np.argsort(priority, kind="stable")[:EXACT_ANSWERS])
