"""A table's cells, as they were typed, and what is needed to show them and write them back."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ._spelling import column_names, folded, listed, quoted
from ._values import text_of

WORKBOOKS, PARQUET = (".xlsx", ".xlsm", ".xls", ".ods"), (".parquet", ".pq")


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
        Rows under the first header row that are not items (questions, units, totals), by line.
    separator : str
        What separated the cells of a text file.
    encoding : str or None
        The encoding of a text file. A CSV copy is written in the same one.
    for_excel : bool
        Whether a CSV copy needs the byte-order mark by which Excel knows UTF-8.
    header_lines : sequence of int
        The lines of the header. Empty if the file has none, and None if it names its own columns.
    above : sequence of list of str
        The rows above the header.
    titles : mapping of str to str
        The headings that further header rows add to. See :meth:`title`.
    formatted : mapping of str to mapping of int to str
        By column and line, the cells that a workbook shows in another way. See :meth:`shown`.
    orders : mapping of str to list of str
        The values of each ordered categorical column, lowest first.
    categories : sequence of str
        The categorical columns, with an order or without.
    index_columns : sequence of str
        The columns in which pandas stored a frame's index.
    sheet : str or None
        The workbook's sheet.
    hidden : sequence of int
        The lines that the sheet hides or filters out. They are items like the rest.
    source : Path or None
        The file.
    digest : str or None
        A digest of the file's bytes at the time that it was read.
    reading : str
        How the file was read, in words.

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
    header_lines: Sequence[int] | None = None
    above: Sequence[list[str]] = ()
    titles: Mapping[str, str] = field(default_factory=dict)
    formatted: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    orders: Mapping[str, list[str]] = field(default_factory=dict)
    index_columns: Sequence[str] = field(default_factory=list)
    sheet: str | None = None
    source: Path | None = None
    reading: str = ""
    encoding: str | None = None
    categories: Sequence[str] = field(default_factory=list)
    hidden: Sequence[int] = ()
    digest: str | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        Table.__init__(self, **state)  # A field that an older pickle lacks takes its default.

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def suffix(self) -> str:
        """The suffix of the output format that loses least of this table."""
        own = Path(self.name).suffix.lower()
        return ".xlsx" if own in WORKBOOKS else ".parquet" if own in PARQUET else ".csv"

    def column(self, name: str) -> str:
        """Return the name that the table gives this column, which may be in another case."""
        return find_column(self.cells.columns, name, self.name)

    def title(self, column: str) -> str:
        """Return the heading to show: the column's name, with a survey's question or a unit."""
        return self.titles.get(column, column)

    def shown(self, row: int) -> dict[str, str]:
        """Return the cells at a position as a workbook formats them: 0.15 may be ``15%``."""
        line, cells = int(self.lines[row]), self.cells.iloc[row]
        return {name: self.formatted.get(name, {}).get(line, cell) for name, cell in cells.items()}

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        """Return the rows at these positions."""
        cells = self.cells.iloc[rows].reset_index(drop=True)
        return replace(self, cells=cells, lines=np.asarray(self.lines)[rows])

    @classmethod
    def from_frame(cls, frame: Any, name: str = "table") -> Self:
        """Make a table of every row of a pandas or Polars frame. The index is left out.

        Examples
        --------
        >>> Table.from_frame(pd.DataFrame({"price": [1.5, None]})).rows()
        [['1.5'], ['']]
        """
        if not isinstance(frame, pd.DataFrame):
            frame = frame.to_pandas() if hasattr(frame, "to_pandas") else pd.DataFrame(frame)
        names = column_names(list(map(str, frame.columns)))
        frame = frame.set_axis(names, axis=1)
        cells = {column: list(map(text_of, values.array)) for column, values in frame.items()}
        kinds = frame.select_dtypes("category").dtypes
        return cls(
            pd.DataFrame(cells, dtype=str),
            np.arange(len(frame)) + 2,
            name,
            orders={n: list(map(text_of, k.categories)) for n, k in kinds.items() if k.ordered},
            categories=list(kinds.index),
        )

    def rows(self) -> list[list[str]]:
        """Return the cells, row by row."""
        return self.cells.to_numpy().tolist()


def find_column(columns: Iterable[str], name: str, owner: str) -> str:
    """Find the one column that ``name`` means. ``owner`` names the table in the error."""
    columns = list(columns)
    if name in columns:
        return name
    wanted = folded(name)
    matches = [column for column in columns if folded(column) == wanted]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(
            f"In {owner}, {quoted(name)} could be {listed(map(quoted, matches))}. Type it exactly."
        )

    def likeness(column: str) -> float:
        text = folded(column)[:200]
        return difflib.SequenceMatcher(None, wanted, text).ratio() + 0.6 * text.startswith(wanted)

    near = [one for one in sorted(columns, key=likeness, reverse=True)[:3] if likeness(one) >= 0.6]
    hint = f" The nearest: {listed(map(quoted, near))}." if near else ""
    raise ValueError(
        f"There is no column {quoted(name)} in {owner}.{hint} "
        f"Its columns are {listed(map(quoted, columns))}."
    )
