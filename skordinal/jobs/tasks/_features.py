"""A job's features. They, and what pretrained models compute, are kept in its file."""

import json
import tempfile
import warnings
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ... import __version__
from ...features import Featurised, Featuriser, featuriser_for, pinned
from ...tables import Table
from .._settings import Settings
from ..store._blobs import Cache, load_computed, load_rows, save_computed
from ..store._items import Items
from ..store._record import Record


def unfitted(record: Record, items: Items, settings: Settings) -> Featuriser:
    given, places, pins = settings.models, dict(record.places), record.stored.get("pinned", {})
    consent = places.pop("judge_url", None)
    if name := min(places.keys() - given.keys(), default=None):
        raise ValueError(f"This job has no {name.replace('_', ' ')}. Leave out `{name}=`.")
    featuriser = featuriser_for(
        items.table,
        unlearnt=settings.unlearnt,
        id_column=settings.id_column,
        cache=Cache(record.store),
        folder=record.folder,
        order=settings.grades or None,
        kinds=settings.kinds,
        rises_with=settings.rises_with,
        falls_with=settings.falls_with,
        picture_column=settings.image_column if settings.picture_model else None,
        **(pins["found"] if pins.get("given") == given else given) | places,
    )
    if featuriser.judge is not None:
        # A file must not decide where rows and the key are sent.
        featuriser.judge.ask_first = True
        if consent is not None:
            featuriser.judge.allow(consent)
    return featuriser


def featurised(
    record: Record, items: Items, settings: Settings, brought: list[int], guess: bool
) -> Featurised:
    """``brought`` lists the rows that came with an answer.

    A column that can be read in two ways is refused, unless ``guess``: a job must always open.
    """
    like, graded = unfitted(record, items, settings), np.isin(items.rows, brought)
    # A release may change the features.
    basis = json.dumps(
        [__version__, items.revision, settings.for_features, zlib.crc32(graded.data)]
    )
    if stored := load_computed(record.store, basis, len(items.table)):
        with suppress(ValueError, LookupError, TypeError):
            return Featurised.restore(stored, like)
    embeddings = load_rows(record.store, "features", len(items.table))
    found = Featurised.of(
        like, items.table.cells, embeddings=embeddings, graded=graded, guess=guess
    )
    pin_models(record, settings, found.featuriser)
    if found.is_final:
        record.keep_work(lambda: save_computed(record.store, basis, found.stored()))
    return found


def check_readable(table: Table, settings: Settings) -> None:
    """Refuse a table with a column that can be read in two ways."""
    unlearnt = [name for name in settings.unlearnt if name in table.cells]
    given: dict[str, Any] = {"kinds": settings.kinds, "order": settings.grades or None}
    featuriser = featuriser_for(table, unlearnt=unlearnt, id_column=settings.id_column, **given)
    # With a blank embedding, it is no error that no column is of use.
    with warnings.catch_warnings(action="ignore"):
        featuriser.fit(table.cells, embeddings=np.zeros((len(table), 1)))


def pin_models(record: Record, settings: Settings, featuriser: Any) -> None:
    """Note the models that were found, so that another revision of one is noticed."""
    if settings.models and record.stored.get("pinned", {}).get("given") != settings.models:
        found = {"given": settings.models, "found": pinned(settings.models, featuriser)}
        record.keep_work(lambda: record.save_settings({"pinned": found}))


def detached(model: Any) -> Any:
    """A copy through a file, whose pretrained models no longer use the job as their cache."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.skordinal"))
        return type(model).load(path)
