import json
import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import Plateau, RandomSampling, TargetError, shares_text


def truth(pool, learner):
    rest = np.setdiff1d(np.arange(300), learner.labelled_)
    ranks = np.array([pool.order.index(grade) for grade in learner.predict()])
    errors = abs(ranks - pool.ranks)[rest]
    return errors.mean(), (errors == 0).mean()


@pytest.mark.parametrize("estimator", [None, KELMORClassifier(), LogisticRegression()])
def test_the_intervals_hold_the_truth(pool, estimator):
    learner = pool.learner(120, estimator=estimator)
    estimate, (mae, accuracy) = learner.estimate_error(0.99), truth(pool, learner)
    assert estimate.mae_interval[0] < mae < estimate.mae_interval[1]
    assert estimate.accuracy_interval[0] < accuracy < estimate.accuracy_interval[1]
    assert np.ptp(estimate.accuracy_interval) < 0.3
    assert learner.history_ == [estimate] == [(120, estimate.mae, estimate.accuracy)]


def test_it_stands_beside_the_best_constant(pool):
    estimate = pool.learner(80).estimate_error()
    rank = pool.order.index(estimate.constant_grade)
    assert rank in (1, 2)
    assert estimate.constant_mae == pytest.approx(abs(pool.ranks - rank).mean(), abs=0.1)
    assert estimate.constant_accuracy == pytest.approx(
        np.bincount(pool.ranks).max() / 300, abs=0.06
    )
    assert f"Always answering {estimate.commonest_grade}" in estimate.text


def test_a_higher_level_is_wider(pool):
    learner = pool.learner(40)
    narrow, wide = (learner.estimate_error(level).mae_interval for level in (0.5, 0.99))
    assert wide[0] < narrow[0] < narrow[1] < wide[1]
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
    rows = np.flatnonzero(pool.y == "best")[:40]
    learner = pool.learner().teach(rows, pool.y[rows])
    assert "Only one grade seen so far (best)" in learner.estimate_error().text
    assert learner.advice(target_error=0.5).verdict == "continue"
    assert learner.should_stop(TargetError(0.5), Plateau(min_labels=1, window=1)) is None


def test_a_confirmed_answer_changes_nothing(pool):
    learner = pool.learner(30)
    before = learner.estimate_error()
    assert learner.teach(3, pool.y[3]).estimate_error() == before


def test_an_audit_that_disagrees_lowers_the_estimate(pool):
    learner = pool.learner(30)
    before, rows = learner.estimate_error(), learner.query_audit(60)
    learner.teach_audit(rows, np.random.default_rng(0).permutation(pool.y[rows]))
    assert learner.estimate_error().accuracy < before.accuracy - 0.2


def test_estimates_survive_storage_whole(pool):
    learner = pool.learner(30)
    estimate = learner.estimate_error()
    state = json.loads(json.dumps(learner.get_state()))
    for copy in (pool.learner().set_state(state).history_[0], pickle.loads(pickle.dumps(estimate))):
        assert (copy, vars(copy)) == (estimate, vars(estimate))


def test_shares_by_table_and_by_group(pool):
    frame = pd.DataFrame(pool.X, columns=list("abc")).assign(side=pool.X[:, 0] > 0)
    learner = OrdinalLearner(frame, order=pool.order).teach(range(60), pool.y[:60])
    shares = learner.estimate_shares(0.99)
    assert (shares.index.tolist(), list(shares)) == (pool.order, ["share", "low", "high"])
    assert shares.share.sum() == pytest.approx(1)
    true = np.bincount(pool.ranks) / 300
    assert (shares.low < true).all() and (true < shares.high).all()
    grouped = learner.estimate_shares(0.99, by="Side")
    pd.testing.assert_frame_equal(grouped, learner.estimate_shares(0.99, by=frame.side.tolist()))
    for side in (False, True):
        true = np.bincount(pool.ranks[frame.side == side], minlength=4) / (frame.side == side).sum()
        assert grouped.loc[side].share.to_numpy() == pytest.approx(true, abs=0.08)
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
    shuffled = np.random.default_rng(1).permutation(pool.y)
    advice = pool.learner().teach(range(60), shuffled[:60]).advice(target_error=3)
    assert advice.verdict == "no_signal" and "do not predict the grade" in advice.text


def test_no_gain_is_promised_before_the_model_beats_chance(pool):
    shuffles = [np.random.default_rng(seed).permutation(pool.y)[:30] for seed in range(10)]
    texts = [pool.learner().teach(range(30), grades).advice().text for grades in shuffles]
    # About one shuffle in fifteen looks like a signal.
    assert sum("not yet clearly better" in text for text in texts) >= 8
    assert "should lower" in pool.learner().teach(range(30), pool.y[:30]).advice().text


def test_advice_names_a_missed_target_and_then_holds(pool):
    learner, verdicts = pool.learner(25), []
    assert "target of 0.01 is not met" in learner.advice(target_error=0.01).text
    for _ in range(40):
        pool.label(learner, 1)
        verdicts.append(learner.advice(target_error=0.2).verdict)
    assert verdicts == sorted(verdicts) and set(verdicts) == {"continue", "stop"}


def test_each_row_says_how_it_was_drawn(pool):
    learner = pool.learner(2, strategy=RandomSampling())
    pool.label(learner, 2)
    learner.teach(np.setdiff1d(range(300), learner.labelled_)[0], "fair", chance=0)
    draws = learner.draws_
    assert draws.how.tolist() == ["given", "given", "random", "random", "chosen"]
    assert draws.chance.tolist()[2:] == [1 / 298, 1 / 297, 0]
    assert (
        pool.learner(strategy=RandomSampling()).set_state(learner.get_state()).draws_.equals(draws)
    )


def test_what_lies_beyond_a_tuples_items_survives_copying_and_replacing(pool):
    learner = pool.learner(30, strategy=RandomSampling())
    for value, item in [(learner.estimate_error(), "mae"), (learner.ask()[0], "price")]:
        changed = value._replace(**{item: 7})
        assert getattr(changed, item) == 7
        for other in (changed, deepcopy(value), pickle.loads(pickle.dumps(value))):
            assert vars(other) == vars(value) != {}
        with pytest.raises((ValueError, TypeError), match="misspelt"):
            value._replace(misspelt=1)


def test_advice_adds_nothing_to_the_history(pool):
    learner = pool.learner(30)
    learner.advice(target_error=0.5)
    assert learner.history_ == []


@pytest.mark.parametrize("name", ["target_error", "error_cost"])
def test_advice_names_the_argument_that_is_wrong(pool, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        pool.learner().advice(**{name: 0})
