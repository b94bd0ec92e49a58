"""Checks of what callers hand to a learner."""

from collections import Counter
from collections.abc import Set
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..._core import GradeScale
from ...answers import Answer, Log


def as_positions(rows: Any, n_rows: int, name: str = "rows") -> np.ndarray:
    """``rows`` as a vector of positions in a pool of ``n_rows``."""
    is_one = type(rows) is np.ndarray and rows.shape == (1,) and rows.dtype == np.intp
    if is_one and 0 <= rows.item() < n_rows:  # as from `query`, at every step of a loop
        return rows.copy()
    positions = np.atleast_1d(list(rows) if isinstance(rows, Set) else rows)
    if positions.ndim != 1 or (positions.size and positions.dtype.kind not in "iu"):
        raise ValueError(
            f"{name} must be positions in X, as query returns them; got {positions.dtype} values "
            f"of shape {positions.shape}. For a mask, pass np.flatnonzero(mask), and for "
            "index labels, X.index.get_indexer(labels)."
        )
    outside = (positions < 0) | (positions >= n_rows)
    if outside.any():
        raise ValueError(
            f"Row {positions[outside][0]} is not in the pool. Rows are positions, from 0 to "
            f"{n_rows - 1}, not index labels."
        )
    return positions.astype(np.intp)


def check_one(positions: np.ndarray, name: str) -> None:
    if len(positions) != 1:
        raise ValueError(f"{name} must be one position in X; got {len(positions)}.")


def as_ranks(scale: GradeScale, grades: Any, n_rows: int) -> np.ndarray:
    """The ranks of one grade for each of ``n_rows``."""
    ranks = scale.ranks(grades)
    if len(ranks) != n_rows:
        raise ValueError(f"Got {n_rows} rows and {len(ranks)} grades. Give one grade per row.")
    return ranks


def as_bounds(scale: GradeScale, bound: Any, open_end: int, n_rows: int) -> np.ndarray:
    """The ranks of one end of some ranges: one grade for all rows or one each, None if open."""
    grades = [scale.grades[open_end] if g is None else g for g in _one_each(bound, n_rows)]
    return as_ranks(scale, grades, n_rows)


def as_names(annotator: Any, n_rows: int) -> list[str | None]:
    """An annotator for each of ``n_rows``, from one for all or one each."""
    if annotator is None:
        return [None] * n_rows
    names = _one_each(annotator, n_rows)
    if len(names) != n_rows or not all(isinstance(name, str | None) for name in names):
        raise ValueError(
            f"annotator must be a name (text) or None, or one of those per row; got {annotator!r}."
        )
    return [name if name is None else str(name) for name in names]


def as_prices(prices: Any, n_rows: int, name: str) -> np.ndarray:
    """A price for each of ``n_rows``, from one for all or one each."""
    expected = f"{name} must be a finite number above 0, or one for each of the {n_rows} rows"
    try:
        values = np.array(prices, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{expected}.") from None
    if values.shape not in ((), (n_rows,)):
        raise ValueError(f"{expected}; got shape {values.shape}.")
    wrong = ~(np.isfinite(values) & (values > 0))
    if wrong.any():
        raise ValueError(f"{expected}; got {values[wrong][0]}.")
    return np.broadcast_to(values, n_rows)


def _one_each(values: Any, n_rows: int) -> list:
    """One value for all rows, or one each, as a list. pandas spells None as NaN or NA."""
    values = [values] * n_rows if np.ndim(values) == 0 else values
    return [None if pd.isna(value) is True else value for value in values]


def as_chances(chance: Any, n_rows: int) -> list[float | None]:
    """The chance with which each row was drawn, from one for all or one each; None if unknown."""
    if chance is None:
        return [None] * n_rows
    chances = _one_each(chance, n_rows)
    if len(chances) != n_rows or not all(
        c is None or (isinstance(c, Real) and 0 <= float(c) <= 1) for c in chances
    ):
        raise ValueError(
            f"chance must be None or from 0 to 1, or one of those per row; got {chance!r}."
        )
    return [c if c is None else float(c) for c in chances]


def as_trusted(trusted: Any) -> tuple[str | None, ...]:
    if not np.iterable(trusted):
        raise ValueError(f"`trusted=` lists annotators, by name; got {trusted!r}.")
    names = [trusted] if isinstance(trusted, str) else list(dict.fromkeys(trusted))
    return tuple(as_names(names, len(names)))


def checked_answers(log: Log, n_rows: int, n_grades: int) -> Log:
    """``log``, if its answers are about this pool and scale."""
    compared = [log[at] for at in np.flatnonzero(log.is_kind("comparison")).tolist()]
    as_positions(log.rows, n_rows)
    as_positions([each.reference for each in compared if each.low is None], n_rows, "reference")
    is_sound = (log.low >= 0) & (log.low <= log.high) & (log.high < n_grades)
    if (wrong := log.is_kind("grade", "settle") & ~is_sound).any():
        raise ValueError(
            f"{log[wrong.argmax()]} needs ranks from 0 to {n_grades - 1} as `low` and `high`."
        )
    return log


def as_answers(
    rows: np.ndarray,
    kind: str,
    asked: dict[int, float],
    *,
    low: np.ndarray | None = None,
    high: np.ndarray | None = None,
    annotator: Any = None,
    chance: Any = None,
    prices: np.ndarray | None = None,
) -> list[Answer]:
    """An answer about each row. Its ``chance`` is by default that of the question ``asked``."""
    listed, n = rows.tolist(), len(rows)
    names, stated = as_names(annotator, n), as_chances(chance, n)
    if n > 1:
        (row, _), count = Counter(zip(listed, names, strict=True)).most_common(1)[0]
        if count > 1:
            raise ValueError(f"Row {row} is given twice. Give it once per annotator.")
    chances = [asked.get(r) if c is None else c for r, c in zip(listed, stated, strict=True)]
    nothing: list[Any] = [None] * n
    ends = [nothing if end is None else end.tolist() for end in (low, high)]
    paid = [0.0] * n if prices is None else prices[rows].tolist()
    return list(map(Answer, listed, *ends, [kind] * n, names, nothing, nothing, chances, paid))
