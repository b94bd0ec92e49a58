"""Compare query strategies by their learning curves on graded data."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ..._core import printable
from ...experiments import METRICS, MODELS, STRATEGIES
from .._experiment_options import add_running_options, finish
from .._table_options import add_kind_option, add_reading_options, column_kinds, column_names, read


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", nargs="+", help="a benchmark, such as balance-scale, or a table"
    )
    parser.add_argument(
        "--strategies",
        metavar="NAME,...",
        required=True,
        help=f"among {', '.join(STRATEGIES)}, or your own as module:Name. The first is tested "
        "against the others, and NAME@MODEL gives one a model of its own",
    )
    parser.add_argument(
        "--model",
        default="kelmor",
        help=f"the model to train and score: {', '.join(MODELS)} or module:Name (default: kelmor). "
        "With several, separated by commas, their scores are averaged",
    )
    parser.add_argument(
        "--metrics",
        metavar="NAME,...",
        help=f"among {', '.join(METRICS)}, scikit-learn's scorers, such as f1_macro, or your own "
        "as module:name (default: the first three). A finished folder is scored without a rerun",
    )
    parser.add_argument(
        "--keep-probabilities",
        action="store_true",
        default=None,
        help="for later scorers, even if they take more than 1 MB a run",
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

    tables = parser.add_argument_group(
        "tables", "To speak of one table alone, put its name first, as in --target wines=quality."
    )
    for option, metavar, text in [
        ("--target", "COLUMN", "the column of grades; rows without one are left out"),
        ("--grades", "LOW,...,HIGH", "every grade, lowest first, or 1..10"),
        ("--ignore", "COLUMNS", "columns not to learn from, separated by commas"),
        ("--groups", "COLUMN", "keep rows that share this column's value on one side of a split"),
        ("--splits", "COLUMN", "take the splits from a column of train and test, or of folds"),
    ]:
        tables.add_argument(option, metavar=metavar, action="append", help=text)
    add_kind_option(parser)
    add_reading_options(parser)


def _own(options: Sequence[str] | None, source: str, sources: Sequence[str]) -> list[str]:
    """The values of an option that apply to ``source``: those for all, then those for it."""

    def names(path: str) -> set[str]:
        return {name.casefold() for name in (path, Path(path).name, Path(path).stem)}

    shared, own = [], []
    for option in options or ():
        name, equals, value = option.partition("=")
        if not equals or not any(name.casefold() in names(other) for other in sources):
            shared.append(option)
        elif name.casefold() in names(source):
            own.append(value)
    return shared + own


def run(arguments: argparse.Namespace) -> int:
    from ...experiments import compare, is_table, name_of
    from ...tables import parse_grades

    if ":" in f"{arguments.strategies}{arguments.model}{arguments.metrics}":
        sys.path.insert(0, str(Path.cwd()))  # as `python` would, for the user's own modules
    data = list(arguments.data)
    kinds: dict[str, str] = {}
    settings: dict[str, dict] = {name: {} for name in ("target", "order", "groups", "splits")}
    ignore = {}
    for place, source in enumerate(arguments.data):
        if not is_table(source):
            continue
        name = name_of(source)
        for setting, by_table in settings.items():
            options = getattr(arguments, "grades" if setting == "order" else setting)
            for value in _own(options, source, arguments.data)[-1:]:
                by_table[name] = parse_grades(value) if setting == "order" else value
        table = data[place] = read(arguments, source, has_column=settings["target"].get(name))
        ignore[name] = column_names(table, _own(arguments.ignore, source, arguments.data))
        kinds |= column_kinds(table, arguments.kind)
    comparison = compare(
        data,
        arguments.strategies,
        model=arguments.model,
        metrics=arguments.metrics,
        **settings,
        ignore=ignore,
        kinds=kinds,
        keep_probabilities=arguments.keep_probabilities,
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
        metric = comparison.metrics[0]
        summary = comparison.aulc(metric).groupby("dataset", sort=False).mean().rename(printable).T
        summary.insert(0, "average rank", comparison.average_ranks(metric), allow_duplicates=True)
        better = "higher" if comparison.higher_is_better(metric) else "lower"
        print(f"Area under the curve of test {METRICS.get(metric, metric)} ({better} is better):")
        print(summary.rename_axis(index=None, columns=None).round(2).to_string(na_rep="-"))
    return finish(arguments.out, len(comparison.failures))
