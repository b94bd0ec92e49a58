import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern

from skordinal._core import Answers
from skordinal.ordinal import Fit, grade_probabilities
from skordinal.ordinal._gp.inference import Sites, objective, settle
from skordinal.ordinal._gp.posterior import ExactRegression, InducedRegression
from skordinal.ordinal._gp.prior import Prior


def problem(annotators=1, n=14, n_grades=4):
    """Arbitrary hyperparameters and sites; with several annotators, rows are graded twice."""
    rng = np.random.default_rng(0)
    rows = np.arange(n) // min(annotators, 2)
    answers = Answers.of(rows, rng.integers(n_grades, size=n), annotator=np.arange(n) % annotators)
    prior = Prior.centred(n_grades, 3).for_annotators(answers.annotator)
    prior = prior.moved_to(0.5 * rng.normal(size=len(prior.offsets)))
    numbers = rng.uniform(0.5, 3, n), rng.uniform(0.5, 9, n), rng.normal(size=n)
    return prior, Sites(rng.normal(size=(n, 3))[rows], answers, *numbers)


def test_covariance_is_linear_plus_matern_plus_one():
    prior, sites = problem()
    points, (linear, smooth, sharpness) = sites.points(prior), prior.values[:3]
    Z = sites.X * np.sqrt(prior.relevances / 3)
    expected = linear * Z @ Z.T + smooth * Matern(sharpness**-0.5, nu=2.5)(Z) + 1
    np.testing.assert_allclose(prior.covariance(points, points), expected)


@pytest.mark.parametrize("annotators", [1, 3])
def test_every_route_to_the_covariance_agrees(annotators):
    prior, sites = problem(annotators)
    points = sites.points(prior)
    matrix = prior.covariance(points, points)
    np.testing.assert_allclose(prior.covariance_with_gradient(points)[0], matrix)
    np.testing.assert_allclose(prior.variance(points), matrix.diagonal())


@pytest.mark.parametrize("annotators", [1, 3])
def test_gradient_equals_finite_differences(annotators):
    prior, sites = problem(annotators)
    numeric = approx_fprime(prior.offsets, lambda x: objective(prior.moved_to(x), sites)[0], 1e-6)
    np.testing.assert_allclose(objective(prior, sites)[1], numeric, atol=1e-4)


def test_held_out_moments_equal_leaving_each_point_out():
    prior, sites = problem(3)
    held_out = ExactRegression(prior, sites.points(prior)).held_out(
        sites.target, sites.noise(prior)
    )
    for i in range(len(sites)):
        rest = Fit.of(prior, sites[np.arange(len(sites)) != i], 0).posterior
        moments = rest.moments(sites[[i]].points(prior))
        np.testing.assert_allclose(np.ravel(moments), np.array(held_out)[:, i])


def test_inducing_on_every_point_is_exact():
    prior, sites = problem(3)
    points, data = sites.points(prior), (sites.target, sites.noise(prior))
    exact, induced = ExactRegression(prior, points), InducedRegression(prior, points, points)
    np.testing.assert_allclose(induced.held_out(*data), exact.held_out(*data), atol=1e-3)
    new = prior.points(sites.X + 0.3)
    np.testing.assert_allclose(
        induced.posterior(*data).moments(new), exact.posterior(*data).moments(new), atol=1e-3
    )


def test_observing_one_more_point_equals_solving_again():
    prior, sites = problem()

    def posterior(sites):
        regression = InducedRegression(prior, sites.points(prior), sites[:5].points(prior))
        return regression.posterior(sites.target, sites.noise(prior))

    last = sites[-1:]
    updated = posterior(sites[:-1]).observed(last.points(prior), last.target, last.noise(prior))
    new = prior.points(sites.X + 0.3)
    np.testing.assert_allclose(updated.moments(new), posterior(sites).moments(new), atol=1e-7)


def test_ep_is_close_to_the_posterior_found_by_importance_sampling():
    X = np.array([[-1.0], [-0.3], [0.2], [0.4], [1.2], [0.0], [0.8]])
    ranks, prior = np.array([0, 0, 1, 0, 1]), Prior.centred(2, 1)
    sites = Sites(X[:5], Answers.of(range(5), ranks), np.ones(5), np.ones(5), np.zeros(5))
    fit = Fit.of(*settle(prior, sites, ExactRegression(prior, sites.points(prior)), 30), 5)

    covariance = prior.covariance(prior.points(X), prior.points(X))
    latent = np.random.default_rng(0).multivariate_normal(np.zeros(7), covariance, 200_000)
    top = stats.norm.cdf(latent / prior.noise**0.5)
    weights = np.where(ranks == 1, top[:, :5], 1 - top[:, :5]).prod(axis=1)
    ours = grade_probabilities(*fit.latent(X[5:]), prior.cuts)[:, 1]
    np.testing.assert_allclose(ours, weights @ top[:, 5:] / weights.sum(), atol=0.015)


def test_a_weight_equals_that_many_copies():
    prior, sites = problem()
    copies = np.arange(len(sites)) % 3 + 1
    weighted = Sites(sites.X, sites.answers, copies, sites.precision, sites.target)
    repeated = sites[np.arange(len(sites)).repeat(copies)]
    repeated.weights[:] = 1
    np.testing.assert_allclose(objective(prior, weighted)[1], objective(prior, repeated)[1])
    first, second = (
        Fit.of(*settle(prior, each, ExactRegression(prior, each.points(prior)), 3), 0)
        for each in (weighted, repeated)
    )
    np.testing.assert_allclose(first.latent(sites.X), second.latent(sites.X))
