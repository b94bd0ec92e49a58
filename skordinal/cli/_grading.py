"""What the commands that write grades or models share."""

import argparse
from collections.abc import Iterable, Mapping
from pathlib import Path

from .. import models
from .._core import check_writable


def add_output_options(parser: argparse.ArgumentParser, default: str) -> None:
    """Add --out and --overwrite."""
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"the .csv, .tsv, .xlsx or .parquet file to write (default: {default})",
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="let --out replace the input, or a file that is not just an earlier result",
    )


def add_probabilities_option(parser: argparse.ArgumentParser) -> None:
    """Add --probabilities."""
    parser.add_argument(
        "--probabilities", action="store_true", help="add a column for each grade's probability"
    )


def check_model_output(
    path: Path, others: Iterable[str | Path | None], overwrite: bool, flag: str = "--model"
) -> None:
    """Refuse, before any work is done, a --model that cannot be written or is another file."""
    if any(other and Path(other).resolve() == path.resolve() for other in others):
        raise ValueError(f"{path} is another of this command's files. Give {flag} its own.")
    check_writable(path)
    if path.exists() and path.stat().st_size and not overwrite:
        try:
            models.model_kind(path)
        except ValueError:
            raise ValueError(
                f"{path} exists and is not a model that can be read. Give {flag} another name"
                f"{', or add --overwrite' * (flag == '--model')}."
            ) from None


def by_grade(counts: Mapping[str, int]) -> str:
    """Rows by grade, as in "13 low, 7 high" or "3 of grade 1, 9 of grade 2"."""
    of = " of grade" * any(grade[:1].isdigit() or grade[:1] in "+-" for grade in counts)
    return ", ".join(f"{count:,}{of} {grade}" for grade, count in counts.items())
