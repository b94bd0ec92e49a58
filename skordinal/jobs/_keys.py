"""Which key gives which grade, the same in the terminal and in the page."""

from collections.abc import Sequence
from string import ascii_lowercase, digits

_COMMANDS = "acqrsu"
_LETTERS = [letter for letter in ascii_lowercase if letter not in _COMMANDS]


def grade_keys(grades: Sequence[str]) -> list[str]:
    """One key per grade: 1, 2, … in rank order, unless some grades are digits themselves.

    >>> grade_keys(["low", "medium", "high"]), grade_keys(["-1", "0", "1"])
    (['1', '2', '3'], ['b', '0', '1'])
    """
    own = {grade: grade for grade in grades if grade in set(digits)}
    if own and "10" in grades and "0" not in own:
        own["10"] = "0"
    # Beside a grade named 0, a key 1 that gave another grade than 1 would be a trap.
    spare = _LETTERS.copy() if own else [*"1234567890", *_LETTERS]
    if len(grades) > len(own) + len(spare):
        raise ValueError(
            f"{len(grades)} grades are too many for one key each (at most "
            f"{len(own) + len(spare)}). Merge some, or grade in a spreadsheet: skordinal grade."
        )
    return [own.get(grade) or spare.pop(0) for grade in grades]
