import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import strategy_classes

from skordinal.active import AOCECM, MarginSampling, Strategy, check_strategy


@pytest.mark.parametrize("strategy", strategy_classes())
def test_every_strategy_keeps_the_contract(strategy):
    check_strategy(strategy())


def test_other_settings_and_models_keep_it_too():
    check_strategy(AOCECM(subset=None))
    check_strategy(MarginSampling(), estimator=LogisticRegression())


class Sound(Strategy):
    def score(self, pool, model, rows, rng):
        return pool.X[rows, 0]


class OffersLabelledRows(Sound):
    def shortlist(self, pool, model, batch_size, rng):
        return np.arange(len(pool.X))


class IgnoresCandidates(Sound):
    def shortlist(self, pool, model, batch_size, rng):
        return np.delete(np.arange(len(pool.X)), pool.answers.rows)


class RepeatsRows(Sound):
    def shortlist(self, pool, model, batch_size, rng):
        return pool.candidates.repeat(2)


class OwnGenerator(Strategy):
    def score(self, pool, model, rows, rng):
        return np.random.default_rng().random(len(rows))


class CountsOnItself(Sound):
    def score(self, pool, model, rows, rng):
        self.calls_ = getattr(self, "calls_", 0) + 1
        return super().score(pool, model, rows, rng)


class EditsAnswers(Sound):
    def score(self, pool, model, rows, rng):
        pool.answers.low[:] += 1
        return super().score(pool, model, rows, rng)


class KeepsALambda(Sound):
    def score(self, pool, model, rows, rng):
        return pool.state.setdefault("score", lambda rows: pool.X[rows, 0])(rows)


class NeedsExactAnswers(Sound):
    def score(self, pool, model, rows, rng):
        return pool.X[rows, 0] - pool.answers.low[pool.answers.exact].max()


def test_a_sound_strategy_of_ones_own_passes():
    check_strategy(Sound())


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (OffersLabelledRows, "but the candidates are"),
        (IgnoresCandidates, "only among the candidates"),
        (RepeatsRows, "distinct rows"),
        (OwnGenerator, "same seed"),
        (CountsOnItself, "changed the strategy or the pool"),
        (EditsAnswers, "changed the strategy or the pool|read-only"),
        (KeepsALambda, "pickled"),
        (NeedsExactAnswers, "ranges"),
    ],
)
def test_each_fault_is_named(faulty, message):
    with pytest.raises(AssertionError, match=f"{faulty.__name__} breaks .*({message})"):
        check_strategy(faulty())
