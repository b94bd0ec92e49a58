"""Guarantees from random rows that the model never learns."""

import math
from dataclasses import dataclass

import numpy as np

from .._core import check_level, counted
from ._anytime import anytime_interval
from ._sample import Interval
from ._words import in_grades, percent, scored_again, skipped


@dataclass(frozen=True)
class AuditReport:
    """The model's error on the audit's rows, with intervals for its error on all unlearnt rows.

    Attributes
    ----------
    n_rows, n_skipped : int
        The numbers of the audit's rows that were graded and that were skipped.
    mae, accuracy : float
        The average error, in grades, and the share with the right grade, among the graded ones.
    mae_interval, accuracy_interval : tuple of float
        They hold with probability ``level`` whenever the audit stops, and whatever grades the
        skipped rows have.
    constant_mae, constant_accuracy : float
        The best that always giving one grade would do on the same rows.
    n_later, n_rounds : int
        How many answers the model has learnt since the audit began, and how many audits are pooled.
    text : str
        All this in words.
    """

    n_rows: int
    level: float
    mae: float
    mae_interval: Interval
    accuracy: float
    accuracy_interval: Interval
    n_skipped: int
    constant_mae: float
    constant_accuracy: float
    n_later: int = 0
    n_rounds: int = 1

    @property
    def text(self) -> str:
        among = " on those graded" if self.n_skipped else ""
        return (
            f"Audit of {counted(self.n_rows, 'random item')}, with {self.level:.0%} intervals: "
            f"accuracy {percent(self.accuracy, self.accuracy_interval)}, average error "
            f"{in_grades(self.mae, self.mae_interval)}{among}. The best single grade would give "
            f"{self.constant_accuracy:.0%} and {self.constant_mae:.2f}."
            f"{skipped(self.n_skipped)}{scored_again(self.n_later, self.n_rounds)}"
        )


def audit_report(
    predicted: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    n_grades: int,
    n_rows: int,
    level: float = 0.9,
    **history: int,
) -> AuditReport:
    """Judge ``predicted`` ranks on rows drawn from ``n_rows``, in the order drawn.

    A row's true rank lies from ``low`` to ``high``, and at least one is known exactly.
    """
    check_level(level)
    least = np.abs(np.clip(predicted, low, high) - predicted)
    most = np.maximum(high - predicted, predicted - low)
    is_graded = low == high
    errors, given = least[is_graded], low[is_graded]
    return AuditReport(
        len(errors),
        level,
        float(errors.mean()),
        anytime_interval(least, most, n_rows, level, n_grades - 1),
        float((errors == 0).mean()),
        anytime_interval(most == 0, least == 0, n_rows, level),
        int((~is_graded).sum()),
        float(np.abs(given - np.median(given)).mean()),
        float(np.bincount(given).max() / len(given)),
        **history,
    )


def conformal_ranges(
    proba: np.ndarray, audit_proba: np.ndarray, low: np.ndarray, high: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest rank for each row of ``proba``, by split conformal prediction.

    An audited row without a single grade counts as the remotest that it may have.
    """
    ends = np.take_along_axis(_remoteness(audit_proba), np.column_stack([low, high]), axis=1)
    scores = np.sort(ends.max(axis=1))
    needed = math.ceil((len(scores) + 1) * level - 1e-9)
    bar = scores[needed - 1] if needed <= len(scores) else np.inf
    remoteness = _remoteness(proba)
    inside = remoteness <= np.maximum(bar, remoteness.min(axis=1, keepdims=True))
    return inside.argmax(axis=1), proba.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)


def _remoteness(proba: np.ndarray) -> np.ndarray:
    """Minus the mass from each rank to the nearer end of the scale.

    It falls towards the median from both sides, so the ranks under any bar are contiguous.
    """
    return -np.minimum(proba.cumsum(axis=1), proba[:, ::-1].cumsum(axis=1)[:, ::-1])
