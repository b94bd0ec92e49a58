"""Rerun the experiments of He (2022) on AOCECM, or of Zhang (2024) on MLRPA."""

import argparse

from ... import experiments
from .._experiment_options import add_running_options, finish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", type=str.casefold, choices=["aocecm", "mlrpa"])
    parser.add_argument(
        "--quick", action="store_true", help="run only a small part, which takes minutes at most"
    )
    add_running_options(parser)


def run(arguments: argparse.Namespace) -> int:
    reproduce = (
        experiments.reproduce_aocecm if arguments.paper == "aocecm" else experiments.reproduce_mlrpa
    )
    failures = reproduce(
        arguments.out,
        quick=arguments.quick,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        progress=True,
    )
    return finish(arguments.out, len(failures))
