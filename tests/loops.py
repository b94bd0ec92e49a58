"""The same labelling loop in each front end. Each returns its picks as positions in X."""

import numpy as np
from sklearn.preprocessing import scale

from skordinal import OrdinalLearner
from skordinal.datasets import load_diabetes_grades

ORDER = ["low", "medium", "high"]


def graded_rows(n_rows=60):
    """Scaled rows of the diabetes set, with grades 0, 1 and 2."""
    X, y = load_diabetes_grades(return_X_y=True)
    return scale(X[:n_rows, [0, 2, 3, 8]]), y[:n_rows] // 2


def with_gaps(y, n_labelled=9, missing_label=np.nan):
    """``y`` with only its first rows labelled."""
    return np.array([*y[:n_labelled], *[missing_label] * (len(y) - n_labelled)])


def rows_of(X, positions):
    return X.iloc[positions] if hasattr(X, "iloc") else X[positions]


def learner_loop(X, y, batches, **settings):
    learner, picks = OrdinalLearner(X, **settings), []
    for n in batches:
        rows = learner.query(n)
        learner.teach(rows, y[rows])
        picks += rows.tolist()
    return picks


def modal_loop(X, y, batches, learner, **options):
    pool, picks = np.arange(len(y)), []
    for n in batches:
        positions, rows = learner.query(rows_of(X, pool), n_instances=n, **options)
        learner.teach(rows, y[pool[positions]])
        picks += pool[positions].tolist()
        pool = np.delete(pool, positions)
    return picks


def skactiveml_loop(X, y, batches, strategy, **options):
    known, picks = np.full(len(y), np.nan, dtype=object if y.dtype.kind == "U" else float), []
    for n in batches:
        rows = strategy.query(X, known, batch_size=n, **options)
        known[rows] = y[rows]
        picks += rows.tolist()
    return picks
