"""Grade or tag a table of any length with a saved model."""

import argparse
from pathlib import Path

from ... import features, models, tables
from ..._core import counted, say
from .. import _grading, _model_options, _table_options, _tagging


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a file from grade --model, export --model or rank --save")
    add("table", type=Path, help="a table with the columns that the model learnt from")
    _grading.add_output_options(parser, "TABLE-predicted.csv")
    _grading.add_probabilities_option(parser)
    _tagging.add_top_option(parser)
    add("--features", metavar="FILE.npy", help="the rows' embeddings, if the model learnt from any")
    _table_options.add_reading_options(parser)
    _model_options.add_saved_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    source = arguments.table
    out = arguments.out or source.parent / f"{source.stem}-predicted.csv"
    tables.check_output(out, [arguments.model])
    seen = tables.check_output(out, [source], arguments.overwrite)
    if models.model_kind(arguments.model) == "tagger":
        return _tagging.predict_tags(arguments, out)
    grader = models.TableGrader.load(arguments.model)
    _model_options.prepare_saved(arguments, grader.featuriser_, source)
    with features.warnings_once():
        grading = models.FileGrading(
            grader,
            source,
            embeddings=arguments.features,
            probabilities=arguments.probabilities,
            **_table_options.reading(arguments),
        )
        _table_options.print_reading(grading.first)
        if not arguments.overwrite:
            tables.check_nothing_lost(out, grading.chunks())
        tables.write_table(out, grading, like=grading.first, seen=seen)
    rows = counted(sum(grading.counts.values()), "row")
    say(f"Graded by the model: {rows} ({_grading.by_grade(grading.counts)}).")
    say(f"Wrote {out}.")
