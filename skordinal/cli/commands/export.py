"""Write a job's table with a grade on every row, its model or its answers, or grade a new table."""

import argparse
from pathlib import Path

import pandas as pd

from ... import jobs, tables
from ..._core import counted, printable, say
from .. import _grading, _job_options, _model_options, _table_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _job_options.add_job_argument(parser)
    add = parser.add_argument
    add(
        "--out",
        type=Path,
        help="the .csv, .tsv, .xlsx or .parquet file to write (default: TABLE-result.csv)",
    )
    add("--model", metavar="FILE", type=Path, help="save the model, for skordinal predict")
    add(
        "--answers",
        metavar="FILE",
        type=Path,
        help="write a table of the answers, with the columns item, annotator and grade",
    )
    add("--apply", metavar="TABLE", type=Path, help="grade this table instead of the job's own")
    add(
        "--features",
        metavar="FILE.npy",
        help="for --apply: the new rows' embeddings, if the job learnt from any",
    )
    _grading.add_probabilities_option(parser)
    add(
        "--level",
        type=float,
        default=0.9,
        help="after an audit, the share of rows whose range should hold the true grade (default: "
        "0.9)",
    )
    add("--overwrite", action="store_true", help="replace the outputs whatever they hold")
    _table_options.add_reading_options(parser)
    _model_options.add_saved_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.features and not arguments.apply:
        raise ValueError("--features goes with --apply. The job keeps its own rows' features.")
    with _job_options.open_job(arguments, upgrade=False) as job:
        _check_names(job, arguments)
        if arguments.out or arguments.apply or not (arguments.model or arguments.answers):
            _write_table(job, arguments)
        if arguments.answers:
            tables.write_table(arguments.answers, answers := job.answers(), private_as=job.path)
            say(f"Wrote {arguments.answers}: {counted(len(answers), 'answer')}.")
        if arguments.model:
            job.grader().save(arguments.model, private_as=job.path)
            say(f"Wrote the model to {arguments.model}.")


def _check_names(job: "jobs.Job", arguments: argparse.Namespace) -> None:
    others = [job.path, job.source, arguments.apply, arguments.features, arguments.out]
    if arguments.answers:
        tables.check_output(arguments.answers, others)
        if not arguments.overwrite:
            _check_no_answer_lost(arguments.answers, job.answers())
        if arguments.out and arguments.out.resolve() == arguments.answers.resolve():
            raise ValueError("--out and --answers name the same file. Give each its own.")
    if arguments.model:
        _grading.check_model_output(
            arguments.model, [*others, arguments.answers], arguments.overwrite
        )


def _check_no_answer_lost(path: Path, answers: pd.DataFrame) -> None:
    """Refuse to replace a file, unless all that it holds is among these answers."""
    if not (path.exists() and path.stat().st_size):
        return
    cure = "Name another file, or give --overwrite."
    try:
        old = tables.read_table(path).cells
    except ValueError:
        with path.open("rb") as file:
            if b"named_by" in file.readline(200) and not file.read(1):  # A header alone.
                return
        old = pd.DataFrame()
    if list(old) != list(answers):
        raise ValueError(f"{path} is not a file of exported answers. {cure}")
    # A spreadsheet may spell the times anew.
    old, new = (frame.drop(columns="time").astype(str) for frame in (old, answers.fillna("")))
    if lacking := set(old.itertuples(index=False)) - set(new.itertuples(index=False)):
        raise ValueError(
            f"{path} holds {counted(len(lacking), 'answer')} that the job lacks or has changed "
            f"since. To take them in, run `skordinal update` with --answers. {cure}"
        )


def _write_table(job: "jobs.Job", arguments: argparse.Namespace) -> None:
    options = {"level": arguments.level, "probabilities": arguments.probabilities}
    if arguments.apply is None:
        table, out = job.table, arguments.out or job.path.parent / job.result_name("csv")
        frame = job.export(out, overwrite=arguments.overwrite, **options)
    else:
        out = arguments.out or arguments.apply.with_name(f"{arguments.apply.stem}-result.csv")
        tables.check_output(out, [job.path])
        column = next(iter(job.featuriser().kinds_), None)
        table = _table_options.read(arguments, arguments.apply, column)
        seen = tables.check_output(
            out, [arguments.apply, job.source], arguments.overwrite, like=table
        )
        if not arguments.overwrite:
            tables.check_nothing_lost(out, table)
        frame = job.apply(table, embeddings=arguments.features, **options)
        tables.write_table(out, frame, like=table, seen=seen)
    n_by = frame[tables.result_name(frame.columns, f"{job.done}_by")].value_counts()
    others = {"copy": "as copies of those", "not seen": "whose picture was not seen"}
    print(
        printable(f"Wrote {out}: {len(table):,} rows,"),
        f"{n_by.get('person', 0):,} {job.done} by a person",
        *(f"and {n_by[who]:,} {words}" for who, words in others.items() if who in n_by),
        f"and {n_by.get('model', 0):,} by the model.",
    )
