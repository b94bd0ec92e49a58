"""What the commands that open an existing job share."""

import argparse
from pathlib import Path

from .. import jobs
from .._core import say

_PLACES = ("text_model", "picture_model", "judge", "judge_url")


def add_job_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=Path, help="a file made by skordinal label")


def open_job(arguments: argparse.Namespace, *, upgrade: bool) -> "jobs.Job":
    """Open the job, with its pretrained models where the options say."""
    places = {name: getattr(arguments, name, None) for name in _PLACES}
    job = jobs.Job.open(arguments.job, upgrade=upgrade, **places)
    print_backup(job)
    return job


def print_backup(job: "jobs.Job") -> None:
    if job.backup is not None:
        say(f"Upgraded {job.path}. As it was before, it is in {job.backup}.")
