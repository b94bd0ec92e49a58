import json

import numpy as np

from skordinal import GPORClassifier
from skordinal._core import Answers, Block
from skordinal.ordinal import restore

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 5))
RANKS = np.digitize(X[:, 0] + 0.7 * RNG.normal(size=600), [-0.9, 0, 0.9])


def numbers(direction=0):
    return [Block(str(at), "number", at, at + 1, direction * (at == 0)) for at in range(5)]


def taught(n, blocks=(), X=X):
    blank = GPORClassifier()._new_pool_model(4, blocks, ())
    return blank.taught(X, Answers.of(range(n), RANKS[:n]), 0)


def error(model, X=X):
    return np.abs((model.predict_proba(X).cumsum(axis=1) < 0.5).sum(axis=1) - RANKS)[100:].mean()


def test_a_hint_counts_from_the_first_answer_and_can_be_overruled():
    assert error(taught(1, numbers(1))) < 0.85 * error(taught(1, numbers()))
    assert error(taught(60, numbers(-1))) < 1.05 * error(taught(60, numbers()))


def test_an_embedding_keeps_its_distances_and_has_one_relevance():
    wide = np.hstack([X, RNG.normal(size=(600, 20)) * np.geomspace(1e3, 1, 20)])
    blocks = [*numbers(), Block("note", "embedding", 5, 25)]
    scaled = GPORClassifier()._pool_scaler(blocks).fit(wide).transform(wide)
    ratios = scaled[:, 5:].std(axis=0) / wide[:, 5:].std(axis=0)
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-3)
    model = taught(60, blocks, scaled)
    assert np.ptp(model.fitted.prior.relevances[5:]) == 0
    assert error(model, scaled) < 1.05 * error(taught(60))


def test_a_stored_model_and_scaler_predict_alike():
    model, scaler = taught(30, numbers(1)), GPORClassifier()._pool_scaler(()).fit(X)
    np.testing.assert_array_equal(restore(model.stored()).predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(restore(scaler.stored()).transform(X), scaler.transform(X))


def test_a_resumed_model_goes_on_as_an_unbroken_one():
    model, answers = taught(30), Answers.of(range(31), RANKS[:31])
    resumed = taught(0).restored(X, answers[:30], json.loads(json.dumps(model.numbers())))
    np.testing.assert_array_equal(
        *(each.taught(X, answers, 30).predict_proba(X) for each in (model, resumed))
    )


def test_held_out_probabilities_are_near_those_of_refitting():
    answers = Answers.of(range(25), RANKS[:25])
    refitted = [
        taught(0).taught(X, answers[np.arange(25) != row], 0).predict_proba(X[[row]])[0]
        for row in range(12)
    ]
    model = taught(25)
    assert np.abs(model.held_out_proba(X, model.fitted.answers)[:12] - refitted).mean() < 0.04
