"""Grades, their ranks, and the cost of mistaking one for another."""

from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

MAX_GRADES = 1000

_RECODING = (
    "Voting, stacking, bagging, calibration and cross_val_predict(method='predict_proba') recode "
    "y to 0, 1, 2, ... alphabetically before fitting; with those, give y as ranks."
)


class GradeScale:
    """Every grade of a problem, lowest first. A grade's rank is its position, from 0."""

    def __init__(self, order: Any) -> None:
        if isinstance(order, str | Set | Mapping) or not np.iterable(order):
            raise ValueError(f"order must list the grades from lowest to highest, got {order!r}.")
        values = [value.item() if isinstance(value, np.generic) else value for value in order]
        are_numbers = all(isinstance(value, Real) for value in values)
        if not values or not (are_numbers or all(isinstance(value, str) for value in values)):
            raise ValueError(f"order must be all numbers or all text, got {_shown(values)}.")
        if len(values) > MAX_GRADES:
            raise ValueError(
                f"{len(values)} grades are more than the limit of {MAX_GRADES}. "
                "Bin the target, or use a regressor."
            )
        self.grades = np.array(values)
        self._rank_of = {value: rank for rank, value in enumerate(values)}
        if len(self._rank_of) < len(values):
            raise ValueError(f"order repeats a grade: {_shown(values)}. List each once.")
        if are_numbers:
            numbers = self.grades.astype(float)
            if not np.isfinite(numbers).all():
                raise ValueError(f"order holds NaN or infinity: {_shown(values)}. Remove it.")
            if len(set(np.sign(np.diff(numbers)))) > 1:
                raise ValueError(
                    f"A numeric order must rise or fall throughout, got {_shown(values)}. "
                    + _RECODING
                )

    @classmethod
    def resolve(cls, order: Any, y: ArrayLike) -> "GradeScale":
        """The scale that an ``order`` parameter stands for, given the grades met so far."""
        by_spelling = isinstance(order, str) and order == "sorted"
        if order is not None and not by_spelling:
            return cls(order)
        seen = list(dict.fromkeys(as_grades(y).tolist()))
        categories = getattr(getattr(y, "dtype", None), "categories", None)
        are_numbers = all(isinstance(value, Real) for value in seen)
        if order is None and (categories is not None or not are_numbers):
            names = seen if categories is None else categories.tolist()
            raise ValueError(
                "Text and categorical grades need an order. Pass "
                f"order={_shown(names)}, rearranged from lowest to highest."
            )
        if are_numbers and not all(float(value).is_integer() for value in seen):
            raise ValueError(
                "Unknown label type: continuous. If these fractional values are grades, list "
                f"them in order=, for example order={_shown(sorted(seen))}."
            )
        return cls(sorted(seen, key=None if are_numbers else str))

    def as_recoded(self, y: Any) -> "GradeScale":
        """This scale or, if scikit-learn has recoded its numbers in ``y``, the scale of the codes.

        The sign is an array of whole numbers that holds each of 0 to K - 1 and nothing else, for
        K grades. Codes of text would not tell the alphabet's order from the ranks.
        """
        is_plain = isinstance(y, np.ndarray) and y.dtype.kind == "i"
        if is_plain and self.grades.dtype.kind in "if":
            codes = self.grades.argsort().argsort()
            if len(self) > 1 and np.array_equal(np.unique(y), np.sort(codes)):
                return GradeScale(codes)
        return self

    def __len__(self) -> int:
        return len(self.grades)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GradeScale) and self._rank_of == other._rank_of

    def __repr__(self) -> str:
        return f"GradeScale({_shown(self.grades.tolist())})"

    def ranks(self, y: ArrayLike) -> np.ndarray:
        """The rank of each grade in ``y``. Gaps and unknown grades are refused."""
        values = as_grades(y).tolist()
        try:
            return np.array([self._rank_of[value] for value in values], dtype=np.intp)
        except (KeyError, TypeError):
            known = self.grades.tolist()
            unknown = next(value for value in values if value not in known)
        hint = f" {_RECODING}" if isinstance(unknown, int) and 0 <= unknown < len(self) else ""
        raise ValueError(
            f"Unknown grade {unknown!r}: the grades are {_shown(known)}. "
            f"Correct it, or add it to order.{hint}"
        )


def as_grades(y: ArrayLike) -> np.ndarray:
    """``y`` as a vector without gaps."""
    # NumPy would spell the NaN in a list of text as the grade "nan".
    grades = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if grades.ndim == 0 or grades.shape[1:] == (1,):
        grades = grades.ravel()
    if grades.ndim != 1:
        raise ValueError(f"Expected one grade per row, got an array of shape {grades.shape}.")
    if grades.dtype.kind in "iuU":
        return grades
    gaps = pd.isna(grades)
    if gaps.any():
        raise ValueError(
            f"The grades contain NaN, None or NA, first at position {gaps.argmax()}. "
            "Leave out the rows that have no grade."
        )
    return grades


def cost_matrix(cost: Any, n_grades: int) -> np.ndarray:
    """The matrix that a ``cost`` parameter stands for: true rank by predicted rank.

    ``None`` charges 1 for every mistake, and ``"absolute"`` the distance in ranks.
    """
    if cost is None:
        return 1.0 - np.eye(n_grades)
    if isinstance(cost, str) and cost == "absolute":
        ranks = np.arange(n_grades, dtype=float)
        return np.abs(ranks[:, None] - ranks)
    expected = (
        f"cost must be None, 'absolute' or a {n_grades} x {n_grades} matrix of finite numbers, "
        "none negative, with a row per true grade from lowest to highest"
    )
    try:
        matrix = np.array(cost, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{expected}; got {cost!r}.") from None
    if matrix.shape != (n_grades, n_grades):
        raise ValueError(f"{expected}; got shape {matrix.shape}.")
    if not np.isfinite(matrix).all() or (matrix < 0).any():
        raise ValueError(f"{expected}; got {matrix.tolist()}.")
    return matrix


def _shown(values: list) -> str:
    return repr(values) if len(values) <= 20 else repr(values[:20])[:-1] + ", ...]"
