"""Active learning for ordinal classification by expected cost minimisation."""

from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from ..._core import check_count, cost_matrix
from ...ordinal import KELMORClassifier, WhitenedPool
from .._pool import Pool
from ._base import Strategy
from ._kmeans import free_rows, kmeans
from ._sampling import sample_positions
from ._uncertainty import margins

# However many clusters there are, a sample has this many rows for each.
_ROWS_PER_CLUSTER = 4
# A sampled pool without free clusters is mostly copies, so a few of its rows stand for all.
_FALLBACK_ROWS = 256
# A first look at the candidates takes this many rows for 128 answers, or part of 128, if that
# is no more than this share of the rows that the full look would take.
_PILOT_ROWS, _PILOT_SHARE = 256, 0.25
# It drops those that trail by this many standard deviations of the candidates' expected costs.
_OUT_OF_REACH = 4


_named_costs = lru_cache(maxsize=8)(cost_matrix)


def _costs(cost: Any, n_grades: int) -> np.ndarray:
    return (_named_costs if isinstance(cost, str | None) else cost_matrix)(cost, n_grades)


def _distinct(rows: np.ndarray) -> np.ndarray:
    """``np.unique``, in a third of its time if no row repeats."""
    rows = np.sort(rows)
    return np.unique(rows) if np.count_nonzero(rows[1:] == rows[:-1]) else rows


class AOCECM(Strategy):
    """Pick the row whose label is expected to leave the least misclassification cost.

    k-means proposes one row from each part of the pool that has no label yet. For each of these
    rows and each grade that it might have, KELMOR works out in closed form what the other rows'
    cost would become. The score is minus a blend of that expected cost and the row's margin. If
    your classifier is not a ``KELMORClassifier``, the strategy fits a default KELMOR on the same
    labels, which needs standardised features.

    Parameters
    ----------
    trade_off : float, default=0.9
        Weight of the expected cost, from 0 to 1 (the paper's λ). The margin has the rest.
    subset : "kmeans" or None, default="kmeans"
        None scores every candidate (the paper's AOCECM*), which is much slower, and may fill a
        batch with rows that are alike.
    cost : "absolute", array-like of shape (n_grades, n_grades) or None, default="absolute"
        The cost of a mistake: its size in ranks, a matrix with a row per true grade and a column
        per predicted one, lowest first, or with None always 1.
    sample_size : int or None, default=8192
        On a larger pool, each query clusters a fresh sample of this many rows and averages the cost
        over another, so that its time does not grow with the pool. None uses every row.

    References
    ----------
    He (2022), Scientific Reports, doi:10.1038/s41598-022-26844-1.

    Examples
    --------
    >>> from skordinal import KELMORClassifier, OrdinalLearner
    >>> from skordinal.active import AOCECM
    >>> X = [[0.0], [0.1], [1.9], [2.0], [2.1], [3.9], [4.0]]
    >>> model = KELMORClassifier(order=["low", "medium", "high"])
    >>> learner = OrdinalLearner(X, estimator=model, strategy=AOCECM())
    >>> learner.teach([0, 6], ["low", "high"]).query()
    array([3])
    """

    _iterations = 3

    def __init__(
        self,
        *,
        trade_off: float = 0.9,
        subset: str | None = "kmeans",
        cost: Any = "absolute",
        sample_size: int | None = 8192,
    ) -> None:
        self.trade_off = trade_off
        self.subset = subset
        self.cost = cost
        self.sample_size = sample_size

    def check_parameters(self, n_grades: int) -> None:
        if not isinstance(self.trade_off, Real) or not 0 <= float(self.trade_off) <= 1:
            raise ValueError(f"trade_off must be a number from 0 to 1; got {self.trade_off!r}.")
        if not isinstance(self.subset, str | None) or self.subset not in ("kmeans", None):
            raise ValueError(f"subset must be 'kmeans' or None; got {self.subset!r}.")
        check_count("sample_size", self.sample_size, least=2, optional=True)
        cost_matrix(self.cost, n_grades)

    def own_estimator(self, estimator: Any) -> Any:
        return None if isinstance(estimator, KELMORClassifier) else KELMORClassifier()

    def shortlist(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> np.ndarray:
        if self.subset is None:
            return pool.candidates
        labelled = _distinct(pool.answers.rows)
        n_clusters, candidates = len(labelled) + batch_size, pool.candidates
        if len(candidates) > self._n_costed(pool):
            least = _ROWS_PER_CLUSTER * n_clusters
            sample = sample_positions(len(candidates), self.sample_size, rng, at_least=least)
            candidates = candidates[sample]
        rows = np.concatenate([labelled, candidates])
        seed = rng.bit_generator.random_raw() >> 1  # as rng.integers(2**63), but quicker
        draws = np.random.Generator(np.random.PCG64(seed)).random((n_clusters, 2))
        free = free_rows(rows, len(labelled), *kmeans(pool.X, rows, draws, self._iterations))
        if len(free) >= batch_size:
            return self._contenders(pool, model, free, batch_size)
        if len(candidates) == len(pool.candidates):
            return candidates
        size = min(len(candidates), batch_size + _FALLBACK_ROWS)
        return np.union1d(free, rng.choice(candidates, size, replace=False))

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        if self._n_costed(pool) + len(pool.answers) >= len(pool.X):
            return self._scores(pool, model, rows, len(pool.X))[0]
        sample = sample_positions(len(pool.X), self.sample_size, rng, extra=len(pool.answers))
        return self._scores(pool, model, rows, len(sample), sample)[0]

    def _n_costed(self, pool: Pool) -> int:
        return min(len(pool.X), self.sample_size or len(pool.X))

    def _contenders(self, pool: Pool, model: Any, rows: np.ndarray, batch_size: int) -> np.ndarray:
        """Those of ``rows`` that a first look, at a few of the pool's rows, leaves a chance."""
        size = _PILOT_ROWS * -(-2 * len(pool.answers) // _PILOT_ROWS)
        least = batch_size + 1
        if len(rows) <= least or size > _PILOT_SHARE * self._n_costed(pool):
            return rows
        scores, costs = self._scores(pool, model, rows, size)
        ranked, deviations = sorted(scores.tolist()), costs - costs.sum() / len(costs)
        reach = _OUT_OF_REACH * self.trade_off * (deviations @ deviations / len(costs)) ** 0.5
        return rows[scores >= min(ranked[-least], ranked[-batch_size] - reach)]

    def _scores(
        self, pool: Pool, model: Any, rows: np.ndarray, size: int, sample: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scores and expected costs of ``rows``, by ``sample`` or ``size`` spaced rows.

        A pool is in the order of its rows' hashes, so those are as good as drawn at random.
        """
        X, labelled = pool.X, pool.answers.rows
        costs = _costs(self.cost, len(pool.scale))
        if sample is None and self._n_costed(pool) == len(X) and WhitenedPool.suits(model, X):
            # Taken out while in use, so that a query in another thread makes one of its own.
            view = pool.state.pop("whitened", None)
            view = view if view is not None and view.X is X else WhitenedPool(X)
            proba, expected = view.look_ahead(model, labelled, rows, costs, size)
            pool.state["whitened"] = view
        else:
            sample = np.arange(size) * len(X) // size if sample is None else sample
            others = sample[~np.isin(sample, labelled, kind="table")]
            proba, expected = model.look_ahead(X, others, rows, costs)
        return (self.trade_off - 1) * margins(proba) - self.trade_off * expected, expected
