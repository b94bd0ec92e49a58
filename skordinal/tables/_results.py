"""The columns that grading adds to a table."""

from collections.abc import Iterable, Mapping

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


def result_columns(names: Iterable[str]) -> list[str]:
    """Return the columns that are named as results, and so are never learnt from."""
    return [name for name in names if folded(name) in RESULT_COLUMNS]


def check_target(name: str) -> None:
    """Refuse to take a column of results for people's grades."""
    if result_columns([name]):
        raise ValueError(
            f"The column {name!r} is replaced by results on every run. "
            "Keep your own grades in a column with another name, and give that as --target."
        )


def with_results(table: Table, results: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Return the table's rows with these result columns in place of any earlier ones.

    Rows of units and totals are put back. A column "confidence" that came with the table is
    kept, and the result of that name becomes "predicted_confidence".

    Examples
    --------
    >>> table = Table(pd.DataFrame({"x": ["a"], "label_next": ["1"]}), [2], "a.csv")
    >>> with_results(table, {"predicted_grade": ["low"]}).to_dict("records")
    [{'x': 'a', 'predicted_grade': 'low'}]
    """
    earlier = {folded(name): name for name in result_columns(table.cells.columns)}
    added = pd.DataFrame(results)
    if "confidence" in earlier and (len(earlier) == 1 or "predicted_confidence" in earlier):
        del earlier["confidence"]
        added = added.rename(columns={"confidence": "predicted_confidence"})
    frame = table.cells.drop(columns=list(earlier.values())).join(added)
    if not table.asides:
        return frame
    asides = pd.DataFrame.from_dict(dict(table.asides), "index", columns=table.cells.columns)
    rows = [frame.set_axis(table.lines), asides.drop(columns=list(earlier.values()))]
    return pd.concat(rows).sort_index().reset_index(drop=True)
