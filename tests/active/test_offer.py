import numpy as np

from skordinal.active import Offer, Question
from skordinal.answers import Answer, Log

PRICES, RNG = np.array([1.0, 1, 1, 1, 3]), np.random.default_rng(0)


def test_pending_questions_close_their_rows_and_keep_their_price_back():
    offer = Offer(Log([Answer(0, 1, 1, price=1)]), PRICES, budget=4, pending=[Question(1)])
    assert (offer.unspent, offer.money) == (3, 2)
    assert [offer.allows(Question(row)) for row in range(5)] == [False, False, True, True, False]
    assert sorted((q.row in (2, 3), q.chance) for q in offer.at_random(9, RNG)) == [
        (1, 0.5),
        (1, 1),
    ]
    assert (offer.affords(3), offer.affords(3.1), offer.is_finished()) == (True, False, False)


def test_a_range_or_a_skip_closes_a_row_to_its_giver_alone():
    log = Log([Answer(0, 0, 1, annotator="a"), Answer(1, kind="skip", annotator="a")])
    for name, is_open in [("a", False), ("b", True)]:
        offer = Offer(log, PRICES, names=[name])
        assert offer.allows(Question(0)) == offer.allows(Question(1)) == is_open


def test_the_audit_comes_first_and_then_a_second_person():
    log = Log([Answer(0, 1, 1, annotator="a", price=1), Answer(1, 1, 1), Answer(2, kind="skip")])
    draws = Offer(log, PRICES, names=["b"]).audit_sample(5, RNG.permutation)
    assert sorted(draw.row for draw in draws) == [3, 4]
    log, everywhere = log.plus(draws[:1]), np.ones(5, bool)
    duty = Offer(log, PRICES, budget=1, overlap=everywhere).duty()
    assert (duty.row, duty.audit, duty.price) == (draws[0].row, True, 0)
    log = log.plus([Answer(duty.row, 0, 0)])
    assert Offer(log, PRICES, names=["b"], overlap=everywhere).duty().row == 0
    assert Offer(log, PRICES, names=["a"], overlap=everywhere).duty() is None
    assert Offer(log, PRICES, budget=1, overlap=everywhere).is_finished()


def test_copies_of_an_answered_row_are_not_fresh():
    offer = Offer(Log([Answer(3, 1, 1)]), PRICES, copies=np.array([0, 1, 1, 0, 0]), exclude=[1])
    assert (offer.fresh().tolist(), offer.fresh(copies=True).tolist()) == ([2], [0, 2, 4])
