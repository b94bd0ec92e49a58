"""From one fit to the next: how much work each change of the answers deserves."""

from dataclasses import replace

import numpy as np

from ..._core import Answers, one_blas_thread
from . import fit as fits
from .chain import Draw, walk
from .fit import Fit, inducing, regression
from .hyperprior import Hyperprior
from .inference import Sites, matched, settle

#: A fit from nothing has this many members, and one that follows answers as they come has half.
MEMBERS = 12
#: Past this many answers the hyperparameters grow sure and the members dear, so there are fewer.
_ALL_MEMBERS = 128
#: Below 1, since the chain's finite steps add heat of their own.
TEMPERATURE = 0.65
_STEPS_PER_DRAW = 6
_WARM_UP_STEPS = 40
#: One member is drawn anew each time that a share of the answers has changed. Clean grades move
#: the hyperparameters faster, so that share follows the noise's share of the variance.
_NOISE_SHARES, _UNTUNED = (0.05, 0.2), (1 / 72, 1 / 24)
#: The hyperprior steadies the draws as this many answers would.
_PRIOR_ANSWERS = 10
#: A wrong answer may have pulled the hyperparameters a long way.
_WITHDRAWAL_WEIGHT = 5
_INDUCED_SWEEPS = 6
_MOST_DRIFT = 0.2


@one_blas_thread()
def learnt(
    old: Fit, hyperprior: Hyperprior, X: np.ndarray, answers: Answers, weights: np.ndarray
) -> Fit:
    """The fit to ``answers``, about the rows ``X`` in turn, warm-started from an ``old`` one."""
    n, limit = len(answers), fits.EXACT_ANSWERS
    kept = answers.shared_with(old.answers)[1]
    if n <= _ALL_MEMBERS and np.delete(old.answers.exact, kept).any():
        # Starting afresh is cheap here, and then a wrong grade leaves no trace.
        old = Fit.blank(hyperprior)
    draws, n_new = _carried_over(old, hyperprior, X, answers, weights)
    n_withdrawn = len(old.answers) - (n - n_new)
    n_changed = n_new + _WITHDRAWAL_WEIGHT * n_withdrawn + max(len(old.answers) - old.n_tuned, 0)
    changed = min(n_changed / (n + _PRIOR_ANSWERS), 1)
    position, n_tuned = old.position, old.n_tuned
    if len(position) != hyperprior.size or not position.any():
        # The chain has yet to start, or was stored under another hyperprior.
        position, changed = np.zeros(hyperprior.size), 1
    if draws[0].prior.has_annotators != old.prior.has_annotators:
        changed = max(changed, _UNTUNED[-1] * MEMBERS / 2)

    most = int(np.clip(MEMBERS * (_ALL_MEMBERS / n) ** 2, 1, MEMBERS))
    n_fresh = min(int(changed / np.interp(old.noise_share, _NOISE_SHARES, _UNTUNED)), most)
    n_members = min(max(n_fresh, MEMBERS // 2), most)
    if n_fresh or (n > limit) != (old.n_tuned > limit):
        n_fresh = max(n_fresh, 1)
    elif n > limit:
        if _has_same_basis(old, draws[0]):
            return _filtered(old, draws[0].sites)
        n_fresh = 1
    n_fresh = max(n_fresh, n_members - len(draws))

    if n_fresh:
        prior, sites = draws[-1]
        some = sites if n <= limit else sites[inducing(answers, prior.trusted)]
        first = int(_WARM_UP_STEPS * changed) + _STEPS_PER_DRAW
        stops = range(first, first + n_fresh * _STEPS_PER_DRAW, _STEPS_PER_DRAW)
        temperature = TEMPERATURE * (most - 1) / (MEMBERS - 1)
        rng = np.random.default_rng([n, (answers.high - answers.low).sum()])
        fresh, position = walk(hyperprior, position, Draw(prior, some), stops, temperature, rng)
        draws, n_tuned = draws + (fresh if n <= limit else [Draw(fresh[0].prior, sites)]), n

    sweeps = 1 + int(n > limit) * (1 + int((_INDUCED_SWEEPS - 2) * changed))
    members = []
    for prior, sites in draws[-n_members:]:
        solver = regression(prior, sites, n_tuned)
        prior, sites = settle(prior, sites, solver, sweeps, move_cuts=n > limit)
        posterior = solver.posterior(sites.target, sites.noise(prior))
        members.append((replace(posterior, prior=prior), sites))
    posteriors, all_sites = zip(*members, strict=True)
    return Fit(posteriors, all_sites, position, n_tuned)


def _carried_over(
    old: Fit, hyperprior: Hyperprior, X: np.ndarray, answers: Answers, weights: np.ndarray
) -> tuple[list[Draw], int]:
    """The old draws with sites for ``answers``, kept where unchanged; and how many are new."""
    here, there = answers.shared_with(old.answers)
    new = np.delete(np.arange(len(answers)), here)
    belief = old.rough.latent(X[new])
    guess = matched(old.prior.for_annotators(answers.annotator), answers[new], *belief)
    points, draws = hyperprior.layout.points(X, answers.rows, answers.annotator), []
    for prior, sites in old.draws:
        precision, target = np.empty((2, len(answers)))
        precision[here], target[here] = sites.precision[there], sites.target[there]
        precision[new], target[new] = guess
        prior = replace(prior.for_annotators(answers.annotator), layout=hyperprior.layout)
        draws.append(Draw(prior, Sites(points, answers, weights, precision, target)))
    return draws, len(new)


def _has_same_basis(old: Fit, new: Draw) -> bool:
    """Whether the answers that were tuned on stand as they did, among the same annotators."""
    before, tuned = old.prior, old.answers[: old.n_tuned]
    if not new.sites.answers.extends(tuned) or len(new.prior.habits) != len(before.habits):
        return False
    basis = new.sites.points.X[inducing(tuned, before.trusted)]
    is_in_place = np.allclose(basis, old.posteriors[0].basis.X, rtol=0, atol=_MOST_DRIFT)
    return is_in_place and np.array_equal(new.prior.layout.curved, before.layout.curved)


def _filtered(old: Fit, sites: Sites) -> Fit:
    """Take sites in and out one by one: among so many, they barely move the others."""
    posterior, (here, there) = old.posteriors[0], sites.answers.shared_with(old.answers)
    for some, shared, count in [(old.sites[0], there, -1), (sites, here, 1)]:
        for index in np.delete(np.arange(len(some)), shared):
            site = some[index : index + 1]
            noise = site.noise(posterior.prior)[0]
            posterior = posterior.observed(site.points, site.target[0], noise, count)
    return Fit((posterior,), (sites,), old.position, old.n_tuned)
