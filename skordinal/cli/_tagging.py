"""What the commands that tag a table share."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._core import printable
from . import _model_options, _table_options

if TYPE_CHECKING:
    from ..models import Quality, TaggedFile, Tagging
    from ..tables import Table

_MAX_TOP = 1000
_CHUNK_ROWS = 10_000
_TITLES = {
    "one_error": "one-error",
    "ranking_loss": "ranking loss",
    "average_precision": "average precision",
    "coverage": "coverage",
    "micro_f1": "micro-F1",
}


def add_top_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--top", type=int, default=5, metavar="K", help="tags to write for a row (default: 5)"
    )


def add_separator_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tag-separator", metavar="SIGN", help="such as ';' or space (default: detected)"
    )


def checked_top(arguments: argparse.Namespace) -> int:
    if not 1 <= arguments.top <= _MAX_TOP:
        raise ValueError(f"--top must be between 1 and {_MAX_TOP:,}, not {arguments.top}.")
    return arguments.top


def chunks_of(
    arguments: argparse.Namespace, path: Path, has_column: str | None = None
) -> Callable[[], Iterator["Table"]]:
    from ..tables import iter_table

    options = _table_options.reading(arguments)
    return lambda: iter_table(path, chunk_rows=_CHUNK_ROWS, has_column=has_column, **options)


def write_tagged(
    out: Path, model: Any, file: "TaggedFile", tagging: "Tagging", marked: Any = None
) -> None:
    from ..features import warnings_once
    from ..tables import write_table

    with warnings_once():
        write_table(out, tagging.of_file(model, file, marked), like=next(iter(file.chunks())))


def predict_tags(arguments: argparse.Namespace, out: Path) -> None:
    """Tag a table with a saved tagger."""
    from ..models import TableTagger, TaggedFile, Tagging
    from ..tables import check_output

    if arguments.features:
        raise ValueError("A tagger learns from no --features. Leave them out.")
    tagging = Tagging(checked_top(arguments), probabilities=arguments.probabilities)
    tagger: Any = TableTagger.load(arguments.model)
    _model_options.prepare_saved(arguments, tagger, arguments.table)
    chunks = chunks_of(arguments, arguments.table)
    _table_options.print_reading(first := next(chunks()))
    check_output(out, [arguments.table], arguments.overwrite, like=first)
    write_tagged(out, tagger, TaggedFile(chunks, None), tagging)
    print_written(tagging, out)


def print_written(tagging: "Tagging", out: Path) -> None:
    print(printable(f"Wrote the top tags of {tagging.quality.n_rows:,} rows to {out}."))


def print_metrics(title: str, quality: "Quality") -> None:
    if quality.n_new_tags:
        print(f"Left out: {quality.n_new_tags:,} uses of tags that no training row has.")
    if not quality.n_ranked:
        print("No metrics: they need rows with some, but not all, of the known tags.")
        return
    print(f"{title} ({quality.n_ranked:,} of {quality.n_rows:,} have some tags but not all):")
    for name, value in quality.metrics().items():
        if name in _TITLES:
            print(f"  {_TITLES[name]:<18}{value:8.3f}")
