"""Learn a recipe from a table: what each column is, and whether it is of use."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..tables import find_column, folded, listed, quoted
from ._column import Column, key_of
from ._embeddings import as_embeddings, leading_axes
from ._encoders import Encoder, NumberEncoder, RankEncoder
from ._fields import Encoded, Field, Fields, Group
from ._habits import Habits
from ._identifiers import is_counter
from ._kinds import Kind, fit_encoder, guess_kind, hint_kind
from ._recipe import Inputs, Recipe
from ._roles import Roles
from ._text import TextColumn
from .pretrained import PictureColumn, find_picture_column

if TYPE_CHECKING:
    from ._featuriser import Featuriser

#: A hint of numbers is on the grades' scale if this share of them lies within it.
_ON_SCALE = 0.95


def fit_recipe(
    options: "Featuriser", frame: pd.DataFrame, roles: Roles, embeddings: Any, are_named: bool
) -> tuple[Recipe, Inputs, dict[str, str]]:
    """Return the recipe, the table as it reads it, and why each other column is left out."""
    given = None if embeddings is None else as_embeddings(embeddings, len(frame))
    left_out = {name: "name of a result" for name in roles.results if name not in roles.ignored}
    names = sorted(
        set(frame.columns) - roles.ignored - set(roles.results),
        key=lambda name: (folded(name), name),
    )
    columns = {name: Column(name, frame[name]) for name in names}
    habits = Habits.of(columns.values())
    picture = _picture_column(options, frame[names])
    # With nothing else to go by, a column of 1, 2, 3 is more likely a measure than a name.
    is_alone = len(names) == 1 and given is None and is_counter(columns[names[0]])

    fields, encoded, media, parts = [], {}, {}, []
    for name in names:
        column, direction = columns.pop(name), roles.directions.get(name, 0)
        kind: Kind
        if name == picture:
            kind = "picture"
        elif not column.sample:
            kind = "empty"
        elif name in roles.kinds:
            kind = (
                roles.kinds[name] if isinstance(roles.kinds[name], str) else list(roles.kinds[name])
            )
        elif direction:
            kind = hint_kind(column, habits.usual_decimal, options.order)
        elif not are_named and column.type == "number":
            kind = "number"
        else:
            kind = guess_kind(column, habits.usual_decimal, keep_identifiers=is_alone)

        if kind in ("empty", "identifier"):
            left_out[name] = str(kind)
        elif kind in ("text", "picture"):
            media[name] = (
                TextColumn(options.text_model, options.order)
                if kind == "text"
                else PictureColumn(options.picture_model)
            )
            parts += [(name, *part) for part in media[name].fit_transform(column.texts())]
        elif found := Field.fit(column, fit_encoder(column, kind, habits.usual_decimal), direction):
            fields.append(found[0])
            encoded[name] = found[1]
        else:
            left_out[name] = "constant"
    if given is not None:
        parts.append(("embeddings", "embedding", 0, given))
    _check_what_is_left(bool(fields or parts), left_out, roles)

    axes = [leading_axes(array) if options._narrows_embeddings else None for *_, array in parts]
    numbers = {field.name for field in fields if field.encoder.kind == "number"}
    recipe = Recipe(
        fields=Fields.fit(fields, encoded),
        media=media,
        arrays=[
            Group(name, kind, direction, _numbered(name, kind, array if kept is None else kept))
            for (name, kind, direction, array), kept in zip(parts, axes, strict=True)
        ],
        axes=axes,
        n_embedded=0 if given is None else given.shape[1],
        decimal=Habits(
            {name: habits.decimals[name] for name in numbers & habits.decimals.keys()}
        ).usual_decimal,
        hint_scales={
            field.name: scale
            for field in fields
            if field.direction > 0
            and (scale := _hint_scale(field.encoder, encoded[field.name], options.order))
        },
    )
    return recipe, Inputs(len(frame), encoded, [array for *_, array in parts]), left_out


def text_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that a featuriser would take for text, found without fitting one."""
    columns = [Column(name, frame[name]) for name in frame]
    decimal = Habits.of(columns).usual_decimal
    with warnings.catch_warnings(action="ignore"):
        return [
            column.name
            for column in columns
            if column.sample and guess_kind(column, decimal, keep_identifiers=False) == "text"
        ]


def _picture_column(options: "Featuriser", frame: pd.DataFrame) -> str | None:
    if options.picture_model is None:
        return None
    if options.picture_column is None:
        return find_picture_column(frame)
    return find_column(frame.columns, options.picture_column, "the table")


def _check_what_is_left(is_any_left: bool, left_out: dict[str, str], roles: Roles) -> None:
    if not is_any_left:
        reasons = listed(f"{quoted(name)} ({why})" for name, why in left_out.items())
        raise ValueError(
            f"No column is left to learn from{': ' * bool(reasons)}{reasons}. "
            "Add columns that describe the items, or give `embeddings=`."
        )
    for name in sorted(left_out.keys() & roles.directions.keys()):
        warnings.warn(f"The hint {quoted(name)} is {left_out[name]}, and left out.", stacklevel=2)


def _numbered(name: str, kind: str, array: np.ndarray) -> list[str]:
    return [f"{name} ({kind} {at})" for at in range(array.shape[1])]


def _hint_scale(encoder: Encoder, encoded: Encoded, order: Any) -> list[float] | None:
    """The hint's value at each grade, if it speaks in grades."""
    keys = [] if order is None else [key_of(str(grade)) for grade in order]
    if isinstance(encoder, RankEncoder):
        return list(map(float, range(len(keys)))) if encoder.levels == keys else None
    grades = pd.to_numeric(pd.Series(keys), errors="coerce").to_numpy(float)
    if not isinstance(encoder, NumberEncoder) or not keys or np.isnan(grades).any():
        return None
    values = encoded.features[encoded.codes, 0]
    values = values[~np.isnan(values)]
    is_within = (grades.min() <= values) & (values <= grades.max())
    return grades.tolist() if is_within.mean() >= _ON_SCALE else None
