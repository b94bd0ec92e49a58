"""The picks of another framework's strategy, which gives no scores."""

import numpy as np

from ..strategies._base import Selection


def checked_picks(
    name: str, picks: np.ndarray, allowed: np.ndarray, n: int, rows: np.ndarray | None = None
) -> Selection:
    """``picks`` as a selection, if they are ``n`` of the ``allowed``. They may index ``rows``."""
    if len(picks) != n or len(np.intersect1d(picks, allowed)) != n:
        raise ValueError(
            f"{name} must pick {n} distinct unlabelled rows; it picked {picks.tolist()[:20]}."
        )
    picks = picks if rows is None else rows[picks]
    return Selection(picks, np.zeros(n), picks, [np.zeros(n)] * n)
