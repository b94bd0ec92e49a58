import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from brute_force import codes, proba_of
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal._core import Answers
from skordinal.active import AOCECM
from skordinal.ordinal.kelmor import calibrated, cholesky, ridge

WORDS = np.array(["low", "medium", "high"])


def graded(n_rows=60, n_grades=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    return X, (X[:, 0] + X[:, 1] / 2).argsort().argsort() * n_grades // n_rows


def assert_same_model(first, second, X, atol=1e-8):
    assert_array_equal(first.classes_, second.classes_)
    assert_allclose(first.predict_proba(X), second.predict_proba(X), atol=atol)


@parametrize_with_checks(
    [
        KELMORClassifier(order="sorted"),
        KELMORClassifier(order="sorted", kernel="precomputed"),
        KELMORClassifier(order="sorted", n_components=50),
        KELMORClassifier(order="sorted", calibrate=True),
    ],
    expected_failed_checks=lambda model: (
        dict.fromkeys(
            ["check_n_features_in_after_fitting", "check_fit_score_takes_y"],
            "A precomputed kernel gains columns in partial_fit.",
        )
        if model.kernel == "precomputed"
        else {}
    ),
)
def test_estimator_checks(estimator, check):
    check(estimator)


def scaled_dot(a, b, scale):
    return scale * a @ b


@pytest.mark.filterwarnings("ignore:Singular matrix")
@pytest.mark.parametrize(
    "parameters",
    [
        *({"kernel": name} for name in ["rbf", "linear", "laplacian", "cosine", "chi2"]),
        {"kernel": "rbf", "gamma": None},
        {"kernel": "poly", "degree": 2, "coef0": 0.5},
        {"kernel": "sigmoid", "gamma": 0.5},
        {"kernel": "additive_chi2"},
        {"kernel": scaled_dot, "kernel_params": {"scale": 2.0}},
    ],
)
def test_fit_and_partial_fit_equal_kernel_ridge_on_the_codes(parameters):
    X, y = graded(40, n_grades=4)
    X = np.abs(X)
    weights = np.random.default_rng(1).uniform(0.2, 3, len(y))
    peer = KernelRidge(alpha=0.1, **{"gamma": 0.1, **parameters}).fit(X, codes(4)[y], weights)
    expected = proba_of(peer.predict(X + 0.1))

    model = KELMORClassifier(C=10, **parameters).fit(X, y, weights)
    assert_allclose(model.predict_proba(X + 0.1), expected, atol=1e-7)
    model = clone(model)
    for rows in np.split(np.arange(40), [1, 2, 5, 30, 31]):
        model.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    assert_allclose(model.predict_proba(X + 0.1), expected, atol=1e-7)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(-1, 3)), min_size=1, max_size=12))
def test_every_prefix_of_a_stream_with_repeats_and_new_grades_equals_a_fit(stream):
    points = graded(8)[0]
    X, y = points[[row for row, _ in stream]], np.array([grade for _, grade in stream])
    originals = X.copy(), y.copy()
    model = KELMORClassifier()
    for end in range(1, len(y) + 1):
        model.partial_fit(X[end - 1 : end], y[end - 1 : end])
        assert_same_model(model, KELMORClassifier().fit(X[:end], y[:end]), points)
    assert_array_equal(X, originals[0])
    assert_array_equal(y, originals[1])


def test_a_late_top_grade_gives_the_model_of_a_fresh_fit():
    X, y = graded()
    first, last = np.flatnonzero(y < 2), np.flatnonzero(y == 2)[:1]
    model = KELMORClassifier(order=WORDS.tolist()).fit(X[first], WORDS[y[first]])
    assert model.classes_.tolist() == ["low", "medium"]
    model.partial_fit(X[last], ["high"])
    rows = np.r_[first, last]
    assert_same_model(model, clone(model).fit(X[rows], WORDS[y[rows]]), X)


def test_the_model_does_not_alias_its_input():
    X, y = graded()
    model = KELMORClassifier().fit(given_rows := X.copy(), y)
    given_rows[:] = 0
    assert_same_model(model, KELMORClassifier().fit(X, y), X)


@pytest.mark.parametrize("kernel", [rbf_kernel, sigmoid_kernel])
def test_precomputed_kernel_with_partial_fit_and_zero_weights(kernel):
    X, y = graded()
    gram, weights = kernel(X, gamma=0.1), np.arange(60) % 4
    model = KELMORClassifier(kernel="precomputed").fit(gram[:40, :40], y[:40], weights[:40])
    with pytest.raises(ValueError, match="40 rows learnt before and the 20 new"):
        model.partial_fit(gram[40:, :40], y[40:])
    assert model.n_features_in_ == 40
    model.partial_fit(gram[40:], y[40:], sample_weight=weights[40:])
    named = KELMORClassifier(kernel=kernel.__name__.removesuffix("_kernel"))
    named.fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(model.predict_proba(gram), named.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize("n_components", [None, 20])
@pytest.mark.parametrize(
    "form", [sparse.csr_matrix, sparse.csc_array, pd.DataFrame, np.ndarray.tolist]
)
def test_the_form_of_the_input_does_not_matter(form, n_components):
    X, y = graded()
    dense = KELMORClassifier(n_components=n_components).fit(X[:10], y[:10])
    dense.partial_fit(X[10:], y[10:])
    model = clone(dense).fit(form(X[:10]), y[:10]).partial_fit(X[10:], y[10:])
    assert_allclose(model.predict_proba(form(X)), dense.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize(
    ("grades", "order"),
    [([3, 7, 20], None), ([-1, 0, 1], None), ([1.0, 1.5, 2.0],) * 2, (WORDS.tolist(),) * 2],
)
def test_any_grades_give_the_model_of_their_ranks(grades, order):
    X, y = graded()
    grades = np.array(grades)
    ranked = KELMORClassifier().fit(X, y)
    model = KELMORClassifier(order=order).fit(X, grades[y])
    assert_array_equal(model.predict(X * 1.5), grades[ranked.predict(X * 1.5)])
    assert_allclose(model.predict_proba(X), ranked.predict_proba(X)[:, grades.argsort()])


def test_a_cost_matrix_moves_predictions_away_from_the_dear_mistake():
    X, y = graded()
    costs = np.array([[0, 1, 1], [1, 0, 1], [500, 500, 0]])
    plain, careful = KELMORClassifier().fit(X, y), KELMORClassifier(cost=costs).fit(X, y)
    assert_array_equal(careful.predict(X), (plain.predict_proba(X) @ costs).argmin(axis=1))
    assert (careful.predict(X) == 2).sum() > (plain.predict(X) == 2).sum()


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_probabilities_far_from_the_data(kernel):
    X, y = graded(n_grades=4)
    y[0] = 4
    proba = KELMORClassifier(kernel=kernel).fit(X, y).predict_proba(np.full((2, 4), 1e6))
    assert_allclose(proba.sum(axis=1), 1)


def test_the_nearest_grade_seen_wins_on_a_long_scale():
    model = KELMORClassifier(order=range(40)).fit([[0.0], [1.0]], [0, 1])
    assert model.predict([[1e3]]).tolist() == [1]


def test_tied_grades_are_not_told_apart_by_rounding():
    X, y = graded(n_grades=4)
    model = KELMORClassifier(kernel="linear").fit(X, y)
    proba = np.sort(model.predict_proba(X))
    gaps = proba[:, -1] - proba[:, -2]
    assert (gaps == 0).any()
    assert not ((gaps > 0) & (gaps < 1e-11)).any()


def test_features_far_from_the_origin_lose_no_accuracy():
    X, y = graded()
    expected = KELMORClassifier().fit(X, y).predict_proba(X)
    assert_allclose(KELMORClassifier().fit(X + 1e7, y).predict_proba(X + 1e7), expected, atol=1e-5)


@pytest.mark.parametrize("C", [1e6, 1e9, 1e12, 1e15, 1e18, 1e300])
def test_conflicting_copies_with_a_huge_C_give_their_mean_or_an_error(C):
    X, y = np.array([[0.0], [0.0], [3.0], [6.0]]), [0, 2, 1, 2]
    if C > 1e9:
        with pytest.raises(ValueError, match="Lower C"):
            KELMORClassifier(C=C).fit(X, y)
    else:
        proba = KELMORClassifier(C=C).fit(X, y).predict_proba(X[:1])
        assert_allclose(proba[0], proba_of(codes(3)[[0, 2]].mean(axis=0)), atol=1e-4)


def test_a_huge_C_on_distinct_rows_interpolates():
    X, y = graded(12)
    proba = KELMORClassifier(C=1e300, gamma=1.0).fit(X, y).predict_proba(X)
    assert_allclose(proba, proba_of(codes(3)[y]), atol=1e-8)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[np.nan] * 4], ["low"], "NaN"),
        ([[np.inf] * 4], ["low"], "infinity"),
        ([[0.0] * 3], ["low"], "3 features"),
        ([[0.0] * 4], ["low", "low"], "inconsistent"),
        ([[0.0] * 4], ["huge"], "Unknown grade 'huge'"),
        *(([[0.0] * 4], [gap], "NaN, None or NA") for gap in [np.nan, None, pd.NA]),
    ],
)
def test_bad_rows_are_refused_and_change_nothing(X, y, message):
    rows, ranks = graded()
    model = KELMORClassifier(order=WORDS.tolist()).fit(rows, WORDS[ranks])
    before = pickle.loads(pickle.dumps(model))
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, y)
    assert_same_model(model, before, rows, atol=0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("C", value) for value in [0, -1, np.inf, np.nan, "1"]),
        *(("gamma", value) for value in [0, "scale"]),
        *(("n_components", value) for value in [0, 2.5, True]),
        ("kernel", "gauss"),
        ("degree", -1),
        ("coef0", None),
        ("kernel_params", 3),
        ("cost", "squared"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        KELMORClassifier(**{name: value}).fit(*graded())


def test_text_grades_need_an_order():
    X, y = graded()
    with pytest.raises(ValueError, match="order="):
        KELMORClassifier().fit(X, WORDS[y])


def test_a_kernel_that_overflows_is_refused():
    X, y = graded()
    with pytest.raises(ValueError, match="Scale the features"):
        KELMORClassifier(kernel="poly").fit(X * 1e120, y)


def test_an_exact_fit_that_cannot_fit_in_memory_names_the_option():
    with pytest.raises(MemoryError, match=r"1,000,000 rows needs 8,000\.0 GB.*n_components"):
        KELMORClassifier().fit(np.zeros((10**6, 1)), np.arange(10**6) % 3)


def test_grid_search_over_a_pipeline_and_a_precomputed_kernel():
    X, y = graded()
    pipeline = make_pipeline(StandardScaler(), KELMORClassifier(order=WORDS.tolist()))
    search = GridSearchCV(pipeline, {"kelmorclassifier__gamma": [0.1, 1e3]}, error_score="raise")
    assert search.fit(X, WORDS[y]).best_params_ == {"kelmorclassifier__gamma": 0.1}
    assert_allclose(
        cross_val_score(KELMORClassifier(kernel="precomputed"), rbf_kernel(X, gamma=0.1), y),
        cross_val_score(KELMORClassifier(), X, y),
    )


def test_predictions_in_blocks_equal_those_made_together():
    X, y = graded(5000)
    model = KELMORClassifier().fit(X[:300], y[:300])
    peer = KernelRidge(alpha=0.01, kernel="rbf", gamma=0.1).fit(X[:300], codes(3)[y[:300]])
    assert_allclose(model.predict_proba(X), proba_of(peer.predict(X)), atol=1e-8)


class TestLowRank:
    def test_equals_ridge_on_nystroem_features(self):
        X, y = graded(2500)
        weights = np.arange(2500) % 3
        model = KELMORClassifier(n_components=30).fit(X, y, weights)
        landmarks = model._model.ridge.basis
        values, vectors = np.linalg.eigh(rbf_kernel(landmarks, gamma=0.1))
        features = rbf_kernel(X, landmarks, gamma=0.1) @ vectors / np.sqrt(values)
        normal = features.T * weights @ features + np.eye(30) / 100
        outputs = features @ np.linalg.solve(normal, features.T * weights @ codes(3)[y])
        assert_allclose(model.predict_proba(X), proba_of(outputs), atol=1e-7)

    def test_is_exact_up_to_n_components_rows(self):
        X, y = graded()
        assert_same_model(
            KELMORClassifier(n_components=60).fit(X, y), KELMORClassifier().fit(X, y), X, atol=0
        )

    def test_is_exact_if_the_landmarks_span_the_kernel(self):
        X, y = graded()
        low_rank = KELMORClassifier(kernel="linear", n_components=20).fit(X, y)
        assert_same_model(low_rank, KELMORClassifier(kernel="linear").fit(X, y), X)

    def test_batches_matter_only_through_the_one_that_fixes_the_landmarks(self):
        X, y = graded(200)
        y[-1] = -5
        model = (
            KELMORClassifier(n_components=20).fit(X[:15], y[:15]).partial_fit(X[15:50], y[15:50])
        )
        other = clone(model).fit(X[:50], y[:50]).partial_fit(X[50:], y[50:])
        for row in range(50, 200):
            model.partial_fit(X[[row]], y[[row]])
        assert_same_model(model, other, X)

    def test_memory_is_constant(self):
        X, y = graded(3000)
        model = KELMORClassifier(n_components=20).fit(X[:100], y[:100])
        size = len(pickle.dumps(model))
        assert len(pickle.dumps(model.partial_fit(X, y))) == pytest.approx(size, abs=100)

    def test_landmarks_cover_a_table_sorted_by_grade(self):
        X, y = graded(1000)
        order = X[:, 0].argsort()
        assert (
            KELMORClassifier(n_components=30, gamma=0.3).fit(X[order], y[order]).score(X, y) > 0.85
        )

    def test_an_indefinite_kernel_is_refused(self):
        with pytest.raises(ValueError, match="n_components needs"):
            KELMORClassifier(kernel="sigmoid", n_components=20).fit(*graded())


@pytest.mark.parametrize("n_components", [None, 60])
def test_calibration_tames_noisy_grades_and_partial_fit_still_equals_fit(n_components, monkeypatch):
    monkeypatch.setattr(calibrated, "_MOST_ROWS", 128)
    X, y = graded(2300)
    y = np.where(np.random.default_rng(1).random(len(y)) < 0.4, np.roll(y, 1), y)
    paper = KELMORClassifier(n_components=n_components)
    model = clone(paper).set_params(calibrate=True)
    before, after = (
        log_loss(y[300:], each.fit(X[:300], y[:300]).predict_proba(X[300:]))
        for each in (paper, model)
    )
    assert after < np.log(3) < before
    confidence = model.predict_proba(X[300:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[300:], y[300:]), abs=0.1)
    if n_components is None:
        stream = clone(model)
        for rows in np.split(np.arange(300), [1, 2, 100, 129]):
            stream.partial_fit(X[rows], y[rows])
        assert_same_model(stream, model, X, atol=1e-6)


def test_calibration_does_not_change_what_aocecm_asks():
    X, y = graded(80)
    asked = []
    for model in (KELMORClassifier(), KELMORClassifier(calibrate=True)):
        learner = OrdinalLearner(X, order=range(3), estimator=model, strategy=AOCECM())
        asked.append(learner.teach(range(12), y[:12]).query(4).tolist())
    assert asked[0] == asked[1]


def test_held_out_probabilities_equal_refits_without_each_row():
    X, y = graded(12)
    blank, answers = KELMORClassifier()._new_model(3), Answers.of(np.arange(12), y)
    refits = [
        blank.taught(X, answers[answers.rows != row], 0).predict_proba(X[[row]])[0]
        for row in range(12)
    ]
    assert_allclose(blank.taught(X, answers, 0).held_out_proba(X, answers), refits, atol=1e-8)


def test_a_large_fit_says_what_it_costs_and_then_a_row_costs_no_second_matrix(monkeypatch):
    monkeypatch.setattr(ridge, "_LARGE", 500)
    monkeypatch.setattr(cholesky, "_FIRST_RUN", 400)
    monkeypatch.setattr(cholesky, "_LATER_RUNS", 3)
    X, y = graded(610)
    with pytest.warns(UserWarning, match="600 rows holds 0.0 GB.*n_components"):
        model = KELMORClassifier().fit(X[:600], y[:600])
    tracemalloc.start()
    for rows in np.split(np.arange(600, 610), [1, 2, 4, 5]):
        model.partial_fit(X[rows], y[rows])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 600**2 / 5
    peer = KernelRidge(alpha=0.01, kernel="rbf", gamma=0.1).fit(X, codes(3)[y])
    assert_allclose(model.predict_proba(X), proba_of(peer.predict(X)), atol=1e-7)
