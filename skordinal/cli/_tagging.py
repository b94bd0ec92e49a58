"""What the commands that tag a table share."""

import argparse
from pathlib import Path
from typing import Any

from .. import features, models, tables
from .._core import say
from . import _model_options, _table_options

_MAX_TOP = 1000


def add_top_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--top",
        type=int,
        default=5,
        metavar="K",
        help="write the K likeliest tags of each row (default: 5)",
    )


def add_separator_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tag-separator",
        metavar="SIGN",
        help="what stands between the tags in a cell, such as ';' or space (default: detected)",
    )


def result_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options of ``predict_frame``."""
    if not 1 <= arguments.top <= _MAX_TOP:
        raise ValueError(f"--top must be between 1 and {_MAX_TOP:,}, not {arguments.top}.")
    return {"top": arguments.top, "probabilities": arguments.probabilities}


def check_tagged(arguments: argparse.Namespace, out: Path, file: "models.TagFile") -> str:
    """Refuse an output that would lose something, and return the ``seen`` of ``write_table``."""
    seen = tables.check_output(out, [file.first.source], arguments.overwrite, like=file.first)
    if not arguments.overwrite:
        tables.check_nothing_lost(out, file.chunks(), file.layout.columns if file.layout else ())
    return seen


def write_tagged(
    out: Path, seen: str, tagger: "models.TableTagger", file: "models.TagFile", **options: Any
) -> None:
    with features.warnings_once():
        tables.write_table(out, file.results(tagger, **options), like=file.first, seen=seen)
    say(f"Wrote the top tags of {file.n_rows:,} rows to {out}.")


def predict_tags(arguments: argparse.Namespace, out: Path) -> None:
    """Tag a table with a saved tagger."""
    if arguments.features:
        raise ValueError("A tagger learns from no --features. Leave them out.")
    options, tagger = result_options(arguments), models.TableTagger.load(arguments.model)
    _model_options.prepare_saved(arguments, tagger, arguments.table)
    reading = _table_options.reading(arguments)
    file = models.TagFile(arguments.table, has_column=list(tagger.kinds_), **reading)
    _table_options.print_reading(file.first)
    write_tagged(out, check_tagged(arguments, out, file), tagger, file, **options)
