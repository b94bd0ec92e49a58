"""Write one web page on a job, to hand to a colleague."""

import argparse
from pathlib import Path

from ..._core import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=Path, help="a file made by skordinal label")
    parser.add_argument("--out", type=Path, help="an .html file (default: JOB-report.html)")


def run(arguments: argparse.Namespace) -> None:
    from ...jobs import Job
    from ...ui import write_report

    out = arguments.out or arguments.job.with_name(f"{arguments.job.stem}-report.html")
    if out.exists() and arguments.job.exists() and out.samefile(arguments.job):
        raise ValueError(f"{out} is the job itself. Name another --out.")
    with Job.open(arguments.job, upgrade=False) as job:
        write_report(job, out)
    print(printable(f"Wrote {out}."))
