"""Choose among kinds of question: a grade, a comparison or a second opinion."""

from dataclasses import replace

import numpy as np

from .._core import cost_matrix, one_blas_thread
from ..ordinal import Fit, LookAhead, Outcomes, row_costs
from ._annotators import slip_table
from ._engine import Engine
from ._offer import Question
from ._old_offer import SLACK, Offer, affordable
from .strategies._expected_cost import ExpectedCostReduction, discovery_rewards, rewards_left

#: How many answered rows of each kind are weighed for another question, beyond those asked for.
_REVISITS = 10
#: References take turns among this many, so that one wrong grade does not spoil every comparison.
_PEERS = 3


def grade_questions(engine: Engine, offer: Offer, n: int) -> list[Question]:
    """The strategy's own picks among the fresh rows, as far as the money goes."""
    pool = affordable(offer, comparisons=False)
    if not len(pool.candidates):
        return []
    chosen = engine.select(pool, min(n, len(pool.candidates)))
    rows = engine.from_caller[chosen.rows]
    prices, gains = offer.prices[rows], np.full(len(rows), np.nan)
    if engine.strategy._gives_gains:
        per_row = chosen.scores * (1 if pool.prices is None else prices)
        gains = per_row * len(engine.pool.candidates) + _own_costs(engine, rows)
    questions, money = [], offer.money
    columns = chosen.rows.tolist(), gains.tolist(), prices.tolist(), chosen.draw_chances()
    for row, gain, price, chance in zip(*columns, strict=True):
        if price <= money + SLACK:
            questions.append(Question(row, None, gain, price, chance))
            money -= price
    return questions


@one_blas_thread()
def best_questions(engine: Engine, offer: Offer, n: int) -> list[Question]:
    """The ``n`` questions of any kind that buy the most for their price, allowing for overlap.

    The strategy's share of the money still goes to the grades of random rows.
    """
    strategy, model, rng = engine.strategy, engine.model(), engine.rng()
    assert isinstance(strategy, ExpectedCostReduction)
    fit, graded = model.fit_for(offer.pool.X), offer.graded
    if len(offer.others_rows) and not fit.prior.has_annotators:
        fit = fit.open_to(offer.annotator)
        model = replace(model, fitted=fit)
    pool, gradable = affordable(offer, offer.can_compare), affordable(offer, comparisons=False)
    n = min(n, len(pool.X))
    turns = strategy._random_turns(pool, model, n, _usual_price_ratio(offer))
    drawn = gradable.at_random(turns.sum())
    fresh = np.union1d(strategy.shortlist(pool, model, n, rng), drawn)
    revisits = n + _REVISITS
    doubted = _doubted(fit, offer.others_rows)[:revisits]
    rows = np.concatenate([fresh, offer.open_rows[-revisits:], doubted])
    if not len(rows):
        return []

    look_ahead, weights = strategy._look_ahead(pool, model, rows, rng, annotator=offer.annotator)
    costs, n_unlabelled = cost_matrix(strategy.cost, len(pool.scale)), len(engine.pool.candidates)
    # Each kind is the rank to compare every row with, or None for a grade.
    kinds: list[np.ndarray | None] = [None]
    if offer.can_compare:
        kinds += _nearest_ranks(look_ahead, np.unique(graded.low))
    prices = np.array([_prices(offer, rows, ranks) for ranks in kinds])
    own_costs = _own_costs(engine, rows) * (np.arange(len(rows)) < len(fresh))
    # Only a grade given outright can meet a new grade, and later serve as a reference for it.
    rewards = discovery_rewards(graded, costs) / _usual_price_ratio(offer)

    questions: list[Question] = []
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
        questions.append(
            Question(int(engine.to_caller[row]), reference, float(gain), price, chance)
        )
        money -= price
        prices[:, index] = np.nan
        look_ahead.assume_answered(index, outcomes[kind])
    return questions


def _usual_price_ratio(offer: Offer) -> float:
    """What the cheaper kind of question usually costs, as a share of a grade's price."""
    if not offer.can_compare or offer.comparison_prices is None:
        return 1.0
    some = slice(None, None, len(offer.prices) // 1000 + 1)
    return min(float(np.median(offer.comparison_prices[some] / offer.prices[some])), 1.0)


def _prices(offer: Offer, rows: np.ndarray, ranks: np.ndarray | None) -> np.ndarray:
    """What each row's question costs; NaN, which no budget admits, if it cannot be asked."""
    if ranks is None or offer.comparison_prices is None:
        return offer.prices[rows]
    # A row that already has a grade could end up as its own reference.
    answers = offer.pool.answers
    has_grade = np.isin(rows, answers.rows[answers.exact])
    return np.where(has_grade, np.nan, offer.comparison_prices[rows])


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
    slips = slip_table(fit).sort_values("probability", ascending=False, kind="stable")["row"]
    return slips[slips.isin(rows)].unique()


def _own_costs(engine: Engine, rows: np.ndarray) -> np.ndarray:
    """What mistakes on these rows themselves would cost, if they went ungraded."""
    assert isinstance(engine.strategy, ExpectedCostReduction)
    X, costs = engine.pool.X, cost_matrix(engine.strategy.cost, len(engine.scale))
    return row_costs(engine.model("guide").fit_for(X), X[rows], costs)
