import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.active import _audit


def test_audit_rows_are_kept_out_of_training(pool):
    learner = pool.learner(20)
    before, rows = learner.predict_proba(pool.X), learner.query_audit(270)
    assert learner.query_audit(5).tolist() == rows[:5].tolist()
    learner.teach_audit(rows, pool.y[rows])
    np.testing.assert_array_equal(learner.predict_proba(pool.X), before)
    assert sorted([*range(20), *rows, *learner.query(10)]) == list(range(300))
    with pytest.raises(ValueError, match="belongs to the audit"):
        learner.teach(rows[0], "good")
    with pytest.raises(ValueError, match="cannot audit"):
        learner.teach_audit(0, "good")

    report = learner.audit_report()
    assert report.accuracy == (learner.predict(pool.X[rows]) == pool.y[rows]).mean()
    assert report.mae_interval[0] < report.mae < report.mae_interval[1]


def test_ranges_cover_even_when_the_model_is_wrong(pool):
    learner = pool.learner().teach(range(20), np.roll(pool.y[:20], 1))
    rows = learner.query_audit(100)
    lowest, highest = (
        np.array([pool.order.index(grade) for grade in ends])
        for ends in learner.teach_audit(rows, pool.y[rows]).predict_range(pool.X, 0.8)
    )
    assert 0.72 < ((lowest <= pool.ranks) & (pool.ranks <= highest)).mean() < 0.92


def test_too_small_an_audit_gives_the_whole_scale(pool):
    learner = pool.learner(20)
    rows = learner.query_audit(8)
    lowest, highest = learner.teach_audit(rows, pool.y[rows]).predict_range(pool.X)
    assert (set(lowest), set(highest)) == ({"poor"}, {"best"})


def test_with_two_grades_the_mae_interval_is_clopper_pearson():
    report = _audit.report(np.array([0] * 17 + [1] * 3), 2, 0.9)
    assert report.mae_interval == pytest.approx(1 - np.flip(report.accuracy_interval), abs=0.005)


def test_the_mae_interval_covers_rare_large_errors():
    rng, chances = np.random.default_rng(0), [0.9, 0.04, 0, 0, 0.06]
    reports = [_audit.report(rng.choice(5, 20, p=chances), 5, 0.9) for _ in range(100)]
    assert np.mean([r.mae_interval[0] <= 0.28 <= r.mae_interval[1] for r in reports]) >= 0.9


@given(seed=st.integers(0, 1000), level=st.sampled_from([0.5, 0.8, 0.9]))
def test_each_of_some_exchangeable_rows_is_covered_by_the_rest_often_enough(seed, level):
    rng = np.random.default_rng(seed)
    proba, ranks, covered = rng.dirichlet([0.3] * 5, 30), rng.integers(5, size=30), []
    for row in range(30):
        rest = np.arange(30) != row
        low, high = _audit.conformal_ranges(proba[[row]], proba[rest], ranks[rest], level)
        covered.append(low[0] <= ranks[row] <= high[0])
    assert np.mean(covered) >= level


def test_a_row_given_twice_is_refused(pool):
    learner = pool.learner()
    with pytest.raises(ValueError, match="Row 7 is given twice"):
        learner.teach_audit([7, 8, 7], ["poor", "fair", "best"])
    assert learner.spent_ == 0
