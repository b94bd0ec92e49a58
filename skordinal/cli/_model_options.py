"""Options that bring in knowledge from outside the grades: pretrained models, hints and a judge."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .. import features, tables
from .._core import require, say
from ._table_options import column_names

_MODELS = ("text_model", "picture_model", "judge")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a command that learns."""
    add = parser.add_argument_group("pretrained models and hints").add_argument
    add(
        "--text-model",
        metavar="NAME",
        help="learn what texts mean with this model from the hub or a folder, such as "
        "all-mpnet-base-v2 or, for other languages, paraphrase-multilingual-MiniLM-L12-v2",
    )
    add(
        "--picture-model",
        metavar="NAME",
        help="learn from the pictures that a column of paths names, with a model such as "
        "facebook/dinov2-small",
    )
    for way in ("rise", "fall"):
        add(
            f"--{way}s-with",
            metavar="COLUMNS",
            action="append",
            help=f"columns of numbers or grades that the grade should {way} with",
        )
    add("--judge", metavar="MODEL", help="a language model whose opinion of each row is a hint")
    add("--question", metavar="TEXT", help='for the judge, such as "How urgent is this ticket?"')
    add(
        "--judge-url",
        metavar="URL",
        help="send the rows to the judge at this OpenAI-compatible server, with the key in "
        "SKORDINAL_JUDGE_KEY, or for OpenAI in OPENAI_API_KEY (default: run it here)",
    )


def add_saved_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a command that uses what was learnt earlier."""
    add = parser.add_argument_group("if the job or model uses pretrained models").add_argument
    for name in _MODELS:
        add(f"--{name.replace('_', '-')}", metavar="FOLDER", help="the model's folder, if it moved")
    add("--judge-url", metavar="URL", help="agree to send the rows to the judge at this server")


def model_settings(arguments: argparse.Namespace, table: "tables.Table") -> dict[str, Any]:
    """Return the options that were given, as plain values for ``features.featuriser_for``."""
    settings = {name: getattr(arguments, name) for name in (*_MODELS, "question", "judge_url")}
    for name in ("rises_with", "falls_with"):
        settings[name] = column_names(table, getattr(arguments, name)) or None
    if arguments.picture_model is not None and getattr(arguments, "image_column", None):
        settings["picture_column"] = table.column(arguments.image_column)
    return {name: value for name, value in settings.items() if value is not None}


def grader_parameters(
    arguments: argparse.Namespace, table: "tables.Table", path: Path
) -> dict[str, Any]:
    """Return the options as parameters of a grader of the table at ``path``."""
    settings = model_settings(arguments, table)
    featuriser = features.featuriser_for(
        cache=cache_file(settings), folder=Path(path).parent, **settings
    )
    return {name: value for name, value in featuriser.get_params(False).items() if name in settings}


def prepare_saved(
    arguments: argparse.Namespace, featuriser: "features.Featuriser", path: Path
) -> None:
    """Make a featuriser that was read from a file ready for the table at ``path``."""
    places = {name: getattr(arguments, name) for name in (*_MODELS, "judge_url")}
    cache = cache_file(model.parameter for model in featuriser.pretrained())
    features.reconnect(featuriser, cache=cache, folder=Path(path).parent, **places)


def print_models(featuriser: "features.Featuriser") -> None:
    """Name each pretrained model in use, or say what one would do for a table of text."""
    used: dict[str, list[Any]] = {}
    for model in featuriser.pretrained():
        used.setdefault(model.parameter, []).append(model)
    for parameter, (model, *others) in used.items():
        revision = f", revision {model.revision_.removeprefix('sha256:')[:10]}"
        if parameter == "judge":
            work = f"{model.n_asked_:,} rows asked about now; its scores are model-labelled"
        else:
            work = f"{sum(each.n_embedded_ for each in (model, *others)):,} embedded now"
        title = parameter.replace("_", " ").capitalize()
        say(f"{title}: {model.name_}{revision * bool(model.revision_)} ({work}).")
    prose = {name for name, kind in featuriser.kinds_.items() if kind == "text"}
    if hasattr(featuriser, "blocks_"):
        prose &= {block.column for block in featuriser.blocks_ if block.kind == "surface"}
    if "text_model" not in used and prose and 2 * len(prose) >= len(featuriser.kinds_):
        print(
            "Text is learnt by its spelling only. --text-model all-MiniLM-L6-v2 would download a "
            "90 MB model and learn from its meaning, with fewer answers (needs the 'models' extra)."
        )


def cache_file(parameters: Iterable[str]) -> Path | None:
    """Where the results of these kinds of pretrained model are kept, if there is any."""
    if not (used := set(parameters).intersection(_MODELS)):
        return None
    folder = os.environ.get("SKORDINAL_CACHE") or require(
        "platformdirs", "judge" if used == {"judge"} else "models"
    ).user_cache_dir("skordinal")
    return Path(folder, "results.sqlite")
