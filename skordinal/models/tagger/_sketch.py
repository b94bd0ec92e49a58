"""Rows as a few hundred dense features, in which a strategy can tell what is alike."""

import numpy as np

from ...multilabel import narrowed, unit_rows
from ._rows import Rows

_WORD_AXES = 256


def sketch(rows: Rows) -> np.ndarray:
    """Each view of the rows gets the same say."""
    words, held = narrowed(rows.words)
    n_rows = np.bincount(held.indices, minlength=len(words))
    # A word of only one row makes it like no other.
    unit = unit_rows(held, (1 + np.log(len(rows) / n_rows)) * (n_rows > 1))[:, n_rows > 1]
    axes = np.random.default_rng(0).standard_normal((unit.shape[1], _WORD_AXES), np.float32)
    spread = rows.fields.std(axis=0)
    views = rows.meaning, unit @ axes, rows.fields / np.where(spread > 0, spread, 1)
    scaled = [view / size for view in views if (size := np.sqrt(view.var(axis=0).sum())) > 1e-9]
    return np.hstack([np.zeros((len(rows), 1)), *scaled])
