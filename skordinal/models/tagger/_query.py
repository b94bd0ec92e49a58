"""Which rows to tag next."""

from typing import Any

import numpy as np
from scipy.special import expit

from ...active import Strategy, check_batch_size, choose_rows
from ...multilabel import narrowed, unit_rows
from ._blend import Blend
from ._encoder import Encoder
from ._evidence import Evidence
from ._rows import Rows

_SHORTLIST = 1500
_TAGS_WEIGHED = 200
_CATCH_UP_ROWS = 30
_WORD_AXES = 256


def rows_to_tag(
    encoder: Encoder,
    evidence: Evidence,
    blend: Blend,
    frame: Any,
    n: int,
    strategy: Strategy,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Positions in ``frame``, and the chance with which each was drawn, or 0 if it was chosen."""
    check_batch_size(n, n_rows := frame.shape[0])
    shortlist = rng.permutation(n_rows)[: max(_SHORTLIST, 2 * n)]
    tags, kept = np.argsort(-evidence.counts, kind="stable"), evidence.kept
    n_known = evidence.n_rows - evidence.unknown.counts
    # Rows whose older tags are sure would never be asked, so a new tag first catches up.
    if (is_new := n_known < min(_CATCH_UP_ROWS, evidence.n_rows / 2)).any():
        tags = tags[is_new[tags]]
        kept = kept[np.flatnonzero(evidence.unknown.kept[:, tags].sum(axis=1) == 0)]
    rows = kept + encoder.rows(getattr(frame, "iloc", frame)[shortlist])
    chances = np.full((len(rows), 1), 0.5)
    if len(tags):
        chances = np.vstack([expit(part[:, tags[:_TAGS_WEIGHED]]) for part in blend.log_odds(rows)])
    chosen = choose_rows(strategy, _sketch(rows), chances, len(kept), n, rng, evidence.n_rows)
    is_drawn = np.zeros(n, bool) if chosen.chances is None else chosen.chances > 0
    return shortlist[chosen.rows], is_drawn / (n_rows - is_drawn.cumsum() + is_drawn)


def _sketch(rows: Rows) -> np.ndarray:
    """A few hundred dense features that show what is alike. Each view gets the same say."""
    words, held = narrowed(rows.words)
    n_rows = np.bincount(held.indices, minlength=len(words))
    # A word of only one row makes it like no other.
    unit = unit_rows(held, (1 + np.log(len(rows) / n_rows)) * (n_rows > 1))[:, n_rows > 1]
    axes = np.random.default_rng(0).standard_normal((unit.shape[1], _WORD_AXES), np.float32)
    spread = rows.fields.std(axis=0)
    views = rows.meaning, unit @ axes, rows.fields / np.where(spread > 0, spread, 1)
    scaled = [view / size for view in views if (size := np.sqrt(view.var(axis=0).sum())) > 1e-9]
    return np.hstack([np.zeros((len(rows), 1)), *scaled])
