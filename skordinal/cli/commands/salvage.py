"""Save what can be read of a damaged job into a new file."""

import argparse
from pathlib import Path

from ... import jobs, tables
from ..._core import say
from .. import _job_options, _table_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _job_options.add_job_argument(parser)
    add = parser.add_argument
    add("--out", type=Path, help="the new job (default: JOB-salvaged.db)")
    add("--table", type=Path, help="the job's table, to make up for lost cells")
    add("--grades", metavar="LOW,...,HIGH", help="every grade, if the job has lost them")
    _table_options.add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.job.with_stem(f"{arguments.job.stem}-salvaged")
    table = arguments.table and _table_options.read(arguments, arguments.table)
    order = arguments.grades and tables.parse_grades(arguments.grades)
    report = jobs.Job.salvage(arguments.job, out, table=table, order=order)
    say(*f"Wrote {out}. {report}".split("\n"))
