"""What is typed for each grade, the same in the terminal and in the page."""

import re
from collections.abc import Sequence
from string import ascii_lowercase, digits

from ..tables import folded

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_LETTERS = [letter for letter in ascii_lowercase if letter not in "acqrsu"]
#: N adds a note and Z zooms, so the longest scales take two signs in their place.
_SPARE = [letter for letter in _LETTERS if letter not in "nz"] + [",", ";"]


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
    return _zero_for_ten(grades) | _yes_and_no(grades)


def note_key(grades: Sequence[str]) -> str:
    """N starts a note, unless it means no."""
    return "w" if _yes_and_no(grades) else "n"


def spelt_keys(grades: Sequence[str]) -> dict[str, str]:
    """The key for what else a whole line may hold: a grade's name, or one sign for a long number.

    A single letter is never a name: with the grades A, B and C, "c" still means "correct".

    >>> spelt_keys(["9", "10", "top"])
    {'10': '10', 'top': 'b', '9': '9', '0': '10', 'b': 'b'}
    """
    keys = dict(zip(grades, grade_keys(grades), strict=True))
    signs = {grade: grade for grade in grades if grade in set(digits)}
    signs |= {grade: sign for sign, grade in _zero_for_ten(grades).items()}
    spare = iter(_LETTERS if signs else [*"1234567890", *_LETTERS])
    names = {folded(grade): key for grade, key in keys.items() if len(folded(grade)) > 1}
    names |= _yes_and_no(grades)
    return names | {signs.get(grade) or next(spare, key): key for grade, key in keys.items()}


def _zero_for_ten(grades: Sequence[str]) -> dict[str, str]:
    has_digits = not set(digits).isdisjoint(grades)
    return {"0": "10"} if has_digits and "10" in grades and "0" not in grades else {}


def _yes_and_no(grades: Sequence[str]) -> dict[str, str]:
    keys = zip(map(folded, grades), grade_keys(grades), strict=True)
    found = {name[0]: key for name, key in keys if name in ("yes", "y", "no", "n")}
    return found if len(found) == 2 else {}
