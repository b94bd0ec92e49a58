"""Turn a comparison with a graded row into a range."""

import warnings

from .._core import Answers

OUTCOMES = ("lower", "same", "higher")


def reference_range(answers: Answers, reference: int, annotator: int) -> tuple[int, int]:
    """The ranks that an annotator takes a reference to have: by their own answer, if any."""
    known = answers[answers.rows == reference]
    if not len(known):
        raise ValueError(f"The reference, row {reference}, has no grade yet. Teach it first.")
    if (known.annotator == annotator).any():
        known = known[known.annotator == annotator]
    return int(known.low.min()), int(known.high.max())


def narrowed(
    earlier: Answers, outcome: str, reference: tuple[int, int], n_grades: int, subject: str
) -> tuple[int, int]:
    """A row's lowest and highest rank, once a comparison is added to its ``earlier`` answer.

    A contradiction is a warning about the ``subject``, and the range then spans both claims.
    """
    if not isinstance(outcome, str) or outcome not in OUTCOMES:
        raise ValueError(f"outcome must be one of {OUTCOMES}; got {outcome!r}.")
    (bottom, top), last = reference, n_grades - 1
    low, high = [(0, top - 1), (bottom, top), (bottom + 1, last)][OUTCOMES.index(outcome)]
    if low > high:
        low = high = 0 if outcome == "lower" else last
        _warn(f"{subject} says {outcome}, but the reference ends the scale.")
    if not len(earlier):
        return low, high
    low, high = max(low, int(earlier.low[0])), min(high, int(earlier.high[0]))
    if low > high:
        _warn(f"{subject} contradicts an earlier answer.")
        return high, low
    return low, high


def _warn(contradiction: str) -> None:
    warnings.warn(f"{contradiction} The nearest grades are kept; review both rows.", stacklevel=4)
