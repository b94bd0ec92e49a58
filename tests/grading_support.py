"""A small mixed table whose grades follow one of its columns."""

import numpy as np
import pandas as pd

ORDER = ["low", "medium", "high"]


def rooms(n_rows=120, seed=0):
    """Return the table and the true grades."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=n_rows).round(3)
    frame = pd.DataFrame(
        {
            "id": [f"R-{seed}{row:03}" for row in range(n_rows)],
            "size": np.where(np.arange(n_rows) % 25 == 24, np.nan, size),
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "built": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(99, size=n_rows), "D"),
        }
    )
    return frame, np.array(ORDER)[np.digitize(size, [-0.5, 0.5])]


def partly(truth, n_graded=40):
    return [*truth[:n_graded].tolist(), *[None] * (len(truth) - n_graded)]
