"""Compiled nearest neighbours through an inverted index.

scikit-learn's search breaks ties differently for dense and sparse rows, and binary features
tie all the time. Here the earlier training row always wins.
"""

import numpy as np

from .._core import compiled_with
from ._order import select_highest


@compiled_with(allocates=True)
def count_neighbour_labels(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    index_indptr: np.ndarray,
    index_rows: np.ndarray,
    index_data: np.ndarray,
    half_norms: np.ndarray,
    label_indptr: np.ndarray,
    label_indices: np.ndarray,
    n_neighbors: int,
    first_own_row: int,
    counts: np.ndarray,
) -> None:
    """Add to ``counts`` how many of each row's nearest training rows hold each label.

    The index is the training matrix by columns. If the rows are training rows themselves,
    ``first_own_row`` is where they start, and none is its own neighbour; otherwise it is −1.
    """
    nearness = np.empty(len(half_norms))  # x·z − ‖z‖²/2 falls as ‖x − z‖ grows
    nearest = np.empty(n_neighbors, np.int64)
    for row in range(len(indptr) - 1):
        for other in range(len(nearness)):
            nearness[other] = -half_norms[other]
        for entry in range(indptr[row], indptr[row + 1]):
            value = data[entry]
            first, end = index_indptr[indices[entry]], index_indptr[indices[entry] + 1]
            rows, values = index_rows[first:end], index_data[first:end]
            if len(rows) == len(nearness):  # a full column vectorises
                for other in range(len(rows)):
                    nearness[other] += value * values[other]
            else:
                for place in range(len(rows)):
                    nearness[np.uint64(rows[place])] += value * values[place]
        if first_own_row >= 0:
            nearness[first_own_row + row] = -np.inf
        select_highest(nearness, nearest)
        for neighbour in nearest:
            for entry in range(label_indptr[neighbour], label_indptr[neighbour + 1]):
                counts[row, label_indices[entry]] += 1
