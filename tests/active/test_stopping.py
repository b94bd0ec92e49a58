import numpy as np
import pytest

from skordinal import OrdinalLearner
from skordinal.active import (
    Budget,
    MarginSampling,
    NotWorthPrice,
    Plateau,
    RandomSampling,
    TargetError,
)


def labels_until(pool, learner, rule):
    while not learner.should_stop(rule):
        pool.label(learner, 1)
    return learner.n_labels_


def test_budget_counts_labels(pool):
    assert labels_until(pool, pool.learner(), Budget(7)) == 7


def test_a_target_is_met_and_a_harder_one_takes_longer(pool):
    learner, counts = pool.learner(), []
    for target in (0.5, 0.25):
        while not learner.should_stop(TargetError(target)):
            rows = learner.query(10, at_random=True)
            learner.teach(rows, pool.y[rows])
        counts.append(learner.n_labels_)
        assert (learner.predict(pool.X) != pool.y).mean() < target
    assert counts[0] < counts[1] < 150


def test_a_model_that_is_merely_stable_does_not_stop_early():
    learner = OrdinalLearner(np.arange(200.0)[:, None], order=[0, 1, 2], strategy=RandomSampling())
    while not learner.should_stop(Plateau()):
        learner.teach(learner.query(), 0)
    assert learner.n_labels_ == 60  # It takes so many to believe in one grade.


def test_dearer_labels_are_given_up_sooner(pool):
    dear, cheap = (labels_until(pool, pool.learner(prices=p), NotWorthPrice()) for p in (5, 0.3))
    assert dear == 20 < cheap < 200


@pytest.mark.parametrize(
    "make", [lambda: Budget(0), lambda: TargetError(np.nan), lambda: Plateau(window=0)]
)
def test_bad_rules_are_refused(make):
    with pytest.raises(ValueError, match="must be"):
        make()


def test_a_rule_that_could_never_be_met_says_what_it_needs(pool):
    learner = pool.learner(4, strategy=MarginSampling())
    rows = learner.query(30)
    with pytest.warns(UserWarning, match="at_random=True"):
        assert learner.teach(rows, pool.y[rows]).should_stop(TargetError(2)) is None
