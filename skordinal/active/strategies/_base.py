"""The contract between strategies and everything that drives them."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from ..._core import check_count
from .._pool import Pool

#: Yields the rows' scores, and is sent the index of each pick before it yields again.
ScoresInTurn = Generator[np.ndarray, int, None]


class Selection(NamedTuple):
    """The outcome of a query."""

    rows: np.ndarray  #: the picks, best first
    scores: np.ndarray  #: their scores; higher is better
    shortlist: np.ndarray  #: the rows that were scored
    utilities: list[np.ndarray]  #: for each pick, the shortlist's scores at that turn
    #: For each pick, the probability with which it was drawn at random, or 0. None is all 0.
    chances: np.ndarray | None = None

    def draw_chances(self) -> list[float]:
        return [0.0] * len(self.rows) if self.chances is None else self.chances.tolist()


class Strategy(BaseEstimator, ABC):
    """Base class of query strategies. A subclass supplies ``score``, and inherits the rest.

    A strategy never changes itself; what it must remember goes in ``pool.state``. The ``model``
    it is handed has ``predict_proba(pool.X[rows])``, with a column per rank, lowest first.

    Attributes
    ----------
    needs_labels : bool
        If true, the default, rows are picked at random until there is an answer.
    needs_model : bool
        If false, no model is fitted for the strategy and ``model`` is None.

    Examples
    --------
    >>> import numpy as np
    >>> from skordinal import KELMORClassifier, OrdinalLearner
    >>> from skordinal.active import Strategy
    >>> class Largest(Strategy):
    ...     needs_labels = False
    ...     def score(self, pool, model, rows, rng):
    ...         return pool.X[rows].sum(axis=1)
    >>> X = np.array([[0.0], [2.0], [1.0]])
    >>> OrdinalLearner(X, order=[1, 2], estimator=KELMORClassifier(), strategy=Largest()).query(2)
    array([1, 2])
    """

    needs_labels = True
    needs_model = True
    #: Whether a score is the expected fall in the cost of a row's mistakes, per unit of price.
    _gives_gains = False

    def check_parameters(self, n_grades: int) -> None:
        """Raise ``ValueError`` if a parameter is wrong. Called before the first query."""

    def own_estimator(self, estimator: Any) -> Any:
        """An estimator to fit on the same labels if ``estimator`` will not do, or else None.

        ``estimator`` is the user's, taken out of its pipeline; None if the user has none.
        """
        return None

    def shortlist(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> np.ndarray:
        """The distinct candidates worth scoring, at least ``batch_size``. By default, all."""
        return pool.candidates

    @abstractmethod
    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """How much each of ``rows`` deserves a label; higher is better."""

    def scores_in_turn(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> ScoresInTurn | None:
        """For batches that account for their earlier picks, a generator of fresh scores.

        It yields the scores of ``rows``, and is sent the index among them of each pick. By
        default there is none, and a batch is the best rows by ``score``.
        """
        return None

    def select(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> Selection:
        """Pick ``batch_size`` distinct candidates, breaking ties at random."""
        check_batch_size(batch_size, len(pool.candidates))
        turns = chances = None
        if self.needs_labels and not len(pool.answers):
            rows = pool.candidates
            scores, chances = rng.random(len(rows)), 1 / (len(rows) - np.arange(batch_size))
        else:
            rows = np.asarray(self.shortlist(pool, model, batch_size, rng))
            if len(rows) < batch_size:
                rows = pool.candidates
            if batch_size > 1:
                turns = self.scores_in_turn(pool, model, rows, rng)
            scores = self.score(pool, model, rows, rng) if turns is None else next(turns)

        utilities = [self._checked(scores, rows)]
        if turns is None:
            picks = _best(utilities[0], batch_size, rng)
            return Selection(
                rows[picks], utilities[0][picks], rows, utilities * batch_size, chances
            )

        picked: list[int] = []
        left = np.arange(len(rows))
        while True:
            picked.append(int(left[_best(utilities[-1][left], 1, rng)[0]]))
            if len(picked) == batch_size:
                scores = np.array([u[pick] for u, pick in zip(utilities, picked, strict=True)])
                return Selection(rows[picked], scores, rows, utilities)
            left = left[left != picked[-1]]
            utilities.append(self._checked(turns.send(picked[-1]), rows))

    def _checked(self, scores: Any, rows: np.ndarray) -> np.ndarray:
        scores = np.array(scores, dtype=float)
        if scores.shape != rows.shape or np.count_nonzero(np.isnan(scores)):
            raise ValueError(
                f"{type(self).__name__} must give one score, not NaN, to each of its "
                f"{len(rows)} rows; it gave shape {scores.shape} with "
                f"{np.isnan(scores).sum()} NaN."
            )
        return scores


class StrategyInTurn(Strategy):
    """A strategy that supplies ``scores_in_turn``. A single pick goes by the first turn."""

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        turns = self.scores_in_turn(pool, model, rows, rng)
        assert turns is not None
        return next(turns)


def check_batch_size(batch_size: Any, n_candidates: int) -> None:
    """Refuse a number of rows that cannot be picked."""
    check_count("The number of rows to ask for", batch_size)
    if not n_candidates:
        raise ValueError(
            "The pool is exhausted: nothing is unlabelled, or all that is has been excluded. "
            "Stop, or add rows."
        )
    if int(batch_size) > n_candidates:
        raise ValueError(
            f"Asked for {batch_size} rows, but only {n_candidates} are unlabelled. Ask for fewer."
        )


def _best(scores: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Indices of the ``n`` highest scores, best first, with ties in random order."""
    bar = scores[scores.argmax()] if n == 1 else np.partition(scores, -n)[-n]
    contenders = (scores >= bar).nonzero()[0]
    lots = rng.random(len(contenders))
    if len(contenders) == 1:
        return contenders
    return contenders[np.lexsort((lots, -scores[contenders]))[:n]]
