"""The columns that grading adds to a table, and how they are told from a person's own."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._spelling import folded
from ._table import Table

RESULT_COLUMNS = (
    "predicted_grade",
    "confidence",
    "predicted_confidence",
    "label_next",
    "graded_by",
    "lowest_grade",
    "highest_grade",
)
_WHO, _TURN = "person|model|copy|not seen|disputed", r"[0-9]+(\.0)?"
#: Under each prediction, the names of the columns that come with it, and what their cells hold.
_COMPANIONS = {
    "predicted_grade": {
        "confidence": "[01]([.,][0-9]{1,3})?",
        "probability_.+": "[0-9.,e-]+",
        "graded_by": _WHO,
        "disputed": "yes",
        "label_next|priority": _TURN,
        "asked_as": "[0-9]+ (given|chosen|drawn [0-9a-f]+)",
        "(low|high)est_grade|judge_model(_grade|_score)?": ".*",
    },
    "predicted_tags": {
        "tagged_by": _WHO,
        "disputed": "yes",
        "tag_next": _TURN,
        "top_tag_[0-9]+|tag_probability_.+": ".*",
    },
}
PREDICTIONS = tuple(_COMPANIONS)
#: People use the other names too, so those count only after a prediction.
_DISTINCTIVE = re.compile(
    "predicted_(grade|tags)|(label|tag)_next|top_tag_[0-9]+|tag_probability_.+"
)


def _role(name: str) -> str:
    """A column's name without the prefix that keeps it apart from a person's."""
    return re.sub("^(skordinal_)*(predicted_(?=confidence$|probability_))?", "", folded(name))


def _cells_of(role: str, prediction: str) -> str | None:
    found = (cells for name, cells in _COMPANIONS[prediction].items() if re.fullmatch(name, role))
    return next(found, None)


def result_columns(names: Iterable[str]) -> list[str]:
    """Return the columns that are named and placed as results, and so are never learnt from."""
    found, passed = [], set()
    for name in names:
        role = _role(name)
        passed |= {role} & _COMPANIONS.keys()
        if _DISTINCTIVE.fullmatch(role) or any(_cells_of(role, one) for one in passed):
            found.append(name)
    return found


def result_name(names: Iterable[str], result: str) -> str | None:
    """Return the column that holds a result such as "graded_by", whatever prefix it was given."""
    return {_role(name): name for name in result_columns(names)}.get(result)


def earlier_results(cells: pd.DataFrame) -> list[str]:
    """Return those of ``result_columns`` whose cells and company show that they were added here."""
    ours, named = set(), result_columns(cells)
    for prediction in _COMPANIONS:
        anchor, found = result_name(named, prediction), {}
        for at, name in enumerate(named):
            role, is_after = _role(name), anchor in named[:at]
            if (is_after or _DISTINCTIVE.fullmatch(role)) and (form := _cells_of(role, prediction)):
                texts = map(str.strip, cells[name].unique())
                if all(re.fullmatch(form, text, re.I | re.S) for text in texts if text):
                    found[role] = name
        shares = [found.pop(role) for role in list(found) if role.startswith("probability_")]
        while shares and not _add_up(cells[shares].head()):
            shares.pop()
        # Other programs write a prediction and a confidence too, but ours stand side by side.
        is_beside = (anchor, found.get("confidence")) in pairwise(cells)
        if shares or is_beside or found.keys() - {"confidence"}:
            ours |= {anchor, *found.values(), *shares}
    return [name for name in named if name in ours]


def _add_up(shares: pd.DataFrame) -> bool:
    values = shares.map(lambda cell: pd.to_numeric(cell.replace(",", "."), errors="coerce"))
    return bool(np.allclose(values.dropna(how="all").astype(float).sum(axis=1), 1, atol=0.01))


def check_target(*names: str) -> None:
    """Refuse to take a column of results for people's grades or tags."""
    if results := result_columns(names):
        raise ValueError(
            f"The column {results[0]!r} is replaced by results on every run. "
            "Keep your own grades or tags in a column with another name, and name that one."
        )


def with_results(
    table: Table,
    results: Mapping[str, ArrayLike],
    *,
    cells: Mapping[str, ArrayLike] | None = None,
) -> pd.DataFrame:
    """Return the table's rows with these result columns in place of any earlier ones.

    Further header rows and totals are put back. Every column of the table's own is kept, and a
    result of the same name becomes "predicted_confidence", "skordinal_graded_by" and so on.

    Parameters
    ----------
    table : Table
    results : mapping of str to array-like
    cells : mapping of str to array-like of str, optional
        Columns of the table to replace, or to add before the results.

    Examples
    --------
    >>> table = Table(pd.DataFrame({"x": ["a"], "label_next": ["1"]}), [2], "a.csv")
    >>> with_results(table, {"predicted_grade": ["low"]}).to_dict("records")
    [{'x': 'a', 'predicted_grade': 'low'}]
    """
    frame = table.cells.drop(columns=earlier_results(table.cells))
    own = list(frame)
    for name, values in (cells or {}).items():
        frame[name] = np.asarray(values, dtype=object)
    taken = set(map(folded, frame))

    def free(name: str) -> str:
        while folded(name) in taken:
            name = ("predicted_" if name == "confidence" else "skordinal_") + name
        return name

    frame = frame.join(pd.DataFrame(results).rename(columns=free))
    if not table.asides:
        return frame
    asides = pd.DataFrame.from_dict(dict(table.asides), "index", columns=table.cells.columns)
    # Asides stand above the first item or below the last, however the items have been sorted.
    asides, first = asides[own].sort_index(), np.min(table.lines)
    return pd.concat([asides.loc[:first], frame, asides.loc[first:]], ignore_index=True)


def by_priority(frame: pd.DataFrame) -> pd.DataFrame:
    """Return results with their items in the order of the column "priority", if they have it."""
    if (name := result_name(frame, "priority")) is None:
        return frame
    order, items = np.arange(len(frame)), np.flatnonzero(frame[name].notna())
    order[items] = items[np.argsort(frame[name].iloc[items].to_numpy(int))]
    return frame.iloc[order].reset_index(drop=True)
