"""What share of the table, or of each group of its rows, has each grade."""

from typing import Any

import numpy as np
import pandas as pd

from .._core import check_level
from ._evidence import Evidence, Part, by_grade
from ._words import percent

MAX_GROUPS = 200
_ROWS_PER_GROUP = 500


def estimate_shares(evidence: Evidence, level: float = 0.9, groups: Any = None) -> pd.DataFrame:
    """Columns ``share``, ``low`` and ``high``. ``groups`` holds a value for each row."""
    check_level(level)
    if groups is None:
        return _shares(evidence, evidence.table, level)
    codes, names = group_codes(groups)
    members = (np.flatnonzero(codes == code) for code in range(len(names)))
    parts = (Part(evidence, rows, _ROWS_PER_GROUP) for rows in members)
    frames = [_shares(evidence, part, level) for part in parts]
    return pd.concat(frames, keys=list(names), names=["group"])


def group_codes(groups: Any) -> tuple[np.ndarray, pd.Index]:
    """Each row's group as a number, and the groups' names."""
    codes, names = pd.factorize(groups, sort=True, use_na_sentinel=False)
    if len(names) > MAX_GROUPS:
        raise ValueError(
            f"`by=` makes {len(names):,} groups, and the limit is {MAX_GROUPS}. "
            "Group by a column with fewer values."
        )
    return codes, names


def shares_text(shares: pd.DataFrame) -> list[str]:
    """The result of ``estimate_shares`` in words: a line for the table, or for each group."""
    if shares.index.nlevels > 1:
        groups = shares.groupby(level=0, sort=False, dropna=False)
        return [f"{group_name(name)}: {_listed(part.droplevel(0))}" for name, part in groups]
    return [f"Estimated shares: {_listed(shares)}"]


def _shares(evidence: Evidence, part: Part, level: float) -> pd.DataFrame:
    each = [by_grade(row) for row in np.eye(len(evidence.grades))]
    guesses = np.array([part.total(values, part.sizes) for values in each])
    low, high = np.transpose([part.bounds(values, part.sizes, level) for values in each])
    n_rows = part.sizes.sum() + part.n_open
    # The guesses are moved into their intervals, and the grades with room make up the difference.
    counts = np.clip(guesses, low, high)
    room = high - counts if counts.sum() < n_rows else counts - low
    counts += room * np.clip((n_rows - counts.sum()) / (room.sum() or 1), -1, 1)
    shares = counts / counts.sum()
    low, high = np.minimum(low / n_rows, shares), np.maximum(high / n_rows, shares)
    grades = pd.Index(evidence.grades, name="grade")
    return pd.DataFrame({"share": shares, "low": low, "high": high}, index=grades)


def group_name(group: Any) -> str:
    return "(blank)" if pd.isna(group) or not str(group).strip() else str(group)


def _listed(shares: pd.DataFrame) -> str:
    parts = [
        f"{f'grade {grade}' if str(grade)[-1:].isdigit() else grade} {percent(share, (low, high))}"
        for grade, share, low, high in shares.itertuples()
    ]
    return ", ".join(parts) + "."
