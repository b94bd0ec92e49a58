"""From a user's settings to a featuriser, and from a stored one to one that can be used."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ..tables import Table, result_columns
from ._featuriser import Featuriser
from ._roles import as_list
from .columns._column import Column
from .judges._judge import Judge
from .pictures._embedder import PictureEmbedder
from .pretrained._cache import Cache
from .text._embedder import TextEmbedder

Folder = str | os.PathLike[str] | None

#: The parameters that a grader or a learner hands on to its featuriser.
FEATURE_PARAMETERS = tuple(Featuriser().get_params())


def featuriser_for(
    table: Table | None = None,
    *,
    unlearnt: Iterable[str] = (),
    id_column: str | None = None,
    cache: Cache = None,
    folder: Folder = None,
    **settings: Any,
) -> Featuriser:
    """Return the unfitted featuriser that these settings stand for. It gives arrays.

    Parameters
    ----------
    table : Table, optional
        What its file declares is honoured: categories, their order, and the columns of an index.
    unlearnt : list of str
        Columns to leave out beside those in ``ignore``, such as the grades.
    id_column : str, optional
        Left out too, unless it is prose or a setting names it.
    cache, folder
        Where pretrained models keep their results, and where the paths of pictures start.
    **settings
        The parameters of :class:`Featuriser`, where None is the default. A pretrained model may be
        given by its name, a judge with ``question`` and ``judge_url``. ``revisions`` is what
        :func:`pinned` adds.
    """
    featuriser = Featuriser(**_parameters(settings, cache, folder))
    unlearnt = list(unlearnt)
    if table is not None:
        unlearnt += table.index_columns
        hints = [*as_list(featuriser.rises_with), *as_list(featuriser.falls_with)]
        named = [*(featuriser.kinds or ()), *hints]
        if id_column and id_column not in named and not _is_prose(table, id_column):
            unlearnt.append(id_column)
        coded = [
            name
            for name in table.categories
            if name not in hints and Column(name, table.cells[name]).is_plain
        ]
        declared: dict[str, Any] = {**dict.fromkeys(coded, "category"), **table.orders}
        for name in result_columns(table.cells.columns):
            declared.pop(name, None)
        if declared:
            featuriser.kinds = {**declared, **(featuriser.kinds or {})}
    if featuriser.picture_model is not None:
        unlearnt = [name for name in unlearnt if name != featuriser.picture_column]
    if unlearnt:
        featuriser.ignore = [*as_list(featuriser.ignore), *unlearnt]
    return featuriser.set_output(transform="default")


def _is_prose(table: Table, column: str) -> bool:
    """A text may serve as its own id, and still be what is graded."""
    return table.cells[column].head(200).str.count(" ").median() >= 3


def _parameters(settings: Mapping[str, Any], cache: Cache, folder: Folder) -> dict[str, Any]:
    """The settings that are given, with an object for each model that needs more than its name."""
    parameters = {name: value for name, value in settings.items() if value is not None}
    revisions = parameters.pop("revisions", {})
    question, url = parameters.pop("question", None), parameters.pop("judge_url", None)
    if parameters.get("judge") is None and (question is not None or url is not None):
        raise ValueError("`question=` and `judge_url=` need a language model: name it in `judge=`.")
    if cache is None and not (folder or revisions or question or url):
        return parameters
    kinds: dict[str, tuple[Any, dict[str, Any]]] = {
        "text_model": (TextEmbedder, {}),
        "picture_model": (PictureEmbedder, {"folder": folder}),
        "judge": (Judge, {"question": question, "url": url}),
    }
    for name, (kind, own) in kinds.items():
        if isinstance(model := parameters.get(name), str | os.PathLike):
            parameters[name] = kind(model, cache=cache, revision=revisions.get(name), **own)
    return parameters


def pinned(settings: Mapping[str, Any], featuriser: Any) -> dict[str, Any]:
    """``settings`` with the full names and revisions of the models that ``featuriser`` found."""
    found = {model.parameter: model for model in featuriser.pretrained()}
    names = {parameter: model.name_ for parameter, model in found.items()}
    revisions = {parameter: model.revision_ for parameter, model in found.items()}
    return {**settings, **names, "revisions": revisions} if found else dict(settings)


def reconnect(
    featuriser: Any,
    *,
    cache: Cache = None,
    folder: Folder = None,
    judge_url: str | None = None,
    **moved: Folder,
) -> None:
    """Prepare a featuriser that was read from a file, and warn if a model has changed since.

    ``moved`` gives the new place of the ``text_model``, the ``picture_model`` or the ``judge``.
    """
    models = featuriser.pretrained()
    given = {name for name, place in moved.items() if place is not None}
    given |= set() if judge_url is None else {"judge"}
    for name in sorted(given - {model.parameter for model in models}):
        kind = name.replace("_", " ")
        raise ValueError(f"This was learnt with no {kind}, and one cannot be added now.")
    for model in models:
        model.cache = cache
        if isinstance(model, PictureEmbedder):
            model.folder = folder
        if isinstance(model, Judge) and judge_url is not None:
            model.allow(judge_url)
        model.relocate(moved.get(model.parameter))


def reconnect_like(featuriser: Featuriser, like: Featuriser) -> None:
    """Give each pretrained model what is never stored, from its counterpart in ``like``."""
    for model in featuriser.pretrained():
        if not isinstance(given := getattr(like, model.parameter), str | os.PathLike):
            own = {"cache", "folder", "url", "ask_first"} & given.get_params().keys()
            model.set_params(**{name: getattr(given, name) for name in own})
            given = given.model
        model.relocate(given)
