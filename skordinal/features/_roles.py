"""What a user has said about a table's columns, checked against the table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..tables import find_column, listed, quoted, result_columns
from .columns._kinds import KINDS, ORDERED_KINDS, Kind


@dataclass(frozen=True)
class Roles:
    """Columns by the names that the table gives them."""

    ignored: set[str]
    results: list[str]
    kinds: dict[str, Kind]
    #: 1 for a column that the grade rises with, -1 for one that it falls with.
    directions: dict[str, int]

    @classmethod
    def of(cls, columns: pd.Index, options: Any) -> Self:
        """Read a featuriser's parameters."""

        def found(names: Any) -> list[str]:
            return [find_column(columns, str(name), "the table") for name in as_list(names)]

        kinds = options.kinds
        if not isinstance(kinds, Mapping | None):
            raise ValueError(f"`kinds=` must map columns' names to kinds, got {kinds!r}.")
        kinds = dict(zip(found(kinds), (kinds or {}).values(), strict=True))
        ignored = set(found(options.ignore))
        rising, falling = found(options.rises_with), found(options.falls_with)
        directions = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
        results = result_columns(columns)
        for name, kind in kinds.items():
            if kind not in KINDS if isinstance(kind, str) else not np.iterable(kind):
                raise ValueError(
                    f"`kinds=` gives the column {quoted(name)} the kind {kind!r}. "
                    f"The kinds are {listed(KINDS)}."
                )
            kinds[name] = kind if isinstance(kind, str) else list(kind)
        unordered = [
            name
            for name, kind in kinds.items()
            if isinstance(kind, str) and kind not in ORDERED_KINDS
        ]
        _refuse(set(rising) & set(falling), "is in both `rises_with=` and `falls_with=`")
        _refuse(directions.keys() & ignored, "is a hint, but holds the grades or is in `ignore=`")
        _refuse(directions.keys() & unordered, "is a hint, but `kinds=` takes its order away")
        _refuse(
            (directions.keys() | kinds.keys()) & set(results),
            "is named as a result, and so is never learnt from. Rename it",
        )
        return cls(ignored, results, kinds, directions)


def as_list(names: Any) -> list[Any]:
    """A parameter that names no column, one or several."""
    return [names] if isinstance(names, str | int) else [] if names is None else list(names)


def _refuse(names: Iterable[str], fault: str) -> None:
    for name in sorted(names):
        raise ValueError(f"The column {quoted(name)} {fault}.")
