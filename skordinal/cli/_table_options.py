"""Options shared by the commands that read a person's table."""

import argparse
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .. import tables
from .._core import counted, say


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how a file is laid out."""
    group = parser.add_argument_group("reading the table")
    add = group.add_argument
    add("--encoding", help="the encoding of a text file, such as cp1252 (default: detected)")
    add("--sheet", help="the sheet of a workbook (default: the first that has the table)")
    add(
        "--separator",
        metavar="SIGN",
        help="the sign between cells, such as ';' or tab (default: detected)",
    )
    header = group.add_mutually_exclusive_group()
    header.add_argument(
        "--header-row",
        metavar="N",
        type=_lines,
        help="the line that holds the headings, or lines such as 1-2 (default: detected)",
    )
    header.add_argument(
        "--no-header", action="store_true", help="the first row is an item, and not headings"
    )


def _lines(text: str) -> list[int]:
    if not (
        found := re.fullmatch(r" *([1-9][0-9]{0,5})(?: *(?:[-,]|\.\.) *([0-9]{1,6}))? *", text)
    ):
        raise argparse.ArgumentTypeError("give a line, counted from 1, or lines such as 1-2")
    return list(range(int(found[1]), int(found[2] or found[1]) + 1))


def reading(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the reading options as keywords of ``read_table``."""
    names = ("encoding", "sheet", "separator", "header_row", "no_header")
    return {name: getattr(arguments, name) for name in names}


def read(
    arguments: argparse.Namespace, path: str | Path, has_column: str | None = None
) -> "tables.Table":
    """Read a table as the options ask, and say how it was read."""
    table = tables.read_table(path, has_column=has_column, **reading(arguments))
    print_reading(table, f"{counted(len(table), 'row')}, ")
    return table


def print_reading(table: "tables.Table", rows: str = "") -> None:
    """Say in a line how a file was read."""
    columns = counted(table.cells.shape[1], "column")
    say(f"Read {table.name}: {rows}{columns}; {table.reading}.")


def add_grade_options(parser: argparse.ArgumentParser, target_required: bool = False) -> None:
    """Add --target and --grades."""
    parser.add_argument(
        "--target",
        metavar="COLUMN",
        required=target_required,
        help="the column of grades; a blank cell is a row not yet graded",
    )
    parser.add_argument(
        "--grades",
        metavar="LOW,...,HIGH",
        help="every grade, lowest first, such as low,medium,high or 1..10 "
        "(write --grades=-1,0,1 if the first is negative)",
    )


def add_feature_options(parser: argparse.ArgumentParser) -> None:
    """Add --ignore, --features and --kind."""
    parser.add_argument(
        "--ignore",
        metavar="COLUMNS",
        action="append",
        help="columns not to learn from, separated by commas",
    )
    parser.add_argument(
        "--features",
        metavar="FILE.npy",
        help="your own embeddings, one row for each item, to learn from beside the columns",
    )
    add_kind_option(parser)


def add_kind_option(parser: argparse.ArgumentParser) -> None:
    """Add --kind."""
    parser.add_argument(
        "--kind",
        metavar="COLUMN=KIND",
        action="append",
        help="learn a column as a number, decimal-comma, date, day-first, month-first, category, "
        "choices or text (default: detected)",
    )


def column_kinds(table: "tables.Table", options: Iterable[str] | None) -> dict[str, str]:
    """Return the kind that the repeatable --kind gives each column."""
    kinds: dict[str, str] = {}
    for option in options or ():
        columns, _, kind = option.rpartition("=")
        if not columns.strip() or not kind.strip():
            raise ValueError(f"Write --kind COLUMN=KIND, as in zip=category, not {option!r}.")
        kinds |= dict.fromkeys(column_names(table, [columns]), kind.strip().lower())
    return kinds


def column_names(table: "tables.Table", options: Iterable[str] | None) -> list[str]:
    """Return the columns that a repeatable, comma-separated option names."""
    names = []
    for option in options or ():
        try:
            names.append(table.column(option))  # A heading may itself hold a comma.
        except ValueError:
            names += [table.column(name) for name in option.split(",") if name.strip()]
    return list(dict.fromkeys(names))


def print_left_out(left_out: Mapping[str, str]) -> None:
    """Name the columns that the model does not learn from, with the reasons."""
    if left_out:
        columns = ", ".join(f"{name} ({reason})" for name, reason in left_out.items())
        say(f"Left out: {columns}.")
