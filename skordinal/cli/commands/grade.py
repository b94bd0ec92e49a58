"""Predict a table's blank grades, and mark the rows that are most worth grading next."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from .. import _table_options
from .._text import printable

if TYPE_CHECKING:
    from ...models import Grading

_MAX_NEXT = 1000
_FEW_PER_GRADE = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, help="a CSV, TSV, Excel or Parquet file with one item a row")
    _table_options.add_grade_options(parser, target_required=True)
    add("--out", type=Path, help=".csv, .tsv, .xlsx or .parquet (default: TABLE-graded.csv)")
    add("--next", type=int, default=10, metavar="N", help="rows to mark next (default: 10)")
    add(
        "--overwrite",
        action="store_true",
        help="allow --out to be the input, or to hold other grades",
    )
    add("--seed", type=int, default=0, help="of the random choices (default: 0)")
    _table_options.add_feature_options(parser)
    _table_options.add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ... import tables

    if not 0 <= arguments.next <= _MAX_NEXT:
        raise ValueError(f"--next must be between 0 and {_MAX_NEXT:,}, not {arguments.next}.")
    if arguments.seed < 0:
        raise ValueError(f"--seed must be 0 or more, not {arguments.seed}.")
    source, target = arguments.table, arguments.target
    grades = None if arguments.grades is None else tables.parse_grades(arguments.grades)
    out = arguments.out or source.parent / f"{source.stem}-graded.csv"
    tables.check_output(out, [source], arguments.overwrite)
    table = tables.read_table(
        source, encoding=arguments.encoding, sheet=arguments.sheet, has_column=target
    )
    grades = grades or tables.numeric_grades(table, target)
    embeddings = None
    if arguments.features:
        embeddings = tables.load_embeddings(arguments.features, len(table))

    from ...models import check_no_grade_is_lost, grade_table

    if not arguments.overwrite:
        check_no_grade_is_lost(table, target, out)
    grading = grade_table(
        table,
        target,
        grades,
        n_next=arguments.next,
        ignore=_table_options.column_names(table, arguments.ignore),
        embeddings=embeddings,
        random_state=arguments.seed,
    )
    tables.write_table(out, grading.frame, like=table)
    _table_options.print_left_out(grading.left_out)
    for line in _summary(grading, table.column(target), out):
        print(printable(line))


def _summary(grading: "Grading", target: str, out: Path) -> list[str]:
    n_graded = sum(grading.given.values())
    counts = ", ".join(f"{count:,} {grade}" for grade, count in grading.given.items())
    lines = [f"Graded: {n_graded:,} of {n_graded + grading.n_ungraded:,} rows ({counts})."]
    if grading.estimate is not None:
        accuracy, mae = grading.estimate
        lines.append(
            f"Estimated error on the other {grading.n_ungraded:,}: {1 - accuracy:.0%} wrong, "
            f"{mae:.2f} grades off on average."
        )
        if n_graded < _FEW_PER_GRADE * len(grading.given):
            lines.append("With so few grades, both predictions and estimate are rough.")
    elif n_graded:
        lines.append(
            "Every row has a grade: there is nothing to predict, and no error to estimate."
        )
    else:
        lines.append("Predictions and the estimated error will follow the first grades.")
    lines.append(f"Wrote {out}.")
    if grading.n_next:
        lines.append(
            f'Next: in that file, fill in "{target}" where label_next is 1 to {grading.n_next}, '
            "and run this command on it."
        )
    return lines
