"""What share of the table, or of each group of its rows, has each grade."""

from typing import Any

import numpy as np
import pandas as pd

from .error import interval
from .evidence import Evidence

MAX_GROUPS = 200
#: What the model says of a group, beyond what it says of the table, counts for this many checks.
_GROUP_TRUST = 15.0
_ROWS_PER_GROUP = 500


def table_shares(evidence: Evidence, level: float) -> pd.DataFrame:
    rows = np.arange(len(evidence.engine.X))
    return _shares(evidence, rows, evidence.rest, level, whole=True)


def group_shares(evidence: Evidence, groups: Any, level: float) -> pd.DataFrame:
    """``groups`` holds a value for each row, in the engine's order."""
    codes, names = pd.factorize(groups, sort=True, use_na_sentinel=False)
    if len(names) > MAX_GROUPS:
        raise ValueError(
            f"`by=` makes {len(names):,} groups, and the limit is {MAX_GROUPS}. "
            "Group by a column with fewer values."
        )
    frames = []
    for code in range(len(names)):
        rows = np.flatnonzero(codes == code)
        rest = np.setdiff1d(rows, evidence.answers.rows)
        proba = evidence.proba(rest[:: max(1, len(rest) // _ROWS_PER_GROUP)])
        frames.append(_shares(evidence, rows, proba, level, whole=len(names) == 1))
    return pd.concat(frames, keys=list(names), names=["group"])


def shares_text(shares: pd.DataFrame) -> list[str]:
    """The result of ``estimate_shares`` in words: a line for the table, or for each group."""
    if shares.index.nlevels > 1:
        groups = shares.groupby(level=0, sort=False, dropna=False)
        return [f"{_named(name)}: {_listed(part.droplevel(0))}" for name, part in groups]
    return [f"Estimated shares: {_listed(shares)}"]


def _named(group: Any) -> str:
    return "(blank)" if pd.isna(group) or not str(group).strip() else str(group)


def _listed(shares: pd.DataFrame) -> str:
    parts = [
        f"{f'grade {grade}' if str(grade)[-1:].isdigit() else grade} "
        f"{share:.0%} ({low:.0%} to {high:.0%})"
        for grade, share, low, high in shares.itertuples()
    ]
    return ", ".join(parts) + "."


def _shares(
    evidence: Evidence, rows: np.ndarray, proba: np.ndarray, level: float, *, whole: bool
) -> pd.DataFrame:
    """The shares among ``rows``, of whose unlabelled ones ``proba`` describes a sample."""
    known = _known_counts(evidence, rows)
    n_rest = len(rows) - round(known.sum())
    columns = np.zeros((3, evidence.n_grades))
    if n_rest:
        mean, variance = _rest_shares(evidence, rows, proba, n_rest, whole)
        ends = [interval(*moments, level) for moments in zip(mean, variance, strict=True)]
        columns = np.vstack([mean, np.transpose(ends)])
        if evidence.caveat is not None:
            columns[1], columns[2] = 0, 1
    share, low, high = (known + n_rest * columns) / len(rows)
    grades = pd.Index(evidence.engine.scale.grades, name="grade")
    return pd.DataFrame({"share": share, "low": low, "high": high}, index=grades)


def _known_counts(evidence: Evidence, rows: np.ndarray) -> np.ndarray:
    """The grades of those ``rows`` that have answers; the model splits a range among its own."""
    answers, ranks = evidence.answers, np.arange(evidence.n_grades)
    inside = np.isin(answers.rows, rows)
    answers, counts = answers[inside], evidence.counts[inside]
    answered, which = np.unique(answers.rows, return_inverse=True)
    votes = np.zeros((len(answered), len(ranks)))
    allowed = (answers.low[:, None] <= ranks) & (ranks <= answers.high[:, None])
    np.add.at(votes, which[counts], allowed[counts])
    weights = (votes == votes.max(axis=1, keepdims=True, initial=0)).astype(float)
    open_rows = weights.sum(axis=1) > 1
    weights[open_rows] *= np.maximum(evidence.proba(answered[open_rows]), 1e-12)
    return (weights / weights.sum(axis=1, keepdims=True)).sum(axis=0)


def _rest_shares(
    evidence: Evidence, rows: np.ndarray, proba: np.ndarray, n_rest: int, whole: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The model's mean probabilities, moved by its surprises, and their variances."""
    checks = evidence.checks
    surprises = np.eye(evidence.n_grades)[checks.ranks] - checks.forecasts
    shift = checks.weights @ surprises / (evidence.trust + checks.weights.sum())
    doubt = 1 / max(evidence.n_answers, 1) + 1 / n_rest
    if not whole:
        weights = checks.weights * np.isin(checks.rows, rows)
        shift = shift + weights @ (surprises - shift) / (_GROUP_TRUST + weights.sum())
        doubt += 1 / (_GROUP_TRUST + weights.sum())
    expected = proba.mean(axis=0)
    mean = np.maximum(expected + shift, expected / 2)
    return mean / mean.sum(), (proba * (1 - proba)).mean(axis=0) * doubt
