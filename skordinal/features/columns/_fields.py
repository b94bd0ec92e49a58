"""The features of a table's numbers, dates and categories, which are finished together."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ._category_scores import CategoryScores, score_categories
from ._column import Column, sample_rows, some_rows
from ._encoders import ENCODERS, CategoryEncoder, Encoder
from ._gaps import MAX_RELATED_FEATURES, GapFiller

# That a cell is blank may tell something, but each feature more takes labels to learn about.
_TELLING_GAP_SHARE = 0.15
_FILLER_ROWS = 10_000
_SCORING_ROWS = 5000


class Encoded(NamedTuple):
    """The features of each of a column's values, and the value of each row."""

    features: np.ndarray
    codes: np.ndarray


class Group(NamedTuple):
    """Neighbouring features that come from one column."""

    column: str
    kind: str
    direction: int
    names: list[str]


@dataclass(frozen=True, eq=False)
class Field:
    """How one column is encoded."""

    name: str
    encoder: Encoder
    direction: int
    #: Which of the encoder's features vary.
    varying: list[int]
    marks_gaps: bool
    scores: CategoryScores | None = None

    @classmethod
    def fit(cls, column: Column, encoder: Encoder, direction: int) -> tuple[Self, Encoded] | None:
        """Return the field and its values, or None if the column is constant."""
        features = encoder.encode(column)
        if not features.shape[1]:
            return None
        held = features[column.frequencies > 0, : 1 if direction else None]
        varying = np.flatnonzero(np.fmax.reduce(held) > np.fmin.reduce(held)).tolist()
        blank_share = column.frequencies @ np.isnan(features[:, 0]) / len(column.codes)
        # A column of ticks and blanks has one value, and its gaps are all that it says.
        marks_gaps = 0 < blank_share < 1 and (blank_share >= _TELLING_GAP_SHARE or not varying)
        if not varying and not marks_gaps:
            return None
        field = cls(column.name, encoder, direction, varying, bool(marks_gaps))
        return field, Encoded(features, column.codes)

    def compared(self, encoded: Encoded, rows: Any = slice(None)) -> np.ndarray:
        """What drift is judged by. Later rows have later dates, so of those only the gaps count."""
        features = encoded.features[encoded.codes[rows]]
        if self.encoder.kind == "date":
            return features[:, :1] * 0
        return features[:, 0] if self.encoder.block_kind == "number" else features

    def stored(self) -> dict[str, Any]:
        kind = next(name for name, type_ in ENCODERS.items() if type_ is type(self.encoder))
        return asdict(self) | {"kind": kind}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        stored = dict(stored)
        stored["encoder"] = ENCODERS[stored.pop("kind")](**stored["encoder"])
        stored["scores"] = stored["scores"] and CategoryScores(**stored["scores"])
        return cls(**stored)


@dataclass(frozen=True, eq=False)
class Fields:
    """Gives the fields' features with gaps filled, then marks of gaps, then categories' scores."""

    fields: list[Field]
    filler: GapFiller

    @classmethod
    def fit(cls, fields: list[Field], encoded: Mapping[str, Encoded], rows: np.ndarray) -> Self:
        """Learn from these rows, which :func:`typical_rows` gives."""
        if not fields:
            return cls([], GapFiller([]))
        X = _gathered(fields, encoded, rows)
        filler = GapFiller.fit(X)
        if X.shape[1] > MAX_RELATED_FEATURES:
            return cls(fields, filler)
        X = X[some_rows(len(X), _SCORING_ROWS)]
        standard, scored = np.nan_to_num(filler.scores(X)), []
        for field, span in zip(fields, _spans(fields), strict=True):
            if isinstance(field.encoder, CategoryEncoder) and field.varying:
                scores = score_categories(X[:, span], np.delete(standard, span, axis=1))
                field = replace(field, scores=scores)
            scored.append(field)
        return cls(scored, filler)

    def features(self, encoded: Mapping[str, Encoded], rows: slice) -> np.ndarray:
        """The finished features of these rows."""
        X = _gathered(self.fields, encoded, rows)
        self.filler.fill(X)
        parts, kept = [], np.ones(X.shape[1], bool)
        for field, span in zip(self.fields, _spans(self.fields), strict=True):
            if field.scores:
                parts.append(field.scores.of(X[:, span]))
                kept[span] = not field.scores.suffice
        return np.column_stack([X[:, kept], *parts])

    def groups(self) -> list[Group]:
        """What the features are, in their order."""
        values, gaps, scores = [], [], []
        for field in self.fields:
            name, suffixes = field.name, field.encoder.suffixes()
            if field.varying and not (field.scores and field.scores.suffice):
                names = [name + suffixes[at] for at in field.varying]
                values.append(Group(name, field.encoder.block_kind, field.direction, names))
            if field.marks_gaps:
                gaps.append(Group(name, "gap", 0, [f"{name} (blank)"]))
            if field.scores:
                scores.append(Group(name, "category", 0, [f"{name} (order)"]))
        return values + gaps + scores

    def stored(self) -> dict[str, Any]:
        return {"fields": [field.stored() for field in self.fields], "filler": asdict(self.filler)}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(list(map(Field.restore, stored["fields"])), GapFiller(**stored["filler"]))


def typical_rows(encoded: Mapping[str, Encoded]) -> np.ndarray:
    """A sample of the rows that stays the same when the table is sorted."""
    return sample_rows((_summary(*values) for values in encoded.values()), _FILLER_ROWS)


def _summary(features: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """One number a row, which differs between a column's values."""
    return (features * np.sqrt(np.arange(features.shape[1]) + np.pi)).sum(axis=1)[codes]


def _gathered(fields: list[Field], encoded: Mapping[str, Encoded], rows: Any) -> np.ndarray:
    values, gaps = [], []
    for field in fields:
        features, codes = encoded[field.name]
        features = features[codes[rows]]
        values.append(features.T[field.varying])
        gaps += [np.isnan(features.T[:1])] * field.marks_gaps
    return np.vstack(values + gaps, dtype=float).T


def _spans(fields: list[Field]) -> list[slice]:
    ends = np.cumsum([0, *(len(field.varying) for field in fields)]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))
