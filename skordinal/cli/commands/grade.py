"""Predict a table's blank grades, and mark the rows that are most worth grading next."""

import argparse
from pathlib import Path

from ... import models, tables
from ..._core import say
from .. import _goal_options, _grading, _model_options, _table_options

PARAMETERS = {"kinds": "--kind", "n_next": "--next"} | _goal_options.PARAMETERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, help="a CSV, Excel or Parquet file with one item in each row")
    _table_options.add_grade_options(parser, target_required=True)
    _grading.add_output_options(parser, "TABLE-graded.csv")
    add("--model", type=Path, metavar="FILE", help="save the model too, for skordinal predict")
    add("--next", type=int, default=10, metavar="N", help="mark N rows to grade next (default: 10)")
    _grading.add_probabilities_option(parser)
    add("--by", metavar="COLUMN", help="give the estimates for each value of this column too")
    add(
        "--target-error",
        type=float,
        metavar="GRADES",
        help="advise stopping once predictions are this many grades off on average, such as 0.5",
    )
    add("--seed", type=int, default=0, help="the seed of every random choice (default: 0)")
    _goal_options.add_goal_options(parser)
    _table_options.add_feature_options(parser)
    add(
        "--image-column",
        metavar="COLUMN",
        help="the column of picture paths for --picture-model (default: detected)",
    )
    _table_options.add_reading_options(parser)
    _model_options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    source, target = arguments.table, arguments.target
    out = arguments.out or source.parent / f"{source.stem}-graded.csv"
    if arguments.image_column and not arguments.picture_model:
        raise ValueError("--image-column needs --picture-model, such as facebook/dinov2-small.")
    if arguments.model:
        others = [source, arguments.features, out]
        _grading.check_model_output(arguments.model, others, arguments.overwrite)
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
    n_graded = sum(grading.given.values())
    if arguments.model and not n_graded:
        raise ValueError("No row has a grade yet, so there is no model to save. Leave out --model.")
    # Before anything is written, since these may yet refuse an option.
    findings = list(grading.findings(by=by))
    grader = arguments.model and models.grader_of(grading.learner)

    tables.write_table(out, grading.frame, like=table, seen=seen, prioritised=True)
    counts = f" ({_grading.by_grade(grading.given)})" if n_graded else ""
    lines = [f"Graded: {n_graded:,} of {len(table):,} rows{counts}.", *findings, f"Wrote {out}."]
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
    say(*lines)
