"""Grade a table of any length with a saved model, a chunk at a time."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..tables import Table, with_results
from ._grader import TableGrader
from ._results import new_results


class ChunkedGrading:
    """Yields each chunk with its results, which are those of the table read whole.

    ``chunks`` starts the table afresh at each call. ``counts`` has the rows given each grade so
    far, lowest first.
    """

    def __init__(
        self,
        grader: TableGrader,
        chunks: Callable[[], Iterable[Table]],
        *,
        embeddings: np.ndarray | None = None,
        probabilities: bool = False,
    ) -> None:
        featuriser = grader.featuriser_._for_chunks(chunk.cells for chunk in chunks())
        predictor = replace(grader._predictor, featuriser=featuriser)
        self._grader = copy.copy(grader)._adopt(predictor, grader._seen)
        self._chunks, self._embeddings, self._probabilities = chunks, embeddings, probabilities
        self.counts = np.zeros(len(grader.order_), int)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for chunk in self._chunks():
            rows = slice(start := self.counts.sum(), start + len(chunk))
            embeddings = None if self._embeddings is None else self._embeddings[rows]
            columns, ranks = new_results(
                self._grader, chunk.cells, embeddings, probabilities=self._probabilities
            )
            self.counts += np.bincount(ranks, minlength=len(self.counts))
            yield with_results(chunk, columns)
