"""Choose the questions of an offer: grades, comparisons or second opinions.

Offers and questions name rows by the caller's positions, and all else here by the engine's.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..._core import Answers, cost_matrix, one_blas_thread
from ...ordinal import Fit, LookAhead, Outcomes, row_costs
from .._engine import Engine
from .._offer import SLACK, Offer, Question
from .._pool import Pool
from ..strategies._expected_cost import ExpectedCostReduction, discovery_rewards, rewards_left
from ._annotators import held_out, slip_table
from ._tutor import Tutor

#: How many answered rows of each kind are weighed for another question, beyond those asked for.
_REVISITS = 10
#: References take turns among this many, so that one wrong grade does not spoil every comparison.
_PEERS = 3


@dataclass(frozen=True, eq=False)
class _Opened:
    """All that the strategy asks of a model, with a fit that allows for a second annotator."""

    fit: Fit
    n_foretold = 0

    def fit_for(self, X: np.ndarray) -> Fit:
        return self.fit


def questions(
    tutor: Tutor, offer: Offer, n: int, second_opinions: bool = False, at_random: bool = False
) -> list[Question]:
    """Up to ``n`` questions that buy the most for their price, no two about copies of one row."""
    engine, others = tutor.engine, np.zeros(0, np.intp)
    if second_opinions:
        if tutor.set_aside is not None:
            offer = replace(offer, unheeded=tutor.set_aside)
        answers = engine.pool.answers
        own = answers.rows[answers.annotator == tutor.number_of(offer.names[0])]
        others = np.setdiff1d(answers.rows, np.append(own, engine.from_caller[offer.closed]))
    if at_random or (offer.comparison_prices is None and not len(others)):
        found = grade_questions(engine, offer, offer.fresh(), n, at_random)
    else:
        found = _best_questions(tutor, offer, others, n)
    if offer.copies is None:
        return found
    firsts = np.unique(offer.copies[[each.row for each in found]], return_index=True)[1]
    if len(firsts) == len(found):
        return found
    found = [found[at] for at in np.sort(firsts)]
    return found + questions(tutor, offer.after(found), n - len(found), second_opinions, at_random)


def grade_questions(
    engine: Engine, offer: Offer, rows: np.ndarray, n: int, at_random: bool = False
) -> list[Question]:
    """The strategy's own picks among the caller's ``rows``, as far as the money goes."""
    pool = _pool(engine, rows[offer.prices[rows] <= offer.money + SLACK])
    if not len(pool.candidates):
        return []
    n = min(n, len(pool.candidates))
    gains = np.full(n, np.nan)
    if at_random:
        rows = engine.to_caller[pool.at_random(n)]
        chances = [1 / (len(pool.candidates) - turn) for turn in range(n)]
    else:
        chosen = engine.select(pool, n)
        rows, chances = chosen.rows, chosen.draw_chances()
        if engine.strategy._gives_gains:
            per_row = chosen.scores * (1 if pool.prices is None else offer.prices[rows])
            own_costs = _own_costs(engine, engine.from_caller[rows])
            gains = per_row * len(engine.pool.candidates) + own_costs
    found, money = [], offer.money
    columns = rows.tolist(), gains.tolist(), offer.prices[rows].tolist(), chances
    for row, gain, price, chance in zip(*columns, strict=True):
        if price <= money + SLACK:
            found.append(Question(row, None, gain, price, chance))
            money -= price
    return found


def uncopied(tutor: Tutor) -> Pool:
    """The engine's pool, without the candidates that are copies of an answered row."""
    engine, copies, pool = tutor.engine, tutor.copies, tutor.engine.pool
    if copies is None:
        return pool
    is_free = np.ones(len(copies), bool)
    is_free[copies[tutor.log.rows]] = False
    is_kept = is_free[copies[engine.to_caller[pool.candidates]]]
    return replace(pool, candidates=pool.candidates[is_kept])


def references(tutor: Tutor) -> Answers:
    """The rows to compare with: not those that comparisons placed, lest a slip be passed on."""
    found = tutor.resolved
    rows = np.flatnonzero((found.rank >= 0) & ~found.audited & ~found.disputed)
    return Answers.of(tutor.engine.from_caller[rows], found.rank[rows])


def can_compare(tutor: Tutor, offer: Offer) -> bool:
    """Whether comparisons have a price, and references of more than one grade."""
    return offer.comparison_prices is not None and len(np.unique(references(tutor).low)) > 1


def affordable(tutor: Tutor, offer: Offer) -> np.ndarray:
    """The caller's fresh rows about which the money left can buy some answer."""
    rows = offer.fresh()
    prices = offer.prices[rows]
    if offer.comparison_prices is not None and can_compare(tutor, offer):
        prices = np.minimum(prices, offer.comparison_prices[rows])
    return rows[prices <= offer.money + SLACK]


@one_blas_thread()
def _best_questions(tutor: Tutor, offer: Offer, others: np.ndarray, n: int) -> list[Question]:
    """Questions of any kind, allowing for overlap. ``others`` are open to a second opinion.

    The strategy's share of the money still goes to the grades of random rows.
    """
    engine, annotator = tutor.engine, tutor.number_of(offer.names[0])
    strategy, model, rng = engine.strategy, engine.model(), engine.rng()
    assert isinstance(strategy, ExpectedCostReduction)
    fit, graded, answers = model.fit_for(engine.pool.X), references(tutor), engine.pool.answers
    if len(others) and not fit.prior.has_annotators:
        fit = fit.open_to(annotator)
        model = _Opened(fit)
    is_comparing, within = can_compare(tutor, offer), affordable(tutor, offer)
    pool = _pool(engine, within)
    gradable = _pool(engine, within[offer.prices[within] <= offer.money + SLACK])
    n, ratio = min(n, len(pool.X)), _usual_price_ratio(engine, offer) if is_comparing else 1.0
    turns = strategy._random_turns(pool, model, n, ratio)
    drawn = gradable.at_random(turns.sum())
    fresh = np.union1d(strategy.shortlist(pool, model, n, rng), drawn)
    # What is not closed of this person's ranges was left by their comparisons.
    narrowed = answers.rows[~answers.exact & (answers.annotator == annotator)]
    narrowed = narrowed[~np.isin(narrowed, engine.from_caller[offer.closed])]
    revisits = n + _REVISITS
    rows = np.concatenate([fresh, narrowed[-revisits:], _doubted(fit, others)[:revisits]])
    if not len(rows):
        return []

    look_ahead, weights = strategy._look_ahead(pool, model, rows, rng, annotator=annotator)
    costs, n_unlabelled = cost_matrix(strategy.cost, len(pool.scale)), len(engine.pool.candidates)
    # Each kind is the rank to compare every row with, or None for a grade.
    kinds: list[np.ndarray | None] = [None]
    if is_comparing:
        kinds += _nearest_ranks(look_ahead, np.unique(graded.low))
    prices = np.array([_prices(engine, offer, rows, ranks) for ranks in kinds])
    own_costs = _own_costs(engine, rows) * (np.arange(len(rows)) < len(fresh))
    # Only a grade given outright can meet a new grade, and later serve as a reference for it.
    rewards = discovery_rewards(graded, costs) / ratio

    found: list[Question] = []
    money, waiting = offer.money, np.searchsorted(fresh, drawn).tolist()
    for is_random in turns:
        outcomes = [_outcomes(look_ahead, ranks, len(pool.scale)) for ranks in kinds]
        gains = np.array([look_ahead.gains(each, weights, costs) for each in outcomes])
        gains[0] += outcomes[0].chance @ rewards
        # A question with only one possible answer is no question.
        useful = np.array([(each.chance > 0).sum(axis=1) > 1 for each in outcomes])
        useful[0] = True
        value = np.where(useful & (prices <= money + SLACK), gains / prices, -np.inf)
        kind, index = map(int, np.unravel_index(value.argmax(), value.shape))
        if np.isneginf(value[kind, index]):
            break
        gain, chance = value[kind, index] * n_unlabelled, 0.0
        if is_random and waiting and np.isfinite(value[0, turn := waiting.pop(0)]):
            kind, index, chance = 0, turn, 1 / len(gradable.candidates)
        row, ranks, price = rows[index], kinds[kind], float(prices[kind, index])
        gain, reference = gain * price, None
        if ranks is None:
            gain += own_costs[index]
            rewards = rewards_left(rewards, outcomes[0].chance, index)
        else:
            peers = graded.rows[(graded.low == ranks[index]) & (graded.rows != row)]
            reference = int(engine.to_caller[rng.choice(_most_alike(fit, pool.X, row, peers))])
        found.append(Question(int(engine.to_caller[row]), reference, float(gain), price, chance))
        money -= price
        prices[:, index] = np.nan
        look_ahead.assume_answered(index, outcomes[kind])
    return found


def _pool(engine: Engine, rows: np.ndarray) -> Pool:
    """The engine's pool, with the caller's ``rows`` as its candidates."""
    is_candidate = np.zeros(len(engine.X), bool)
    is_candidate[engine.from_caller[rows]] = True
    return replace(engine.pool, candidates=np.flatnonzero(is_candidate))


def _usual_price_ratio(engine: Engine, offer: Offer) -> float:
    """What the cheaper kind of question usually costs, as a share of a grade's price."""
    assert offer.comparison_prices is not None
    some = engine.to_caller[:: len(offer.prices) // 1000 + 1]
    return min(float(np.median(offer.comparison_prices[some] / offer.prices[some])), 1.0)


def _prices(engine: Engine, offer: Offer, rows: np.ndarray, ranks: np.ndarray | None) -> np.ndarray:
    """What each row's question costs; NaN, which no budget admits, if it cannot be asked."""
    if ranks is None or offer.comparison_prices is None:
        return offer.prices[engine.to_caller[rows]]
    # A row that already has a grade could end up as its own reference.
    answers = engine.pool.answers
    has_grade = np.isin(rows, answers.rows[answers.exact])
    return np.where(has_grade, np.nan, offer.comparison_prices[engine.to_caller[rows]])


def _outcomes(look_ahead: LookAhead, ranks: np.ndarray | None, n_grades: int) -> Outcomes:
    if ranks is None:
        return look_ahead.outcomes()
    # Lower than the reference, the same, or higher.
    firsts = np.column_stack([0 * ranks, ranks, ranks + 1, 0 * ranks + n_grades])
    return look_ahead.outcomes(firsts)


def _nearest_ranks(look_ahead: LookAhead, available: np.ndarray) -> list[np.ndarray]:
    """For each candidate, the ranks nearest its likely one of which there is a graded row."""
    distances = np.abs(available - look_ahead.median_ranks()[:, None])
    return list(available[np.argsort(distances, axis=1, kind="stable")[:, :3]].T)


def _most_alike(fit: Fit, X: np.ndarray, row: int, peers: np.ndarray) -> np.ndarray:
    """The peers nearest to ``row`` in the features that matter: the easiest to compare with."""
    return peers[np.argsort((X[peers] - X[row]) ** 2 @ fit.prior.relevances)[:_PEERS]]


def _doubted(fit: Fit, rows: np.ndarray) -> np.ndarray:
    """``rows``, those whose answers are the likeliest slips first."""
    if not len(rows):
        return rows
    slips = slip_table(fit, fit.answers, held_out(fit)).sort_values(
        "probability", ascending=False, kind="stable"
    )["row"]
    return slips[slips.isin(rows)].unique()


def _own_costs(engine: Engine, rows: np.ndarray) -> np.ndarray:
    """What mistakes on these rows themselves would cost, if they went ungraded."""
    assert isinstance(engine.strategy, ExpectedCostReduction)
    X, costs = engine.pool.X, cost_matrix(engine.strategy.cost, len(engine.scale))
    fit = engine.model("guide").fit_for(X).rough
    mean, variance = fit.latent(X[rows])
    return row_costs(mean, variance, fit.prior.cuts, costs)
