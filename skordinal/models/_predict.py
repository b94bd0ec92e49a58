"""Grade a file of any length with a saved model, a chunk at a time."""

import copy
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..features import Drift
from ..tables import iter_table, load_embeddings, with_results
from ._grader import TableGrader
from ._results import new_results


class FileGrading:
    """A file's rows with a model's results, in frames that ``write_table`` takes.

    The results are those of the table read whole. After the last frame, a warning names the
    columns in which the rows are unlike those that the model learnt from.

    Parameters
    ----------
    grader : TableGrader
    path : path
        Its sheet and header are found by the columns that the model needs.
    embeddings : path, optional
        A .npy file with a row for each item, if the model learnt from any.
    probabilities : bool, default=False
        Whether to add each grade's probability.
    **reading
        As for :func:`skordinal.tables.iter_table`.

    Attributes
    ----------
    first : Table
        The first chunk, for the ``like`` of ``write_table``.
    counts : dict
        How many rows were given each grade, lowest first.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "new.csv"
    >>> _ = path.write_text("size\\n1\\n9\\n")
    >>> grader = TableGrader().fit(pd.DataFrame({"size": [1, 2, 8, 9]}), [1, 1, 2, 2])
    >>> pd.concat(FileGrading(grader, path))["predicted_grade"].tolist()
    ['1', '2']
    """

    def __init__(
        self,
        grader: TableGrader,
        path: str | os.PathLike[str],
        *,
        embeddings: str | os.PathLike[str] | None = None,
        probabilities: bool = False,
        **reading: Any,
    ) -> None:
        reading.setdefault("has_column", list(grader.featuriser_.kinds_))
        self.chunks = partial(iter_table, path, **reading)
        self.first = next(self.chunks())
        self.counts = dict.fromkeys(map(str, grader.order_), 0)
        self._grader, self._embeddings, self._probabilities = grader, embeddings, probabilities

    def __iter__(self) -> Iterator[pd.DataFrame]:
        featuriser = self._grader.featuriser_._for_chunks(one.cells for one in self.chunks())
        predictor = replace(self._grader._predictor, featuriser=featuriser)
        grader = copy.copy(self._grader)._adopt(predictor, self._grader._seen)
        embeddings = None
        if self._embeddings is not None:
            embeddings = load_embeddings(self._embeddings, sum(map(len, self.chunks())))
        drift, start, counts = Drift(featuriser), 0, np.zeros(len(self.counts), int)
        for chunk in self.chunks():
            rows = slice(start, start := start + len(chunk))
            own = None if embeddings is None else embeddings[rows]
            results = new_results(grader, chunk.cells, own, probabilities=self._probabilities)
            counts += np.bincount(results.ranks[results.ranks >= 0], minlength=len(counts))
            drift.add(chunk.cells, own)
            yield with_results(chunk, results.columns)
        self.counts = dict(zip(self.counts, counts.tolist(), strict=True))
        drift.warn()
