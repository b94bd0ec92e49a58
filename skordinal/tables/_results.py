"""The columns that grading adds to a table."""

import re
from collections.abc import Iterable, Mapping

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
_OF_TAGS = re.compile(r"predicted_tags|tag_next|tagged_by|top_tag_[0-9]+|tag_probability_.+")
# People's own columns have such names too, so these count only after "predicted_grade".
_FAMILIES = ("probability_", "judge_model", "predicted_grade_", "predicted_probability_")


def probability_column(grade: object) -> str:
    """Return the name of the column for a grade's probability."""
    return f"probability_{grade}"


def result_columns(names: Iterable[str]) -> list[str]:
    """Return the columns that are named as results, and so are never learnt from."""
    found, is_after = [], False
    for name in names:
        key = folded(name)
        if (
            key in RESULT_COLUMNS
            or _OF_TAGS.fullmatch(key)
            or (is_after and key.startswith(_FAMILIES))
        ):
            found.append(name)
        is_after |= key == "predicted_grade"
    return found


def check_target(name: str) -> None:
    """Refuse to take a column of results for people's grades."""
    if result_columns([name]):
        raise ValueError(
            f"The column {name!r} is replaced by results on every run. "
            "Keep your own grades in a column with another name, and give that as `target=`."
        )


def with_results(
    table: Table,
    results: Mapping[str, ArrayLike],
    *,
    cells: Mapping[str, ArrayLike] | None = None,
) -> pd.DataFrame:
    """Return the table's rows with these result columns in place of any earlier ones.

    Further header rows and totals are put back. A column of the table's own, such as
    "confidence", is kept, and the result of that name becomes "predicted_confidence".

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
    earlier = {folded(name): name for name in result_columns(table.cells.columns)}
    if len(earlier) == 1 or "predicted_confidence" in earlier:
        earlier.pop("confidence", None)
    frame = table.cells.drop(columns=list(earlier.values()))
    own = list(frame)
    for name, values in (cells or {}).items():
        frame[name] = np.asarray(values, dtype=object)
    taken = set(map(folded, frame))
    added = pd.DataFrame(results)
    frame = frame.join(added.rename(columns=lambda n: "predicted_" * (folded(n) in taken) + n))
    if not table.asides:
        return frame
    asides = pd.DataFrame.from_dict(dict(table.asides), "index", columns=table.cells.columns)
    # Asides stand above the first item or below the last, however the items have been sorted.
    asides, first = asides[own].sort_index(), np.min(table.lines)
    return pd.concat([asides.loc[:first], frame, asides.loc[first:]], ignore_index=True)
