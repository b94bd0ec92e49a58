"""The order in which a pool's rows are drawn at random."""

from functools import cached_property

import numpy as np
import pandas as pd


class Queue:
    """A random order that the seed and the rows' contents fix once and for all.

    Its first rows are a random sample of the pool. So that sample can be found again from the
    answers alone, as when a table comes back from a spreadsheet with more grades typed in.
    """

    def __init__(self, keys: np.ndarray, seed: int) -> None:
        self._keys, self._seed = keys, seed

    @cached_property
    def rows(self) -> np.ndarray:
        # The keys ascend, so this numbers the copies of each row from 0.
        copy = np.arange(len(self._keys)) - np.searchsorted(self._keys, self._keys)
        salt = np.random.default_rng([self._seed, 1]).integers(2**63, dtype=np.uint64)
        lots = pd.util.hash_array(self._keys ^ pd.util.hash_array(copy.astype(np.uint64) + salt))
        return np.argsort(lots)

    def first(self, n: int, among: np.ndarray) -> np.ndarray:
        """The first ``n`` rows that are ``among`` some ascending ones, or all that are."""
        length = 4 * (n + 256)
        while len(among):
            head = self.rows[:length]
            found = head[among.take(np.searchsorted(among, head), mode="clip") == head]
            if len(found) >= n or length >= len(self.rows):
                return found[:n]
            length *= 8
        return among

    def n_answered(self, answered: np.ndarray, candidates: np.ndarray) -> int:
        """How many rows are ``answered`` before the first candidate: the size of the sample."""
        head = self.rows[: 2 * len(answered) + 256]
        for first in self.first(1, candidates):
            head = head[np.logical_and.accumulate(head != first)]
        return len(set(head.tolist()).intersection(answered.tolist()))

    def answered_head(self, answered: np.ndarray) -> np.ndarray:
        """The rows up to the first that is not ``answered``."""
        head = self.rows[: len(answered)]
        return head[np.logical_and.accumulate(np.isin(head, answered))]
