import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import metrics as peer
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.multioutput import MultiOutputClassifier

from skordinal import metrics
from skordinal.metrics import evaluate_stream, make_ranking_scorer, ranking_metrics
from skordinal.multilabel import MLkNNClassifier, MLRPAClassifier


@given(st.integers(0, 10**6), st.sampled_from([2, 5, 120]), st.sampled_from([0, 1, 9]))
def test_metrics_agree_with_scikit_learn(seed, n_labels, digits):
    generator = np.random.default_rng(seed)
    Y = generator.random((12, n_labels)) < generator.random((12, 1))
    Y[0], Y[1], Y[2] = False, True, np.arange(n_labels) == 1
    scores = generator.normal(size=Y.shape).round(digits)
    ranked = Y.any(axis=1) & ~Y.all(axis=1)
    both = Y[ranked], scores[ranked]
    expected = {
        "one_error": 1 - Y[np.arange(12), scores.argmax(axis=1)][ranked].mean(),
        "ranking_loss": peer.label_ranking_loss(*both),
        "average_precision": peer.label_ranking_average_precision_score(*both),
        "coverage": peer.coverage_error(*both) - 1,
    }
    assert ranking_metrics(sparse.csc_array(Y), pd.DataFrame(scores)) == pytest.approx(expected)
    assert {name: getattr(metrics, name)(Y, scores) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("Y", "scores", "message"),
    [
        ([[1, 0]], [[1, 2, 3]], "shape"),
        ([[1, 2]], [[1, 2]], "0/1"),
        ([[1, 0]], [[1, np.nan]], "NaN"),
        ([[1, 1], [0, 0]], [[1, 2], [1, 2]], "No row"),
    ],
)
def test_bad_input(Y, scores, message):
    with pytest.raises(ValueError, match=message):
        ranking_metrics(Y, scores)


def test_scorers_negate_losses_and_read_probabilities_per_label():
    X, Y = make_multilabel_classification(40, random_state=0)
    Y[:, 0], Y[:, 1] = 0, 1
    forest = RandomForestClassifier(5, random_state=0).fit(X[:20], Y[:20])
    scores = np.column_stack([columns[:, -1] for columns in forest.predict_proba(X)])
    scores[:, 0] = 0
    for name, value in ranking_metrics(Y, scores).items():
        sign = 1 if name == "average_precision" else -1
        assert make_ranking_scorer(name)(forest, X, Y) == sign * value
    with pytest.raises(ValueError, match="ranking_loss"):
        make_ranking_scorer("f1")


class Foreign:
    """Hides the compiled pass."""

    def __init__(self, model):
        self.partial_fit, self.decision_function = model.partial_fit, model.decision_function


@pytest.mark.parametrize("average", [False, True])
def test_the_compiled_stream_equals_scoring_then_learning_each_row(average):
    X, Y = make_multilabel_classification(40, random_state=0)
    fast = MLRPAClassifier(average=average)
    expected = evaluate_stream(Foreign(clone(fast)), pd.DataFrame(X), sparse.coo_array(Y))
    halves = [evaluate_stream(fast, X[rows], Y[rows]) for rows in (slice(25), slice(25, None))]
    assert_allclose(pd.concat(halves), expected)
    assert expected["coverage"].isna().tolist() == (Y.sum(axis=1) % 5 == 0).tolist()
    assert_allclose(fast.coef_, clone(fast).fit(X, Y).coef_)


def test_a_batch_is_scored_before_any_of_it_is_learnt():
    X, Y = make_multilabel_classification(40, allow_unlabeled=False, random_state=0)
    model = MultiOutputClassifier(SGDClassifier(loss="log_loss", random_state=0))
    rows = evaluate_stream(clone(model), X, Y, batch_size=20)
    model.partial_fit(X[:20], Y[:20], [np.arange(2)] * 5)
    assert rows["ranking_loss"][:20].mean() == 1
    assert rows["coverage"][20:].mean() == -make_ranking_scorer("coverage")(model, X[20:], Y[20:])
    with pytest.raises(ValueError, match="no partial_fit"):
        evaluate_stream(MLkNNClassifier(), X, Y)


def test_frames_are_matched_by_name():
    X, Y = make_multilabel_classification(40, n_classes=4, random_state=0)
    Y, scores = (pd.DataFrame(part, columns=[*"abcd"]) for part in (Y, X[:, :4] + Y))
    expected = ranking_metrics(Y.to_numpy(), scores.to_numpy())
    assert ranking_metrics(Y.iloc[:, ::-1], scores) == expected
    assert ranking_metrics(Y, pd.DataFrame(scores.to_numpy())) == expected
    with pytest.raises(ValueError, match=r"y_true lacks \['e'\]"):
        ranking_metrics(Y, scores.rename(columns={"d": "e"}))
    for size in (1, 7):
        runs = [
            evaluate_stream(MLRPAClassifier().fit(X, Y), X, frame, batch_size=size)
            for frame in (Y, Y.iloc[:, ::-1])
        ]
        assert runs[0].equals(runs[1])
