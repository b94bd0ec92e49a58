from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern

from skordinal._core import Answers, Block
from skordinal.ordinal import Fit, grade_probabilities
from skordinal.ordinal.gpor.chain import Draw, descent, walk
from skordinal.ordinal.gpor.hyperprior import Hyperprior
from skordinal.ordinal.gpor.inference import Sites, settle
from skordinal.ordinal.gpor.layout import Layout
from skordinal.ordinal.gpor.posterior import ExactRegression, InducedRegression

BLOCKS = [
    Block("hint", "number", 0, 1, -1),
    Block("size", "number", 1, 2),
    Block("colour", "category", 2, 4),
    Block("note", "embedding", 4, 6),
]


class Problem:
    """Arbitrary hyperparameters and sites; with several annotators, rows are graded twice."""

    def __init__(self, annotators=1, n=14, n_grades=5):
        rng = np.random.default_rng(0)
        rows, who = np.arange(n) // min(annotators, 2), np.arange(n) % annotators
        answers = Answers.of(rows, rng.integers(n_grades, size=n), annotator=who)
        X = rng.normal(size=(n, 6))[rows]
        self.hyperprior = Hyperprior(n_grades, Layout.of(X, BLOCKS), trusted=(0,))
        self.habits = Fit.blank(self.hyperprior).prior.for_annotators(who).habits
        self.position = 0.5 * rng.normal(size=self.hyperprior.size)
        self.prior = self.hyperprior.at(self.position, self.habits).prior
        numbers = np.ones(n), rng.uniform(0.5, 9, n), rng.normal(size=n)
        self.sites = Sites(self.prior.layout.points(X, rows, who), answers, *numbers)
        self.elsewhere = self.prior.layout.points(X + 0.3)


def single(prior, sites):
    return Fit.of([Draw(prior, sites)], np.zeros(0), 0)


def settled(prior, sites, sweeps):
    return settle(prior, sites, ExactRegression(prior, sites.points), sweeps)


def test_covariance_is_a_quadratic_plus_matern():
    problem = Problem()
    sizes, points = problem.prior.sizes._replace(curves=0, slope=0), problem.sites.points
    Z = points.X * np.sqrt(problem.prior.relevances)
    smooth = sizes.smooth * Matern(sizes.sharpness**-0.5, nu=2.5)(Z)
    ours = replace(problem.prior, sizes=sizes).covariance(points, points)
    quadratic = np.polyval([sizes.products, sizes.linear, sizes.constant], Z @ Z.T)
    np.testing.assert_allclose(ours, quadratic + smooth)


@pytest.mark.parametrize("annotators", [1, 3])
def test_every_route_to_the_covariance_agrees(annotators):
    problem = Problem(annotators)
    prior, points = problem.prior, problem.sites.points
    matrix = prior.covariance(points, points)
    np.testing.assert_allclose(prior.covariance_with_gradient(points)[0], matrix)
    np.testing.assert_allclose(prior.variance(points), matrix.diagonal())


def log_evidence(prior, sites):
    """EP's, at its fixed point (Rasmussen and Williams, equation 3.65)."""
    prior, sites = settled(prior, sites, 60)
    mean, variance = single(prior, sites).cavities
    covariance = prior.covariance(sites.points, sites.points) + np.diag(sites.noise(prior))
    masses = grade_probabilities(mean, variance, prior.cuts)[range(len(sites)), sites.answers.low]
    stand_ins = stats.norm.logpdf(sites.target, mean, np.sqrt(variance + 1 / sites.precision))
    joint = stats.multivariate_normal.logpdf(sites.target, prior.mean(sites.points), covariance)
    return joint + np.log(masses).sum() - stand_ins.sum()


def test_the_gradient_is_that_of_the_evidence():
    problem = Problem()

    def energy(position):
        prior = problem.hyperprior.at(position, problem.habits).prior
        return position @ position / 2 - log_evidence(prior, problem.sites)

    sites = settled(problem.prior, problem.sites, 60)[1]
    ours = descent(problem.hyperprior, problem.position, problem.habits, sites)[0]
    np.testing.assert_allclose(ours, approx_fprime(problem.position, energy, 1e-6), atol=1e-3)


def test_with_annotators_the_gradient_in_the_covariance_equals_finite_differences():
    problem = Problem(3, n_grades=3)
    hyperprior, sites = problem.hyperprior, problem.sites

    def energy(position):
        prior = hyperprior.at(position, problem.habits).prior
        covariance = prior.covariance(sites.points, sites.points) + np.diag(sites.noise(prior))
        fit = stats.multivariate_normal.logpdf(sites.target, prior.mean(sites.points), covariance)
        return position @ position / 2 - fit

    ours = descent(hyperprior, problem.position, problem.habits, sites)[0]
    np.testing.assert_allclose(ours, approx_fprime(problem.position, energy, 1e-6), atol=1e-3)


def test_the_chain_finds_the_posterior_that_importance_sampling_does():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(16, 2))
    answers = Answers.of(range(16), np.digitize(X[:, 0] + 0.4 * rng.normal(size=16), [-0.5, 0.5]))
    hyperprior = Hyperprior(3, Layout.of(X))
    blank = Fit.blank(hyperprior)
    sites = Sites(hyperprior.layout.points(X), answers, np.ones(16), np.ones(16), np.zeros(16))

    def summary(prior):
        return prior.relevances[0] / prior.relevances.sum(), prior.noise / sum(prior.sizes[:5])

    positions = rng.normal(size=(150, hyperprior.size))
    priors = [hyperprior.at(position, blank.prior.habits).prior for position in positions]
    weights = np.exp([log_evidence(prior, sites) for prior in priors])
    expected = np.average([summary(prior) for prior in priors], axis=0, weights=weights)
    start = Draw(blank.prior, sites)
    draws, _ = walk(hyperprior, blank.position, start, range(40, 1500, 4), 1.0, rng)
    np.testing.assert_allclose(np.mean([summary(d.prior) for d in draws], 0), expected, atol=0.06)


def test_held_out_moments_equal_leaving_each_point_out():
    problem = Problem(3)
    prior, sites = problem.prior, problem.sites
    held_out = ExactRegression(prior, sites.points).held_out(sites.target, sites.noise(prior))
    for i in range(len(sites)):
        (rest,) = single(prior, sites[np.arange(len(sites)) != i]).posteriors
        moments = rest.moments(sites[[i]].points)
        np.testing.assert_allclose(np.ravel(moments), np.array(held_out)[:, i])


def test_inducing_on_every_point_is_exact():
    problem = Problem(3)
    prior, sites, new = problem.prior, problem.sites, problem.elsewhere
    points, data = sites.points, (sites.target, sites.noise(prior))
    exact, induced = ExactRegression(prior, points), InducedRegression(prior, points, points)
    np.testing.assert_allclose(induced.held_out(*data), exact.held_out(*data), atol=1e-3)
    np.testing.assert_allclose(
        induced.posterior(*data).moments(new), exact.posterior(*data).moments(new), atol=1e-3
    )


def test_observing_one_more_point_equals_solving_again():
    problem = Problem()
    prior, sites, new = problem.prior, problem.sites, problem.elsewhere

    def posterior(sites):
        regression = InducedRegression(prior, sites.points, sites[:5].points)
        return regression.posterior(sites.target, sites.noise(prior))

    last = sites[-1:]
    updated = posterior(sites[:-1]).observed(last.points, last.target, last.noise(prior))
    np.testing.assert_allclose(updated.moments(new), posterior(sites).moments(new), atol=1e-7)
    undone = updated.observed(last.points, last.target, last.noise(prior), -1)
    np.testing.assert_allclose(undone.moments(new), posterior(sites[:-1]).moments(new), atol=1e-7)


def test_ep_is_close_to_the_posterior_found_by_importance_sampling():
    X, ranks = np.array([[-1.0], [-0.3], [0.2], [0.4], [1.2], [0.0], [0.8]]), np.r_[0, 0, 1, 0, 1]
    prior = Fit.blank(Hyperprior(2, Layout.of(X))).prior
    points = prior.layout.points(X)
    sites = Sites(points.taken(slice(5)), Answers.of(range(5), ranks), *np.ones((3, 5)))
    fit = single(*settled(prior, sites, 30))

    covariance = prior.covariance(points, points)
    latent = np.random.default_rng(0).multivariate_normal(np.zeros(7), covariance, 200_000)
    top = stats.norm.cdf(latent / prior.noise**0.5)
    weights = np.where(ranks == 1, top[:, :5], 1 - top[:, :5]).prod(axis=1)
    ours = grade_probabilities(*fit.latent(X[5:]), prior.cuts)[:, 1]
    np.testing.assert_allclose(ours, weights @ top[:, 5:] / weights.sum(), atol=0.015)


def test_a_weight_equals_that_many_copies():
    problem = Problem()
    sites, copies = problem.sites, np.arange(len(problem.sites)) % 3 + 1
    both = replace(sites, weights=copies), sites[np.arange(len(sites)).repeat(copies)]
    np.testing.assert_allclose(
        *(descent(problem.hyperprior, problem.position, problem.habits, each)[0] for each in both)
    )
    X = problem.elsewhere.X
    np.testing.assert_allclose(*(single(*settled(problem.prior, s, 3)).latent(X) for s in both))


def test_the_mixtures_moments_are_those_of_its_draws():
    problem, rng = Problem(), np.random.default_rng(0)
    priors = [problem.hyperprior.at(k * problem.position, problem.habits).prior for k in (-2, 1, 3)]
    fit = Fit.of([Draw(prior, problem.sites) for prior in priors], problem.position, 0)
    points = problem.elsewhere
    members = [posterior.joint(points, points) for posterior in fit.posteriors]
    draws = np.vstack([rng.multivariate_normal(each[0], each[-1], 60_000) for each in members])
    mean, variance, _, _, covariance = fit.joint(points, points)
    np.testing.assert_allclose(mean, draws.mean(axis=0), atol=0.01 * variance.max() ** 0.5)
    np.testing.assert_allclose(covariance, np.cov(draws.T), atol=0.03 * variance.max())
    np.testing.assert_allclose(fit.latent(points.X), [mean, variance + fit.prior.noise])


@pytest.mark.parametrize("induced", [False, True])
def test_a_posterior_leaves_answers_out_as_its_regression_does(induced):
    problem = Problem()
    prior, sites = settled(problem.prior, problem.sites, 3)
    points, noise, which = sites.points, sites.noise(prior), np.array([5, 0, 9])
    regression = ExactRegression(prior, points)
    if induced:
        regression = InducedRegression(prior, points, points.taken(slice(6)))
    posterior = regression.posterior(sites.target, noise)
    quick = posterior.held_out(which, points.taken(which), sites.target[which], noise[which])
    slow = np.array(regression.held_out(sites.target, noise))[:, which]
    np.testing.assert_allclose(quick, slow, atol=1e-6)
