"""Compare query strategies by their learning curves on graded data."""

import argparse

from ...experiments import MODELS, STRATEGIES
from .._experiment_options import add_running_options, finish
from .._table_options import add_grade_options, add_reading_options, column_names
from .._text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", nargs="+", help="a benchmark, such as balance-scale, or a table"
    )
    parser.add_argument(
        "--strategies",
        metavar="NAME,...",
        required=True,
        help=f"among {', '.join(STRATEGIES)}. The first is tested against the others, and "
        "NAME@MODEL gives one a model of its own",
    )
    parser.add_argument(
        "--model",
        default="kelmor",
        help=f"the model to train and score: {', '.join(MODELS)} (default: kelmor). "
        "With several, separated by commas, their scores are averaged",
    )
    add_running_options(parser)

    protocol = parser.add_argument_group("protocol")
    for option, default, text in [
        ("--repeats", 6, "rounds of cross-validation (default: 6)"),
        ("--folds", 5, "splits in each round (default: 5)"),
        ("--budget", None, "rows to query in each run (default: 20 for each grade)"),
        ("--batch-size", 1, "rows to query at each step (default: 1)"),
        ("--seed", 0, "for the splits, strategies and models (default: 0)"),
    ]:
        protocol.add_argument(option, metavar="N", type=int, default=default, help=text)
    protocol.add_argument(
        "--target-error", metavar="MAE", type=float, help="report the labels needed to reach it"
    )

    add_grade_options(parser)
    parser.add_argument(
        "--ignore", metavar="COLUMNS", action="append", help="columns not to learn from"
    )
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from ...experiments import compare, is_table, table_dataset
    from ...tables import parse_grades

    grades = None if arguments.grades is None else parse_grades(arguments.grades)
    data = [
        table_dataset(
            source,
            arguments.target,
            grades,
            ignore=lambda table: column_names(table, arguments.ignore),
            encoding=arguments.encoding,
            sheet=arguments.sheet,
        )
        if is_table(source)
        else source
        for source in arguments.data
    ]
    comparison = compare(
        data,
        arguments.strategies,
        model=arguments.model,
        repeats=arguments.repeats,
        folds=arguments.folds,
        budget=arguments.budget,
        batch_size=arguments.batch_size,
        target_error=arguments.target_error,
        random_state=arguments.seed,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        out=arguments.out,
        progress=True,
    )
    if not comparison.results.empty:
        summary = comparison.aulc().groupby("dataset", sort=False).mean().rename(printable).T
        summary.insert(0, "average rank", comparison.average_ranks(), allow_duplicates=True)
        print("Area under the curve of test MAE (lower is better):")
        print(summary.rename_axis(index=None, columns=None).round(2).to_string(na_rep="-"))
    return finish(arguments.out, len(comparison.failures))
