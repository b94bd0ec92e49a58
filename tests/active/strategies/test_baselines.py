"""Each baseline against a slow, literal version of its definition."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from skactiveml.classifier import ParzenWindowClassifier
from skactiveml.pool import CostEmbeddingAL, ProbabilisticAL
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from skordinal import OrdinalLearner, REDSVMClassifier
from skordinal._core import Answers, GradeScale
from skordinal.active import ALCE, ALOR, FISTA, IGS, MCSVMA, LogitA, McPAL, Pool
from skordinal.active.strategies._fista import importance

BASELINES = [ALCE, ALOR, FISTA, IGS, LogitA, McPAL, MCSVMA]
K, N_LABELS = 4, 16

_rng = np.random.default_rng(0)
X = _rng.normal(size=(120, 3))
y = np.digitize(X[:, 0] + 0.5 * X[:, 1] + 0.3 * _rng.normal(size=len(X)), [-0.7, 0, 0.7])
LABELLED, REST = np.arange(N_LABELS), np.arange(N_LABELS, len(X))


def pool_of(X=X, labelled=LABELLED, ranks=y, n_grades=K):
    answers = Answers.of(labelled, ranks[labelled])
    return Pool(X, answers, GradeScale(range(n_grades)), np.delete(np.arange(len(X)), labelled))


def scores(strategy, pool=None):
    pool = pool or pool_of()
    return strategy.score(pool, None, pool.candidates, np.random.default_rng(0))


def learner_of(strategy, X=X, estimator=None, labelled=LABELLED):
    estimator = estimator or REDSVMClassifier()
    learner = OrdinalLearner(X, order=range(K), estimator=estimator, strategy=strategy)
    if len(labelled):
        learner.teach(labelled, y[labelled])
    return learner


def run(learner, n_queries, batch_size=1):
    picks = []
    for _ in range(n_queries):
        rows = learner.query(batch_size)
        learner.teach(rows, y[rows])
        picks += rows.tolist()
    return picks


def with_gaps():
    return np.where(np.arange(len(y)) < N_LABELS, y, np.nan)


@pytest.mark.parametrize(
    ("estimator", "gamma"), [(REDSVMClassifier(gamma=1.0), 1.0), (GaussianNB(), 0.1)]
)
def test_alor_asks_for_the_rows_nearest_a_threshold(estimator, gamma):
    gram = rbf_kernel(X, X[LABELLED], gamma=gamma)
    items = np.kron(gram, np.ones((K - 1, K - 1))) + np.kron(np.ones_like(gram), np.eye(K - 1))
    above = (y[LABELLED, None] > np.arange(K - 1)).ravel()
    svc = SVC(C=100, kernel="precomputed").fit(items[: len(above)], above)
    nearest = np.abs(svc.decision_function(items)).reshape(len(X), -1).min(axis=1)
    picks = learner_of(ALOR(), estimator=estimator).query(5)
    assert_allclose(nearest[picks], np.sort(nearest[REST])[:5], atol=3e-3)


@pytest.mark.parametrize("labelled", [LABELLED, [y.argmin(), y.argmax()]])
def test_igs_batch_is_greedy_in_distance_times_disagreement(labelled):
    predicted = LinearRegression().fit(X[labelled], y[labelled]).predict(X)
    known, expected = {row: y[row] for row in labelled}, []
    for _ in range(5):
        gaps = [np.linalg.norm(X - X[i], axis=1) * abs(predicted - r) for i, r in known.items()]
        expected.append(np.min(gaps, axis=0).argmax())
        known[expected[-1]] = predicted[expected[-1]]
    assert learner_of(IGS(), labelled=labelled).query(5).tolist() == expected


def test_igs_explores_by_distance_until_it_has_seen_two_grades():
    assert_allclose(scores(IGS(), pool_of(labelled=[0])), np.linalg.norm(X[1:] - X[0], axis=1))


def mcsvma_by_the_book(n_queries, refit):
    """Yield the rule used, and the rows' values under it; be sent the pick."""
    labelled, taken, rule, grade = list(LABELLED), list(LABELLED), 0, 0
    for _ in range(n_queries):
        svms = [SVC(C=100, gamma=0.1).fit(X[labelled], y[labelled] == k) for k in range(K)]
        h = np.column_stack([svm.decision_function(X) for svm in svms])
        rest = np.delete(np.arange(len(X)), taken)
        rules = [
            {i: h[i].std() * K**0.5 for i in rest if (h[i] < 0).all()},
            {i: p.std() * len(p) ** 0.5 for i in rest if len(p := h[i][h[i] > 0]) > 1},
            {i: abs(h[i, grade]) for i in rest},
        ]
        while not rules[rule]:
            rule = (rule + 1) % 3
        pick = yield rule, rules[rule]
        taken.append(pick)
        labelled = taken if refit else labelled
        rule, grade = (rule + 1) % 3, (grade + (rule == 2)) % K
    yield None, None


@pytest.mark.parametrize("batch", [False, True])
def test_mcsvma_rotates_through_its_rules_and_skips_empty_ones(batch):
    n_queries = 45 if batch else 15
    learner = learner_of(MCSVMA())
    picks = learner.query(n_queries) if batch else run(learner, n_queries)
    book, used = mcsvma_by_the_book(n_queries, refit=not batch), []
    rule, values = next(book)
    for pick in picks:
        assert values[pick] == pytest.approx(min(values.values()), abs=5e-3)
        used.append(rule)
        rule, values = book.send(pick)
    assert set(used) == {0, 1, 2}
    if batch:
        assert used != [turn % 3 for turn in range(n_queries)]


@pytest.mark.parametrize("shortcut", [True, False])
@pytest.mark.parametrize("density", [True, False])
def test_mcpal_scores_are_those_of_scikit_activeml(shortcut, density):
    _, expected = ProbabilisticAL(prior=1, m_max=1).query(
        X,
        with_gaps(),
        ParzenWindowClassifier(classes=range(K)),
        utility_weight=rbf_kernel(X).mean(axis=1) if density else None,
        return_utilities=True,
    )
    actual = scores(McPAL(density=density, shortcut=shortcut))
    assert_allclose(actual, expected[0, REST], atol=1e-12)


def test_mcpal_survives_counts_that_underflow_the_beta_function():
    close = np.append(np.zeros(3000), [0.0, 3.0])[:, None]
    pool = pool_of(close, np.arange(3000), np.arange(3000) % K)
    near, far = scores(McPAL(shortcut=False), pool)
    assert near == pytest.approx(0.75 / 3005)
    assert far > 100 * near


@pytest.mark.parametrize("cost", ["absolute", None, np.triu(np.full((K, K), 4), 1) + 1 - np.eye(K)])
def test_alce_scores_are_those_of_scikit_activeml(cost):
    matrix = abs(np.subtract.outer(range(K), range(K))) if isinstance(cost, str) else cost
    theirs = CostEmbeddingAL(range(K), cost_matrix=matrix, mds_params={"random_state": 0})
    expected = theirs.query(X, with_gaps(), return_utilities=True)[1][0, REST]
    assert_allclose(scores(ALCE(cost=cost)), expected, atol=1e-6)


def test_alce_shortcut_changes_no_pick_even_with_unseen_grades():
    start = [y.argmin(), y.argmax()]
    fast, full = (learner_of(ALCE(shortcut=flag), labelled=start) for flag in (True, False))
    assert run(fast, 3) == run(full, 3)


@pytest.mark.parametrize("labelled", [LABELLED, LABELLED[y[LABELLED] != 0], [0]])
def test_logita_score_is_the_fall_in_the_trace_of_the_inverse_information(labelled):
    Z, ranks = np.column_stack([X, np.ones(len(X))]), y[labelled]
    beta = np.zeros((K - 1, Z.shape[1]))
    for k in range(K - 1):
        if k in ranks and k + 1 in ranks:
            pair = np.isin(ranks, [k, k + 1])
            logit = LogisticRegression(fit_intercept=False, tol=1e-10)
            beta[k] = logit.fit(Z[labelled][pair], ranks[pair]).coef_[0]

    def information(z):
        theta, pi = expit(beta @ z), softmax(np.append(0, np.cumsum(beta @ z)))
        diagonal = pi[1:] * (1 - theta)
        beside = -diagonal[:-1] * theta[1:]
        return np.kron(np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1), np.outer(z, z))

    M = 1e-3 * np.eye(beta.size) + sum(map(information, Z[labelled]))
    pool = pool_of(labelled=labelled)
    after = np.array([np.linalg.inv(M + information(z)).trace() for z in Z[pool.candidates]])
    # Regressions kept from other labels must not be reused.
    earlier = pool_of(labelled=np.arange(N_LABELS - 1))
    scores(LogitA(), earlier)
    pool.state.update(earlier.state)
    assert_allclose(scores(LogitA(), pool), np.linalg.inv(M).trace() - after, rtol=1e-4)


def test_logita_refuses_a_model_too_large_to_invert():
    with pytest.raises(ValueError, match="PCA"):
        scores(LogitA(), pool_of(np.zeros((20, 2000))))


def test_fista_follows_the_iteration_on_the_full_square_problem():
    A, groups, penalty = X[:30], np.arange(30) % 3, 2.0
    L = np.linalg.norm(A, 2) ** 2
    W, V, t = np.zeros((30, 30)), np.zeros((30, 30)), 1.0
    for _ in range(40):
        Z = V - A @ (A.T @ V - A.T) / L
        a, cut = np.linalg.norm(Z, axis=1), np.zeros(30)
        for group in range(3):
            ranked = sorted(a[groups == group], reverse=True)
            for j, value in enumerate(ranked, start=1):
                if value > (delta := sum(ranked[:j]) / (j + L / penalty)):
                    cut[groups == group] = delta
        new, t_new = Z * np.maximum(0, 1 - cut / a)[:, None], (1 + np.sqrt(1 + 4 * t**2)) / 2
        W, V, t = new, new + (t - 1) / t_new * (new - W), t_new
    norms, actual = np.linalg.norm(W, axis=1), importance(A, groups, penalty, 40)
    assert 0 < np.count_nonzero(norms) < 30
    assert_allclose(np.maximum(actual, 0), norms, atol=1e-10)
    assert_array_equal(np.argsort(actual), np.lexsort((a, norms)))


def test_fista_finds_the_only_row_that_spans_a_direction_and_ignores_labels():
    flat = X * [1, 1, 0]
    flat[77] = [0, 0, 8]
    ranking = learner_of(FISTA(), flat, labelled=[]).query(8).tolist()
    assert 77 in ranking[:K]
    assert run(learner_of(FISTA(), flat, labelled=[]), 8) == ranking


@pytest.mark.parametrize("strategy", BASELINES)
@pytest.mark.parametrize("rows", [X[:3].repeat(4, axis=0), np.zeros((12, 2))], ids=["copies", "0"])
def test_from_a_cold_start_to_the_last_of_a_pool_of_repeated_rows(strategy, rows):
    learner = learner_of(strategy(), rows, labelled=[])
    assert sorted(run(learner, 3) + run(learner, 1, 7) + run(learner, 2)) == list(range(12))


@pytest.mark.parametrize("strategy", BASELINES)
def test_asking_twice_or_pickling_changes_nothing(strategy):
    learner = learner_of(strategy())
    run(learner, 2)
    copy = pickle.loads(pickle.dumps(learner))
    assert_array_equal(learner.query(3), learner.query(3))
    assert run(learner, 3) == run(copy, 3)


@pytest.mark.parametrize("strategy", [ALCE, FISTA, IGS, LogitA, McPAL, MCSVMA])
@pytest.mark.parametrize(("answers", "n_grades"), [(([0], [1], [2]), K), (([0], [0]), 1)])
def test_only_a_range_or_a_scale_of_one_grade(strategy, answers, n_grades):
    pool = Pool(X, Answers.of(*answers), GradeScale(range(n_grades)), REST)
    chosen = strategy().select(pool, None, 3, np.random.default_rng(0))
    assert len(set(chosen.rows)) == 3
    assert np.isfinite(chosen.scores).all()


@pytest.mark.parametrize(
    ("strategy", "named"),
    [
        (ALCE(cost=np.zeros((K, K))), "every cost is 0"),
        (ALCE(cost="squared"), "cost"),
        (ALCE(shortcut="no"), "shortcut"),
        (FISTA(penalty=0), "penalty"),
        (FISTA(n_iter=2.5), "n_iter"),
        (LogitA(ridge=0), "ridge"),
        (McPAL(gamma=-1), "gamma"),
        (MCSVMA(C=np.nan), "C"),
    ],
)
def test_a_bad_parameter_is_named_before_any_query(strategy, named):
    with pytest.raises(ValueError, match=named):
        learner_of(strategy)
