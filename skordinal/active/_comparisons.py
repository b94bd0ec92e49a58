"""Turn a comparison with a graded row into a range."""

import warnings

from ..ordinal._answers import Answers

OUTCOMES = ("lower", "same", "higher")


def narrowed(
    answers: Answers, row: int, reference: int, outcome: str, annotator: int, n_grades: int
) -> tuple[int, int]:
    """The lowest and highest rank of ``row`` once the comparison is added to its own range.

    A contradiction is a warning, and the range then spans both claims.
    """
    if not isinstance(outcome, str) or outcome not in OUTCOMES:
        raise ValueError(f"outcome must be one of {OUTCOMES}; got {outcome!r}.")
    if row == reference:
        raise ValueError(f"Row {row} cannot be compared with itself. Choose another reference.")
    known = answers[answers.rows == reference]
    if not len(known):
        raise ValueError(f"The reference, row {reference}, has no grade yet. Teach it first.")
    # People compare with what they themselves think of the reference.
    if (known.annotator == annotator).any():
        known = known[known.annotator == annotator]
    bottom, top, last = int(known.low.min()), int(known.high.max()), n_grades - 1
    low, high = {"lower": (0, top - 1), "same": (bottom, top), "higher": (bottom + 1, last)}[
        outcome
    ]
    if low > high:
        low = high = 0 if outcome == "lower" else last
        _warn(f"Row {row} is called {outcome} than row {reference}, which ends the scale.")

    earlier = answers[(answers.rows == row) & (answers.annotator == annotator)]
    if not len(earlier):
        return low, high
    low, high = max(low, int(earlier.low[0])), min(high, int(earlier.high[0]))
    if low > high:
        _warn(f"The comparison of row {row} with row {reference} contradicts an earlier answer.")
        return high, low
    return low, high


def _warn(contradiction: str) -> None:
    warnings.warn(f"{contradiction} The nearest grades are kept; review both rows.", stacklevel=4)
