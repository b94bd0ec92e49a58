"""Write one web page on a job, to hand to a colleague."""

import argparse
from pathlib import Path

from ... import ui
from ..._core import say
from .. import _job_options, _model_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _job_options.add_job_argument(parser)
    parser.add_argument(
        "--out", type=Path, help="the .html file to write (default: JOB-report.html)"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a file that is not an earlier report"
    )
    _model_options.add_saved_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.job.with_name(f"{arguments.job.stem}-report.html")
    if out.exists() and arguments.job.exists() and out.samefile(arguments.job):
        raise ValueError(f"{out} is the job itself. Name another --out.")
    with _job_options.open_job(arguments, upgrade=False) as job:
        ui.write_report(job, out, overwrite=arguments.overwrite)
    say(f"Wrote {out}.")
