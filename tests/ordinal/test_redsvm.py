import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from skordinal import REDSVMClassifier
from skordinal.ordinal.redsvm import smo
from skordinal.ordinal.redsvm.model import REDSVMModel


def sample(seed=0, n_rows=60, n_grades=4):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    order = np.argsort(X[:, 0] + X[:, 1] ** 2 + 0.5 * rng.normal(size=n_rows))
    return X, np.argsort(order) * n_grades // n_rows


def libsvm_margins(X, ranks, n_grades, X_new, *, C=100.0, kernel="rbf", weights=None):
    """The definition: one SVC on the kernel of the items, written out."""
    k = n_grades - 1

    def items(A):
        gram = pairwise_kernels(A, X, kernel, filter_params=True, gamma=0.1)
        return np.kron(gram, np.ones((k, k))) + np.kron(np.ones_like(gram), np.eye(k))

    above = (ranks[:, None] > np.arange(k)).ravel()
    weights = None if weights is None else np.repeat(weights, k)
    svc = SVC(C=C, kernel="precomputed", tol=1e-5).fit(items(X), above, weights)
    return svc.decision_function(items(X_new)).reshape(-1, k)


@parametrize_with_checks([REDSVMClassifier(order="sorted")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "laplacian"])
@pytest.mark.parametrize("C", [0.01, 100.0])
def test_margins_are_those_of_libsvm(kernel, C):
    (X, y), (X_new, _) = sample(), sample(1)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    model = REDSVMClassifier(C=C, kernel=kernel, tol=1e-6).fit(X, y, weights)
    expected = libsvm_margins(X, y, 4, X_new, C=C, kernel=kernel, weights=weights)
    assert_allclose(model._model.decision_values(X_new), expected, atol=5e-3)


def test_probabilities_and_the_published_rule():
    (X, y), (X_new, _) = sample(), sample(1, 300)
    margins = libsvm_margins(X, y, 4, X_new)
    model = REDSVMClassifier(cost="absolute", tol=1e-6).fit(X, y)
    expected = np.diff(np.sort(expit(-margins)), prepend=0, append=1)
    assert_allclose(model.predict_proba(X_new), expected, atol=1e-3)
    assert_array_equal(model.predict(X_new), (margins > 0).sum(axis=1))


@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(2, 6), st.sampled_from([0.1, 100]))
def test_solution_is_optimal_with_repeats_conflicts_and_unseen_grades(seed, n_rows, n_grades, C):
    rng = np.random.default_rng(seed)
    gram = rbf_kernel(rng.integers(3, size=(n_rows, 2)), gamma=0.3)
    above = rng.integers(n_grades, size=(n_rows, 1)) > np.arange(n_grades - 1)
    coefficients, offsets, beta = smo.solve(gram, above, np.full(n_rows, float(C)))
    targets = np.where(above, 1, -1)
    multipliers, margins = beta * targets, ((gram @ coefficients)[:, None] + offsets) * targets
    assert abs(beta.sum()) < 1e-9
    assert ((multipliers >= 0) & (multipliers <= C)).all()
    assert (margins[multipliers < C] > 1 - 1e-3).all()
    assert (margins[multipliers > 0] < 1 + 1e-3).all()


def test_partial_fit_in_any_order_equals_fit_even_when_a_grade_is_new():
    X, y = sample()
    model = REDSVMClassifier().fit(X[y != 1], y[y != 1]).partial_fit(X[y == 1], y[y == 1])
    assert_array_equal(model.predict_proba(X), REDSVMClassifier().fit(X, y).predict_proba(X))


def test_warm_start_agrees_with_a_cold_fit_and_leaves_the_earlier_model_alone():
    X, y = sample()
    first = warm = REDSVMModel(4, warm_start=True).extended(X[:5], y[:5])
    beta = first.solution.beta.copy()
    for row in range(5, len(y)):
        warm = warm.extended(X[[row]], y[[row]])
    assert_allclose(warm.decision_values(X), libsvm_margins(X, y, 4, X), atol=0.02)
    assert_array_equal(first.solution.beta, beta)


def test_sparse_and_precomputed_input_give_the_dense_model():
    X, y = sample()
    X[np.abs(X) < 0.5] = 0
    expected = cross_val_predict(REDSVMClassifier(tol=1e-8), X, y, method="predict_proba")
    for kernel, data in [("rbf", sparse.csc_array(X)), ("precomputed", rbf_kernel(X, gamma=0.1))]:
        model = REDSVMClassifier(kernel=kernel, tol=1e-8)
        proba = cross_val_predict(model, data, y, method="predict_proba")
        assert_allclose(proba, expected, atol=1e-5)


@pytest.mark.parametrize("order", [["low", "medium", "high"], [3, 7, 20], [-1, 0, 1], [1, 1.5, 2]])
def test_any_grades_give_the_model_of_their_ranks(order):
    X, ranks = sample(n_grades=3)
    grades = np.array(order)
    expected = grades[REDSVMClassifier().fit(X, ranks).predict(X)]
    assert_array_equal(REDSVMClassifier(order=order).fit(X, grades[ranks]).predict(X), expected)


@pytest.mark.parametrize("seen", [[0], [2], [4], [0, 4], [1, 2]])
def test_unseen_grades_and_far_rows_get_proper_probabilities(seen):
    X = np.array(seen, dtype=float)[:, None]
    model = REDSVMModel(5).extended(X, np.array(seen))
    proba = model.predict_proba(np.vstack([X, [[1e6]]]))
    assert (proba >= 0).all()
    assert_allclose(proba.sum(axis=1), 1)
    assert_array_equal((model.decision_values(X) > 0).sum(axis=1), seen)


@pytest.mark.parametrize("bad", [{"C": 0}, {"tol": -1}, {"gamma": "big"}, {"kernel": "round"}])
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        REDSVMClassifier(**bad).fit(*sample())


def test_a_precomputed_kernel_must_be_square():
    with pytest.raises(ValueError, match="square"):
        REDSVMClassifier(kernel="precomputed").fit(*sample())


def test_giving_up_warns(monkeypatch):
    monkeypatch.setattr(smo, "_MAX_CALLS", 1)
    X, y = sample()
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        REDSVMClassifier(kernel="linear").fit(1000 * X, y)


def test_a_fit_too_large_for_memory_is_refused_and_loses_nothing():
    X, y = sample()
    model = REDSVMClassifier().fit(X, y)
    before = model.predict_proba(X)
    n_rows = 300_000  # A Gram matrix of 720 GB.
    with pytest.raises(MemoryError, match="sample of the rows"):
        model.fit(np.arange(n_rows)[:, None], np.arange(n_rows) % 3)
    assert_array_equal(model.predict_proba(X), before)
