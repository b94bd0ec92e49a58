"""What the commands that write grades or models share."""

import argparse
import os
from collections.abc import Iterable, Mapping
from pathlib import Path


def add_probabilities_option(parser: argparse.ArgumentParser) -> None:
    """Add --probabilities."""
    parser.add_argument(
        "--probabilities", action="store_true", help="add a column for each grade's probability"
    )


def check_model_output(
    path: Path, others: Iterable[str | Path | None], overwrite: bool, flag: str = "--model"
) -> None:
    """Refuse, before any work is done, a --model that cannot be written or is another file."""
    from ..models import model_kind

    if any(other and Path(other).resolve() == path.resolve() for other in others):
        raise ValueError(f"{path} is another of this command's files. Give {flag} its own.")
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: name a file in a folder that exists.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise PermissionError(f"Cannot write {path}: it or its folder is read-only.")
    if path.exists() and path.stat().st_size and not overwrite:
        try:
            model_kind(path)
        except ValueError:
            raise ValueError(
                f"{path} exists and is not a model that can be read. Give {flag} another name"
                f"{', or add --overwrite' * (flag == '--model')}."
            ) from None


def counted(counts: Mapping[str, int]) -> str:
    """Rows by grade, as in "13 low, 7 high" or "3 of grade 1, 9 of grade 2"."""
    of = " of grade" * any(grade[:1].isdigit() or grade[:1] in "+-" for grade in counts)
    return ", ".join(f"{count:,}{of} {grade}" for grade, count in counts.items())
