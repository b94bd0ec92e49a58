"""Bring a job up to date with a longer, re-sorted or corrected table, or with answers."""

import argparse
from pathlib import Path

from ..._core import say
from .. import _job_options, _model_options, _table_options

PARAMETERS = {"id_column": "--id"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _job_options.add_job_argument(parser)
    add = parser.add_argument
    add("table", nargs="?", type=Path, help="the whole new table, not only its new rows")
    add(
        "--id",
        metavar="COLUMN",
        help="the column that names each item (default: the last used, or none)",
    )
    add("--features", metavar="FILE.npy", help="every row's embeddings, if the job has any")
    add(
        "--answers",
        metavar="TABLE",
        type=Path,
        help="in place of a new table, import answers with the columns item, annotator and grade",
    )
    add("--dry-run", action="store_true", help="only report what would change")
    _table_options.add_reading_options(parser)
    _model_options.add_saved_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if (arguments.table is None) == (arguments.answers is None):
        raise ValueError("Name either a table of items or, with --answers, one of answers.")
    if arguments.answers and arguments.features:
        raise ValueError("--features goes with a table of items, and not with --answers.")
    options = {"id_column": arguments.id, "dry_run": arguments.dry_run}
    with _job_options.open_job(arguments, upgrade=not arguments.dry_run) as job:
        if arguments.answers:
            answers = _table_options.read(arguments, arguments.answers)
            say(str(job.import_answers(answers, **options)))
        else:
            table = _table_options.read(arguments, arguments.table, arguments.id)
            say(*str(job.update(table, embeddings=arguments.features, **options)).split("\n"))
        if arguments.dry_run:
            print("This was a dry run: the job is unchanged.")
        else:
            # The model catches up now, and not when someone is waiting for their next item.
            job.status()
            _model_options.print_models(job.featuriser())
