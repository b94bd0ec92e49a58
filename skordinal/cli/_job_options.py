"""What the commands that open an existing job share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from .._core import printable

if TYPE_CHECKING:
    from ..jobs import Job

_PLACES = ("text_model", "picture_model", "judge", "judge_url")


def add_job_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=Path, help="a file made by skordinal label")


def open_job(arguments: argparse.Namespace, *, upgrade: bool) -> "Job":
    """Open the job, with its pretrained models where the options say."""
    from ..jobs import Job

    places = {name: getattr(arguments, name, None) for name in _PLACES}
    job = Job.open(arguments.job, upgrade=upgrade, **places)
    print_backup(job)
    return job


def print_backup(job: "Job") -> None:
    if job.backup is not None:
        print(printable(f"Upgraded {job.path}. As it was before, it is in {job.backup}."))


def print_lines(text: object) -> None:
    print("\n".join(map(printable, str(text).split("\n"))))
