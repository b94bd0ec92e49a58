"""Which rows of a new table are which of a job's items."""

import re

import numpy as np
import pandas as pd

from ...tables import unguarded

_NUMBER = re.compile(r"(-?)0*([0-9]+?)(?:[.,](?=[0-9])([0-9]*?)0*)?")
#: The mark in 1,000 or 2.500 may be a decimal one or not, so only the same text is the same.
_DOUBTFUL = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_PADDED = re.compile(r"0[0-9]+")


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
    text = unguarded(cell).strip().replace("\r\n", "\n")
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


def by_cells(old: pd.DataFrame, new: pd.DataFrame, worth: np.ndarray) -> np.ndarray:
    """For each new row, the place of the old one that it is; or -1.

    Rows with the same cells are paired in their order, and those of least ``worth`` are left
    over. Of the rest, two are paired if they differ in one cell, and the other columns are as
    good as an id: there are at least two, and they tell all different rows of each table apart.
    """
    hashes = np.column_stack(
        [
            pd.util.hash_array(cells.to_numpy(object), hash_key=f"{at:016}")
            for at, (_, cells) in enumerate(plain(pd.concat([old, new])).items())
        ]
    )
    whole, found = hashes.sum(axis=1), np.full(len(new), -1)
    before, after = pd.Series(whole[: len(old)]), pd.Series(whole[len(old) :])
    by_worth = before.iloc[np.argsort(-worth, kind="stable")]
    n_wanted = by_worth.map(after.value_counts()).fillna(0)
    kept = by_worth[_turns(by_worth) < n_wanted].sort_index()
    pairs = _numbered(after).merge(_numbered(kept), on=["key", "turn"])
    found[pairs["at_x"]] = pairs["at_y"]

    gone, came = np.setdiff1d(np.arange(len(old)), found), np.flatnonzero(found < 0)
    near = [pd.DataFrame({"at_x": [], "at_y": []}, dtype=int)]
    for column in hashes.T if hashes.shape[1] > 2 and len(gone) and len(came) else ():
        was, now = map(pd.Series, np.split(whole - column, [len(old)]))
        if was.nunique() == before.nunique() and now.nunique() == after.nunique():
            near.append(_numbered(now[came]).merge(_numbered(was[gone]), on=["key", "turn"]))
    pairs = pd.concat(near)[["at_x", "at_y"]].drop_duplicates()
    pairs = pairs[~pairs.duplicated("at_x", keep=False) & ~pairs.duplicated("at_y", keep=False)]
    found[pairs["at_x"]] = pairs["at_y"]
    return found


def _turns(keys: pd.Series) -> pd.Series:
    return keys.groupby(keys).cumcount()


def _numbered(keys: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"key": keys, "turn": _turns(keys), "at": keys.index})
