"""The four ranking metrics of each row, in one compiled pass."""

import numpy as np

from .._core import compiled_with
from ..multilabel import TIE, count_violations, select_highest, sort_labels

METRICS = ("one_error", "ranking_loss", "average_precision", "coverage")


@compiled_with(allocates=True)
def row_metrics(scores: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """A column for each of ``METRICS``; NaN where a row has no (relevant, irrelevant) pair."""
    n_rows, n_labels = scores.shape
    out = np.full((n_rows, 4), np.nan)
    above, work, top = np.empty(n_labels), np.empty(n_labels), np.empty(1, np.int64)
    labels = indices.copy()
    for row in range(n_rows):
        relevant, line = labels[indptr[row] : indptr[row + 1]], scores[row]
        count = len(relevant)
        if count in (0, n_labels):
            continue
        # above[r] becomes the number of irrelevant labels that score at least as much as r.
        wrong_pairs = count_violations(line, relevant, TIE, above, work)
        sort_labels(relevant, line)
        precision, as_high = 0.0, count
        for place in range(count):
            if place and line[relevant[place]] > line[relevant[place - 1]]:
                as_high = count - place
            precision += as_high / (as_high + above[relevant[place]])
        select_highest(line, top)
        out[row, 0] = 1.0
        for label in relevant:
            out[row, 0] -= label == top[0]
        out[row, 1] = wrong_pairs / (count * (n_labels - count))
        out[row, 2] = precision / count
        out[row, 3] = count + above[relevant[0]] - 1
    return out
