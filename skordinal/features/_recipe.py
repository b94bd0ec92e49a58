"""Everything that a featuriser has learnt, and how it turns a table into features."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .._core import map_blocks, require_memory
from ._embeddings import VectorColumn, as_embeddings
from ._frames import select_columns
from .columns._column import Column, as_texts
from .columns._fields import Encoded, Fields, Group
from .columns._habits import Habits
from .judges._column import JudgeColumn
from .pictures._embedder import PictureColumn
from .text._column import TextColumn

_BLOCK_CELLS = 2**19
_MEDIA: dict[str, Any] = {each.kind: each for each in (TextColumn, PictureColumn, VectorColumn)}


def cells_for(medium: Any, cells: pd.Series) -> Any:
    """A column in the form that its medium takes."""
    return cells if medium.kind == "embedding" else as_texts(cells)


def text_lengths(texts: np.ndarray) -> np.ndarray:
    lengths = np.fromiter(map(len, texts), float, len(texts))
    return np.log1p(np.where(lengths > 0, lengths, np.nan))


class Inputs(NamedTuple):
    """A table, read: the fields' values, and the arrays that follow their features."""

    n_rows: int
    encoded: dict[str, Encoded]
    arrays: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Recipe:
    """The features are those of ``fields``, of ``media`` and of ``judge``, then the user's own."""

    fields: Fields
    #: The columns of text, of pictures and of lists of measurements.
    media: dict[str, Any]
    judge: JudgeColumn | None
    #: What the arrays after the fields' features are, and the axes that each is projected on.
    arrays: list[Group]
    axes: list[np.ndarray | None]
    n_embedded: int
    #: The decimal mark of the first table's numbers.
    decimal: str | None
    #: For a hint on the grades' scale, its value at each grade.
    hint_scales: dict[str, list[float]]
    #: How the table that is being read in chunks writes its numbers and dates.
    habits: Habits | None = None
    #: What the first table's columns were like, for ``Drift``.
    summaries: dict[str, dict[str, Any]] | None = None

    def kinds(self) -> dict[str, str]:
        kinds = {field.name: field.encoder.kind for field in self.fields.fields}
        return kinds | {name: medium.kind for name, medium in self.media.items()}

    def groups(self) -> list[Group]:
        return self.fields.groups() + [group for group in self.arrays if group.names]

    def pretrained(self) -> list[Any]:
        models = [medium.embedder for medium in self.media.values()]
        return [model for model in (*models, self.judge and self.judge.judge) if model is not None]

    def read(self, frame: pd.DataFrame, embeddings: Any) -> Inputs:
        """Read a new table as the first was read."""
        given = [] if embeddings is None else [as_embeddings(embeddings, len(frame))]
        if (n_embedded := sum(array.shape[1] for array in given)) != self.n_embedded:
            raise ValueError(
                f"The first table came with {self.n_embedded} columns of `embeddings=`, and the "
                f"new rows with {n_embedded}. Make both in the same way."
            )
        cells = select_columns(frame, self.kinds())
        encoded = self._encoded(cells)
        arrays = [
            part.features
            for name, medium in self.media.items()
            for part in medium.transform(cells_for(medium, cells[name]))
        ]
        arrays += [part.features for part in self.judge.transform(frame)] if self.judge else []
        return Inputs(len(frame), encoded, arrays + given)

    def features(self, inputs: Inputs) -> np.ndarray:
        """Assemble the features in blocks of rows, so that nothing else is as large as they are."""
        shape = inputs.n_rows, sum(len(group.names) for group in self.groups())
        task = f"Holding {shape[1]:,} features of {shape[0]:,} rows"
        require_memory(8 * shape[0] * shape[1], task, "Use fewer rows or columns.")
        X = np.empty(shape)

        def assemble(rows: slice) -> None:
            parts = [self.fields.features(inputs.encoded, rows)] if inputs.encoded else []
            for array, axes in zip(inputs.arrays, self.axes, strict=True):
                parts.append(array[rows] if axes is None else array[rows].astype(float) @ axes)
            np.concatenate(parts, axis=1, out=X[rows])

        map_blocks(assemble, len(X), _BLOCK_CELLS // (shape[1] + self.n_embedded) + 1)
        return X

    def settled(self, chunks: Iterable[pd.DataFrame]) -> Self:
        """This recipe with the habits that the chunks show, read no further than need be."""
        habits, kinds = Habits(), self.kinds()
        n_dates = list(kinds.values()).count("date")
        for chunk in chunks:
            cells = select_columns(chunk, kinds)
            columns = {
                field.name: Column(field.name, cells[field.name]) for field in self.fields.fields
            }
            habits = habits.completed(self._habits(columns))
            if len(habits.day_first) == n_dates and (
                habits.decimals or "number" not in kinds.values()
            ):
                break
        return replace(self, habits=habits)

    def compared(self, frame: pd.DataFrame, embeddings: Any) -> dict[str, np.ndarray]:
        """The values by which ``Drift`` compares each column. No pretrained model is run."""
        cells = select_columns(frame, self.kinds())
        encoded = self._encoded(cells, guess=True)
        values = {field.name: field.compared(encoded[field.name]) for field in self.fields.fields}
        for name, medium in self.media.items():
            if medium.kind == "text":
                values[name] = text_lengths(as_texts(cells[name]))
            elif medium.kind == "embedding":
                values[name] = medium.transform(cells[name])[0].features
        return values if embeddings is None else values | {"embeddings": embeddings}

    def hint_ranks(self, frame: pd.DataFrame) -> pd.DataFrame:
        ranks = {}
        for name, (features, codes) in self._encoded(
            select_columns(frame, self.hint_scales)
        ).items():
            values = np.array(self.hint_scales[name])
            order = np.argsort(values)
            ranks[name] = np.interp(features[codes, 0], values[order], order)
        if self.judge:
            ranks[self.judge.name] = self.judge.judge._ranks(frame)
        return pd.DataFrame(ranks, index=range(len(frame)))

    def stored(self) -> dict[str, Any]:
        return {
            "fields": self.fields.stored(),
            "media": [[name, medium.kind, medium.stored()] for name, medium in self.media.items()],
            "judge": self.judge and self.judge.stored(),
            "arrays": [list(group) for group in self.arrays],
            "axes": self.axes,
            "n_embedded": self.n_embedded,
            "decimal": self.decimal,
            "hint_scales": self.hint_scales,
            "summaries": self.summaries,
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            "fields": Fields.restore(stored["fields"]),
            "media": {name: _MEDIA[kind].restore(state) for name, kind, state in stored["media"]},
            "judge": stored["judge"] and JudgeColumn.restore(stored["judge"]),
            "arrays": [Group(*group) for group in stored["arrays"]],
        }
        return cls(**stored | parts)

    def _encoded(self, cells: dict[str, pd.Series], guess: bool = False) -> dict[str, Encoded]:
        encoders = {
            field.name: field.encoder for field in self.fields.fields if field.name in cells
        }
        columns = {name: Column(name, cells[name]) for name in encoders}
        habits = (self.habits or self._habits(columns)).spread(encoders, self.decimal)
        if guess:
            unknown = [name for name in encoders if getattr(encoders[name], "day_first", 0) is None]
            habits = habits.completed(Habits(day_first=dict.fromkeys(unknown, False)))
        return {
            name: Encoded(encoders[name].following(habits, name).encode(column), column.codes)
            for name, column in columns.items()
        }

    def _habits(self, columns: dict[str, Column]) -> Habits:
        kinds = self.kinds()
        return Habits.of(
            [column for name, column in columns.items() if kinds[name] == "number"],
            (column for name, column in columns.items() if kinds[name] == "date"),
        )
