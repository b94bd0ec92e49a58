"""The columns of a learner that needed no featuriser."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..features import as_frame, has_headings, select_columns, summary_of
from ..tables import quoted


@dataclass(frozen=True)
class PlainColumns:
    """Stands in for a featuriser: finds numeric columns by name, and hands them on as they are."""

    names: list[str]
    #: What each column of the pool was like, for ``Drift``.
    _summaries: dict[str, dict[str, Any]] | None = None

    @classmethod
    def of(cls, names: list[str], pool: pd.DataFrame | None) -> Self:
        if pool is None:
            return cls(names)
        return cls(names, {name: summary_of(pool[name].to_numpy(float)) for name in names})

    @property
    def kinds_(self) -> dict[str, str]:
        return dict.fromkeys(self.names, "number")

    def transform(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        if embeddings is not None:
            raise ValueError("This model was learnt without `embeddings=`.")
        columns = self._compared(self._new_frame(X))
        for name, values in columns.items():
            if not np.isfinite(values).all():
                raise ValueError(
                    f"The column {quoted(name)} holds gaps or text, and this model was learnt "
                    "from numbers alone. Fill them in, or give the learner `featuriser=`."
                )
        return np.column_stack(list(columns.values()))

    def not_seen(self, X: Any) -> np.ndarray:
        return np.zeros(len(X), bool)

    def _new_frame(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        if not has_headings(X) and frame.shape[1] == len(self.names):
            frame.columns = self.names
        return frame

    def _compared(self, frame: pd.DataFrame, embeddings: None = None) -> dict[str, np.ndarray]:
        return {
            name: pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
            for name, cells in select_columns(frame, self.names).items()
        }

    def _for_chunks(self, chunks: Any) -> Self:
        return self

    def pretrained(self) -> list[Any]:
        return []

    def _stored(self) -> dict[str, Any]:
        return {"plain_columns": self.names, "summaries": self._summaries}
