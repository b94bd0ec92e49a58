from types import SimpleNamespace

import numpy as np
import pytest

from skordinal import OrdinalLearner


@pytest.fixture
def pool():
    """300 rows in four text grades, and a way to start a learner on them."""
    rng = np.random.default_rng(0)
    X, order = rng.normal(size=(300, 3)), ["poor", "fair", "good", "best"]
    ranks = np.digitize(X[:, 0] + 0.5 * X[:, 1] + rng.normal(0, 0.1, 300), [-0.8, 0, 0.8])
    y = np.array(order)[ranks]

    def learner(n_labels=0, **settings):
        return OrdinalLearner(X, order=order, **settings).teach(range(n_labels), y[:n_labels])

    def label(learner, n_labels):
        picks = []
        for _ in range(n_labels):
            rows = learner.query()
            learner.teach(rows, y[rows])
            picks += rows.tolist()
        return picks

    return SimpleNamespace(X=X, y=y, ranks=ranks, order=order, learner=learner, label=label)
