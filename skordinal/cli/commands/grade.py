"""Predict a table's blank grades, and mark the rows that are most worth grading next."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..._core import printable
from .. import _goal_options, _model_options, _table_options
from .._grading import add_probabilities_option, check_model_output, counted

if TYPE_CHECKING:
    from ...models import Grading

PARAMETERS = {"kinds": "--kind"} | _goal_options.PARAMETERS
_MAX_NEXT = 1000
_DRIVERS = 3
_LEAST_IMPORTANCE = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, help="a text, Excel or Parquet file with one item a row")
    _table_options.add_grade_options(parser, target_required=True)
    add("--out", type=Path, help="the table to write (default: TABLE-graded.csv)")
    add("--model", type=Path, metavar="FILE", help="save the model too, for skordinal predict")
    add("--next", type=int, default=10, metavar="N", help="rows to mark next (default: 10)")
    add_probabilities_option(parser)
    add("--by", metavar="COLUMN", help="give the shares, or --measure, within each of its values")
    add("--target-error", type=float, metavar="GRADES", help="an average error that will do")
    add(
        "--overwrite",
        action="store_true",
        help="let --out replace the input, or a file that is not just an earlier result",
    )
    add("--seed", type=int, default=0, help="of the random choices (default: 0)")
    _goal_options.add_goal_options(parser)
    _table_options.add_feature_options(parser)
    add("--image-column", metavar="COLUMN", help="the paths for --picture-model (default: found)")
    _table_options.add_reading_options(parser)
    _model_options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ... import models, tables

    source, target = arguments.table, arguments.target
    out = arguments.out or source.parent / f"{source.stem}-graded.csv"
    _check(arguments, out)
    seen = tables.check_output(out, [source], arguments.overwrite)
    grades = None if arguments.grades is None else tables.parse_grades(arguments.grades)
    table = _table_options.read(arguments, source, has_column=target)
    target, by = table.column(target), arguments.by and table.column(arguments.by)
    if not arguments.overwrite:
        tables.check_nothing_lost(out, table, [target])
    grades = grades or tables.numeric_grades(table, target)
    grading = models.grade_table(
        table,
        target,
        grades,
        goal=_goal_options.goal_settings(arguments, grades),
        n_next=arguments.next,
        target_error=arguments.target_error,
        ignore=_table_options.column_names(table, arguments.ignore),
        kinds=_table_options.column_kinds(table, arguments.kind),
        embeddings=arguments.features and tables.load_embeddings(arguments.features, len(table)),
        probabilities=arguments.probabilities,
        random_state=arguments.seed,
        **_model_options.grader_parameters(arguments, table, source),
    )
    if arguments.model and not any(grading.given.values()):
        raise ValueError("No row has a grade yet, so there is no model to save. Leave out --model.")
    # Before anything is written, since these may yet refuse an option.
    lines = list(_findings(grading, len(table), by, arguments.target_error))
    grader = arguments.model and models.grader_of(grading.learner)

    tables.write_table(out, grading.frame, like=table, seen=seen, prioritised=True)
    lines.append(f"Wrote {out}.")
    if arguments.model:
        grader.save(arguments.model, private_as=source)
        lines.append(f"Saved the model as {arguments.model}, for skordinal predict.")
    if n_next := len(grading.next_rows):
        marks = tables.result_name(grading.frame, "label_next")
        lines.append(
            f'Next: in {out.name}, fill in "{target}" where {marks} is 1 to {n_next}, '
            "and run this command on it."
        )
    hidden = set(table.hidden).intersection(table.lines[grading.next_rows])
    if hidden and out.suffix.lower() == source.suffix.lower():
        lines.append(
            f"The sheet hides {len(hidden)} of those rows: clear its filter, or unhide them."
        )
    _table_options.print_left_out(grading.learner.featuriser_.left_out_)
    _model_options.print_models(grading.learner.featuriser_)
    print("\n".join(map(printable, lines)))


def _check(arguments: argparse.Namespace, out: Path) -> None:
    if not 0 <= arguments.next <= _MAX_NEXT:
        raise ValueError(f"--next must be between 0 and {_MAX_NEXT:,}, not {arguments.next}.")
    if arguments.seed < 0:
        raise ValueError(f"--seed must be 0 or more, not {arguments.seed}.")
    if arguments.target_error is not None and not 0 < arguments.target_error < float("inf"):
        raise ValueError(f"--target-error must be above 0, not {arguments.target_error}.")
    if arguments.image_column and not arguments.picture_model:
        raise ValueError("--image-column needs --picture-model, such as facebook/dinov2-small.")
    if arguments.model:
        others = [arguments.table, arguments.features, out]
        check_model_output(arguments.model, others, arguments.overwrite)


def _findings(
    grading: "Grading", n_rows: int, by: str | None, target_error: float | None
) -> Iterator[str]:
    from ...estimates import means_text, shares_text

    learner, n_graded = grading.learner, sum(grading.given.values())
    if not n_graded:
        yield f"Graded: 0 of {n_rows:,} rows. Predictions will follow the first grades."
        return
    yield f"Graded: {n_graded:,} of {n_rows:,} rows ({counted(grading.given)})."
    estimate = learner.estimate_error()
    advice = learner.advice(target_error=target_error)
    if n_graded == n_rows:
        yield "Every row has a grade: there is nothing to predict, and no error to estimate."
    elif estimate.text not in advice.text:
        yield estimate.text
    if estimate.caveat is None:
        yield from shares_text(learner.estimate_shares())
        if by:
            yield f"By {by}:"
            yield from (f"  {line}" for line in shares_text(learner.estimate_shares(by=by)))
        drivers = learner.drivers().head(_DRIVERS)
        drivers = drivers["text"][drivers["importance"] >= _LEAST_IMPORTANCE]
        if estimate.beats_constant and len(drivers):
            yield "What drives the grade:"
            yield from (f"  {line}" for line in drivers)
        yield from learner.hint_report()["text"]
    if report := learner.goal_report():
        yield from means_text(report.means, report.differences)
    if n_graded < n_rows or report:
        yield advice.text
    if advice.n_random and len(grading.next_rows):
        yield "The rows to grade next are drawn at random, so leave none of them out."
