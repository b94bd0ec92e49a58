"""A table's cells, as they were typed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ._spelling import folded, listed, quoted


@dataclass(frozen=True, eq=False)
class Table:
    """The items of a table, one a row, with every cell as text.

    Attributes
    ----------
    cells : DataFrame of str
        A blank cell is ``""``. Column names are distinct.
    lines : ndarray of int
        Where each row starts in the file, counted from 1.
    name : str
        The file's name, for messages.
    headings : mapping of str to str
        The typed heading of each column that had to be renamed: blank, repeated or padded.
    asides : mapping of int to list of str
        Rows under the header that are not items (units, totals), by line.
    separator : str
        What separated the cells of a text file.
    for_excel : bool
        Whether a CSV copy needs the byte-order mark by which Excel knows UTF-8.

    Examples
    --------
    >>> Table(pd.DataFrame({"Grade": ["low"]}), np.array([2]), "items.csv").column("grade")
    'Grade'
    """

    cells: pd.DataFrame
    lines: np.ndarray
    name: str
    headings: Mapping[str, str] = field(default_factory=dict)
    asides: Mapping[int, list[str]] = field(default_factory=dict)
    separator: str = ","
    for_excel: bool = False

    def __len__(self) -> int:
        return len(self.cells)

    def column(self, name: str) -> str:
        """Return the name that the table gives this column, which may be in another case."""
        return find_column(self.cells.columns, name, self.name)


def find_column(columns: Iterable[str], name: str, owner: str) -> str:
    """Find the one column that ``name`` means. ``owner`` names the table in the error."""
    columns = list(columns)
    if name in columns:
        return name
    matches = [column for column in columns if folded(column) == folded(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(
            f"In {owner}, {quoted(name)} could be {listed(map(quoted, matches))}. Type it exactly."
        )
    raise ValueError(
        f"There is no column {quoted(name)} in {owner}. "
        f"Its columns are {listed(map(quoted, columns))}."
    )
