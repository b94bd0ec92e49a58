import numpy as np
import pytest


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


@pytest.mark.parametrize("says_so", [False, True])
def test_skipping_the_hard_rows_does_not_flatter_the_model(pool, says_so):
    learner = pool.learner().teach(range(4), pool.y[:4])
    rows, is_right = learner.query_audit(150), learner.predict() == pool.y
    if says_so:
        learner.skip(rows[~is_right[rows]])
    report = learner.teach_audit(rows[is_right[rows]], pool.y[rows[is_right[rows]]]).audit_report()
    assert report.accuracy_interval[0] < is_right[4:].mean() < 0.8 < report.accuracy
    assert report.n_skipped > 30 and "passed over" in report.text


def test_the_report_says_when_it_was_scored_again_or_pooled(pool):
    learner, texts = pool.learner(20), []
    for _ in range(2):
        rows = learner.query_audit(10)
        texts.append(learner.teach_audit(rows, pool.y[rows]).audit_report().text)
        pool.label(learner, 2)
    assert "again" not in texts[0] and "pools" not in texts[0]
    assert "learnt 2 answers since" in texts[1] and "pools 2 rounds" in texts[1]


def test_a_row_given_twice_is_refused(pool):
    learner = pool.learner()
    with pytest.raises(ValueError, match="Row 7 is given twice"):
        learner.teach_audit([7, 8, 7], ["poor", "fair", "best"])
    assert learner.spent_ == 0
