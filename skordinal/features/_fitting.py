"""Learn a recipe from a table: what each column is, and whether it is of use."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._core import release_memory
from ..tables import find_column, folded, listed, quoted
from ._drift import summary_of
from ._embeddings import Part, VectorColumn, as_embeddings, leading_axes
from ._graded import filled_only_on
from ._recipe import Inputs, Recipe, cells_for, text_lengths
from ._roles import Roles
from .columns._column import Column
from .columns._fields import Field, Fields, Group, typical_rows
from .columns._habits import Habits
from .columns._hints import hint_kind, hint_scale
from .columns._identifiers import is_counter
from .columns._kinds import DATE_KINDS, Kind, fit_encoder, guess_kind, holds_dates
from .judges._column import JudgeColumn
from .pictures._embedder import PictureColumn
from .pictures._files import find_picture_column
from .text._column import TextColumn

if TYPE_CHECKING:
    from ._featuriser import Featuriser


class Fitting:
    """Gathers a recipe's parts, column by column, so that only one is held whole at a time."""

    def __init__(
        self, options: "Featuriser", frame: pd.DataFrame, embeddings: Any, graded: np.ndarray
    ) -> None:
        self._options, self._roles = options, Roles.of(frame.columns, options)
        names = [name for name in frame if name not in self._roles.ignored]
        #: Why each column that is not in use was left out.
        self.left_out = {name: "name of a result" for name in names if name in self._roles.results}
        named = {*self.left_out, *self._roles.kinds, *self._roles.directions}
        tied = filled_only_on(frame[[name for name in names if name not in named]], graded)
        self.left_out |= dict.fromkeys(tied, "filled only on graded rows")
        names = sorted(sorted(set(names) - self.left_out.keys()), key=folded)
        self._frame = frame[names]
        self._given = None if embeddings is None else as_embeddings(embeddings, len(frame))
        self._fields: list[Field] = []
        self._media: dict[str, Any] = {}
        self._parts: list[tuple[str, Part]] = []
        self._summaries: dict[str, dict[str, Any]] = {}
        self.inputs = Inputs(len(frame), {}, [])

    def recipe(self, are_named: bool) -> Recipe:
        """Fit every column. Numbers in a table whose columns are not named are all measures."""
        columns = {}
        for name, cells in self._frame.items():
            if name not in self._roles.kinds and (vectors := VectorColumn.of(cells)):
                self._media[name] = vectors
            else:
                columns[name] = Column(name, cells)
        dates = (
            column
            for name, column in columns.items()
            if self._roles.kinds.get(name) in DATE_KINDS or (column.sample and holds_dates(column))
        )
        habits, picture = Habits.of(columns.values(), dates), self._picture_column()
        for name in list(columns):
            column, decimal = columns.pop(name), habits.usual_decimal
            kind = "picture" if name == picture else self._kind(column, decimal, are_named)
            self._add(column, kind, habits)
        for name, medium in self._media.items():
            release_memory()
            self._add_medium(name, medium)
        release_memory()
        self._check()
        judge = self._judge()
        if self._given is not None:
            self._parts.append(("embeddings", Part("embedding", 0, self._given)))
            self._summaries["embeddings"] = summary_of(self._given, is_embedding=True)

        groups, all_axes = [], []
        for name, (kind, direction, array) in self._parts:
            axes = leading_axes(array)
            width = (array if axes is None else axes).shape[1]
            names = [f"{name} ({kind} {at})" for at in range(width)]
            groups.append(Group(name, kind, direction, names))
            all_axes.append(axes)
            self.inputs.arrays.append(array)
        encoded, order = self.inputs.encoded, self._options.order
        rows = typical_rows(encoded)
        summaries = {f.name: summary_of(f.compared(encoded[f.name], rows)) for f in self._fields}
        return Recipe(
            fields=Fields.fit(self._fields, encoded, rows),
            summaries=summaries | self._summaries,
            media=self._media,
            judge=judge,
            arrays=groups,
            axes=all_axes,
            n_embedded=0 if self._given is None else self._given.shape[1],
            decimal=Habits(
                {n: mark for n, mark in habits.decimals.items() if n in encoded}
            ).usual_decimal,
            hint_scales={
                field.name: scale
                for field in self._fields
                if (scale := hint_scale(field, encoded[field.name], order))
            },
        )

    def _add_medium(self, name: str, medium: Any) -> None:
        parts = medium.fit_transform(cells := cells_for(medium, self._frame[name]))
        self._parts += [(name, part) for part in parts]
        if medium.kind == "text":
            self._summaries[name] = summary_of(text_lengths(cells))
        elif medium.kind == "embedding":
            self._summaries[name] = summary_of(parts[0].features, is_embedding=True)

    def _kind(self, column: Column, decimal: str | None, are_named: bool) -> Kind:
        if not column.sample:
            return "empty"
        if column.name in self._roles.kinds:
            return self._roles.kinds[column.name]
        if column.name in self._roles.directions:
            return hint_kind(column, decimal, self._options.order)
        if not are_named and column.type == "number":
            return "number"
        # With nothing else to go by, a column of 1, 2, 3 is more likely a measure than a name.
        is_alone = self._frame.shape[1] == 1 and self._given is None and is_counter(column)
        return guess_kind(column, decimal, keep_identifiers=is_alone)

    def _add(self, column: Column, kind: Kind, habits: Habits) -> None:
        name, options = column.name, self._options
        if kind in ("empty", "identifier"):
            self.left_out[name] = str(kind)
        elif kind == "text":
            self._media[name] = TextColumn(options.text_model, options.order)
        elif kind == "picture":
            self._media[name] = PictureColumn(options.picture_model)
        elif found := Field.fit(
            column,
            fit_encoder(column, kind, habits, name in self._roles.kinds),
            self._roles.directions.get(name, 0),
        ):
            self._fields.append(found[0])
            self.inputs.encoded[name] = found[1]
        else:
            self.left_out[name] = "constant"

    def _picture_column(self) -> str | None:
        if self._options.picture_model is None:
            return None
        if self._options.picture_column is None:
            return find_picture_column(self._frame)
        return find_column(self._frame.columns, self._options.picture_column, "the table")

    def _check(self) -> None:
        if not (self._fields or self._parts) and self._given is None:
            reasons = listed(f"{quoted(name)} ({why})" for name, why in self.left_out.items())
            raise ValueError(
                f"No column is left to learn from{': ' * bool(reasons)}{reasons}. "
                "Add columns that describe the items, give `picture_model=` to learn from "
                "pictures, or give `embeddings=`."
            )
        for name in sorted(self.left_out.keys() & self._roles.directions.keys()):
            message = f"The hint {quoted(name)} is {self.left_out[name]}, and left out."
            warnings.warn(message, stacklevel=2)
        has_text = any(medium.kind == "text" for medium in self._media.values())
        if self._options.text_model is not None and not has_text:
            warnings.warn(
                "No column is read as text, so `text_model=` is not used. To have one read so, "
                "give it the kind text in `kinds=`.",
                stacklevel=2,
            )

    def _judge(self) -> JudgeColumn | None:
        """Comes after every check, since its answers may cost money."""
        if self._options.judge is None:
            return None
        judge = JudgeColumn(self._options.judge, self._options.order)
        shown = [field.name for field in self._fields if not field.direction]
        shown += [name for name, medium in self._media.items() if medium.kind == "text"]
        parts = judge.fit_transform(self._frame, shown)
        self._parts += [(judge.name, part) for part in parts]
        return judge
