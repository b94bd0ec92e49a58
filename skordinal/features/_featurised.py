"""A table's features with the featuriser that made them, which can be stored together."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from ._drift import Drift
from ._featuriser import Featuriser
from ._settings import reconnect_like
from .columns._column import some_rows
from .columns._kinds import UnclearColumnError
from .judges._replies import NO_REPLY, TOO_LONG

_MOST_ROWS = 2000


class Featurised(NamedTuple):
    """A fitted featuriser, and the features of one table."""

    featuriser: Featuriser
    features: np.ndarray

    @classmethod
    def of(
        cls,
        featuriser: Any,
        X: Any,
        *,
        embeddings: Any = None,
        graded: Any = None,
        guess: bool = False,
    ) -> Self:
        """Fit a copy of ``featuriser``, unless it is fitted or is a ``Featurised`` already.

        ``graded`` marks the rows that came with an answer, so that a column which only they have
        filled is left out. With ``guess``, a column that can be read in two ways is no error.
        """
        if isinstance(featuriser, cls):
            return featuriser
        if hasattr(featuriser, "blocks_"):
            return cls(featuriser, featuriser.transform(X, embeddings=embeddings))
        featuriser = clone(featuriser)
        y = None if graded is None else np.where(graded, 1, np.nan)
        while True:
            try:
                return cls(featuriser, featuriser.fit_transform(X, y, embeddings=embeddings))
            except UnclearColumnError as error:
                if not guess:
                    raise
                featuriser.kinds = {**(featuriser.kinds or {}), error.args[1]: error.args[2]}

    @property
    def is_final(self) -> bool:
        """Whether the same cells would give the same features: a picture or a server may change."""
        judge = self.featuriser._recipe.judge
        may_pass = judge is not None and judge.judge.gaps_.keys() & {NO_REPLY, TOO_LONG}
        return not may_pass and "picture" not in self.featuriser.kinds_.values()

    def stored(self) -> dict[str, Any]:
        """Return nested plain values and arrays."""
        return {"featuriser": self.featuriser._stored(), "features": self.features}

    @classmethod
    def restore(cls, stored: dict[str, Any], like: Featuriser) -> Self:
        """Return what gave ``stored``. ``like`` is the unfitted featuriser of the same settings."""
        featuriser = Featuriser._restore(stored["featuriser"], **like.get_params(deep=False))
        reconnect_like(featuriser, like)
        return cls(featuriser.set_output(transform="default"), stored["features"])


def unlike_columns(
    cells: pd.DataFrame, is_new: np.ndarray, embeddings: np.ndarray | None = None
) -> list[str]:
    """Return the columns in which the rows marked ``is_new`` are unlike a table's other rows."""
    if not is_new.any() or np.sum(~is_new) < 2:
        return []
    old = np.flatnonzero(~is_new)
    old = old[some_rows(len(old), _MOST_ROWS)]
    # With a blank embedding, it is no error that the old rows show no difference.
    given = np.zeros((len(cells), 1)) if embeddings is None else embeddings
    with warnings.catch_warnings(action="ignore"):
        fitted = Featurised.of(Featuriser(), cells.iloc[old], embeddings=given[old], guess=True)
    return Drift(fitted.featuriser).add(cells[is_new], given[is_new]).columns()


def require_clear(cells: pd.DataFrame, kinds: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse a table with a column that can be read in two ways, as fitting would.

    Return ``kinds`` with the order of each column of dates, by which any few rows are read alike.
    """
    some = cells.iloc[some_rows(len(cells), _MOST_ROWS)]
    if len(some) < 2:
        return dict(kinds)
    with warnings.catch_warnings(action="ignore"):
        fitted = Featuriser(kinds=kinds).fit(some, embeddings=np.zeros((len(some), 1)))
    orders = {f.name: getattr(f.encoder, "day_first", None) for f in fitted._recipe.fields.fields}
    names = {True: "day-first", False: "month-first"}
    return {**kinds, **{name: names[order] for name, order in orders.items() if order is not None}}
