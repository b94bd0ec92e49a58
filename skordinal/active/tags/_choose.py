"""Drive a strategy on rows of which only the features and the tags' probabilities are at hand."""

import numpy as np

from ..._core import Answers, GradeScale
from .._pool import Pool
from .._queue import Queue
from ..strategies._base import Selection, Strategy


class _Lookup:
    """A model whose work is done. Rows with the same features have the same probabilities."""

    def __init__(self, X: np.ndarray, chances: np.ndarray) -> None:
        self._rows, self._chances = {row.tobytes(): at for at, row in enumerate(X)}, chances

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._chances[[self._rows[row.tobytes()] for row in X]]


def choose_rows(
    strategy: Strategy,
    X: np.ndarray,
    chances: np.ndarray,
    n_tagged: int,
    n: int,
    rng: np.random.Generator,
    n_learnt: int | None = None,
) -> Selection:
    """Pick ``n`` of the rows after the first ``n_tagged``, and number them from there.

    The pool's answers say only which rows are tagged. They may be a sample of ``n_learnt``.
    """
    if not isinstance(strategy, Strategy):
        raise TypeError(f"strategy must be an instance such as TagSampling(); got {strategy!r}.")
    strategy.check_parameters(2)
    answers = Answers.of(np.arange(n_tagged), np.ones(n_tagged, int))
    queue = Queue(np.arange(len(X), dtype=np.uint64), int(rng.integers(2**32)))
    pool = Pool(X, answers, GradeScale([0, 1]), np.arange(n_tagged, len(X)), queue=queue)
    pool.state["n_learnt"] = n_learnt
    model = _Lookup(X, chances)
    try:
        chosen = strategy.select(pool, model, n, rng)
    except AttributeError as error:
        if error.obj is not model:
            raise
        raise ValueError(
            f"{type(strategy).__name__} needs a model of grades, and tags have only "
            "probabilities. Use TagSampling or RandomSampling."
        ) from error
    return chosen._replace(rows=chosen.rows - n_tagged)
