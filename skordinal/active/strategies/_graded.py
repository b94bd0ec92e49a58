"""What the baselines that fit their own models learn from."""

import numpy as np

from .._pool import Pool


def graded(pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """The features and ranks of the exact answers, in the pool's order. There may be none."""
    answers = pool.answers[pool.answers.exact]
    order = np.lexsort((answers.low, answers.rows))
    return pool.X[answers.rows[order]], answers.low[order]
