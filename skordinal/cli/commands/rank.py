"""Learn to rank tags in one pass, print the metrics, and write the top tags of each test row."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from .. import _table_options
from .._text import printable

if TYPE_CHECKING:
    from ...models import Source, Tally

_MAX_TOP = 1000
_TITLES = {
    "one_error": "one-error",
    "ranking_loss": "ranking loss",
    "average_precision": "average precision",
    "coverage": "coverage",
    "micro_f1": "micro-F1",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("train", help="an ARFF file, a benchmark's name, or a table with text and tags")
    add("--test", type=Path, help="rows to rank (default: a benchmark's own; else test-then-train)")
    add("--out", type=Path, help=".csv, .tsv, .xlsx or .parquet (default: ./TEST-ranked.csv)")
    add("--top", type=int, default=5, metavar="K", help="tags to write for a row (default: 5)")
    add(
        "--model",
        choices=["recommended", "exact", "paper"],
        default="recommended",
        type=str.casefold,
        help="MLRPA's setting; try exact on a few hundred rows (default: recommended)",
    )
    add("--seed", type=int, default=0, help="of the order of the training rows (default: 0)")
    add("--labels", metavar="XML|N", help="of an ARFF file: Mulan's list, the first N or last -N")
    add("--text", metavar="COLUMN", action="append", help="of a table; may be repeated")
    add("--tags", metavar="COLUMN", help="of a table (default: 'tags', 'labels' or the like)")
    add("--tag-separator", metavar="SIGN", help="such as ';' or space (default: detected)")
    add("--n-features", type=int, metavar="N", help="to hash words into (default: up to 262144)")
    _table_options.add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if not 1 <= arguments.top <= _MAX_TOP:
        raise ValueError(f"--top must be between 1 and {_MAX_TOP:,}, not {arguments.top}.")
    if arguments.seed < 0:
        raise ValueError(f"--seed must be 0 or more, not {arguments.seed}.")
    if arguments.n_features is not None and not 1 <= arguments.n_features < 2**31:
        raise ValueError(f"--n-features must be between 1 and 2³¹, not {arguments.n_features}.")

    from ...models import is_benchmark, learn, rank
    from ...tables import check_output

    name = re.sub(r"\.arff\.\w+$|\.\w+$", "", Path(arguments.test or arguments.train).name)
    out = arguments.out or Path(f"{name}-ranked.csv")
    if arguments.test or is_benchmark(arguments.train):
        check_output(out, [arguments.train, arguments.test])
    source = _source(arguments)
    if arguments.out and source.test is None:
        raise ValueError("--out is for the top tags of test rows. Name those with --test.")
    print(printable(source.description), flush=True)
    model, stream = learn(source, setting=arguments.model, seed=arguments.seed)
    print(f"Learnt {len(source.tags):,} tags from {stream.n_rows:,} rows.")
    if source.test is None:
        _print_metrics("Each row scored before it was learnt", stream)
        return
    test = rank(model, source, out, arguments.top)
    _print_metrics("On the test rows", test)
    print(printable(f"Wrote the top tags of {test.n_rows:,} rows to {out}."))


def _source(arguments: argparse.Namespace) -> "Source":
    from ... import models as sources
    from ...datasets import is_arff, list_multilabel

    train, test, scale = Path(arguments.train), arguments.test, arguments.model != "paper"
    if sources.is_benchmark(arguments.train):
        return sources.from_benchmark(arguments.train, test, scale)
    if not train.is_file():
        raise ValueError(
            f"{train} is neither a file nor a benchmark ({', '.join(list_multilabel())})."
        )
    if is_arff(train):
        labels = arguments.labels
        is_count = labels and re.fullmatch(r"-?[0-9]+", labels)
        return sources.from_arff(train, test, int(labels) if is_count else labels, scale)
    return sources.from_table(
        train,
        test,
        arguments.n_features,
        text=arguments.text or (),
        tags=arguments.tags,
        separator=arguments.tag_separator,
        encoding=arguments.encoding,
        sheet=arguments.sheet,
    )


def _print_metrics(title: str, tally: "Tally") -> None:
    if tally.n_new_tags:
        print(f"Left out: {tally.n_new_tags:,} uses of tags that no training row has.")
    if not tally.n_ranked:
        print("No metrics: they need rows with some, but not all, of the known tags.")
        return
    print(f"{title} ({tally.n_ranked:,} of {tally.n_rows:,} have some tags but not all):")
    for name, value in tally.metrics().items():
        print(f"  {_TITLES[name]:<18}{value:8.3f}")
