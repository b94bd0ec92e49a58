"""A fitted state of GPOR: a mixture of Gaussian processes, taken as one by its moments."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._core import Answers, map_blocks
from .._model import spread
from .chain import Draw
from .habits import USUAL_HABITS
from .hyperprior import Hyperprior
from .inference import Regression, Sites, cavities
from .intervals import interval_moments
from .layout import Points
from .posterior import ExactRegression, InducedRegression, Posterior
from .prior import Prior

#: Up to this many answers the model is exact; beyond, this many serve as inducing points.
EXACT_ANSWERS = 600
#: Rows are predicted this many at a time, by all the members and by one.
BLOCK_ROWS, _BLOCK_ROWS_ALONE = 512, 2048

_INDUCING_PER_GRADE = 10
#: A member that found an answer less likely than this gains no more weight by leaving it out.
_LEAST_LOG_MASS = -4.0


@dataclass(frozen=True, eq=False)
class Fit:
    """A member for each draw of the hyperparameters, oldest first: its posterior and its sites.

    ``position`` is where the chain of draws has got to, when there were ``n_tuned`` answers.
    """

    posteriors: tuple[Posterior, ...]
    sites: tuple[Sites, ...]
    position: np.ndarray
    n_tuned: int

    @classmethod
    def blank(cls, hyperprior: Hyperprior) -> "Fit":
        layout, nothing, position = hyperprior.layout, np.zeros(0), np.zeros(hyperprior.size)
        prior = hyperprior.at(position, np.zeros((0, len(USUAL_HABITS)))).prior
        points = layout.points(np.zeros((0, len(layout.block))))
        return cls.of([Draw(prior, Sites(points, Answers.of(), *[nothing] * 3))], position, 0)

    @classmethod
    def of(cls, draws: list[Draw], position: np.ndarray, n_tuned: int) -> "Fit":
        posteriors = [
            regression(prior, sites, n_tuned).posterior(sites.target, sites.noise(prior))
            for prior, sites in draws
        ]
        return cls(tuple(posteriors), tuple(draw.sites for draw in draws), position, n_tuned)

    @property
    def draws(self) -> list[Draw]:
        return [Draw(p.prior, sites) for p, sites in zip(self.posteriors, self.sites, strict=True)]

    @property
    def answers(self) -> Answers:
        return self.sites[0].answers

    @cached_property
    def prior(self) -> Prior:
        """The mean of the members' hyperparameters."""
        return Prior.mean_of([posterior.prior for posterior in self.posteriors])

    @cached_property
    def noise_share(self) -> float:
        """The share of the latent variance that no feature accounts for."""
        sizes = [posterior.prior.sizes for posterior in self.posteriors]
        return float(np.mean([each.noise / (each.signal + each.noise) for each in sizes]))

    @cached_property
    def rough(self) -> "Fit":
        """A quicker fit of one member, at the mean of the hyperparameters."""
        if len(self.sites) == 1:
            return self
        precisions = np.array([sites.precision for sites in self.sites])
        target = np.average([sites.target for sites in self.sites], axis=0, weights=precisions)
        sites = replace(self.sites[0], precision=np.median(precisions, axis=0), target=target)
        return Fit.of([Draw(self.prior, sites)], self.position, self.n_tuned)

    def mean(self, X: np.ndarray) -> np.ndarray:
        points = self.prior.layout.points(X)
        return np.mean([posterior.mean(points) for posterior in self.posteriors], axis=0)

    def latent(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of the latent value, noise included, that decides each row's grade."""
        size = BLOCK_ROWS if len(self.posteriors) > 1 else _BLOCK_ROWS_ALONE
        if len(X) > size:
            mean, variance = np.hstack(map_blocks(lambda at: self.latent(X[at]), len(X), size))
            return mean, variance
        points = self.prior.layout.points(X)
        means, variances = zip(*(each.moments(points) for each in self.posteriors), strict=True)
        mean, variance = _matched(np.array(means), np.array(variances))
        return mean, variance + self.prior.noise

    def joint(self, few: Points, many: Points) -> tuple[np.ndarray, ...]:
        """Mean and variance of ``few``, then of ``many``, then their covariance, without noise.

        Where the members disagree, an answer tells which of them is right; that counts too.
        """
        moments, covariance = [], np.zeros((len(few.X), len(many.X)))
        for posterior in self.posteriors:
            *own, between = posterior.joint(few, many)
            moments.append(own)
            covariance += between
        near, near_variance, far, far_variance = map(np.array, zip(*moments, strict=True))
        covariance += (near - near.mean(axis=0)).T @ (far - far.mean(axis=0))
        return *_matched(near, near_variance), *_matched(far, far_variance), covariance / len(near)

    @cached_property
    def cavities(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of each answer's latent value, as the other answers predict it."""
        return self.cavities_of(np.arange(len(self.answers)))

    def cavities_of(self, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        members = []
        for posterior, every in zip(self.posteriors, self.sites, strict=True):
            prior, sites = posterior.prior, every[which]
            held_out = posterior.held_out(which, sites.points, sites.target, sites.noise(prior))
            beliefs = cavities(prior, sites, *held_out)
            ends = prior.edges[sites.answers.low], prior.edges[sites.answers.high + 1]
            members.append([*beliefs, interval_moments(*beliefs, *ends)[0]])
        means, variances, log_masses = np.moveaxis(np.array(members), 1, 0)
        # The answer also helped to choose the members. Dividing by its likelihood undoes that.
        return _matched(means, variances, np.exp(-np.maximum(log_masses, _LEAST_LOG_MASS)))

    def shifts(self) -> np.ndarray:
        """For each answer, how far above the trusted annotators its own sees latent values."""
        annotator, total = self.answers.annotator, np.zeros(len(self.answers))
        if self.prior.has_annotators:
            for posterior in self.posteriors:
                who = np.asarray(posterior.basis.annotator) + 1
                total += np.bincount(who, posterior.weights, annotator.max() + 2)[annotator + 1]
        return self.prior.shift_variances(annotator) * total / len(self.posteriors)

    def open_to(self, annotator: int) -> "Fit":
        """This fit, allowing for one more annotator before they have answered."""
        everyone = np.append(self.answers.annotator, annotator)
        draws = [Draw(prior.for_annotators(everyone), sites) for prior, sites in self.draws]
        return Fit.of(draws, self.position, self.n_tuned)


def regression(prior: Prior, sites: Sites, n_tuned: int) -> Regression:
    if len(sites) <= EXACT_ANSWERS:
        return ExactRegression(prior, sites.points)
    basis = sites.points.taken(inducing(sites.answers[:n_tuned], prior.trusted))
    return InducedRegression(prior, sites.points, basis)


def inducing(answers: Answers, trusted: tuple[int, ...]) -> np.ndarray:
    """An even sample of the answers that changes little as more arrive.

    It keeps some of each rare grade, and of the trusted annotators'.
    """
    priority = spread(answers.rows)
    groups = [(answers.low == rank, _INDUCING_PER_GRADE) for rank in np.unique(answers.low)]
    for belongs, kept in [*groups, (np.isin(answers.annotator, trusted), EXACT_ANSWERS // 3)]:
        members = np.flatnonzero(belongs)
        priority[members[np.argsort(priority[members])[:kept]]] -= 1
    return np.sort(np.argsort(priority, kind="stable")[:EXACT_ANSWERS])


def _matched(
    means: np.ndarray, variances: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of mixtures, whose members lie along the first axis."""
    shares = 1 / len(means) if weights is None else weights / weights.sum(axis=0)
    mean = (shares * means).sum(axis=0)
    return mean, (shares * (variances + (means - mean) ** 2)).sum(axis=0)
