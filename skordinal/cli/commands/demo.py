"""Show on example data how much a good choice of rows to label lowers the error."""

import argparse
from pathlib import Path

from ... import experiments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dataset",
        metavar="DATASET",
        nargs="?",
        default="balance-scale",
        help="balance-scale (the default) or diabetes, which need no download, or a benchmark "
        "such as knowledge",
    )
    parser.add_argument(
        "--out",
        metavar="FILE",
        type=Path,
        default="skordinal-demo.png",
        help="the picture of the learning curves: .png, .svg or .pdf (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    caption, errors = experiments.run_demo(arguments.dataset, arguments.out)
    print(caption, errors.to_string(float_format="{:.3f}".format), sep="\n\n", end="\n\n")
    print(f"Learning curves: {arguments.out}")
