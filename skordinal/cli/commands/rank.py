"""Learn to rank tags, print the metrics, and write the top tags of each test row."""

import argparse
import re
from pathlib import Path
from typing import Any

from ... import datasets, features, models, tables
from ..._core import check_count, say
from .. import _model_options, _table_options, _tagging
from .._grading import add_output_options, check_model_output

PARAMETERS = {"kinds": "--kind", "classes": "--tags"}
#: An ARFF file or a benchmark has no use for these options.
_OF_TABLES = (
    *("save", "resume", "next", "text_model", "kind", "text", "ignore"),
    *("tags", "tag_separator", "blank"),
)
_TITLES = {
    "one_error": "one-error",
    "ranking_loss": "ranking loss",
    "average_precision": "average precision",
    "coverage": "coverage",
    "micro_f1": "micro-F1",
}
_HELD_OUT = "Each row scored as if it had not been learnt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("train", help="a table with tags, an ARFF file, or a benchmark's name")
    add(
        "--test",
        type=Path,
        help="the rows to tag (default: a benchmark's test rows, or the table's untagged rows)",
    )
    add_output_options(parser, "./TEST-ranked.csv")
    _tagging.add_top_option(parser)
    add("--probabilities", action="store_true", help="add a column for each tag's probability")
    add("--next", type=int, metavar="N", help="mark the N untagged rows that would teach most")
    add("--save", type=Path, metavar="FILE", help="save the model, for --resume and predict")
    add("--resume", type=Path, metavar="FILE", help="add to this model, and save it there again")
    add("--seed", type=int, default=0, help="the seed of every random choice (default: 0)")
    add(
        "--labels",
        metavar="XML|N",
        help="which attributes of an ARFF file are tags: those in Mulan's XML file, the first N "
        "or, if N is negative, the last ones",
    )
    add = parser.add_argument_group("the columns of a table").add_argument
    add(
        "--tags",
        metavar="COLUMNS",
        action="append",
        help="the column of tags, or a column of 0 and 1 for each tag, as in a,b,c or 'topic_*' "
        "(default: detected)",
    )
    _tagging.add_separator_option(parser)
    add(
        "--blank",
        choices=["none", "untagged"],
        type=str.casefold,
        help="whether a blank means no tag, or that nobody has said yet (default: untagged)",
    )
    add(
        "--text",
        metavar="COLUMN",
        action="append",
        help="learn only from this column of text; repeat the option for several",
    )
    add("--ignore", metavar="COLUMNS", action="append", help="columns not to learn from")
    _table_options.add_kind_option(parser)
    add(
        "--text-model",
        metavar="NAME",
        help="learn what texts mean with this pretrained model, such as all-MiniLM-L6-v2",
    )
    add("--n-features", type=int, metavar="N", help="hash the words into N features")
    _table_options.add_reading_options(parser)
    parser.set_defaults(picture_model=None, judge=None, judge_url=None)


def run(arguments: argparse.Namespace) -> None:
    _tagging.result_options(arguments)
    check_count("--seed", arguments.seed, least=0)
    check_count("--next", arguments.next, optional=True)
    check_count("--n-features", arguments.n_features, optional=True)

    train, test, benchmarks = Path(arguments.train), arguments.test, datasets.list_multilabel()
    if not train.is_file() and arguments.train.lower() not in map(str.lower, benchmarks):
        raise ValueError(f"{train} is neither a file nor a benchmark ({', '.join(benchmarks)}).")
    is_table = train.is_file() and not datasets.is_arff(train)
    for name in () if is_table else _OF_TABLES:
        if getattr(arguments, name):
            raise ValueError(f"--{name.replace('_', '-')} is for a table. Leave it out.")
    if test and is_table == datasets.is_arff(test):
        kind = "a table" if is_table else "in the form of an ARFF file"
        raise ValueError(f"{train.name} is {kind}, so the test file must be one too.")
    name = re.sub(r"\.arff\.\w+$|\.\w+$", "", (test or train).name)
    (_rank_table if is_table else _rank_arff)(
        arguments, arguments.out or Path(f"{name}-ranked.csv")
    )


def _rank_arff(arguments: argparse.Namespace, out: Path) -> None:
    labels = arguments.labels
    labels = int(labels) if labels and re.fullmatch(r"-?[0-9]+", labels) else labels
    data = models.read_benchmark(arguments.train, arguments.test, labels=labels)
    if data.test is None and arguments.out:
        raise ValueError("--out is for the top tags of rows to rank. Name those with --test.")
    say(data.description)
    tagger = models.TableTagger(random_state=arguments.seed).fit(*data.train, classes=data.tags)
    print(f"Learnt {len(data.tags):,} tags from {tagger.n_samples_seen_:,} rows.")
    if data.test is None:
        return _print_metrics(_HELD_OUT, tagger.estimate_quality())
    seen = tables.check_output(out, [arguments.train, arguments.test])
    results = tagger.predict_frame(data.test[0], **_tagging.result_options(arguments))
    rows = (results.index + 1).to_frame(index=False, name="row")
    if not arguments.overwrite:
        tables.check_nothing_lost(out, tables.Table.from_frame(rows, "the test file"))
    tables.write_table(out, rows.join(results), seen=seen, private_as=arguments.test)
    say(f"Wrote the top tags of {len(results):,} rows to {out}.")
    _print_metrics("On the test rows", tagger.evaluate(*data.test))


def _rank_table(arguments: argparse.Namespace, out: Path) -> None:
    if arguments.next and not arguments.test and arguments.blank == "none":
        raise ValueError("With --blank none no row is left for --next. Name some with --test.")
    if saved := arguments.save or arguments.resume:
        others = [arguments.train, arguments.test, out]
        check_model_output(saved, others, overwrite=False, flag="--save")
    stamp = _stamp(saved)
    tagger = models.TableTagger.load(arguments.resume) if arguments.resume else None
    needed = list(tagger.kinds_) if tagger else arguments.text
    options = _table_options.reading(arguments) | {"blank": arguments.blank or "untagged"}
    train = models.TagFile(arguments.train, has_column=needed, **options)
    _table_options.print_reading(train.first)
    ranked = train.with_tags(arguments.tags, tag_separator=arguments.tag_separator)
    if arguments.test:
        tables.check_output(out, [arguments.train, arguments.resume])
        ranked = models.TagFile(arguments.test, has_column=needed, **options).with_tags_like(train)
    is_asked = arguments.test or arguments.out or arguments.next or arguments.blank == "untagged"
    seen = _tagging.check_tagged(arguments, out, ranked) if is_asked else None

    columns = None
    if tagger is None:
        tagger, columns = _new_tagger(arguments, train, ranked)
    else:
        _model_options.prepare_saved(arguments, tagger, arguments.train)
    if _teach(arguments, tagger, train, columns) and seen is None:
        seen = _tagging.check_tagged(arguments, out, ranked)
    if arguments.test:
        _print_metrics("On the test rows", ranked.with_tags_like(train).evaluate(tagger))
    else:
        _print_metrics(_HELD_OUT, tagger.estimate_quality())
    if seen is not None:
        marked = ranked.query(tagger, arguments.next) if arguments.next else None
        options = _tagging.result_options(arguments)
        separator = train.layout and train.layout.separator
        _tagging.write_tagged(
            out, seen, tagger, ranked, marked=marked, separator=separator, **options
        )
        if marked is not None and len(marked):
            print(f"Numbered the {len(marked):,} rows to tag next, in the column tag_next.")
        elif marked is not None:
            print("No row has a blank for its tags, so none is marked to tag next.")
    if saved:  # Last, so that any failure leaves the file as it was.
        if _stamp(saved) != stamp:
            raise ValueError(f"{saved} was saved meanwhile, and is left as it is. Try again.")
        tagger.save(saved, private_as=arguments.train)
        say(f"Saved the model in {saved}.")


def _stamp(path: Path | None) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_ino) if path and path.exists() else None


def _new_tagger(
    arguments: argparse.Namespace, train: "models.TagFile", ranked: "models.TagFile"
) -> tuple["models.TableTagger", list[str]]:
    """The tagger to teach, and the columns to give it: those that the rows to rank have too."""
    assert train.layout is not None
    table, test = train.first, ranked.first
    texts = list(map(table.column, arguments.text or ()))
    for name in set(texts) & set(train.layout.columns):
        raise ValueError(f"{tables.quoted(name)} cannot be both the text and the tags.")
    given = features.featuriser_for(
        table,
        unlearnt=[*train.layout.columns, *tables.result_columns(table.cells)],
        ignore=_table_options.column_names(table, arguments.ignore),
        kinds=_table_options.column_kinds(table, arguments.kind) | dict.fromkeys(texts, "text"),
        text_model=arguments.text_model,
        cache=_model_options.cache_file(["text_model"] if arguments.text_model else []),
    )
    columns = texts or [name for name in table.cells if name not in given.ignore]
    if not columns:
        raise ValueError(f"{table.name} has no column to learn from, beside its tags.")
    present = set(map(tables.folded, test.cells))
    absent = [name for name in columns if tables.folded(name) not in present]
    for name in absent:
        if texts or tables.folded(name) == "text" or absent == columns:
            test.column(name)  # which says what the test file has in its place
    _table_options.print_left_out(dict.fromkeys(absent, f"not in {test.name}"))
    columns = [name for name in columns if name not in absent]
    kinds = {name: kind for name, kind in (given.kinds or {}).items() if name in columns}
    tagger = models.TableTagger(
        kinds=kinds, text_model=given.text_model, random_state=arguments.seed
    )
    return tagger.set_params(n_features=arguments.n_features or tagger.n_features), columns


def _teach(
    arguments: argparse.Namespace,
    tagger: "models.TableTagger",
    train: "models.TagFile",
    columns: Any,
) -> int:
    """Learn the file, say what came of it, and return the number of rows not tagged yet."""
    n_known, table = len(getattr(tagger, "classes_", ())), train.first
    lesson = train.teach(tagger, columns)
    assert train.layout is not None
    if (n_tags := len(tagger.classes_)) < 2:
        raise ValueError(
            f"{table.name} has fewer than two different tags, so there is nothing to rank. "
            "Check --tags and --tag-separator."
        )
    _table_options.print_left_out(tagger.left_out_)
    if lesson.n_learnt and not tagger.kinds_:
        raise ValueError(f"No column of {table.name} is left to learn from. Add one, or more rows.")
    cells = (table.cells[table.column(name)] for name in tagger.kinds_)
    if lesson.n_learnt and not any(column.str.strip().any() for column in cells):
        raise ValueError(
            f"What {table.name} has to learn from is blank in every row. Check --text."
        )
    kinds = tables.listed((f"{name} ({kind})" for name, kind in tagger.kinds_.items()), 8)
    say(f"Columns: {kinds}; {train.layout.describe()}.")
    total = f"{n_tags:,} tags from {tagger.n_samples_seen_:,} rows."
    more = f"{lesson.n_learnt:,} more rows and {n_tags - n_known:,} new tags: now "
    print(f"Learnt {more * bool(arguments.resume)}{total}")
    if lesson.n_again:
        print(f"{lesson.n_again:,} rows were learnt before, and are not learnt again.")
    if lesson.n_blank:
        print(
            f"{lesson.n_blank:,} rows are not tagged yet. If they have no tags, say --blank none."
        )
    if lesson.n_gaps:
        print(
            f"{lesson.n_gaps:,} blanks among 1 and 0 say nothing. If they are 0, say --blank none."
        )
    return lesson.n_blank


def _print_metrics(title: str, quality: "models.Quality") -> None:
    if quality.n_new_tags:
        print(f"Left out: {quality.n_new_tags:,} uses of tags that no training row has.")
    if not quality.n_rows:
        return print("No metrics, since those rows have no tags to compare with.")
    if not quality.n_ranked:
        return print("No metrics, since every row has either all of the known tags or none.")
    ranked = f" ({quality.n_ranked:,} of {quality.n_rows:,} have some tags but not all)"
    print(f"{title}{ranked * (quality.n_ranked < quality.n_rows)}:")
    for name, value in quality.metrics().items():
        if name in _TITLES:
            print(f"  {_TITLES[name]:<18}{value:8.3f}")
    print(
        f"The same tags for every row would have a micro-F1 of {quality.constant_f1():.3f} at best."
    )
