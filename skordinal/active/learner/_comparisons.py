"""Turn a comparison with a graded row into a range."""

import warnings
from typing import Any

import numpy as np

from ...answers import Answer, compared_range
from ._arguments import as_ranks
from ._tutor import Tutor


def with_range(tutor: Tutor, comparison: Answer, reference_grade: Any) -> Answer:
    """The comparison, with the ranks that it leaves given what its reference is taken to be."""
    row, reference, n_grades = comparison.row, comparison.reference, len(tutor.engine.scale)
    if row == reference:
        raise ValueError(f"Row {row} cannot be compared with itself. Choose another reference.")
    found = tutor.resolved
    numbers = tutor.log.numbers_of([comparison.annotator])
    own = found.opinions[np.isin(found.opinions.annotator, numbers)]
    if reference_grade is not None:
        shown = as_ranks(tutor.engine.scale, reference_grade, 1).tolist() * 2
    elif not found.answered[reference] or found.audited[reference]:
        raise ValueError(f"The reference, row {reference}, has no grade yet. Teach it first.")
    elif len(known := own[own.rows == reference]) and not found.settled[reference]:
        shown = known.low[0], known.high[0]
    else:
        shown = found.low[reference], found.high[reference]

    low, high = compared_range(str(comparison.outcome), int(shown[0]), int(shown[1]), n_grades)
    earlier, subject = own[own.rows == row], f"The comparison of row {row} with row {reference}"
    if low > high:
        _warn(f"{subject} says {comparison.outcome}, but the reference ends the scale.")
    elif ((earlier.high < low) | (high < earlier.low)).any():
        _warn(f"{subject} contradicts an earlier answer.")
    return comparison._replace(low=low, high=high)


def _warn(contradiction: str) -> None:
    warnings.warn(f"{contradiction} The nearest grades are kept; review both rows.", stacklevel=4)
