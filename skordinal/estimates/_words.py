"""Figures in words."""

from .._core import counted
from ._sample import Interval


def percent(share: float, interval: Interval) -> str:
    return "{:.0%} ({:.0%} to {:.0%})".format(share, *interval)


def in_grades(error: float, interval: Interval) -> str:
    return "{:.2f} grades ({:.2f} to {:.2f})".format(error, *interval)


def rough(n_rows: float, n_figures: int) -> int:
    return round(float(f"{n_rows:.{n_figures}g}"))


def skipped(n: int) -> str:
    if not n:
        return ""
    return f" The intervals allow for any answer on the {counted(n, 'item')} passed over."


def scored_again(n_later: int, n_rounds: int = 1) -> str:
    pooled = f" It pools {n_rounds} rounds of audit." if n_rounds > 1 else ""
    if not n_later:
        return pooled
    later = counted(n_later, "answer")
    return f"{pooled} It is scored again on the present model, which has learnt {later} since."
