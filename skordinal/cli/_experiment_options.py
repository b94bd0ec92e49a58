"""What the commands that run experiments share."""

import argparse
from pathlib import Path


def add_running_options(parser: argparse.ArgumentParser) -> None:
    """Add --out, --jobs and --scheduler."""
    parser.add_argument(
        "--out",
        metavar="DIR",
        required=True,
        help="the folder for results.csv and report.html; the same command resumes it",
    )
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=int,
        default=1,
        help="processes to run at once, or -1 for one on each core (default: 1)",
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead of this machine"
    )


def finish(out: str, n_failures: int) -> int:
    """Say where the results are, and return the exit status."""
    print(f"Results: {Path(out) / 'results.csv'}\nReport:  {Path(out) / 'report.html'}")
    if n_failures:
        print(f"Failed runs: {n_failures}. See the report; the same command tries them again.")
    return 1 if n_failures else 0
