"""Grade or tag a table's most useful rows one by one, in the terminal or a browser."""

import argparse
import shlex
import sys
import warnings
from pathlib import Path
from typing import Any

from ... import jobs, tables, ui
from ..._core import require, say
from .. import _goal_options, _job_options, _model_options, _table_options, _tagging

PARAMETERS = {"id_column": "--id", "descriptions": "--describe", "kinds": "--kind"}
PARAMETERS |= _goal_options.PARAMETERS
#: The options that are settings just as they were parsed.
_PLAIN_SETTINGS = (
    "random_state",
    "target",
    "tag_separator",
    "id_column",
    "price_column",
    "instructions",
    "trusted",
    "comparison_price",
    "second_opinions",
    "overlap",
    "budget",
    "target_error",
    "error_cost",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", nargs="?", type=Path, help="the table of items; leave it out to resume a job")
    add("--job", type=Path, help="the file that keeps the answers (default: TABLE.db)")
    _table_options.add_grade_options(parser)
    add(
        "--tags",
        metavar="A,B,...",
        nargs="?",
        const="",
        help="give tags instead of grades, starting with these; more can be added as you go",
    )
    _tagging.add_separator_option(parser)
    _table_options.add_feature_options(parser)
    add("--id", dest="id_column", metavar="COLUMN", help="the column that names each item")
    add(
        "--seed",
        dest="random_state",
        metavar="N",
        type=int,
        help="the seed of every random choice (default: 0)",
    )
    _table_options.add_reading_options(parser)
    _model_options.add_model_options(parser)
    _goal_options.add_goal_options(parser, is_stored=True)

    add = parser.add_argument_group("what you see").add_argument
    add("--show", metavar="COLUMNS", action="append", help="columns to show (default: all)")
    add(
        "--image-column",
        metavar="COLUMN",
        help="the column of picture paths, which must lie under the table's folder",
    )
    add("--instructions", metavar="TEXT", help="instructions for everyone who answers")
    add("--describe", metavar="GRADE=TEXT", action="append", help="what a grade or tag means")
    add("--web", action="store_true", help="answer in a browser (needs the 'web' extra)")
    add(
        "--port",
        type=_port,
        default=0,
        help="for --web: the port (default: the one that the job last used, or any free one)",
    )
    add("--no-browser", action="store_true", help="for --web: only print the link")

    add = parser.add_argument_group("several annotators").add_argument
    add("--annotator", metavar="NAME", default="", help="the name of who is answering")
    add(
        "--host",
        metavar="ADDRESS",
        help="for --web: listen on this address, and let in only people with an invitation",
    )
    add(
        "--public-url",
        metavar="URL",
        help="for --web: the address that people open, if the page is behind a reverse proxy",
    )
    add(
        "--overlap",
        metavar="SHARE",
        type=float,
        help="send this share of the answered items to a second person",
    )
    add(
        "--trusted",
        metavar="NAME",
        action="append",
        help="an annotator whose scale is the true one; the others are corrected towards it",
    )
    add(
        "--answers",
        metavar="TABLE",
        type=Path,
        help="import the answers in this table, whose columns are item, annotator and grade",
    )
    add(
        "--second-opinions",
        action=argparse.BooleanOptionalAction,
        help="also ask about items that someone else has graded",
    )

    add = parser.add_argument_group("prices and stopping (0 turns a number off)").add_argument
    add(
        "--price-column",
        metavar="COLUMN",
        help="the column that holds the price of grading each row (default: each costs 1)",
    )
    for option, metavar, meaning in [
        ("--comparison-price", "SHARE", "also ask comparisons, at this share of a grade's price"),
        ("--budget", "PRICE", "take no answer that would bring the total price past this"),
        ("--target-error", "GRADES", "advise stopping once the estimated error is this low"),
        (
            "--error-cost",
            "PRICE",
            "the cost of one item being one grade off; advise stopping once no answer is worth "
            "its price",
        ),
    ]:
        add(option, metavar=metavar, type=float, help=meaning)


def run(arguments: argparse.Namespace) -> int:
    # A missing extra is named before a job is made.
    if arguments.web:
        require("flask", "web")
        require("waitress", "web")
    elif arguments.host or arguments.public_url:
        raise ValueError("--host and --public-url go with --web.")
    elif sys.stdin.isatty():
        require("prompt_toolkit", "terminal")
    annotator = jobs.annotator_name(arguments.annotator)
    if arguments.image_column and not (arguments.picture_model or arguments.features):
        cure = " To learn from them, add --picture-model." if arguments.tags is None else ""
        warnings.warn(f"The pictures are shown, but not learnt from.{cure}", stacklevel=1)
    with _open_job(arguments) as job:
        if arguments.answers:
            say(str(job.import_answers(arguments.answers)))
        _introduce(job)
        try:
            if arguments.web:
                place = {name: getattr(arguments, name) for name in ("host", "port", "public_url")}
                ui.serve(job, annotator=annotator, browser=not arguments.no_browser, **place)
            else:
                ui.answer_by_hand(job, annotator=annotator, keys=True)
        except ui.NotSaved as failure:
            say(str(failure))
            say(f"Every other answer is. To give these again: {_resuming(job, arguments)}")
            return 1
    say(f"Every answer is saved. To go on: {_resuming(job, arguments)}")
    say(f"For the result: skordinal export {shlex.quote(str(job.path))} --out {job.done}.csv")
    return 0


def _introduce(job: "jobs.Job") -> None:
    featuriser = job.featuriser()
    _table_options.print_left_out(featuriser.left_out_)
    _model_options.print_models(featuriser)
    for problem in job.view.picture_problems():
        warnings.warn(problem, stacklevel=1)


def _resuming(job: "jobs.Job", arguments: argparse.Namespace) -> str:
    """The command that brings back this sitting: the job, and what a job does not remember."""
    words = ["skordinal", "label", "--job", str(job.path)]
    for name in ("web", "host", "port", "public_url", "no_browser", "annotator"):
        if value := getattr(arguments, name):
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join(words)


def _open_job(arguments: argparse.Namespace) -> "jobs.Job":
    source = arguments.table
    if source is None and arguments.job is None:
        raise ValueError("Name a table to start a job, or give --job FILE to resume one.")
    if source is None and arguments.features:
        raise ValueError("--features goes with a table. A job keeps those that it started with.")
    path = arguments.job or source.with_suffix(".db")
    if source == path:
        raise ValueError(f"The table and the job are both {path}. To resume: --job {path}")
    table = source and _table_options.read(arguments, source, arguments.target)
    if table is not None and not jobs.Job.exists(path):
        return jobs.Job.create(
            table, path, embeddings=arguments.features, **_settings(arguments, table)
        )

    job = jobs.Job.open(path)
    try:
        _job_options.print_backup(job)
        if table is not None:
            job.check_table(table, embeddings=arguments.features)
        job.configure(**_settings(arguments, job.table, job.settings))
    except BaseException:
        job.close()
        raise
    return job


def _settings(
    arguments: argparse.Namespace, table: "tables.Table", old: Any = None
) -> dict[str, Any]:
    """The settings that were given on the command line. ``old`` are those of a resumed job."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    chosen = {name: given[name] for name in _PLAIN_SETTINGS if name in given}
    if "grades" in given:
        chosen["order"] = tables.parse_grades(arguments.grades)
    if "tags" in given:
        chosen["tags"] = [tag.strip() for tag in arguments.tags.split(",") if tag.strip()]
        if len(chosen["tags"]) == 1 and arguments.tags in table.cells and not arguments.target:
            raise ValueError(
                f"Here --tags lists the tags. For a column that holds some, write --target "
                f"{shlex.quote(arguments.tags)} --tags."
            )
    grades = chosen.get("order") or (old.grades if old else [])
    if arguments.find and not grades and arguments.target:
        grades = tables.numeric_grades(table, arguments.target)
    if (goal := _goal_options.goal_settings(arguments, grades)) is not None:
        chosen["goal"] = goal
    if "image_column" in given:
        chosen["picture_column"] = arguments.image_column
    if "kind" in given:
        chosen["kinds"] = _table_options.column_kinds(table, arguments.kind)
    for name in given.keys() & {"ignore", "show"}:
        chosen[name] = _table_options.column_names(table, given[name])
    for option in arguments.describe or ():
        if "=" not in option:
            raise ValueError('Write --describe GRADE=TEXT, as in --describe "low=No leak".')
        grade, _, text = option.partition("=")
        chosen.setdefault("descriptions", dict(old.descriptions if old else {}))[grade] = text
    return chosen | _model_options.model_settings(arguments, table)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
