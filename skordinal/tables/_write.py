"""Write a table that is safe to open in a spreadsheet."""

import csv
import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pandas as pd

from .._extras import require
from ._atomic import atomic_path
from ._spelling import guarded
from ._table import Table

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")


def check_output(
    path: str | os.PathLike[str],
    inputs: Iterable[str | os.PathLike[str] | None] = (),
    overwrite: bool = False,
) -> None:
    """Refuse, before any work is done, a path to which a table cannot or must not be written.

    Parameters
    ----------
    path : path
    inputs : iterable of path
        Files that are being read. None is skipped.
    overwrite : bool, default=False
        Whether ``path`` may be one of them.

    Examples
    --------
    >>> check_output(getfixture("tmp_path") / "graded.csv")
    """
    path = Path(path)
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise ValueError(f"Cannot write {path}: name a .csv, .tsv, .xlsx or .parquet file.")
    if path.suffix.lower() == ".parquet":
        require("pyarrow", "parquet")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise PermissionError(f"Cannot write {path}: it or its folder is read-only.")
    if overwrite or not path.exists():
        return
    if any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"{path} is also an input, and would be overwritten. Name another file.")


def write_table(
    path: str | os.PathLike[str], frame: pd.DataFrame, *, like: Table | None = None
) -> None:
    """Write a table whole or not at all, such that no cell is run as a formula.

    Parameters
    ----------
    path : path
        Its suffix gives the format: .csv, .tsv, .xlsx or .parquet.
    frame : DataFrame
        Missing values become blank cells. The index is not written.
    like : Table, optional
        The table that the cells came from, whose separator and headings are kept.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "graded.csv"
    >>> write_table(path, pd.DataFrame({"note": ["=1+1", "-2.5"]}))
    >>> path.read_text().split()
    ['note', "'=1+1", '-2.5']
    """
    check_output(path)
    suffix = Path(path).suffix.lower()
    headings = {} if like is None else like.headings
    header = [headings.get(name, str(name)) for name in frame.columns]
    columns = (
        map(str, cells.astype(object).mask(cells.isna(), "").tolist()) for _, cells in frame.items()
    )
    rows = chain([header], zip(*columns, strict=True))
    with atomic_path(path) as draft:
        if suffix == ".parquet":
            frame.to_parquet(draft, index=False)
        elif suffix == ".xlsx":
            from ._excel import write_sheet

            write_sheet(draft, rows, len(frame))
        else:
            separator = "\t" if suffix == ".tsv" else "," if like is None else like.separator
            encoding = "utf-8-sig" if like is not None and like.for_excel else "utf-8"
            with draft.open("w", encoding=encoding, newline="") as file:
                csv.writer(file, delimiter=separator).writerows(map(guarded, row) for row in rows)
