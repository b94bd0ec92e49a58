"""Compare query strategies by their learning curves on graded or tagged data."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ... import datasets, experiments, tables
from ..._core import printable
from ...active import STRATEGIES
from ...experiments import (
    METRICS,
    MODELS,
    TAG_METRICS,
    TAG_MODELS,
    TAG_STRATEGIES,
    published_labels,
)
from .._experiment_options import add_running_options, finish
from .._table_options import add_kind_option, add_reading_options, column_kinds, column_names, read


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs="+",
        help="a benchmark, such as balance-scale or emotions, a table or an ARFF file",
    )
    parser.add_argument(
        "--strategies",
        metavar="NAME,...",
        required=True,
        help=f"among {', '.join(STRATEGIES)}, or your own as module:Name; for tags, "
        f"{', '.join(TAG_STRATEGIES)}. The first is tested "
        "against the others, and NAME@MODEL gives one a model of its own",
    )
    parser.add_argument(
        "--model",
        help=f"the model to train and score: {', '.join(MODELS)} or module:Name (default: kelmor); "
        f"for tags, {', '.join(TAG_MODELS)} (default: mlrpa). "
        "With several, separated by commas, their scores are averaged",
    )
    parser.add_argument(
        "--metrics",
        metavar="NAME,...",
        help=f"among {', '.join(METRICS)}, scikit-learn's scorers, such as f1_macro, or your own "
        "as module:name (default: the first three). A finished folder is scored without a rerun. "
        f"For tags: {', '.join(TAG_METRICS)}",
    )
    parser.add_argument(
        "--keep-probabilities",
        action="store_true",
        default=None,
        help="store the probabilities for later --metrics, even if they take more than 1 MB a run",
    )
    add_running_options(parser)

    protocol = parser.add_argument_group("protocol")
    for option, default, text in [
        ("--repeats", 6, "rounds of cross-validation (default: 6)"),
        ("--folds", 5, "splits in each round (default: 5)"),
        ("--budget", None, "rows to query in each run (default: 20 a grade, or 100 with tags)"),
        (
            "--start-size",
            None,
            "rows labelled at the start (default: one a grade, or 20 with tags)",
        ),
        ("--batch-size", 1, "rows to query at each step (default: 1)"),
        ("--seed", 0, "the seed of the splits, strategies and models (default: 0)"),
    ]:
        protocol.add_argument(option, metavar="N", type=int, default=default, help=text)
    protocol.add_argument(
        "--target-error",
        metavar="MAE",
        type=float,
        help="report how many labels each strategy needs to reach this error",
    )

    group = parser.add_argument_group(
        "tables",
        "To set an option for one table only, name it first, as in --target wines=quality.",
    )
    for option, metavar, text in [
        ("--target", "COLUMN", "the column of grades; rows without one are left out"),
        ("--grades", "LOW,...,HIGH", "every grade, lowest first, or 1..10"),
        ("--tags", "COLUMNS", "in place of --target, the column of tags, or columns of 0 and 1"),
        ("--ignore", "COLUMNS", "columns not to learn from, separated by commas"),
        ("--groups", "COLUMN", "keep rows that share this column's value on one side of a split"),
        (
            "--splits",
            "COLUMN",
            "take the splits from this column, which says train or test, or gives each row's fold",
        ),
    ]:
        group.add_argument(option, metavar=metavar, action="append", help=text)
    add_kind_option(parser)
    add_reading_options(parser)


def _own(
    options: Sequence[str] | None, source: str, sources: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The values of an option that are for ``source`` alone, and those that are for all."""

    def names(path: str) -> set[str]:
        return {name.casefold() for name in (path, Path(path).name, Path(path).stem)}

    shared, own = [], []
    for option in options or ():
        name, equals, value = option.partition("=")
        if not equals or not any(name.casefold() in names(other) for other in sources):
            shared.append(option)
        elif name.casefold() in names(source):
            own.append(value)
    return own, shared


def run(arguments: argparse.Namespace) -> int:
    if ":" in f"{arguments.strategies}{arguments.model}{arguments.metrics}":
        sys.path.insert(0, str(Path.cwd()))  # as `python` would, for the user's own modules
    data = list(arguments.data)
    kinds: dict[str, str] = {}
    settings: dict[str, dict] = {
        name: {} for name in ("target", "order", "tags", "groups", "splits")
    }
    ignore = {}
    for place, source in enumerate(arguments.data):
        if not experiments.is_table(source) or datasets.is_arff(Path(source)):
            continue
        name = experiments.name_of(source)
        for setting, by_table in settings.items():
            flag = "grades" if setting == "order" else setting
            own, shared = _own(getattr(arguments, flag), source, arguments.data)
            if len(set(own or shared)) > 1 and setting != "order":
                raise ValueError(f"--{flag} is given twice for {source}. A table takes one.")
            for value in (own or shared)[-1:]:
                by_table[name] = tables.parse_grades(value) if setting == "order" else value
        table = data[place] = read(arguments, source, has_column=settings["target"].get(name))
        own, shared = _own(arguments.ignore, source, arguments.data)
        ignore[name] = column_names(table, shared + own)
        kinds |= column_kinds(table, arguments.kind)
    comparison = experiments.compare(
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
        start_size=arguments.start_size,
        target_error=arguments.target_error,
        random_state=arguments.seed,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        out=arguments.out,
        progress=True,
    )
    metric = comparison.metrics[0]
    summary = comparison.aulc(metric).groupby("dataset", sort=False).mean().rename(printable).T
    summary.insert(0, "average rank", comparison.average_ranks(metric), allow_duplicates=True)
    summary = summary.rename(published_labels(summary.index)).rename_axis(index=None, columns=None)
    title = METRICS.get(metric) or TAG_METRICS.get(metric, metric)
    better = "higher" if comparison.higher_is_better(metric) else "lower"
    print(f"Area under the curve of test {title} ({better} is better):")
    print(summary.round(2).to_string(na_rep="-"))
    return finish(arguments.out, len(comparison.failures))
