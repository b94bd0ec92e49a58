import pytest
from sklearn.datasets import make_multilabel_classification


@pytest.fixture
def stream():
    """Word counts and seven labels, with rows that have no label, every label or no features."""
    X, Y = make_multilabel_classification(60, 15, n_classes=7, length=8, random_state=0)
    Y[3], Y[4], X[5] = 0, 1, 0
    return X, Y
