import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import Plateau, TargetError
from skordinal.estimates import shares_text


def answered(learner, y, until, batch=20, **how):
    while learner.n_labels_ < until:
        rows = learner.query(min(batch, until - learner.n_labels_), **how)
        learner.teach(rows, y[rows])
    return learner


def sampled(pool, n, y=None, **settings):
    """A learner that has the grades of ``n`` random rows."""
    y = pool.y if y is None else y
    return answered(pool.learner(**settings), y, n, batch=n, at_random=True)


def assert_held(learner, ranks):
    """For a learner whose grades are ranks."""
    estimate, shares = learner.estimate_error(0.99), learner.estimate_shares(0.99)
    errors = np.delete(abs(learner.predict() - ranks), learner.labelled_)
    true = np.bincount(ranks, minlength=len(shares)) / len(ranks)
    assert estimate.caveat is None and estimate.n_rows == len(errors)
    assert estimate.mae_interval[0] <= errors.mean() <= estimate.mae_interval[1]
    assert estimate.accuracy_interval[0] <= (errors == 0).mean() <= estimate.accuracy_interval[1]
    assert ((shares.low <= true) & (true <= shares.high)).all()
    return estimate


@pytest.mark.parametrize("estimator", [None, KELMORClassifier(), KNeighborsClassifier(1), SVC()])
def test_the_intervals_hold_the_truth(pool, estimator):
    learner = OrdinalLearner(pool.X, order=range(4), estimator=estimator)
    estimate = assert_held(answered(learner, pool.ranks, 100, 100, at_random=True), pool.ranks)
    assert np.ptp(estimate.accuracy_interval) < 0.4
    assert tuple(estimate) == (100, estimate.mae, estimate.accuracy)


def test_a_classifier_is_judged_by_what_it_predicts(pool):
    ranks, wary = pool.ranks // 2, FixedThresholdClassifier(LogisticRegression(), threshold=0.999)
    learner = OrdinalLearner(pool.X, order=range(2), estimator=wary)
    assert assert_held(answered(learner, ranks, 80, 80, at_random=True), ranks).accuracy < 0.7


def test_a_table_of_copies_is_finished_when_each_has_been_graded_once(pool):
    learner = OrdinalLearner(pool.X[[0, 1] * 30], order=range(4)).teach([0, 1], [0, 3])
    assert learner.advice().text == "You can stop. Every item has an answer, or is a copy of one."
    assert learner.estimate_shares().low.tolist() == [0.5, 0, 0, 0.5]


def test_it_stands_beside_the_best_constant(pool):
    estimate = sampled(pool, 80).estimate_error()
    rank = pool.order.index(estimate.constant_grade)
    assert rank in (1, 2) and estimate.beats_constant
    assert estimate.constant_mae == pytest.approx(abs(pool.ranks - rank).mean(), abs=0.1)
    commonest = np.bincount(pool.ranks).max() / 300
    assert estimate.constant_accuracy == pytest.approx(commonest, abs=0.06)
    assert f"Always answering {estimate.commonest_grade}" in estimate.text


def test_a_higher_level_is_wider_and_another_estimate(pool):
    learner = sampled(pool, 40)
    narrow, wide = learner.estimate_error(0.5), learner.estimate_error(0.99)
    assert narrow != wide and narrow == learner.estimate_error(0.5)
    assert np.ptp(asdict(wide)["mae_interval"]) > np.ptp(asdict(narrow)["mae_interval"]) > 0
    with pytest.raises(ValueError, match="level"):
        learner.estimate_shares(90)


@pytest.mark.parametrize("n_labels", [0, 15])
def test_too_few_answers_give_no_figure(pool, n_labels):
    learner = pool.learner(n_labels)
    estimate = learner.estimate_error()
    assert "Too few" in estimate.caveat and "%" not in f"{estimate!r} {estimate.text}"
    assert (estimate.accuracy, estimate.accuracy_interval) == (0.25, (0, 1))
    assert learner.should_stop(TargetError(2, min_labels=1)) is None
    assert learner.advice().verdict == "continue"
    shares = learner.estimate_shares()
    assert (shares.high - shares.low > 0.9).all()


def test_one_grade_alone_proves_nothing(pool):
    learner = sampled(pool, 40, np.full(300, "best"))
    assert "Only one grade seen so far (best)" in learner.estimate_error().text
    assert learner.advice(target_error=0.5).verdict == "continue"
    assert learner.should_stop(TargetError(0.5), Plateau(min_labels=1, window=1)) is None


def test_grades_from_the_top_of_a_sorted_file_prove_nothing_until_rows_are_drawn(pool):
    ranks = np.where(pool.X[:, 2] < 0, pool.ranks, 3 - pool.ranks)
    top = np.argsort(pool.X[:, 2])[:100]
    learner = OrdinalLearner(pool.X, order=range(4)).teach(top, ranks[top])
    advice = learner.advice(target_error=0.5)
    assert "drawn at random" in learner.estimate_error().caveat and "at random" in advice.text
    assert advice.verdict == "continue" and advice.n_random > 0
    assert_held(answered(learner, ranks, 120), ranks)


def test_rows_passed_over_count_both_ways(pool):
    learner = OrdinalLearner(pool.X, order=range(4))
    rows = learner.query(80, at_random=True)
    easy = rows[pool.ranks[rows] < 3]
    learner.skip(np.setdiff1d(rows, easy)).teach(easy, pool.ranks[easy])
    estimate = assert_held(learner, pool.ranks)
    assert estimate.n_passed == 80 - len(easy) and "passed over" in estimate.text


def test_copies_count_for_all(pool):
    rows = np.r_[np.arange(300), np.zeros(300, int)]
    ranks = np.r_[3 - pool.ranks[0], pool.ranks[1:]][rows]
    learner = answered(OrdinalLearner(pool.X[rows], order=range(4)), ranks, 60)
    assert (rows[learner.labelled_] == 0).sum() == 1
    assert assert_held(learner, ranks).accuracy_interval[0] > 0.6


def test_copies_of_a_row_that_was_brought_do_not_bias_a_file_of_grades(pool):
    rows = np.r_[np.arange(300), np.zeros(900, int)]
    X, ranks = pool.X[rows], pool.ranks[rows]
    first = OrdinalLearner(X, order=range(4)).teach([0], ranks[:1])
    graded = np.sort(np.append(first.query(60, at_random=True), 0))
    again = OrdinalLearner(X, order=range(4)).teach(graded, ranks[graded])
    assert assert_held(again, ranks).n_random == 60


def test_only_the_trusted_test_the_model(pool):
    learner = pool.learner(trusted=["expert"])
    rows = learner.query(50, at_random=True)
    learner.teach(rows[::2], pool.y[rows[::2]], annotator="expert")
    estimate = learner.teach(rows[1::2], ["best"] * 25, annotator="cheap").estimate_error()
    assert (estimate.n_labels, estimate.n_random) == (25, 25)


def test_asking_changes_nothing_and_neither_does_an_answer_withdrawn(pool):
    learner = answered(pool.learner(), pool.y, 25)
    state = json.dumps(learner.get_state())
    before = learner.estimate_error(), learner.advice(), learner.advice(target_error=0.5)
    assert [estimate.n_labels for estimate in learner.history_] == list(range(20, 26))
    assert json.dumps(learner.get_state()) == state
    rows = learner.query()
    assert learner.teach(rows, ["poor"]).estimate_error() != before[0]
    for each in (learner.forget(rows), pool.learner().set_state(json.loads(state))):
        assert (each.estimate_error(), each.advice(), each.advice(target_error=0.5)) == before


def test_an_audit_that_disagrees_lowers_the_estimate(pool):
    learner = sampled(pool, 30)
    before, rows = learner.estimate_error(), learner.query_audit(60)
    learner.teach_audit(rows, np.random.default_rng(0).permutation(pool.y[rows]))
    assert learner.estimate_error().accuracy < before.accuracy - 0.2


def test_shares_by_table_and_by_group(pool):
    frame = pd.DataFrame(pool.X, columns=list("abc")).assign(side=pool.X[:, 0] > 0.5)
    learner = answered(OrdinalLearner(frame, order=pool.order), pool.y, 60)
    shares = learner.estimate_shares()
    assert (shares.index.tolist(), list(shares)) == (pool.order, ["share", "low", "high"])
    assert shares.share.sum() == pytest.approx(1)
    grouped = learner.estimate_shares(by="Side")
    pd.testing.assert_frame_equal(grouped, learner.estimate_shares(by=frame.side.tolist()))
    for side in (False, True):
        true = np.bincount(pool.ranks[frame.side == side], minlength=4) / (frame.side == side).sum()
        assert grouped.loc[side].share.to_numpy() == pytest.approx(true, abs=0.08)
    assert grouped.loc[(True, "poor")].low == true[0] == 0
    assert [line.split(":")[0] for line in shares_text(grouped)] == ["False", "True"]


@pytest.mark.parametrize(
    ("by", "message"), [("x", "no named columns"), ([1, 2], "2 values"), (range(300), "limit")]
)
def test_bad_groups_are_refused(pool, by, message):
    with pytest.raises(ValueError, match=message):
        pool.learner(5).estimate_shares(by=by)


def test_a_graded_pool_has_exact_shares(pool):
    learner = OrdinalLearner(pool.X[:10], order=pool.order).teach(range(10), pool.y[:10])
    for column in learner.estimate_shares().to_numpy().T:
        assert column == pytest.approx(np.bincount(pool.ranks[:10], minlength=4) / 10)
    assert learner.advice().verdict == "stop"


def test_shuffled_grades_are_never_called_good(pool):
    learner = sampled(pool, 60, np.random.default_rng(1).permutation(pool.y))
    advice = learner.advice(target_error=3)
    assert advice.verdict == "no_signal" and "do not predict the grade" in advice.text
    assert "would fix" not in advice.text
    assert learner.advice(budget=60).tone == advice.tone == "warn"


def test_with_nearly_all_rows_in_one_grade_a_met_target_is_not_green():
    rng = np.random.default_rng(0)
    ranks = 2 * (rng.random(2000) < 0.02)
    learner = OrdinalLearner(rng.normal(size=(2000, 3)), order=range(3))
    estimate = assert_held(answered(learner, ranks, 80, 80, at_random=True), ranks)
    assert not estimate.beats_constant and learner.advice(target_error=0.3).verdict == "no_signal"


def test_advice_speaks_in_rows_and_agrees_with_the_estimate(pool):
    learner = sampled(pool, 40)
    advice, estimate = learner.advice(), learner.estimate_error()
    assert advice.rows_right == pytest.approx(260 * estimate.accuracy, abs=5)
    assert advice.rows_constant == pytest.approx(260 * estimate.constant_accuracy, abs=5)
    assert f"About {advice.rows_right} of the 260 ungraded items are right" in advice.text
    assert f"20 more answers would fix about {advice.rows_fixed}." in advice.text
    assert (advice.verdict, advice.tone) == ("continue", "neutral")


def test_a_target_is_proved_by_random_rows(pool):
    learner = answered(pool.learner(), pool.y, 30)
    assert "target of 0.01 is not met" in learner.advice(target_error=0.01).text
    assert learner.advice(target_error=0.25).n_random > 0
    while (advice := learner.advice(target_error=0.25)).verdict == "continue":
        answered(learner, pool.y, learner.n_labels_ + 10, at_random=advice.n_random > 0)
    assert (advice.verdict, advice.tone) == ("stop", "good") and learner.n_labels_ < 100


def test_a_flat_curve_ends_the_work_and_puts_a_strict_target_out_of_reach():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    ranks = np.digitize(X[:, 0] + rng.normal(0, 0.7, 1000), [-0.5, 0.5])
    learner = answered(OrdinalLearner(X, order=range(3)), ranks, 330, 330, at_random=True)
    assert "You can stop. The model improves only slowly." in learner.advice().text
    assert learner.advice(target_error=0.1).verdict == "out_of_reach"


def test_nobody_is_told_to_go_on_when_nothing_can_be_asked(pool):
    learner = sampled(pool, 40)
    spent = learner.advice(budget=40, target_error=0.01)
    assert (spent.verdict, spent.headline, spent.tone) == ("stop", "The budget is used up", "warn")
    learner.skip(np.setdiff1d(range(300), learner.labelled_))
    assert learner.advice().headline == "Nothing is left to grade"


@pytest.mark.parametrize("name", ["target_error", "error_cost", "budget"])
def test_advice_names_the_argument_that_is_wrong(pool, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        pool.learner().advice(**{name: 0})
