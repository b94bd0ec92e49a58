"""Join a featuriser's pretrained models to what is never stored with them: a cache and a folder."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import judge, pretrained

if TYPE_CHECKING:
    from .pretrained import Cache

Folder = str | os.PathLike[str] | None


def model_parameters(
    settings: Mapping[str, Any], *, cache: "Cache" = None, folder: Folder = None
) -> dict[str, Any]:
    """Turn plain ``settings`` into parameters of a featuriser or grader.

    "text_model", "picture_model" and "judge" are names or folders, "question" and "judge_url" go
    with the last, and "revisions" is what :func:`pinned` adds. Other settings pass as they are.
    """
    parameters = dict(settings)
    revisions = parameters.pop("revisions", {})
    question, url = parameters.pop("question", None), parameters.pop("judge_url", None)
    if parameters.get("judge") is None and (question is not None or url is not None):
        raise ValueError("`question=` and `judge_url=` need a language model: name it in `judge=`.")
    if all(parameters.get(name) is None for name in ("text_model", "picture_model", "judge")):
        return parameters
    kinds: dict[str, tuple[Any, dict[str, Any]]] = {
        "text_model": (pretrained.TextEmbedder, {}),
        "picture_model": (pretrained.PictureEmbedder, {"folder": folder}),
        "judge": (judge.Judge, {"question": question, "url": url}),
    }
    for name, (kind, own) in kinds.items():
        if (model := parameters.get(name)) is not None:
            parameters[name] = kind(model, cache=cache, revision=revisions.get(name), **own)
    if revisions and url is not None:  # The settings come from a file, not from the user's hand.
        parameters["judge"].ask_first = True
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
    cache: "Cache" = None,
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
        if isinstance(model, pretrained.PictureEmbedder):
            model.folder = folder
        if isinstance(model, judge.Judge) and judge_url is not None:
            model.allow(judge_url)
        model.relocate(moved.get(model.parameter))
