"""Features from a table's mixed columns."""

import numpy as np

from ._spelling import folded
from ._table import find_column

RESULT_COLUMNS = (
    "predicted_grade",
    "confidence",
    "label_next",
    "graded_by",
    "lowest_grade",
    "highest_grade",
)


class Featuriser:
    """Turn cells into finite numbers."""

    def __init__(self, *, ignore=()):
        self.ignore = ignore

    def fit(self, cells, embeddings=None):
        from skrub import TableVectorizer

        ignored = {find_column(cells.columns, name, "the table") for name in self.ignore}
        names = [n for n in cells if n not in ignored and folded(n) not in RESULT_COLUMNS]
        self.left_out_, self.kinds_ = {}, dict.fromkeys(names, "mixed")
        self.vectorizer_ = TableVectorizer().fit(cells[names])
        return self

    def transform(self, cells, embeddings=None):
        X = np.nan_to_num(self.vectorizer_.transform(cells[list(self.kinds_)]).to_numpy(float))
        return X if embeddings is None else np.hstack([X, embeddings])

    def fit_transform(self, cells, embeddings=None):
        return self.fit(cells, embeddings).transform(cells, embeddings)
