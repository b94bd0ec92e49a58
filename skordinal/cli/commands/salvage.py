"""Save what can be read of a damaged job into a new file."""

import argparse
from pathlib import Path

from .. import _job_options, _table_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _job_options.add_job_argument(parser)
    add = parser.add_argument
    add("--out", type=Path, help="the new job (default: JOB-salvaged.db)")
    add("--table", type=Path, help="the job's table, to make up for lost cells")
    add("--grades", metavar="LOW,...,HIGH", help="every grade, if the job has lost them")
    _table_options.add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ...jobs import Job
    from ...tables import parse_grades

    out = arguments.out or arguments.job.with_stem(f"{arguments.job.stem}-salvaged")
    table = arguments.table and _table_options.read(arguments, arguments.table)
    order = arguments.grades and parse_grades(arguments.grades)
    report = Job.salvage(arguments.job, out, table=table, order=order)
    _job_options.print_lines(f"Wrote {out}. {report}")
