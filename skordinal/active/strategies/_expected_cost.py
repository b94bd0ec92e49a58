"""Expected cost reduction, the default strategy."""

from numbers import Real
from typing import Any

import numpy as np

from ..._core import ANONYMOUS, Answers, check_count, cost_matrix, map_blocks, one_blas_thread
from ...estimates import random_rows_wanted
from ...ordinal import GPORClassifier, LookAhead, grade_probabilities, row_costs, spread
from .._pool import Pool
from ._base import ScoresInTurn, Selection, Strategy, check_batch_size
from ._interleaved import Interleaved
from ._sampling import sample_positions

REFERENCE_ROWS = 200
_COSTLIEST = 5
_BLOCK_ROWS = 2048
#: Meeting a grade for the first time counts as this share of a mistake saved on every row. The
#: look-ahead alone undervalues it, since it holds the cuts fixed.
DISCOVERY = 0.02
#: Extra candidates, and extra reference rows, for each further row of a batch.
_PER_PICK = 8
_MOST_EXTRA = 1000
#: More candidates than this, as a large batch has, are drawn from a sample four times the size.
_FEW_CANDIDATES = 100
#: As the noise's share of the latent variance goes from one to the other, so does the random rows'.
_NOISE_SHARES, _RANDOM_SHARES = (0.08, 0.55), (0.05, 0.4)
#: If the model foretold this many answers in a row, doubtful as they were, choosing has little left
#: to teach it. This share of the rows is then random, since only those can prove how good it is.
_FORETOLD, _PROVING_SHARE = 20, 0.75


class ExpectedCostReduction(Strategy):
    """Ask for the label that is expected to lower the cost of GPOR's mistakes the most.

    For each candidate and each grade it might get, the model says in closed form how the
    predictions for the pool would change. Later rows of a batch allow for the earlier ones. Where
    rows have prices, the score is the gain per unit of price. With any estimator other than
    the default or ``GPORClassifier``, the strategy fits a GPOR of its own on the same labels.

    Some rows are drawn at random instead. On noisy grades, chosen rows alone would mislead the
    model about the noise and the grades' shares, and would say little about its error. A random
    row gets the score of the row whose turn it takes.

    Parameters
    ----------
    cost : "absolute", None or array-like of shape (n_grades, n_grades), default="absolute"
        The cost of a mistake: the distance in ranks, 1 for any (None), or a matrix with a row
        per true grade in rank order.
    n_candidates : int or None, default=40
        How many rows to score, drawn with a preference for costly ones. None scores them all.
    sample_size : int or None, default=500
        On a larger pool, each query looks at a fresh sample of this many rows, or four times as
        many for a large batch. None looks at all.
    random_share : float or "auto", default="auto"
        The share of the rows to draw at random. "auto" follows the noise that the model finds, from
        5% on clean grades to 40% on noisy ones, and draws more in two cases: while the estimates
        lack random rows, as at the start or after you teach grades of your own, and while the model
        predicts every answer correctly.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.active import ExpectedCostReduction
    >>> X = [[x] for x in range(21)]
    >>> strategy = ExpectedCostReduction(random_share=0)
    >>> learner = OrdinalLearner(X, order=["low", "high"], strategy=strategy)
    >>> _ = learner.teach([0, 2, 18, 20], ["low", "low", "high", "high"])
    >>> bool(5 < learner.query()[0] < 15)
    True
    """

    needs_labels = False
    _gives_gains = True
    random_share: float | str = "auto"  # for stored pickles that lack it

    def __init__(
        self,
        *,
        cost: Any = "absolute",
        n_candidates: int | None = 40,
        sample_size: int | None = 500,
        random_share: float | str = "auto",
    ) -> None:
        self.cost = cost
        self.n_candidates = n_candidates
        self.sample_size = sample_size
        self.random_share = random_share

    def check_parameters(self, n_grades: int) -> None:
        cost_matrix(self.cost, n_grades)
        check_count("n_candidates", self.n_candidates, optional=True)
        check_count("sample_size", self.sample_size, optional=True)
        share = self.random_share
        if not (0 <= float(share) <= 1 if isinstance(share, Real) else share == "auto"):
            raise ValueError(f'random_share must be "auto" or from 0 to 1; got {share!r}.')

    def own_estimator(self, estimator: Any) -> Any:
        return None if getattr(estimator, "_has_posterior", False) else GPORClassifier()

    @one_blas_thread()
    def select(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> Selection:
        check_batch_size(batch_size, len(pool.candidates))
        turns = self._random_turns(pool, model, batch_size)
        if turns.any():
            return Interleaved(self, turns).select(pool, model, batch_size, rng)
        return super().select(pool, model, batch_size, rng)

    def _random_turns(self, pool: Pool, model: Any, n: int, price: float = 1.0) -> np.ndarray:
        """Which of the next ``n`` rows to draw at random, if the others cost ``price`` grades."""
        share = self.random_share
        if share == "auto":
            share = np.interp(model.fit_for(pool.X).noise_share, _NOISE_SHARES, _RANDOM_SHARES)
            if (
                model.n_foretold >= _FORETOLD
                and not _unmet_ranks(pool.answers, len(pool.scale)).any()
            ):
                share = _PROVING_SHARE
        share = float(share) * price / (1 - float(share) * (1 - price))
        turns = spread(len(pool.answers) + np.arange(n)) < share
        if self.random_share == "auto" and pool.queue is not None:
            n_random = pool.queue.n_answered(pool.answers.rows, pool.candidates)
            for turn in range(n):
                turns[turn] |= n_random < random_rows_wanted((len(pool.answers) + turn) * price)
                n_random += turns[turn]
        return turns

    def shortlist(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> np.ndarray:
        if self.n_candidates is None:
            return pool.candidates
        size = self.n_candidates + batch_size - 1 + min(_PER_PICK * (batch_size - 1), _MOST_EXTRA)
        if len(pool.candidates) <= size:
            return pool.candidates
        rows, costs, novelty = self._survey(pool, model, rng, size)
        open_rows = (
            pool.candidates.take(np.searchsorted(pool.candidates, rows), mode="clip") == rows
        )
        if pool.prices is None and open_rows.sum() >= max(size, len(rows) // 2):
            rows, costs, novelty = rows[open_rows], costs[open_rows], novelty[open_rows]
        else:
            n = self._n_surveyed(size)
            rows = pool.candidates[sample_positions(len(pool.candidates), n, rng, at_least=size)]
            costs, novelty = self._weigh(pool, model, rows)
            costs /= self._prices(pool, rows)
        costliest = np.argsort(-costs, kind="stable")[: min(_COSTLIEST, size)]
        chosen = np.union1d(costliest, _draw(costs, size, rng)[0])
        if novelty.any():
            chosen = np.union1d(chosen, np.argsort(-novelty, kind="stable")[: len(costliest)])
        return rows[chosen]

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return next(self._turns(pool, model, rows, rng, REFERENCE_ROWS))

    def scores_in_turn(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> ScoresInTurn:
        return self._turns(pool, model, rows, rng, REFERENCE_ROWS + min(len(rows), _MOST_EXTRA))

    def _turns(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator, n_references: int
    ) -> ScoresInTurn:
        look_ahead, weights = self._look_ahead(pool, model, rows, rng, n_references)
        costs = cost_matrix(self.cost, len(pool.scale))
        rewards = discovery_rewards(pool.answers, costs)
        while True:
            outcomes = look_ahead.outcomes()
            gains = look_ahead.gains(outcomes, weights, costs) + outcomes.chance @ rewards
            pick = yield gains / self._prices(pool, rows)
            rewards = rewards_left(rewards, outcomes.chance, pick)
            look_ahead.assume_answered(pick, outcomes)

    def _look_ahead(
        self,
        pool: Pool,
        model: Any,
        rows: np.ndarray,
        rng: np.random.Generator,
        n_references: int = REFERENCE_ROWS,
        annotator: int = ANONYMOUS,
    ) -> tuple[LookAhead, np.ndarray]:
        """The look-ahead for ``rows``, and weights that turn its references into a pool mean."""
        sample, costs, _ = self._survey(pool, model, rng, len(rows))
        drawn, chances = _draw(costs, n_references, _branch(rng, 1))
        look_ahead = LookAhead(model.fit_for(pool.X).rough, pool.X, rows, sample[drawn], annotator)
        return look_ahead, 1 / (chances * len(sample))

    def _survey(
        self, pool: Pool, model: Any, rng: np.random.Generator, n_candidates: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A sample of the pool with its rows weighed, made once for each model."""
        n = self._n_surveyed(n_candidates)
        surveyed, survey = pool.state.get(f"survey of {n}", (None, None))
        if surveyed is not model:
            rows = sample_positions(len(pool.X), n, _branch(rng, 0))
            survey = rows, *self._weigh(pool, model, rows)
            pool.state[f"survey of {n}"] = model, survey
        return survey

    def _n_surveyed(self, n_candidates: int) -> int | None:
        return self.sample_size and self.sample_size * (1 if n_candidates <= _FEW_CANDIDATES else 4)

    def _weigh(self, pool: Pool, model: Any, rows: np.ndarray) -> np.ndarray:
        """Each row's expected cost, and its chance of having a grade that has not been met."""
        fit, n_grades = model.fit_for(pool.X).rough, len(pool.scale)
        costs, unmet = cost_matrix(self.cost, n_grades), _unmet_ranks(pool.answers, n_grades)

        def some(block: slice) -> np.ndarray:
            mean, variance = fit.latent(pool.X.take(rows[block], axis=0))
            found = np.zeros((2, len(mean)))
            found[0] = row_costs(mean, variance, fit.prior.cuts, costs)
            if unmet.any():
                found[1] = grade_probabilities(mean, variance, fit.prior.cuts) @ unmet
            return found

        return np.hstack(map_blocks(some, len(rows), _BLOCK_ROWS))

    @staticmethod
    def _prices(pool: Pool, rows: np.ndarray) -> np.ndarray | float:
        return 1.0 if pool.prices is None else pool.prices[rows]


def discovery_rewards(answers: Answers, costs: np.ndarray) -> np.ndarray:
    """For each rank, what it is worth that the next answer names it."""
    mistake = np.diagonal(costs, 1).sum() / len(costs)
    return _unmet_ranks(answers, len(costs)) * DISCOVERY * mistake


def rewards_left(rewards: np.ndarray, chances: np.ndarray, pick: int) -> np.ndarray:
    """The rewards after a pick: one row of a batch is enough to look for a grade."""
    return rewards * (chances[pick] < chances.max(axis=0) / 2)


def _unmet_ranks(answers: Answers, n_grades: int) -> np.ndarray:
    """Which ranks no answer has named."""
    return np.bincount(answers.low[answers.exact], minlength=n_grades) == 0


def _branch(rng: np.random.Generator, number: int) -> np.random.Generator:
    """A generator from the seed of ``rng``, whatever has been drawn from that since."""
    return np.random.default_rng([*rng.bit_generator.seed_seq.generate_state(2), number])


def _draw(sizes: np.ndarray, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """``n`` distinct indices drawn in proportion to ``sizes``, and the chance that each had.

    This is priority sampling (Duffield, Lund and Thorup): sums weighted by 1/chance are unbiased.
    """
    if n >= len(sizes):
        return np.arange(len(sizes)), np.ones(len(sizes))
    sizes = sizes + (1e-6 * sizes.mean() or 1.0)
    priority = sizes / (1 - rng.random(len(sizes)))
    order = np.argpartition(-priority, n)
    drawn = np.sort(order[:n])
    return drawn, np.minimum(sizes[drawn] / priority[order[n]], 1)
