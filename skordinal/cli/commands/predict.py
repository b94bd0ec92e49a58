"""Grade or tag a table of any length with a saved model."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..._core import printable
from .. import _model_options, _table_options, _tagging
from .._grading import add_probabilities_option, counted

if TYPE_CHECKING:
    from ...tables import Table

_CHUNK_ROWS = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a file written by the --model of grade or export, or by rank")
    add("table", type=Path, help="a table with the columns that the model learnt from")
    add("--out", type=Path, help="the table to write (default: TABLE-predicted.csv)")
    add("--overwrite", action="store_true", help="allow --out to be the input")
    add_probabilities_option(parser)
    _tagging.add_top_option(parser)
    add("--features", metavar="FILE.npy", help="the rows' embeddings, if the model learnt from any")
    _table_options.add_reading_options(parser)
    _model_options.add_saved_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ... import features, models, tables

    source = arguments.table
    out = arguments.out or source.parent / f"{source.stem}-predicted.csv"
    tables.check_output(out, [arguments.model])
    tables.check_output(out, [source], arguments.overwrite)
    if models.model_kind(arguments.model) == "tagger":
        return _tagging.predict_tags(arguments, out)
    grader = models.TableGrader.load(arguments.model)
    _model_options.prepare_saved(arguments, grader.featuriser_, source)

    # A column that the model needs tells the sheet and the header, as --target does.
    needed = next(iter(grader.featuriser_.kinds_), None)

    def chunks() -> Iterator["Table"]:
        options = _table_options.reading(arguments)
        return tables.iter_table(source, chunk_rows=_CHUNK_ROWS, has_column=needed, **options)

    with features.warnings_once():
        first = next(chunks())
        _table_options.print_reading(first)
        tables.check_output(out, [source], arguments.overwrite, like=first)
        embeddings = None
        if arguments.features:
            embeddings = tables.load_embeddings(arguments.features, sum(map(len, chunks())))
        grading = models.ChunkedGrading(
            grader, chunks, embeddings=embeddings, probabilities=arguments.probabilities
        )
        tables.write_table(out, grading, like=first)
    counts = dict(zip(map(str, grader.order_), grading.counts.tolist(), strict=True))
    rows = f"{(n_rows := sum(counts.values())):,} row{'s' * (n_rows != 1)}"
    print(printable(f"Graded by the model: {rows} ({counted(counts)})."))
    print(printable(f"Wrote {out}."))
