"""Guarantees from a random sample of graded rows, which do not rest on the model."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np

_DRAWS = 20_000


class AuditReport(NamedTuple):
    """The error measured on the audit's rows, with confidence intervals for the pool's."""

    n_rows: int
    level: float
    mae: float
    mae_interval: tuple[float, float]
    accuracy: float
    accuracy_interval: tuple[float, float]


def report(errors: np.ndarray, n_grades: int, level: float) -> AuditReport:
    """Summarise the absolute rank errors of a random sample of rows."""
    from scipy.stats import binomtest  # slow to import

    n_right = int((errors == 0).sum())
    accuracy = binomtest(n_right, len(errors)).proportion_ci(level)
    return AuditReport(
        len(errors),
        level,
        float(errors.mean()),
        _mean_interval(np.bincount(errors, minlength=n_grades), level),
        n_right / len(errors),
        (float(accuracy.low), float(accuracy.high)),
    )


def conformal_ranges(
    proba: np.ndarray, audit_proba: np.ndarray, audit_ranks: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest rank for each row of ``proba``, by split conformal prediction."""
    scores = np.sort(_remoteness(audit_proba)[np.arange(len(audit_ranks)), audit_ranks])
    needed = math.ceil((len(scores) + 1) * level - 1e-9)
    bar = scores[needed - 1] if needed <= len(scores) else np.inf
    remoteness = _remoteness(proba)
    inside = remoteness <= np.maximum(bar, remoteness.min(axis=1, keepdims=True))
    return inside.argmax(axis=1), proba.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)


def check_level(level: float) -> None:
    if not isinstance(level, Real) or not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.9; got {level!r}.")


def _remoteness(proba: np.ndarray) -> np.ndarray:
    """Minus the mass from each rank to the nearer end of the scale.

    It falls towards the median from both sides, so the ranks under any bar are contiguous.
    """
    return -np.minimum(proba.cumsum(axis=1), proba[:, ::-1].cumsum(axis=1)[:, ::-1])


def _mean_interval(counts: np.ndarray, level: float) -> tuple[float, float]:
    """Gaffke's interval for the mean of values 0, 1, ... seen ``counts`` times.

    Each end weights the sample at random together with one more value, the most extreme possible.
    For two values this is the Clopper-Pearson interval; a t interval undercovers on rare errors.
    """
    rng = np.random.default_rng(0)
    values = np.flatnonzero(counts)
    weights = rng.dirichlet([*counts[values], 1], _DRAWS)
    means = weights[:, :-1] @ values
    tail = (1 - level) / 2
    upper = np.quantile(means + weights[:, -1] * (len(counts) - 1), 1 - tail)
    return float(np.quantile(means, tail)), float(upper)
