"""Each compiled update against a slow, obvious version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, sparse, special
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.linear_model import Perceptron

from skordinal.multilabel import (
    BRLogisticClassifier,
    BRPAClassifier,
    BRPerceptronClassifier,
    MLRPAClassifier,
    MMPClassifier,
)
from skordinal.multilabel._exact import exact_step


def pairs(y):
    return [(r, k) for r in np.flatnonzero(y) for k in np.flatnonzero(y == 0)]


def counts(violated, n_labels):
    c = np.zeros(n_labels)
    for r, k in violated:
        c[r] += 1
        c[k] -= 1
    return c


def shared(s, y, norm, C):
    violated = [(r, k) for r, k in pairs(y) if s[r] - s[k] < 1]
    if not violated:
        return 0 * s
    c, loss = counts(violated, len(s)), sum(1 - s[r] + s[k] for r, k in violated)
    return c * min(C / len(pairs(y)), loss / (c @ c * norm))


def exact(s, y, norm, C):
    """The dual of the paper's problem, a box-constrained QP with a variable per pair."""
    if not pairs(y):
        return 0 * s
    A = np.column_stack([counts([pair], len(s)) for pair in pairs(y)])
    bounds = 0, C * norm / len(pairs(y))
    return A @ optimize.lsq_linear(A, y - s, bounds, method="bvls", tol=1e-14).x / norm


def mmp(s, y, norm, C):
    violated = [(r, k) for r, k in pairs(y) if s[r] <= s[k]]
    return counts(violated, len(s)) / max(1, len(violated))


def passive_aggressive(s, y, norm, C):
    return (2 * y - 1) * np.clip((1 - (2 * y - 1) * s) / norm, 0, C)


def smooth(s, y, norm, C):
    gradient = 0 * s
    for r in np.flatnonzero(y):
        rivals = [r, *np.flatnonzero(y == 0)]
        gradient[rivals] -= special.softmax(s[rivals])
        gradient[r] += 1
    return (gradient + logistic(s, y, norm, C)) / 2


def logistic(s, y, norm, C):
    return y - special.expit(s)


def slow_fit(step, X, Y, C, *, average=False, normalize=False, fit_intercept=False):
    if normalize:
        X = preprocessing.normalize(X)
    X = np.column_stack([X, np.full(len(X), 0.3 * fit_intercept)])
    W = np.zeros((Y.shape[1], X.shape[1]))
    squares, history = np.full(W.shape, 0.5), []
    for x, y in zip(X, Y, strict=True):
        if x.any():
            damping = np.append(np.full(len(x) - 1, 0.85 if step in (smooth, logistic) else 1), 1)
            change = np.outer(step((W * x * damping).sum(axis=1), y, x @ x, C), x)
            if step in (smooth, logistic):
                squares += change**2
                change = C * (change - 0.001 * W * np.append(x[:-1] != 0, 0)) / np.sqrt(squares)
            W = W + change
        history.append(W)
    W = np.average(history, axis=0, weights=np.arange(1, len(X) + 1)) if average else W
    return W[:, :-1], 0.3 * W[:, -1]


@pytest.mark.parametrize(
    ("step", "C", "expected"),
    [
        ("shared", 1, [1.775, 0.55, 0.45, -1.025]),
        ("shared", 0.1, [1.625, 0.25, 0.75, -0.875]),
        ("exact", 1, [1.5, 1, 0, -0.75]),
        ("exact", 0.1, [1.625, 0.1875, 0.75, -0.8125]),
    ],
)
def test_worked_example(step, C, expected):
    x, y = [[1, 2]], [[1, 1, 0, 0]]
    model = MLRPAClassifier(step=step, C=C).fit(x, y)
    model.coef_ = [[1.5, 0], [0, 0], [0, 0.5], [-0.25, -0.25]]
    assert_allclose(model.partial_fit(x, y).coef_ @ x[0], expected, atol=1e-14)


EXTRAS = {"average": True, "normalize": True, "fit_intercept": True}


@pytest.mark.parametrize("options", [{}, {"average": True}, {"fit_intercept": True}, EXTRAS])
@pytest.mark.parametrize(
    ("model", "step"),
    [
        (MLRPAClassifier(), shared),
        (MLRPAClassifier(C=0.05), shared),
        (MLRPAClassifier(step="exact", C=3), exact),
        (MLRPAClassifier(step="adaptive", C=0.2), smooth),
        (MMPClassifier(), mmp),
        (BRPAClassifier(C=0.1), passive_aggressive),
        (BRLogisticClassifier(C=0.2), logistic),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_pass_equals_the_slow_version(stream, model, step, options):
    X, Y = stream
    X = X * np.random.default_rng(0).normal(1, 0.3, X.shape)  # no margin is met exactly
    model = clone(model).set_params(**options, threshold=0).fit(X, Y)
    coef, intercept = slow_fit(step, X, Y, getattr(model, "C", None), **options)
    tolerance = 1e-5 if step in (smooth, logistic) else 1e-9  # rates are float32
    assert_allclose(model.coef_, coef, atol=tolerance)
    assert_allclose(model.intercept_, intercept, atol=tolerance)
    seen = preprocessing.normalize(X) if model.normalize else X
    assert_allclose(model.decision_function(X), seen @ model.coef_.T + model.intercept_, atol=1e-12)


@pytest.mark.parametrize("share", [0.02, 0.5])
@pytest.mark.parametrize(("model", "step"), [(MLRPAClassifier(), shared), (MMPClassifier(), mmp)])
def test_pairs_are_counted_alike_for_few_and_many_relevant_labels(model, step, share):
    generator = np.random.default_rng(1)
    X, Y = generator.normal(size=(12, 5)), (generator.random((12, 130)) < share).astype(int)
    assert_allclose(model.fit(X, Y).coef_, slow_fit(step, X, Y, 1)[0], atol=1e-10)


def test_perceptron_equals_scikit_learn(stream):
    X, Y = stream
    peer = Perceptron(fit_intercept=False, shuffle=False)
    expected = [clone(peer).partial_fit(X, y, [0, 1]).coef_[0] for y in Y.T]
    assert_allclose(BRPerceptronClassifier().fit(X, Y).coef_, expected)


def moves_of(s, y, force):
    moves, size = np.empty(len(s)), len(s) + 1
    scratch = np.empty((3, size)), np.empty((5, size), np.int64)
    exact_step(s, np.flatnonzero(y), force, moves, *scratch)
    return moves


@given(
    seed=st.integers(0, 10**6),
    n_labels=st.integers(2, 24),
    force=st.sampled_from([1e-4, 0.01, 0.125, 0.25, 1.0, 100.0]),
    ties=st.booleans(),
)
def test_exact_step_equals_a_qp_solver(seed, n_labels, force, ties):
    generator = np.random.default_rng(seed)
    for _ in range(5):
        s = generator.integers(-4, 5, n_labels) / 4 if ties else generator.normal(size=n_labels)
        y = generator.permutation(np.arange(n_labels) < generator.integers(1, n_labels)) * 1
        assert_allclose(moves_of(s, y, force), exact(s, y, 1, force * len(pairs(y))), atol=1e-8)


def test_exact_step_is_a_minimum_with_a_thousand_labels():
    generator = np.random.default_rng(0)
    s, y, force = generator.normal(size=1000), generator.random(1000) < 0.1, 0.003

    def objective(moves):
        z = s + moves
        return moves @ moves / 2 + force * np.maximum(0, 1 - z[y, None] + z[~y]).sum()

    best = moves_of(s, y, force)
    levels = np.unique((s + best - y).round(9), return_inverse=True)[1]
    for _ in range(30):
        nudge = 1e-6 * generator.normal(size=1000)
        assert objective(best) < min(objective(best + nudge), objective(best + nudge[levels]))


@pytest.mark.parametrize("step", ["shared", "exact", "adaptive"])
def test_float32_weights_stay_close(stream, step):
    X, Y = stream
    wide, narrow = (
        MLRPAClassifier(step=step, dtype=dtype, **EXTRAS).fit(sparse.csr_array(X), Y)
        for dtype in ("float64", np.float32)
    )
    assert narrow.coef_.dtype == np.float32
    assert_allclose(narrow.coef_, wide.coef_, atol=1e-4)
