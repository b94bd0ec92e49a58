"""How a job's settings become features. What pretrained models compute stays in the job."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..features import model_parameters, pinned
from ._blobs import Cache
from ._record import Items, Record
from ._settings import Settings


def feature_parameters(record: Record, items: Items, settings: Settings) -> dict[str, Any]:
    """The parameters of the job's featuriser."""
    given, places = settings.models, dict(record.places)
    models = record.pinned["found"] if record.pinned.get("given") == given else given
    consent = places.pop("judge_url", None)
    if name := min(places.keys() - given.keys(), default=None):
        raise ValueError(f"This job has no {name.replace('_', ' ')}. Leave out `{name}=`.")
    parameters = model_parameters(models | places, cache=Cache(record.store), folder=record.folder)
    if judge := parameters.get("judge"):
        # A file must not decide where rows and the key are sent.
        judge.ask_first = True
        if consent is not None:
            judge.allow(consent)
    unlearnt = [*settings.unlearnt, *items.table.index_columns]
    named = [*settings.kinds, *settings.rises_with, *settings.falls_with]
    if (column := settings.id_column) and column not in named and not _is_prose(items, column):
        unlearnt.append(column)
    if settings.picture_model:
        parameters["picture_column"] = settings.image_column
        unlearnt = [name for name in unlearnt if name != settings.image_column]
    return parameters | {
        "ignore": unlearnt,
        "kinds": {**items.table.orders, **settings.kinds},
        "rises_with": settings.rises_with,
        "falls_with": settings.falls_with,
    }


def _is_prose(items: Items, column: str) -> bool:
    """A text may serve as its own id, and still be what is graded."""
    return items.table.cells[column].head(200).str.count(" ").median() >= 3


def pin_models(record: Record, settings: Settings, featuriser: Any) -> None:
    """Note the models that were found, so that another revision of one is noticed."""
    if settings.models and record.pinned.get("given") != settings.models:
        found = {"given": settings.models, "found": pinned(settings.models, featuriser)}
        with suppress(OSError):  # A read-only job can do without.
            record.write(lambda: record.save_settings({"pinned": found}))


def detached(model: Any) -> Any:
    """A copy through a file, whose pretrained models no longer use the job as their cache."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.skordinal"))
        return type(model).load(path)
