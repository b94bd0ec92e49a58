"""Grade a table's most useful rows one by one, in the terminal or a browser."""

import argparse
import math
import shlex
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._core import require
from .. import _table_options
from .._text import printable

if TYPE_CHECKING:
    from ...jobs import Job, Session
    from ...tables import Table

_PLAIN_SETTINGS = (
    "seed",
    "comparison_price",
    "second_opinions",
    "budget",
    "target_error",
    "error_cost",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", nargs="?", type=Path, help="the items; leave out to resume")
    parser.add_argument(
        "--job", type=Path, help="the file that keeps the answers (default: the table's name, .db)"
    )
    _table_options.add_grade_options(parser)
    _table_options.add_feature_options(parser)
    _table_options.add_reading_options(parser)
    parser.add_argument("--seed", type=int, help="for the choice of rows (default: 0)")

    add = parser.add_argument_group("what you see").add_argument
    add("--show", metavar="COLUMNS", action="append", help="columns to show (default: all)")
    add("--image-column", metavar="COLUMN", help="paths of pictures under the table's folder")
    add("--web", action="store_true", help="grade in a browser (needs the 'web' extra)")
    add("--port", type=_port, default=0, help="for --web (default: any free port)")
    add("--no-browser", action="store_true", help="for --web: only print the address")

    add = parser.add_argument_group("several annotators").add_argument
    add("--annotator", metavar="NAME", default="", help="who is answering")
    add(
        "--second-opinions",
        action=argparse.BooleanOptionalAction,
        help="also ask about items that someone else has graded",
    )

    add = parser.add_argument_group("prices and stopping (0 turns a number off)").add_argument
    add("--price-column", metavar="COLUMN", help="what grading each row costs (default: 1)")
    for option, metavar, meaning in [
        ("--comparison-price", "SHARE", "also ask comparisons, at this share of a grade's price"),
        ("--budget", "PRICE", "ask nothing that would take the total price past this"),
        ("--target-error", "GRADES", "advise stopping once the estimated error is this low"),
        ("--error-cost", "PRICE", "of one item one grade off; advises when no answer pays"),
    ]:
        add(option, metavar=metavar, type=_amount, help=meaning)


def run(arguments: argparse.Namespace) -> None:
    from ...jobs import Session, annotator_name

    if arguments.web:
        require("flask", "web")
        require("waitress", "web")
    annotator = annotator_name(arguments.annotator)
    with closing(_open_job(arguments)) as job:
        _table_options.print_left_out(job.features[0].left_out_)
        (_in_browser if arguments.web else _in_terminal)(Session(job), annotator, arguments)
    name = shlex.quote(str(job.store.path))
    _say(f"Every answer is saved. To go on: skordinal label --job {name}")
    _say(f"For the result: skordinal export {name} --out graded.csv")


def _in_terminal(session: "Session", annotator: str, arguments: argparse.Namespace) -> None:
    from ...ui import Terminal, typed

    with typed() as replies:
        Terminal(session, annotator, replies, _say).run()


def _in_browser(session: "Session", annotator: str, arguments: argparse.Namespace) -> None:
    import threading
    import webbrowser

    from ...ui import serve

    def announce(address: str) -> None:
        _say(f"Grade at {address} (Ctrl+C to stop)")
        if sys.stdout.isatty() and not arguments.no_browser:
            # Some browsers return only when closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    session.turn(annotator)
    serve(session, annotator, arguments.port, announce)


def _say(text: str) -> None:
    print(printable(text), flush=True)


def _open_job(arguments: argparse.Namespace) -> "Job":
    from ...jobs import Job, Settings
    from ...tables import load_embeddings, numeric_grades, read_table

    source = arguments.table
    if source is None and arguments.job is None:
        raise ValueError("Name a table to start a job, or give --job FILE to resume one.")
    path = arguments.job or source.with_suffix(".db")
    if source == path:
        raise ValueError(f"The table and the job are both {path}. To resume: --job {path}")
    table = embeddings = None
    if source is not None:
        table = read_table(
            source, encoding=arguments.encoding, sheet=arguments.sheet, has_column=arguments.target
        )
        if arguments.features:
            embeddings = load_embeddings(arguments.features, len(table))
    elif arguments.features:
        raise ValueError("--features goes with a table. A job keeps those that it started with.")

    if table is not None and not Job.exists(path):
        chosen = _settings(arguments, table)
        if "grades" not in chosen:
            if arguments.target is None:
                raise ValueError("List the grades, lowest first, as in --grades low,medium,high.")
            chosen["grades"] = numeric_grades(table, arguments.target)
        settings = Settings(**chosen)
        return Job.start(path, table, settings, folder=source.parent, embeddings=embeddings)

    job = Job(path)
    try:
        if table is not None:
            job.check_source(table, embeddings)
        job.adjust(_settings(arguments, job.table), source and source.parent)
    except BaseException:
        job.close()
        raise
    return job


def _settings(arguments: argparse.Namespace, table: "Table") -> dict[str, Any]:
    """The settings that were given on the command line."""
    from ...tables import parse_grades

    given = {name: value for name, value in vars(arguments).items() if value is not None}
    chosen = {name: given[name] for name in _PLAIN_SETTINGS if name in given}
    if chosen.get("seed", 0) < 0:
        raise ValueError("--seed must be a whole number from 0.")
    if "grades" in given:
        chosen["grades"] = parse_grades(arguments.grades)
    for name in given.keys() & {"target", "image_column", "price_column"}:
        chosen[name] = table.column(given[name])
    for name in given.keys() & {"ignore", "show"}:
        chosen[name] = _table_options.column_names(table, given[name])
    return chosen


def _amount(text: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0, such as 0.25")
    return amount


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
