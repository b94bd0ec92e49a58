import pickle
import tracemalloc

import numpy as np
import pytest
from brute_force import aocecm_scores
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal._core import Answers, GradeScale
from skordinal.active import AOCECM, Engine
from skordinal.active.strategies import _aocecm
from skordinal.datasets import fetch_ordinal


def graded(n_rows, n_grades, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, 5))
    return X, (X[:, 0] + X[:, 1] ** 2 / 2).argsort().argsort() * n_grades // n_rows


def taught(X, y, labelled, strategy, estimator=None, n_grades=None):
    engine = Engine(X, GradeScale(range(n_grades or y.max() + 1)), estimator, strategy, 0)
    engine.add(Answers.of(labelled, y[labelled]))
    return engine


def assert_brute_force(engine, X, y, labelled, **options):
    chosen = engine.query(1)
    expected = aocecm_scores(
        X, labelled, y[labelled], chosen.shortlist, len(engine.scale), **options
    )
    assert np.quantile(np.abs(chosen.utilities[0] - expected), 0.99) < 1e-4
    assert expected[chosen.shortlist == chosen.rows[0]] > expected.max() - 1e-5


@pytest.mark.parametrize("n_grades", [2, 3, 6, 10])
def test_scores_equal_retraining_for_every_candidate_and_grade(n_grades):
    X, y = graded(150, n_grades)
    labelled = np.arange(15)
    engine = taught(X, y, labelled, AOCECM(subset=None if n_grades == 3 else "kmeans"))
    assert_brute_force(engine, X, y, labelled)


@pytest.mark.threads
@pytest.mark.parametrize("name", ["Machine", "Stock", "Computer"])
def test_scores_equal_retraining_on_real_data(name, data_dir):
    X, y = fetch_ordinal(name, return_X_y=True)
    X, y = scale(X), np.unique(y, return_inverse=True)[1]
    labelled = np.random.default_rng(0).choice(len(X), 40, replace=False)
    assert_brute_force(taught(X, y, labelled, AOCECM()), X, y, labelled)


@pytest.mark.parametrize("trade_off", [0, 0.4, 1])
def test_scores_with_an_asymmetric_cost_matrix(trade_off):
    X, y = graded(140, 3)
    costs, labelled = np.array([[0, 1, 2.5], [4, 0, 1], [9, 3, 0]]), np.arange(12)
    engine = taught(X, y, labelled, AOCECM(trade_off=trade_off, cost=costs))
    assert_brute_force(engine, X, y, labelled, trade_off=trade_off, costs=costs)


@pytest.mark.parametrize("kernel", ["linear", "poly", "sigmoid"])
def test_look_ahead_uses_the_estimators_kernel(kernel):
    X, y = graded(80, 4)
    labelled = np.arange(14)
    engine = taught(X, y, labelled, AOCECM(), KELMORClassifier(kernel=kernel, C=10))

    def values(A, B):
        return pairwise_kernels(A, B, kernel, filter_params=True, gamma=0.1)

    assert_brute_force(engine, X, y, labelled, C=10, kernel=values)


def test_look_ahead_of_a_low_rank_model():
    X, y = graded(200, 4)
    labelled = np.arange(30)
    engine = taught(X, y, labelled, AOCECM(), KELMORClassifier(n_components=12))
    ridge = engine.model().ridge
    inverse = np.linalg.inv(ridge.kernel(ridge.basis, ridge.basis))

    def nystroem(A, B):
        return ridge.kernel(A, ridge.basis) @ inverse @ ridge.kernel(ridge.basis, B)

    assert_brute_force(engine, X, y, labelled, kernel=nystroem)


@pytest.mark.parametrize("sample_size", [None, 100])
def test_a_score_does_not_depend_on_the_other_candidates(sample_size):
    X, y = graded(400, 3)
    engine = taught(X, y, np.arange(10), AOCECM(subset=None, sample_size=sample_size))
    every, some = engine.query(1), engine.query(1, np.arange(50, 60))
    scores = dict(zip(every.shortlist, every.utilities[0], strict=True))
    assert_allclose(some.utilities[0], [scores[row] for row in some.shortlist], atol=1e-7)


def test_what_is_kept_between_queries_follows_new_and_corrected_answers():
    X, y = graded(300, 4)
    engine, labelled = taught(X, y, np.arange(3), AOCECM()), [0, 1, 2]
    for step in range(50):
        rows = engine.query(1 + step % 2).rows
        engine.add(Answers.of(rows, y[rows]))
        labelled += rows.tolist()
    assert_brute_force(engine, X, y, labelled)
    y[0] = 3 - y[0]
    engine.hold(Answers.of(labelled, y[labelled]))
    assert_brute_force(engine, X, y, labelled)
    assert_brute_force(pickle.loads(pickle.dumps(engine)), X, y, labelled)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("batch_size", [1, 4])
def test_the_first_look_drops_candidates_but_not_the_winners(kernel, batch_size, monkeypatch):
    X, y = graded(2000, 4)
    engines = [
        taught(X, y, np.arange(n), AOCECM(), KELMORClassifier(kernel=kernel)) for n in (20, 40, 60)
    ]
    quick = [engine.query(batch_size) for engine in engines]
    monkeypatch.setattr(_aocecm, "_PILOT_SHARE", 0)
    for chosen, engine in zip(quick, engines, strict=True):
        full = engine.query(batch_size)
        assert len(chosen.shortlist) < len(full.shortlist)
        assert_array_equal(chosen.rows, full.rows)
        assert_allclose(chosen.scores, full.scores, atol=1e-9)


def test_a_batch_takes_the_middle_of_each_group_without_a_label():
    corners = 10.0 * np.eye(5)
    X = np.concatenate([corners, corners + 0.1, corners - 0.1])
    chosen = taught(X, np.arange(15) % 5, np.array([5, 11]), AOCECM()).query(3)
    assert sorted(chosen.rows) == sorted(chosen.shortlist) == [2, 3, 4]


@given(
    points=st.lists(st.integers(0, 3), min_size=2, max_size=14),
    batch_size=st.integers(1, 7),
    sample_size=st.sampled_from([None, 2]),
    n_grades=st.integers(1, 4),
)
def test_a_pool_of_copies_is_labelled_to_its_last_row(points, batch_size, sample_size, n_grades):
    X, y = np.array(points, float)[:, None], np.arange(len(points)) % n_grades
    engine = taught(X, y, np.arange(0), AOCECM(sample_size=sample_size), n_grades=n_grades)
    picked = []
    while left := len(X) - len(picked):
        chosen = engine.query(min(batch_size, left))
        assert np.isfinite(chosen.scores).all()
        engine.add(Answers.of(chosen.rows, y[chosen.rows]))
        picked += chosen.rows.tolist()
    assert sorted(picked) == list(range(len(X)))
    with pytest.raises(ValueError, match="nothing is unlabelled"):
        engine.query(1)


def test_a_batch_of_seven_from_copies_of_three_points():
    X = np.r_[[[9.0]], np.tile([[0.0], [1.0], [2.0]], (3, 1))]
    rows = taught(X, np.arange(10) % 3, np.array([0]), AOCECM()).query(7).rows
    assert len(set(rows) - {0}) == 7


def test_another_classifier_gets_the_picks_of_a_default_kelmor():
    X, y = graded(100, 3)
    picks = [
        taught(X, y, np.arange(9), AOCECM(), estimator).query(3).rows
        for estimator in [KELMORClassifier(), SVC()]
    ]
    assert_array_equal(*picks)


def test_picks_depend_on_neither_the_global_seed_nor_the_order_of_rows():
    X, y = graded(300, 3)
    picks = []
    for seed in range(2):
        np.random.seed(seed)  # noqa: NPY002
        order = np.random.default_rng(seed).permutation(300)
        engine = taught(X[order], y[order], order.argsort()[:9], AOCECM(sample_size=100))
        picks.append(order[engine.query(3).rows])
    assert_array_equal(*picks)


@pytest.mark.parametrize("seed", range(10))
def test_a_top_grade_that_the_first_labels_miss_is_found(seed):
    X, y = graded(500, 5, seed)
    learner = OrdinalLearner(X, estimator=KELMORClassifier(order=range(5)), strategy=AOCECM())
    rows = np.flatnonzero(y < 3)[:4].tolist()
    learner.teach(rows, y[rows])
    for _ in range(20):
        rows += learner.query().tolist()
        learner.teach(rows[-1:], y[rows[-1:]])
    assert 4 in y[rows]


@pytest.mark.parametrize("seed", range(5))
def test_a_group_that_most_samples_miss_is_still_considered(seed):
    X, y = graded(30_000, 3, seed)
    X[-15:] += 5
    engine, considered = taught(X, y, np.arange(10), AOCECM(sample_size=1000)), []
    for _ in range(20):
        chosen = engine.query(1)
        considered += chosen.shortlist.tolist()
        engine.add(Answers.of(chosen.rows, y[chosen.rows]))
    assert max(considered) >= len(X) - 15


def test_memory_does_not_grow_with_the_square_of_the_pool():
    X, y = graded(4000, 2)
    engine = taught(X, y, np.arange(9), AOCECM(subset=None))
    engine.query(1, np.array([20]))
    tracemalloc.start()
    engine.query(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(X) ** 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("trade_off", value) for value in [-0.1, 1.1, np.nan, "high"]),
        *(("sample_size", value) for value in [0, 0.5]),
        ("subset", "all"),
        ("cost", np.ones((2, 2))),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        taught(*graded(20, 3), np.arange(3), AOCECM(**{name: value}))
