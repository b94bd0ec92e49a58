"""Give some turns of a strategy to rows drawn at random."""

from typing import Any

import numpy as np

from .._pool import Pool
from ._base import ScoresInTurn, Selection, Strategy, StrategyInTurn


class Interleaved(StrategyInTurn):
    """One batch of ``strategy``, in which the picks marked in ``turns`` are random rows."""

    needs_labels = False

    def __init__(self, strategy: Strategy, turns: np.ndarray) -> None:
        self.strategy = strategy
        self.turns = turns

    def select(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> Selection:
        chosen = super().select(pool, model, batch_size, rng)
        return chosen._replace(chances=self.turns / (len(pool.candidates) - np.arange(batch_size)))

    def shortlist(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> np.ndarray:
        own = self.strategy.shortlist(pool, model, batch_size, rng)
        return np.union1d(own, pool.at_random(self.turns.sum()))

    def scores_in_turn(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> ScoresInTurn:
        waiting = np.searchsorted(rows, pool.at_random(self.turns.sum())).tolist()
        own = self.strategy.scores_in_turn(pool, model, rows, rng)
        assert own is not None
        scores, picked = next(own), list[int]()
        for is_random in self.turns:
            scores = scores.copy()
            best = np.delete(scores, picked).max()
            scores[waiting] = np.nextafter(scores.min(), -np.inf)
            if is_random:
                scores[waiting.pop(0)] = np.nextafter(best, np.inf)
            picked.append((yield scores))
            scores = own.send(picked[-1])
