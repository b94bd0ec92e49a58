"""Write a job's table with a grade on every row, or grade a new table."""

import argparse
from contextlib import closing
from pathlib import Path

from .. import _table_options
from .._text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("job", type=Path, help="a file made by skordinal label")
    add("--out", type=Path, help=".csv, .tsv, .xlsx or .parquet (default: TABLE-result.csv)")
    add("--apply", metavar="TABLE", type=Path, help="grade this table's rows instead")
    add("--features", metavar="FILE.npy", help="the new rows' embeddings, if the job has any")
    add("--level", type=float, default=0.9, help="coverage of the ranges (default: 0.9)")
    add("--overwrite", action="store_true", help="allow --out to be the input table")
    _table_options.add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ...jobs import Job, JobModel, graded_new_rows, graded_rows, result_name
    from ...tables import check_output, load_embeddings, read_table, write_table

    if not 0 < arguments.level < 1:
        raise ValueError("--level must lie between 0 and 1, as in --level 0.9.")
    if arguments.features and not arguments.apply:
        raise ValueError("--features goes with --apply. The job keeps its own rows' features.")
    with closing(Job(arguments.job)) as job:
        table, embeddings = job.table, None
        if arguments.apply:
            table = read_table(
                arguments.apply,
                encoding=arguments.encoding,
                sheet=arguments.sheet,
                has_column=next(iter(job.features[0].kinds_), None),
            )
        if arguments.features:
            embeddings = load_embeddings(arguments.features, len(table))
        out = arguments.out or (arguments.apply or arguments.job).parent / result_name(table, "csv")
        inputs = [arguments.apply, job.folder / job.table.name]
        check_output(out, inputs, arguments.overwrite)
        check_output(out, [arguments.job])

        model = JobModel(job)
        model.catch_up()
        if arguments.apply:
            frame = graded_new_rows(model, table, embeddings, arguments.level)
        else:
            frame = graded_rows(model, arguments.level)
    write_table(out, frame, like=table)
    person, guessed = ((frame["graded_by"] == who).sum() for who in ("person", "model"))
    print(
        printable(f"Wrote {out}: {len(table):,} rows,"),
        f"{person:,} graded by a person and {guessed:,} by the model.",
    )
