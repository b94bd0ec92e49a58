import numpy as np

from skordinal._core import Answers
from skordinal.active import consensus


def test_one_answer_or_agreement_stands_and_ranges_narrow_each_other():
    answers = Answers.of([7, 2, 2, 5, 5], [3, 0, 0, 0, 2], [3, 0, 0, 2, 3], [0, 0, 1, 0, 1])
    rows, ranks = consensus(answers, 4)
    assert (rows.tolist(), ranks.tolist()) == ([2, 5, 7], [0, 2, 3])
    assert [len(part) for part in consensus(Answers.of(), 4)] == [0, 0]


def test_a_trusted_answer_outweighs_any_number_of_others():
    answers = Answers.of([0] * 9, [0] + [3] * 8, annotator=range(9))
    assert [consensus(answers, 4, trusted)[1].item() for trusted in [(), (0,)]] == [3, 0]


def test_it_beats_the_median_where_some_annotators_are_careless():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=400)
    careless = rng.random((400, 5)) < [0.05, 0.05, 0.8, 0.8, 0.8]
    said = np.where(careless, rng.integers(4, size=(400, 5)), truth[:, None])
    answers = Answers.of(np.arange(400).repeat(5), said.ravel(), annotator=np.tile(range(5), 400))
    ours, median = consensus(answers, 4)[1], np.median(said, axis=1)
    assert np.abs(ours - truth).mean() < 0.5 * np.abs(median - truth).mean()
