"""Options shared by the commands that read a person's table."""

import argparse
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ._text import printable

if TYPE_CHECKING:
    from ..tables import Table


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Add --encoding and --sheet."""
    parser.add_argument("--encoding", help="of a CSV file, such as cp1252 (default: detected)")
    parser.add_argument("--sheet", help="of an Excel workbook (default: the first with a table)")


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
        help="every grade, lowest first (write --grades=-1,0,1 if the first is negative)",
    )


def add_feature_options(parser: argparse.ArgumentParser) -> None:
    """Add --ignore and --features."""
    parser.add_argument(
        "--ignore",
        metavar="COLUMNS",
        action="append",
        help="columns not to learn from, separated by commas",
    )
    parser.add_argument(
        "--features",
        metavar="FILE.npy",
        help="ready embeddings, one row per item, used beside the table's columns",
    )


def column_names(table: "Table", options: Iterable[str] | None) -> list[str]:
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
        print(printable(f"Left out: {columns}."))
