"""Refuse to write over anything that a person would miss."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from .._core import check_writable, counted
from ._limits import MAX_ROWS, NotEditableError
from ._read import digest_of, iter_table, require_extra
from ._results import PREDICTIONS, earlier_results, result_name
from ._spelling import listed, quoted
from ._table import Table

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet")


def check_output(
    path: str | os.PathLike[str],
    inputs: Iterable[str | os.PathLike[str] | None] = (),
    overwrite: bool = False,
    *,
    like: Table | None = None,
) -> str:
    """Refuse, before any work is done, a path to which a table cannot or must not be written.

    Parameters
    ----------
    path : path
    inputs : iterable of path
        Files that are being read. None is skipped.
    overwrite : bool, default=False
        Whether ``path`` may be one of them.
    like : Table, optional
        As for :func:`write_table`.

    Returns
    -------
    str
        A digest of what the path holds, for the ``seen`` of :func:`write_table`.

    Examples
    --------
    >>> seen = check_output(getfixture("tmp_path") / "graded.csv")
    """
    path = Path(path)
    if (suffix := path.suffix.lower()) not in _SUFFIXES:
        raise ValueError(f"Cannot write {path}: name a .csv, .tsv, .xlsx or .parquet file.")
    if suffix == ".xlsm" and like is not None and not like.name.lower().endswith(".xlsm"):
        raise ValueError(f"Cannot write {path}: only a copy of an .xlsm file can be one.")
    require_extra(suffix)
    check_writable(path)
    if not overwrite and any(is_same_file(path, source) for source in inputs):
        raise ValueError(f"{path} is also an input, and would be overwritten. Name another file.")
    return digest_of(path)


def is_same_file(path: Path, other: str | os.PathLike[str] | None) -> bool:
    """Whether both paths lead to one file that exists."""
    return bool(other and path.exists() and Path(other).exists() and path.samefile(other))


def check_nothing_lost(
    path: str | os.PathLike[str], table: Table | Iterable[Table], answers: Sequence[str] = ()
) -> None:
    """Refuse to replace a file, unless it is an earlier output to which nobody has added.

    Parameters
    ----------
    path : path
    table : Table, or iterable of Table
        The table whose results are to be written, or its chunks.
    answers : sequence of str, optional
        The columns of people's grades or tags. Each row that fills them must be in ``table``.

    Examples
    --------
    >>> check_nothing_lost(getfixture("tmp_path") / "new.csv", Table.from_frame({"x": [1]}))
    """
    path, chunks = Path(path), iter([table] if isinstance(table, Table) else table)
    if not (path.is_file() and path.stat().st_size):
        return
    first, cure = next(chunks), "Name another file, or add `overwrite=True`."
    # An answer is safe if its row is found by its cells or, after an edit, all are by position.
    filled, by_cells, by_place, n_rows, shared = Counter[str](), set(), set(), 0, []
    complete = [name for name, cells in first.cells.items() if (cells != "").all()]
    items, shares_items = _keys(first.cells, complete), False
    for cells in _numbered(_cells_if_readable(path)):
        if not (ours := earlier_results(cells)):
            raise ValueError(f"{path} exists, and is not an earlier result. {cure}")
        own, n_rows = cells.drop(columns=ours), n_rows + len(cells)
        given, shared = own.filter(answers), [n for n in own if n in first.cells or n in answers]
        # Tags that have a column each are not spelt as their prediction is.
        is_exported = _is_exported(cells, given.iloc[:, 0] if given.shape[1] == 1 else None)
        typed = own[(given != "").any(axis=1) & ~is_exported]
        by_cells |= _keys(typed, shared)
        by_place |= _keys(typed, answers, with_place=True)
        shares_items = shares_items or not items.isdisjoint(_keys(own, complete))
        filled.update((own.drop(columns=list(given)) != "").sum().to_dict())
    known = Counter[str]()
    for cells in _numbered(chunk.cells for chunk in chain([first], chunks)):
        known.update((cells != "").sum().to_dict())
        n_rows -= len(cells)
        if by_cells:
            by_cells -= _keys(cells, shared)
            by_place -= _keys(cells, answers, with_place=True)
    # Another table's results may well have more cells. This table's have more only if typed.
    is_same_table = n_rows <= 0 and (answers or shares_items)
    columns = [name for name in filled - known if is_same_table or not known[name]]
    if n_lost := min(len(by_cells), len(by_place)):
        columns, what = list(answers), f"answers on {counted(n_lost, 'row')}"
    if columns:
        raise ValueError(
            f"{path} holds {what if n_lost else 'cells'} that {first.name} lacks, under "
            f"{listed(map(quoted, columns), 3)}. To go on from them, give {path.name} as the "
            f"table. {cure}"
        )


def _cells_if_readable(path: Path) -> Iterator[pd.DataFrame]:
    with warnings.catch_warnings(action="ignore"):
        try:
            yield from (chunk.cells for chunk in iter_table(path, has_column=PREDICTIONS))
        except ValueError:
            yield pd.DataFrame()


def _numbered(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    start = 0
    for frame in frames:
        yield frame.set_axis(range(start, start := start + len(frame)))


def _keys(cells: pd.DataFrame, columns: Sequence[str], with_place: bool = False) -> set[int]:
    rows = cells.reindex(columns=columns, fill_value="").astype(object)
    return set(map(hash, rows.itertuples(with_place, None)))


def _is_exported(cells: pd.DataFrame, given: pd.Series | None) -> pd.Series:
    """Mark the rows on which a job wrote a person's answer, as ``given``. The job still has it."""
    for who, what in zip(("graded_by", "tagged_by"), PREDICTIONS, strict=True):
        if (by := result_name(cells, who)) and (answer := result_name(cells, what)):
            return (cells[by] == "person") & (given is None or given == cells[answer])
    return pd.Series(False, cells.index)


def read_again(like: Table, *, every_column: bool = False) -> Table:
    """Read a table's file again, and refuse it if anyone but a job has changed the items."""
    layout = {"header_row": like.header_lines or None, "no_header": like.header_lines == []}
    text = {"encoding": like.encoding, "separator": like.separator} if like.encoding else {}
    try:
        with warnings.catch_warnings(action="ignore"):
            source = str(like.source)
            now = next(iter_table(source, chunk_rows=MAX_ROWS, sheet=like.sheet, **layout, **text))
    except (ValueError, OSError):
        raise NotEditableError(f"{like.name} has moved or can no longer be read") from None
    if now.digest == like.digest:
        return now
    names = {*like.cells, *(now.cells if every_column else ())} - {*earlier_results(now.cells)}
    if len(now) != len(like) or not names <= set(now.cells):
        raise NotEditableError(f"the table in {like.name} has changed")
    for name, cells in now.cells[list(names)].items():
        is_same = cells.to_numpy() == like.cells.reindex(columns=[name], fill_value="")[name]
        if not (is_same | _is_exported(now.cells, cells)).all():
            raise NotEditableError(f"the table in {like.name} has changed")
    return now
