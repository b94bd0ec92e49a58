import numpy as np
import pytest

from skordinal import OrdinalLearner
from skordinal.active import ExpectedCostReduction, RandomSampling
from skordinal.active.strategies._expected_cost import _draw


def test_it_beats_random_rows(pool):
    pool.y[:] = np.array(pool.order)[np.digitize(pool.X @ [1, 0.5, 0], [-0.8, 0, 0.8])]
    errors = {}
    for strategy in (ExpectedCostReduction, RandomSampling):
        learners = [pool.learner(strategy=strategy(), random_state=seed) for seed in range(4)]
        for learner in learners:
            pool.label(learner, 35)
        errors[strategy] = np.mean([each.predict(pool.X) != pool.y for each in learners])
    assert errors[ExpectedCostReduction] < 0.8 * errors[RandomSampling]


def test_a_cost_matrix_draws_queries_to_the_dear_boundary(pool):
    for cut, position in [(0, -0.8), (2, 0.8)]:
        side = np.arange(4) > cut
        strategy = ExpectedCostReduction(cost=side[:, None] != side, random_share=0)
        rows = pool.label(pool.learner(20, strategy=strategy), 12)
        assert np.median(pool.X[rows] @ [1, 0.5, 0]) == pytest.approx(position, abs=0.3)


def test_a_batch_spreads_over_groups_of_copies():
    X = np.repeat(3 * np.eye(4), 30, axis=0)
    assert sorted(OrdinalLearner(X, order=[0, 1, 2]).query(4) // 30) == [0, 1, 2, 3]


@pytest.mark.parametrize("seed", range(3))
def test_sampling_finds_a_rare_top_grade(seed):
    X = np.random.default_rng(seed).normal(size=(20_000, 4))
    y = np.digitize(X[:, 0] + X[:, 1], [0, 3.6])
    learner = OrdinalLearner(X, order=[0, 1, 2], random_state=seed)
    while 2 not in y[learner.labelled_]:
        assert learner.n_labels_ < 40
        rows = learner.query()
        learner.teach(rows, y[rows])


def test_weighted_draws_estimate_a_total_without_bias():
    rng = np.random.default_rng(0)
    sizes, values = rng.exponential(size=50) + 0.1, rng.random(50)
    draws = [_draw(sizes, 10, rng) for _ in range(3000)]
    totals = [(values[drawn] / chances).sum() for drawn, chances in draws]
    assert np.mean(totals) == pytest.approx(values.sum(), rel=0.03)


def test_a_model_that_has_nothing_left_to_learn_goes_on_to_prove_it():
    size = np.arange(400.0)
    learner = OrdinalLearner(size[:, None], order=[0, 1, 2])
    while learner.advice(target_error=0.15).verdict != "stop":
        rows = learner.query(5)
        learner.teach(rows, np.digitize(size[rows], [150, 300]))
    assert learner.n_labels_ < 200


def test_single_picks_among_copies_equal_those_made_with_a_budget():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 3))[rng.integers(40, size=120)]
    quick, slow = (OrdinalLearner(X, order=[False, True]) for _ in range(2))
    for _ in range(25):
        rows = quick.query()
        assert rows.tolist() == slow.query(budget=100).tolist()
        for learner in (quick, slow):
            learner.teach(rows, X[rows, 0] > 0)
    assert quick.draws_.equals(slow.draws_)
    assert len(np.unique(X[quick.labelled_], axis=0)) == 25
