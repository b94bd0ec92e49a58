from dataclasses import replace

import numpy as np
import pytest

from skordinal._core import Answers, cost_matrix
from skordinal.ordinal import Fit, LookAhead, grade_probabilities, row_costs
from skordinal.ordinal.gpor.chain import Draw
from skordinal.ordinal.gpor.inference import Sites, matched, settle
from skordinal.ordinal.gpor.model import GPORModel
from skordinal.ordinal.gpor.posterior import ExactRegression

X = np.random.default_rng(0).normal(size=(60, 2))
RANKS = np.digitize(X[:, 0] + 0.5 * X[:, 1] ** 2, [-0.3, 0.5, 1.2])
REFERENCES = np.arange(30, 60)
WEIGHTS = np.linspace(0.5, 1.5, 30)
COSTS = ["absolute", None, [[0, 1, 2, 9], [3, 0, 1, 1], [4, 2, 0, 1], [9, 5, 2, 0]]]


def fitted(answers):
    prior, sites = GPORModel(4).taught(X, answers, 0).fitted.rough.draws[0]
    return single(*settle(prior, sites, ExactRegression(prior, sites.points), 10))


def single(prior, sites):
    return Fit.of([Draw(prior, sites)], np.zeros(0), 0)


def with_site(fit, new, precision, target):
    (old,), answers = fit.sites, fit.answers + new
    points = fit.prior.layout.points(X[answers.rows], answers.rows, answers.annotator)
    numbers = np.ones(len(answers)), np.r_[old.precision, precision], np.r_[old.target, target]
    return single(fit.prior, Sites(points, answers, *numbers))


def cost_by_definition(fit, costs):
    proba = grade_probabilities(*fit.latent(X[REFERENCES]), fit.prior.cuts)
    return (proba @ costs).min(axis=1)


def refitted(fit, row, low, high, annotator):
    """The chance of an answer, and the model solved again with one more site for it."""
    prior, new = fit.prior, Answers.of([row], [low], [high], annotator)
    mean, variance = fit.posteriors[0].moments(
        prior.layout.points(X[[row]], new.rows, new.annotator)
    )
    variance = variance + prior.own_noise
    precision, target = matched(prior, new, mean, variance)
    chance = grade_probabilities(mean, variance, prior.cuts)[0, low : high + 1].sum()
    return chance, with_site(fit, new, precision, target)


def gain_by_refitting(fit, row, outcomes, costs, annotator=-1):
    before, gain = cost_by_definition(fit, costs), 0
    for low, high in outcomes:
        chance, after = refitted(fit, row, low, high, annotator)
        gain += chance * WEIGHTS @ (before - cost_by_definition(after, costs))
    return gain


@pytest.mark.parametrize("cost", COSTS)
def test_row_costs_equal_their_definition(cost):
    fit, costs = fitted(Answers.of(range(10), RANKS[:10])), cost_matrix(cost, 4)
    ours = row_costs(*fit.latent(X[REFERENCES]), fit.prior.cuts, costs)
    np.testing.assert_allclose(ours, cost_by_definition(fit, costs), atol=2e-5)


@pytest.mark.parametrize("cost", COSTS)
def test_gains_equal_refitting_for_every_candidate_and_grade(cost):
    fit, costs = fitted(Answers.of(range(10), RANKS[:10])), cost_matrix(cost, 4)
    rows, grades = np.arange(10, 22), [(k, k) for k in range(4)]
    look_ahead = LookAhead(fit, X, rows, REFERENCES, -1)
    expected = [gain_by_refitting(fit, row, grades, costs) for row in rows]
    ours = look_ahead.gains(look_ahead.outcomes(), WEIGHTS, costs)
    np.testing.assert_allclose(ours, expected, atol=0.02 * max(expected))


def with_habits(habits):
    fit = fitted(Answers.of(range(12), RANKS[:12], annotator=np.arange(12) % 2))
    return single(replace(fit.prior, habits=np.tile(habits, (3, 1))), fit.sites[0])


def test_a_careless_annotator_promises_less_and_a_random_one_nothing():
    gains = []
    for random in (0.01, 0.5, 1):
        fit = with_habits([1 - random, 0, 0, random])
        look_ahead = LookAhead(fit, X, np.arange(12, 20), REFERENCES, 1)
        gains.append(look_ahead.gains(look_ahead.outcomes(), WEIGHTS, cost_matrix("absolute", 4)))
    assert gains[1].sum() < gains[0].sum() / 2
    np.testing.assert_allclose(gains[2], 0, atol=1e-5)


def test_gains_of_comparisons_and_second_opinions_equal_refitting():
    fit = with_habits([1 - 1e-9, 0, 0, 1e-9])
    rows, costs = np.array([0, 2, 4, 15, 16]), cost_matrix("absolute", 4)
    look_ahead = LookAhead(fit, X, rows, REFERENCES, 1)
    outcomes = look_ahead.outcomes(np.tile([0, 1, 2, 4], (5, 1)))
    expected = [gain_by_refitting(fit, row, [(0, 0), (1, 1), (2, 3)], costs, 1) for row in rows]
    ours = look_ahead.gains(outcomes, WEIGHTS, costs)
    np.testing.assert_allclose(ours, expected, atol=0.02 * max(expected))


def test_narrowing_a_range_moves_the_model_as_replacing_the_answer_does():
    row = 10 + np.flatnonzero(RANKS[10:] == 1)[0]
    fit = fitted(Answers.of([*range(10), row], [*RANKS[:10], 1], [*RANKS[:10], 2]))
    outcomes = LookAhead(fit, X, np.array([row]), REFERENCES, -1).outcomes()
    assert outcomes.chance[0, [0, 3]].tolist() == [0, 0]

    points = fit.prior.layout.points
    covariance = fit.joint(points(X[[row]]), points(X[REFERENCES]))[-1][0]
    for rank in (1, 2):
        _, replaced = refitted(single(fit.prior, fit.sites[0][:10]), row, rank, rank, -1)
        moved = fit.mean(X[REFERENCES]) + outcomes.slope[0, rank] * covariance
        np.testing.assert_allclose(moved, replaced.mean(X[REFERENCES]), atol=0.01)


def test_an_assumed_answer_is_a_refit_on_an_unsurprising_target():
    fit, costs = fitted(Answers.of(range(6), RANKS[:6])), cost_matrix("absolute", 4)
    rows = np.arange(10, 20)
    look_ahead = LookAhead(fit, X, rows, REFERENCES, -1)
    for index in (0, 3):
        outcomes = look_ahead.outcomes()
        look_ahead.assume_answered(index, outcomes)
        mean, variance = fit.latent(X[rows[[index]]])
        precision = 1 / (1 / (outcomes.chance[index] @ outcomes.curvature[index]) - variance)
        fit = with_site(fit, Answers.of(rows[[index]], [0]), precision, mean)

    fresh = LookAhead(fit, X, rows, REFERENCES, -1)
    ours, expected = (each.gains(each.outcomes(), WEIGHTS, costs) for each in (look_ahead, fresh))
    np.testing.assert_allclose(ours, expected, atol=1e-4)
