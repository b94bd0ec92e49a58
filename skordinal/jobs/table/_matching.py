"""Which rows of a new table are which of a job's items."""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Mapping

import numpy as np
import pandas as pd

from ...tables import unguarded

_NUMBER = re.compile(r"(-?)0*([0-9]+?)(?:[.,](?=[0-9])([0-9]*?)0*)?")
#: The mark in 1,000 or 2.500 may be a decimal one or not, so only the same text is the same.
_DOUBTFUL = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_PADDED = re.compile(r"0[0-9]+")
#: Columns serve as an id if they tell this share of a table's different rows apart.
_TOLD_APART = 0.99


def plain(cells: pd.DataFrame) -> pd.DataFrame:
    """Without what saving a table anew changes: padding, and the spelling of a number."""
    columns = {name: pd.factorize(cells[name].to_numpy(object)) for name in cells}
    return pd.DataFrame(
        {
            name: np.array([*map(_plain, kinds)], object)[at]
            for name, (at, kinds) in columns.items()
        },
        range(len(cells)),
        dtype=object,
    )


def _plain(cell: str) -> str:
    text = unicodedata.normalize("NFC", unguarded(cell).strip().replace("\r\n", "\n"))
    if (number := _NUMBER.fullmatch(text)) is None:
        return text
    if _DOUBTFUL.fullmatch(text):
        return f"{text}?"
    return f"{number[1]}{number[2]}.{number[3] or ''}"


def by_ids(old: list[str], new: list[str]) -> np.ndarray:
    """For each new id, the place of the last old one that is the same; or -1."""
    places = {unguarded(name): at for at, name in enumerate(old)}
    # A spreadsheet saves 007 as 7, and then leaves no such zeros anywhere.
    if not any(map(_PADDED.fullmatch, new)):
        padded = {name: at for name, at in places.items() if _PADDED.fullmatch(name)}
        bare = {name.lstrip("0") or "0": at for name, at in padded.items()}
        places = (bare if len(bare) == len(padded) else {}) | places
    return np.array([places.get(unguarded(name), -1) for name in new])


def by_cells(
    old: pd.DataFrame,
    new: pd.DataFrame,
    worth: np.ndarray,
    known: Mapping[int, Collection[Hashable]],
    said: Mapping[int, Hashable],
) -> np.ndarray:
    """For each new row, the place of the old one that it is; or -1.

    Among rows with the same cells, one that brings an answer (``said``) goes with one for which
    that answer is ``known``, or sorting the table would spread each answer to further copies. The
    other copies are paired in their order, and those of least ``worth`` are left over.

    Of the rest, two are paired if they differ in one cell, and the other columns are as good as an
    id: there are at least two, and they tell these rows, and nearly all others, apart.
    """
    hashes = np.column_stack(
        [
            pd.util.hash_array(cells.to_numpy(object), hash_key=f"{at:016}")
            for at, (_, cells) in enumerate(plain(pd.concat([old, new])).items())
        ]
    )
    whole, found = hashes.sum(axis=1), np.full(len(new), -1)
    before, after = pd.Series(whole[: len(old)]), pd.Series(whole[len(old) :])
    holders, taken = defaultdict[Hashable, deque[int]](deque), set[int]()
    for place in sorted(known, key=lambda place: (-worth[place], len(known[place]), place)):
        for answer in known[place]:
            holders[whole[place], answer].append(place)
    for at, answer in said.items():
        places = holders[whole[len(old) + at], answer]
        while places and found[at] < 0:
            if (place := places.popleft()) not in taken:
                found[at] = place
                taken.add(place)

    by_worth, rest = before.iloc[np.argsort(-worth, kind="stable")].drop([*taken]), after[found < 0]
    n_wanted = by_worth.map(rest.value_counts()).fillna(0)
    kept = by_worth[_turns(by_worth) < n_wanted].sort_index()
    pairs = _numbered(rest).merge(_numbered(kept), on=["key", "turn"])
    found[pairs["at_x"]] = pairs["at_y"]

    gone, came = np.setdiff1d(np.arange(len(old)), found), np.flatnonzero(found < 0)
    near = [pd.DataFrame({"at_x": [], "at_y": []}, dtype=int)]
    for column in hashes.T if hashes.shape[1] > 2 and len(gone) and len(came) else ():
        was, now = map(pd.Series, np.split(whole - column, [len(old)]))
        left, right = _telling(now, after, came), _telling(was, before, gone)
        near.append(_numbered(left).merge(_numbered(right), on=["key", "turn"]))
    pairs = pd.concat(near)[["at_x", "at_y"]].drop_duplicates()
    pairs = pairs[~pairs.duplicated("at_x", keep=False) & ~pairs.duplicated("at_y", keep=False)]
    found[pairs["at_x"]] = pairs["at_y"]
    return found


def _telling(keys: pd.Series, wholes: pd.Series, places: np.ndarray) -> pd.Series:
    """The keys at these places that no different row has, or none if many rows share theirs."""
    distinct = keys[~wholes.duplicated()]
    shared, keys = distinct[distinct.duplicated(keep=False)], keys[places]
    return keys[~keys.isin(shared) & (len(shared) <= (1 - _TOLD_APART) * len(distinct))]


def _turns(keys: pd.Series) -> pd.Series:
    return keys.groupby(keys).cumcount()


def _numbered(keys: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"key": keys, "turn": _turns(keys), "at": keys.index})
