"""Active learning for ordinal classification by expected cost minimisation."""

from numbers import Real
from typing import Any

import numpy as np

from ..._core import check_count, cost_matrix
from ...ordinal import KELMORClassifier
from .._pool import Pool
from ._base import Strategy
from ._kmeans import free_representatives, kmeans
from ._sampling import sample_positions
from ._uncertainty import margins

# However many clusters there are, a sample has this many rows for each.
_ROWS_PER_CLUSTER = 4
# A sampled pool without free clusters is mostly copies, so a few of its rows stand for all.
_FALLBACK_ROWS = 256


class AOCECM(Strategy):
    """Pick the row whose label is expected to leave the least misclassification cost.

    k-means proposes one row from each part of the pool that has no label yet. For each of them and
    each grade it might have, KELMOR tells in closed form what the other rows' cost would become.
    The score is minus a blend of that expected cost and the row's margin. With any classifier but
    ``KELMORClassifier``, a default one is fitted on the same labels; it needs z-scored features.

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
        labelled = np.unique(pool.answers.rows)
        n_clusters = len(labelled) + batch_size
        sample = sample_positions(
            len(pool.candidates), self.sample_size, rng, at_least=_ROWS_PER_CLUSTER * n_clusters
        )
        candidates = pool.candidates[sample]
        rows = np.concatenate([labelled, candidates])
        seed = int(rng.integers(2**63))
        free = self._representatives(pool.X.take(rows, axis=0), len(labelled), n_clusters, seed)
        if len(free) >= batch_size:
            return rows[free]
        if len(candidates) == len(pool.candidates):
            return candidates
        size = min(len(candidates), batch_size + _FALLBACK_ROWS)
        return np.union1d(rows[free], rng.choice(candidates, size, replace=False))

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        labelled = pool.answers.rows
        sample = sample_positions(len(pool.X), self.sample_size, rng, extra=len(labelled))
        is_unlabelled = np.ones(len(pool.X), bool)
        is_unlabelled[labelled] = False
        costs = cost_matrix(self.cost, len(pool.scale))
        proba, expected_costs = model.look_ahead(pool.X, sample[is_unlabelled[sample]], rows, costs)
        return -(self.trade_off * expected_costs + (1 - self.trade_off) * margins(proba))

    def _representatives(
        self, X: np.ndarray, n_labelled: int, n_clusters: int, seed: int
    ) -> np.ndarray:
        """Return the rows that stand for clusters without any of the first ``n_labelled``."""
        return free_representatives(*kmeans(X, n_clusters, np.random.default_rng(seed)), n_labelled)
