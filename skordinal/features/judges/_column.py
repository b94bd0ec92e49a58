"""A judge's scores as the featuriser takes them, and as they are written out."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from ...tables import listed
from .._embeddings import Part
from ._judge import Judge


class JudgeColumn:
    """Gives one hint, the expected rank, with a gap at the mean."""

    def __init__(self, judge: Judge, order: Sequence[Any] | None = None) -> None:
        if not isinstance(judge, Judge):
            raise ValueError(f"`judge=` takes a Judge(model, question); got {judge!r}.")
        self.judge = clone(judge)
        if order is not None:
            if judge.order is not None and len(judge.order) != len(order):
                raise ValueError("The judge's `order=` must have a name for each of the grades.")
            self.judge.order = list(order if judge.order is None else judge.order)

    @property
    def name(self) -> str:
        """Says wherever it is shown that the scores are a model's."""
        return f"{self.judge.name_} (model-labelled)"

    def fit_transform(self, frame: pd.DataFrame, columns: Sequence[str]) -> list[Part]:
        """Judge by ``columns``, unless the judge names its own."""
        self.judge.fit(frame[list(columns)] if self.judge.columns is None else frame)
        ranks = self.judge.transform(frame)
        if np.isnan(ranks).all():
            raise ValueError(
                f"The judge {self.judge.name_} gave no row a grade ({listed(self.judge.gaps_)}). "
                "Try another `question=`, or a model that follows instructions in `judge=`."
            )
        self._mean = float(np.nanmean(ranks))
        return self._parts(ranks)

    def transform(self, frame: pd.DataFrame) -> list[Part]:
        return self._parts(self.judge.transform(frame))

    def stored(self) -> dict[str, Any]:
        return {"judge": self.judge._stored(), "mean": self._mean}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        column = cls(judge := Judge._restore(stored["judge"]))
        column.judge, column._mean = judge, stored["mean"]
        return column

    def _parts(self, ranks: np.ndarray) -> list[Part]:
        return [Part("number", 1, np.nan_to_num(ranks, nan=self._mean))]
