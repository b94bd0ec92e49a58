"""What is typed for each grade, the same in the terminal and in the page."""

import re
from collections.abc import Sequence
from string import ascii_lowercase, digits

from ..tables import folded

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
#: The other letters are commands, so the longest scales take two signs as well.
_SPARE = [letter for letter in ascii_lowercase if letter not in "acnqrsuz"] + [",", ";"]


def grade_keys(grades: Sequence[str]) -> list[str]:
    """A grade that is a number is typed as it is written; the others are 1, 2, … in rank order.

    >>> grade_keys(["low", "medium", "high"]), grade_keys(["-1", "0", "10", "top"])
    (['1', '2', '3'], ['-1', '0', '10', 'b'])
    """
    numbers = set(filter(_NUMBER.fullmatch, grades))
    # Beside a grade named 2, a key 1 that gave another grade than 1 would be a trap.
    spare = iter([*_SPARE, *"!#$%&()*+@"] if numbers else [*"1234567890", *_SPARE])
    return [grade if grade in numbers else next(spare) for grade in grades]


def short_keys(grades: Sequence[str]) -> dict[str, str]:
    """The key that another stands for: y and n for yes and no, and 0 for a 10.

    >>> short_keys(["9", "10"]), short_keys(["0", "10"]), short_keys(["No", "Yes"])
    ({'0': '10'}, {}, {'n': '1', 'y': '2'})
    """
    has_ten = "10" in grades and "0" not in grades and not set(digits).isdisjoint(grades)
    return ({"0": "10"} if has_ten else {}) | _yes_and_no(grades)


def note_key(grades: Sequence[str]) -> str:
    """N starts a note, unless it means no."""
    return "w" if _yes_and_no(grades) else "n"


def spelt_keys(grades: Sequence[str]) -> dict[str, str]:
    """The key for what else a whole line may hold: a short key, or a grade's name.

    A single letter is never a name: with the grades A, B and C, "c" still means "correct".

    >>> spelt_keys(["9", "10", "top"])
    {'10': '10', 'top': 'b', '0': '10'}
    """
    keys = zip(map(folded, grades), grade_keys(grades), strict=True)
    return {name: key for name, key in keys if len(name) > 1} | short_keys(grades)


def _yes_and_no(grades: Sequence[str]) -> dict[str, str]:
    keys = zip(map(folded, grades), grade_keys(grades), strict=True)
    found = {name[0]: key for name, key in keys if name in ("yes", "y", "no", "n")}
    return found if len(found) == 2 else {}
