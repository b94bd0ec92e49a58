"""Learn to rank tags, print the metrics, and write the top tags of each test row."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._core import printable
from .. import _model_options, _table_options, _tagging
from .._grading import check_model_output

if TYPE_CHECKING:
    from ...models import TaggedFile
    from ...tables import Table, TagColumns

PARAMETERS = {"kinds": "--kind", "classes": "--tags"}
#: The options that only a tagger has. MLRPA alone, on ARFF or by --model, has none of them.
_OF_TAGGER = ("save", "resume", "next", "probabilities", "text_model", "kind")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("train", help="a table with tags, an ARFF file, or a benchmark's name")
    add("--test", type=Path, help="rows to rank (default: a benchmark's own, or those not tagged)")
    add("--out", type=Path, help=".csv, .tsv, .xlsx or .parquet (default: ./TEST-ranked.csv)")
    _tagging.add_top_option(parser)
    add("--probabilities", action="store_true", help="add a column for each tag's probability")
    add("--next", type=int, metavar="N", help="mark the N untagged rows that would teach most")
    add("--save", type=Path, metavar="FILE", help="save the model, for --resume and predict")
    add("--resume", type=Path, metavar="FILE", help="add to this model, and save it there again")
    add(
        "--model",
        choices=["recommended", "exact", "paper"],
        default="recommended",
        type=str.casefold,
        help="exact and paper are MLRPA alone, with that step (default: recommended)",
    )
    add("--seed", type=int, default=0, help="of every random choice (default: 0)")
    add("--labels", metavar="XML|N", help="of an ARFF file: Mulan's list, the first N or last -N")
    add = parser.add_argument_group("the columns of a table").add_argument
    add(
        "--tags",
        metavar="COLUMNS",
        action="append",
        help="one of tags, or a 0/1 column a tag, as in a,b,c or 'topic_*' (default: detected)",
    )
    _tagging.add_separator_option(parser)
    add(
        "--blank",
        choices=["none", "untagged"],
        type=str.casefold,
        help="whether a row with blank tags has none, or is not tagged yet (default: none)",
    )
    add("--text", metavar="COLUMN", action="append", help="learn only from this text; repeatable")
    add("--ignore", metavar="COLUMNS", action="append", help="columns not to learn from")
    _table_options.add_kind_option(parser)
    add("--text-model", metavar="NAME", help="learn what texts mean, as with all-MiniLM-L6-v2")
    add("--n-features", type=int, metavar="N", help="to hash words into")
    _table_options.add_reading_options(parser)
    parser.set_defaults(picture_model=None, judge=None, judge_url=None)


def run(arguments: argparse.Namespace) -> None:
    _tagging.checked_top(arguments)
    if arguments.seed < 0:
        raise ValueError(f"--seed must be 0 or more, not {arguments.seed}.")
    if arguments.next is not None and arguments.next < 1:
        raise ValueError(f"--next must be 1 or more, not {arguments.next}.")
    if arguments.n_features is not None and not 1 <= arguments.n_features < 2**31:
        raise ValueError(f"--n-features must be between 1 and 2³¹, not {arguments.n_features}.")

    from ...datasets import is_arff, list_multilabel
    from ...models import is_benchmark

    train = Path(arguments.train)
    if not train.is_file() and not is_benchmark(arguments.train):
        raise ValueError(
            f"{train} is neither a file nor a benchmark ({', '.join(list_multilabel())})."
        )
    is_table = train.is_file() and not is_arff(train)
    for name in _OF_TAGGER:
        if getattr(arguments, name) and not (is_table and arguments.model == "recommended"):
            raise ValueError(
                f"--{name.replace('_', '-')} is for a table, with the recommended --model."
            )
    if is_table and arguments.test and is_arff(arguments.test):
        raise ValueError(f"{train.name} is a table, so the test file must be one too.")
    name = re.sub(r"\.arff\.\w+$|\.\w+$", "", Path(arguments.test or train).name)
    (_rank_table if is_table else _rank_matrices)(arguments, Path(f"{name}-ranked.csv"))


def _output(arguments: argparse.Namespace, usual: Path, has_rows: bool) -> Path:
    from ...tables import check_output

    if has_rows:
        check_output(arguments.out or usual, [arguments.train, arguments.test, arguments.resume])
    elif arguments.out:
        raise ValueError(
            "--out is for the top tags of rows to rank. Name those with --test, or leave their "
            "tags blank and say --blank untagged."
        )
    return arguments.out or usual


def _rank_matrices(arguments: argparse.Namespace, usual: Path) -> None:
    from ... import models
    from ...tables import write_table

    scale, labels = arguments.model != "paper", arguments.labels
    if models.is_benchmark(arguments.train):
        source = models.from_benchmark(arguments.train, arguments.test, scale)
    else:
        labels = int(labels) if labels and re.fullmatch(r"-?[0-9]+", labels) else labels
        source = models.from_arff(Path(arguments.train), arguments.test, labels, scale)
    out = _output(arguments, usual, source.test is not None)
    print(printable(source.description), flush=True)
    model, stream = models.learn_matrices(source, arguments.model, arguments.seed)
    print(f"Learnt {len(source.tags):,} tags from {len(source.train[1]):,} rows.")
    if source.test is None:
        return _tagging.print_metrics("Each row scored before it was learnt", stream)
    tagging = models.Tagging(arguments.top)
    write_table(out, models.rank_matrices(model, source, tagging))
    _tagging.print_metrics("On the test rows", tagging.quality)
    _tagging.print_written(tagging, out)


def _rank_table(arguments: argparse.Namespace, usual: Path) -> None:
    from ...features import warnings_once
    from ...models import TaggedFile, Tagging, rows_to_tag
    from ...tables import TagColumns

    blank = arguments.blank or ("untagged" if arguments.next and not arguments.test else None)
    if arguments.next and not arguments.test and blank == "none":
        raise ValueError("With --blank none no row is left for --next. Name some with --test.")
    has_rows = bool(arguments.test) or blank == "untagged"
    out, saved = _output(arguments, usual, has_rows), arguments.save or arguments.resume
    if saved:
        others = [arguments.train, arguments.test, out]
        check_model_output(saved, others, overwrite=False, flag="--save")

    expected = (arguments.text or [None])[0]
    chunks = _tagging.chunks_of(arguments, arguments.train, expected)
    _table_options.print_reading(first := next(chunks()))
    layout = TagColumns.find(first, arguments.tags, arguments.tag_separator)
    test_chunks = (
        _tagging.chunks_of(arguments, arguments.test, expected) if arguments.test else None
    )
    test = next(test_chunks()) if test_chunks else None
    model, columns = _model(arguments, first, test, layout)
    train = TaggedFile(chunks, layout, blank, list(map(str, getattr(model, "classes_", ()))))
    with warnings_once():
        n_rows = train.teach(model, columns)
    _report_learning(arguments, model, train, first, n_rows)

    assert train.layout is not None
    rest = train
    if test_chunks and test:
        known = list(map(str, model.classes_))
        rest = TaggedFile(test_chunks, train.layout.in_table(test), blank, known)
    else:
        when = "as if it had not been" if arguments.model == "recommended" else "before it was"
        _tagging.print_metrics(f"Each row scored {when} learnt", model.estimate_quality())
    if has_rows:
        marked = rows_to_tag(model, rest, arguments.next) if arguments.next else None
        tagging = Tagging(arguments.top, train.layout, arguments.probabilities)
        _tagging.write_tagged(out, model, rest, tagging, marked)
        if test:
            _tagging.print_metrics("On the test rows", tagging.quality)
        _tagging.print_written(tagging, out)
        if marked is not None and len(marked):
            print(f"Numbered the {len(marked):,} rows to tag next, in the column tag_next.")
        elif marked is not None:
            print("No row has a blank for its tags, so none is marked to tag next.")
    if saved:  # Last, so that any failure leaves the file as it was.
        model.save(saved)
        print(printable(f"Saved the model in {saved}."))


def _model(
    arguments: argparse.Namespace, train: "Table", test: "Table | None", layout: "TagColumns"
) -> tuple[Any, list[str] | None]:
    """The model to teach, and the columns to give it."""
    from ...models import TableTagger, WordRanker
    from ...tables import folded, quoted

    if arguments.resume:
        tagger: Any = TableTagger.load(arguments.resume)
        _model_options.prepare_saved(arguments, tagger, arguments.train)
        return tagger, None
    texts = list(map(train.column, arguments.text or ()))
    for name in set(texts) & set(layout.columns):
        raise ValueError(f"{quoted(name)} cannot be both the text and the tags.")
    unused = {*layout.columns, *train.index_columns}
    unused |= set(_table_options.column_names(train, arguments.ignore))
    columns = texts or [name for name in train.cells if name not in unused]
    if test is not None:
        for name in texts:
            test.column(name)
        shared = [name for name in columns if folded(name) in set(map(folded, test.cells))]
        if not shared or ("text" in map(folded, columns) and "text" not in map(folded, shared)):
            test.column(next((name for name in columns if folded(name) == "text"), columns[0]))
        _table_options.print_left_out(
            {n: f"not in {test.name}" for n in columns if n not in shared}
        )
        columns = shared
    if not columns:
        raise ValueError(f"{train.name} has no column to learn from, beside its tags.")
    if arguments.model != "recommended":
        seed = None if test is None else arguments.seed
        return WordRanker(arguments.model, texts, arguments.n_features or 2**20, seed), columns
    kinds = {**train.orders, **_table_options.column_kinds(train, arguments.kind)}
    kinds = {name: kinds[name] for name in columns if name in kinds} | dict.fromkeys(texts, "text")
    tagger = TableTagger(kinds=kinds, random_state=arguments.seed)
    tagger.set_params(**_model_options.text_model_parameter(arguments))
    return tagger.set_params(n_features=arguments.n_features or tagger.n_features), columns


def _report_learning(
    arguments: argparse.Namespace, model: Any, train: "TaggedFile", first: "Table", n_rows: int
) -> None:
    from ...tables import listed

    assert train.layout is not None
    if len(model.classes_) < 2:
        raise ValueError(
            f"{first.name} has fewer than two different tags, so there is nothing to rank. "
            "Check --tags and --tag-separator."
        )
    _table_options.print_left_out(model.left_out_)
    if n_rows and not model.kinds_:
        raise ValueError(f"No column of {first.name} is left to learn from. Add one, or more rows.")
    if n_rows and not any(
        first.cells[first.column(name)].str.strip().any() for name in model.kinds_
    ):
        raise ValueError(
            f"What {first.name} has to learn from is blank in every row. Check --text."
        )
    columns = listed((f"{name} ({kind})" for name, kind in model.kinds_.items()), 8)
    print(printable(f"Columns: {columns}; {train.layout.describe()}."))
    untagged = f" {train.n_blank:,} are not tagged yet." * (train.blank == "untagged")
    if not arguments.resume:
        return print(f"Learnt {len(model.classes_):,} tags from {n_rows:,} rows.{untagged}")
    print(
        f"Learnt {n_rows:,} more rows and {len(model.classes_) - len(train.known):,} new tags: now "
        f"{len(model.classes_):,} tags from {model.n_samples_seen_:,} rows.{untagged}"
    )
