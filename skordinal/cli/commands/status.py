"""Show how far a job has come, how its annotators agree, and which answers to review."""

import argparse

from ... import ui
from ..._core import say
from .. import _job_options, _model_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _job_options.add_job_argument(parser)
    parser.add_argument(
        "--by", metavar="COLUMN", help="give the share of each grade for each value of this column"
    )
    parser.add_argument(
        "--item",
        metavar="N",
        type=int,
        help="show only this answered item's answers, and the model's reasons for its grade",
    )
    parser.add_argument(
        "--history", action="store_true", help="list the job's whole history instead"
    )
    _model_options.add_saved_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    by, item = arguments.by, arguments.item
    with _job_options.open_job(arguments, upgrade=False) as job:
        say(*(job.log() if arguments.history else ui.status_text(job, by=by, item=item)))
